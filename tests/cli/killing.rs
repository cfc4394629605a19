//! `tfreap kill`.

use std::os::unix::net::UnixListener;

use serde_json::json;
use testkit::{Run, STANDIN, Scratch, Signal, alive, built, is_alive, signal, until};

#[test]
fn stubborn_and_stopped_orphans_end_and_only_their_sockets_go() {
    let scratch = Scratch::default();
    let stubborn = scratch.provider("a").habits("listen,ignore-term").orphan();
    let stopped = scratch
        .provider("b with spaces")
        .env("TMPDIR", scratch.folder("t m p").to_str().unwrap())
        .orphan();
    signal(stopped, Signal::STOP);
    drop(UnixListener::bind(scratch.root.join("tmp/plugin1")).unwrap());

    let results = scratch.tfreap(&["kill", "--all", "--json"]).succeeded().json();
    assert_eq!(
        json!([results["results"][0]["outcome"], results["results"][1]["outcome"]]),
        json!(["ended", "ended"])
    );
    assert!(alive(&[stubborn, stopped]).is_empty());
    assert!(!scratch.root.join(format!("tmp/plugin{stubborn}")).exists());
    assert!(!scratch.root.join(format!("t m p/plugin{stopped}")).exists());
    assert!(scratch.root.join("tmp/plugin1").exists());
}

#[test]
fn a_socket_file_that_another_process_has_taken_over_stays() {
    let scratch = Scratch::default();
    let pid = scratch.provider("a").orphan();
    let path = scratch.root.join(format!("tmp/plugin{pid}"));
    std::fs::remove_file(&path).unwrap();
    let _listener = UnixListener::bind(&path).unwrap();
    scratch.tfreap(&["kill", "--all"]).succeeded();
    assert!(!is_alive(pid) && path.exists());
}

#[test]
fn refusals_give_the_reason_and_send_no_signal() {
    let (scratch, elsewhere) = (Scratch::default(), Scratch::default());
    let live = scratch.provider("live").hosted(1);
    let foreign = elsewhere.provider("p").orphan();
    let cases = [(live.plugins[0], "--force"), (live.host, "not a plugin"), (foreign, "--under")];
    for (pid, reason) in cases {
        let refused = scratch.tfreap(&["kill", &pid.to_string()]);
        assert!(refused.status == 1 && refused.stdout.contains(reason), "{refused:?}");
    }
    for pid in [live.host, foreign] {
        assert_eq!(scratch.tfreap(&["kill", "--force", &pid.to_string()]).status, 1);
    }
    scratch.tfreap(&["kill", "--all"]).succeeded();
    assert_eq!(alive(&cases.map(|(pid, _)| pid)).len(), 3);

    scratch.tfreap(&["kill", "--force", &live.plugins[0].to_string()]).succeeded();
    assert!(!is_alive(live.plugins[0]) && is_alive(live.host));
}

#[test]
fn a_dry_run_sends_nothing_and_a_second_kill_finds_it_gone() {
    let scratch = Scratch::default();
    let pid = scratch.provider("a").orphan();
    let outcome = |options: &[&str]| {
        let run = scratch.tfreap(&[&["kill", "--json", &pid.to_string()], options].concat());
        run.succeeded().json()["results"][0]["outcome"].clone()
    };
    assert_eq!(outcome(&["--dry-run"]), "would-end");
    assert!(is_alive(pid));
    assert_eq!([outcome(&[]), outcome(&[])], ["ended", "already-gone"]);
}

#[test]
fn kill_all_also_ends_what_an_orphan_was_hosting() {
    let scratch = Scratch::default();
    let bridge = scratch.install(STANDIN, "p/pulumi-resource-terraform-provider");
    scratch.provider("p").through(&[bridge.to_str().unwrap(), "--host", "1"]).orphan();
    let verdicts: Vec<_> =
        scratch.processes().iter().map(|process| process["verdict"].clone()).collect();
    assert_eq!(verdicts, ["orphaned", "owned"]);
    assert_eq!(
        scratch
            .tfreap(&["kill", "--all", "--dry-run"])
            .succeeded()
            .stdout
            .matches("would be ended")
            .count(),
        2
    );
    scratch.tfreap(&["kill", "--all"]).succeeded();
    assert_eq!(json!(scratch.processes()), json!([]));
}

#[test]
fn four_hundred_that_ignore_sigterm_end_within_256_open_files() {
    let scratch = Scratch::default();
    let pids = scratch.provider("storm").habits("listen,ignore-term").orphans(400);
    let mut limited = scratch.command("sh");
    limited.args(["-c", "ulimit -n 256; exec \"$0\" kill --all --under ."]).arg(built("tfreap"));
    assert_eq!(Run::of(&mut limited).succeeded().stdout.matches(": ended").count(), 400);
    assert!(alive(&pids).is_empty());
}

#[test]
fn the_demo_is_a_real_orphan_that_ends_by_itself() {
    let scratch = Scratch::default();
    let demo = |lifetime| {
        scratch.tfreap(&["demo", "--json", "--lifetime", lifetime]).json()["pid"].as_i64().unwrap()
            as i32
    };
    let (brief, long) = (demo("200ms"), demo("1m"));
    let process = scratch.process(long);
    assert_eq!((&process["name"], &process["proven"]), (&json!("demo"), &json!(true)));
    until("the brief one to end", || !is_alive(brief));
    scratch.tfreap(&["kill", &long.to_string()]).succeeded();
    assert_eq!(std::fs::read_dir(scratch.root.join("tmp")).unwrap().count(), 0);
}
