//! Each control of the panel, against the real agent and real orphans.

use std::fs;

use serde_json::json;
use testkit::desktop::{Desktop, Page};
use testkit::{Scratch, alive, is_alive, until};

pub const ROSETTA_LOG: &str = "2027-01-02T09:00:00.000Z [DEBUG] provider.terraform-provider-aws_v5.69.0_x5: \
    assertion failed [arm_interval().contains(address)]: code fragment does not contain the given arm address";

fn clipboard(desktop: &Desktop<'_>, page: &Page) -> String {
    page.await_text("Copied");
    desktop.run(&["xclip", "-out", "-selection", "clipboard"]).stdout
}

#[test]
fn the_welcome_offers_the_login_item_and_the_demo() {
    let scratch = Scratch::default();
    let desktop = Desktop::start(&scratch);
    let page = desktop.page();
    page.await_text("runs no notification server");
    let is_on = || {
        page.evaluate("document.getElementById('login-item').getAttribute('aria-checked')")
            == "true"
    };
    let entry = scratch.root.join("home/.config/autostart/tfreap.desktop");

    page.click("login-item");
    until("the switch", is_on);
    desktop.run(&["desktop-file-validate", entry.to_str().unwrap()]);
    assert!(fs::read_to_string(&entry).unwrap().contains("tfreap-app\" --background --under"));
    // As a desktop's own settings switch it off.
    fs::write(&entry, fs::read_to_string(&entry).unwrap() + "Hidden=true\n").unwrap();
    page.click("Settings");
    until("the switch to follow the system", || page.text().contains("Grace period") && !is_on());
    page.click("login-item");
    until("the switch", is_on);
    page.click("login-item");
    until("the entry to go", || !entry.exists());

    page.click("Now");
    page.click("Run the demo");
    page.await_text("demo 1.0.0");
    page.click("Done");
    page.click("Kill all");
    page.await_text("Last looked at");
    assert!(!page.text().contains("Welcome"));
}

#[test]
fn leftovers_are_killed_singly_and_by_incident_and_rows_hold_still_under_the_pointer() {
    let scratch = Scratch::default();
    let desktop = Desktop::start(&scratch);
    let live = scratch.provider("live").hosted(1).plugins[0];
    let many = scratch.provider("many").orphans(8);
    let stubborn = scratch.provider("one").habits("ignore-term").orphan();
    let page = desktop.page();
    page.await_text("9 leftovers");
    assert!(!page.text().contains(&format!("pid {live}")));
    page.click("Live runs (1)");
    page.await_text(&format!("pid {live}"));
    page.click("Show all 8");

    let places =
        "[...document.querySelectorAll('.incidents .process')].map((row) => row.offsetTop)";
    let before = page.evaluate(places);
    page.click(&format!("Kill aws 5.69.0, pid {}", many[0]));
    page.await_text("Ended");
    assert_eq!(page.evaluate(places), before);
    page.click("Kill these 7");
    until("the incident to end", || alive(&many).is_empty());
    page.click(&format!("Kill aws 5.69.0, pid {stubborn}"));
    page.await_text("Ending…");
    page.await_text("Last looked at");
    assert!(!is_alive(stubborn) && is_alive(live));
}

#[test]
fn a_folder_named_like_html_stays_text_and_can_be_explained_ignored_and_killed() {
    let scratch = Scratch::default();
    let desktop = Desktop::start(&scratch);
    let name = "<img src=x onerror=\"document.title='run'\">'});";
    let pid = scratch.provider(format!("home/{name}")).orphan();
    let page = desktop.page();
    page.await_text(name);
    let explain = || {
        page.click(&format!("Explain aws 5.69.0, pid {pid}"));
        page.await_text("Copy report");
    };
    explain();
    assert!(page.text().contains(name));
    assert_eq!(page.evaluate("[document.images.length, document.title]"), json!([0, "tfreap"]));
    page.click("Copy report");
    let report = clipboard(&desktop, &page);
    assert!(
        report.contains("aws 5.69.0")
            && !report.contains(scratch.root.join("home").to_str().unwrap()),
        "{report}"
    );
    page.click("‹ Back");

    explain();
    page.click("Ignore this project");
    page.await_text("Left alone (1)");
    assert_eq!(scratch.process(pid)["verdict"], "detached");
    page.click("Settings");
    page.click("Remove");
    page.click("Now");
    explain();
    page.click("Kill");
    page.await_text("It has ended.");
    assert!(!is_alive(pid));
}

#[test]
fn a_failed_kill_says_why() {
    let scratch = Scratch::default();
    let desktop = Desktop::start(&scratch);
    let pid = scratch.provider("prod").orphan();
    let page = desktop.page();
    page.await_text("1 leftover");
    // The agent does not read a proven orphan again, but the kill does, and finds a debugger.
    scratch.spawn(scratch.command("strace").args([
        "-qq",
        "-o",
        "/dev/null",
        "-p",
        &pid.to_string(),
    ]));
    until("the debugger", || scratch.process(pid)["verdict"] == "detached");
    page.click("Kill");
    page.await_text("Not killed, refused: it is detached. A debugger is attached to it.");
    desktop.tray().line_with("not killed, refused");
    assert!(is_alive(pid));
}

#[test]
fn a_log_is_pasted_dropped_or_chosen_and_the_doctor_runs() {
    let scratch = Scratch::default();
    let desktop = Desktop::start(&scratch);
    let page = desktop.page();
    page.click("Explain");
    page.type_into("log", ROSETTA_LOG);
    page.click("Diagnose");
    page.await_text("rosetta-hang");
    page.click("Copy");
    assert_eq!(
        json!(clipboard(&desktop, &page)),
        page.evaluate("document.querySelector('.command code').textContent")
    );

    page.evaluate(
        "dispatchEvent(Object.assign(new Event('drop'), {dataTransfer: {files: \
         [new File(['Error: timeout while waiting for plugin to start', new Uint8Array([255])], 'log')]}}))",
    );
    page.await_text("start-timeout");
    page.click("‹ Back");
    page.type_into(
        "log-file",
        scratch.write("tf.log", "Error: Plugin did not respond").to_str().unwrap(),
    );
    page.await_text("provider-unresponsive");

    page.click("‹ Back");
    page.type_into("folder", "~/infra");
    page.click("Run the doctor");
    page.await_text("No such file");
    page.click("Dismiss");
    scratch.write("home/infra/.terraform.lock.hcl", "provider \"x\" {");
    page.click("Run the doctor");
    page.await_text(".terraform.lock.hcl");
}

#[test]
fn settings_are_written_with_their_comments_and_a_pause_holds_back_the_clean_up() {
    let scratch = Scratch::default();
    scratch.settings("# mine\ngrace = '30s' # long\n");
    let desktop = Desktop::start(&scratch);
    let notifications = desktop.notifications();
    let page = desktop.page();
    let written = |text: &str| {
        until(text, || fs::read_to_string(scratch.settings_path()).unwrap().contains(text))
    };
    let retype = |id: &str, text: &str| {
        page.evaluate(&format!("document.getElementById('{id}').select()"));
        page.type_into(id, text);
    };
    page.click("Settings");
    page.click("Pause for an hour");
    page.await_text("Paused until");
    retype("grace", "soon\n");
    page.await_text("is not a duration");
    retype("grace", "0s\n");
    written("# mine\ngrace = \"0s\" # long\n");
    retype("interval", "2s\n");
    written("interval = \"2s\"");
    page.type_into("extra_names", "my-*");
    page.click("Add to Extra names");
    written("extra_names = [\"my-*\"]");
    page.type_into("ignored_names", "tunnel\n");
    written("ignored_names = [\"tunnel\"]");
    page.click("auto_kill");
    written("auto_kill = true");

    let pid = scratch.plugin("prod", "my-tool").orphan();
    page.click("Now");
    page.await_text("my-tool");
    std::thread::sleep(std::time::Duration::from_millis(1500));
    assert!(is_alive(pid) && notifications.sent().is_empty());
    page.click("Resume");
    until("the clean-up", || !is_alive(pid));
    page.click("History");
    page.await_text("killed automatically");
    page.click("Settings");
    page.click("notifications");
    written("notifications = false");
}

#[test]
fn it_works_by_keyboard_names_every_control_and_may_do_nothing_more() {
    let scratch = Scratch::default();
    let desktop = Desktop::start(&scratch);
    let pid = scratch.provider("prod").orphan();
    let page = desktop.page();
    page.await_text("1 leftover");
    let unnamed = "[...document.querySelectorAll('button, input:not([hidden]), textarea')]\
        .filter((control) => !(control.textContent || control.getAttribute('aria-label') || control.labels.length)).length";
    for (tab, next) in [
        ("now", "Diagnose a log"),
        ("explain", "In the last 14 days"),
        ("history", "Grace period"),
        ("settings", "1 leftover"),
    ] {
        page.type_into(&format!("tab-{tab}"), "\u{e014}");
        page.await_text(next);
        assert_eq!(page.evaluate(unnamed), 0);
    }
    until("Tab to reach Kill all", || {
        desktop.run(&["xdotool", "key", "Tab"]);
        page.evaluate("document.activeElement.textContent") == "Kill all"
    });
    desktop.run(&["xdotool", "key", "space"]);
    until("the kill", || !is_alive(pid));

    let inline = "(document.head.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'})), window.ran ?? 0)";
    assert_eq!(page.evaluate(inline), 0);
    let refusal = page.evaluate(
        "window.__TAURI__.core.invoke('plugin:window|close').then(() => 'allowed', String)",
    );
    assert!(refusal.as_str().unwrap().contains("not allowed"), "{refusal}");
}
