//! The tray and the notifications.

use std::time::Duration;

use testkit::desktop::Desktop;
use testkit::{Scratch, alive, is_alive, until};

#[test]
fn needs_terraform_needs_translation_the_main_job() {
    let scratch = Scratch::default();
    let desktop = Desktop::start(&scratch);
    let notifications = desktop.notifications();
    let (_, tray) = desktop.app();
    let (doomed, other) = (
        scratch.project("home/infra/prod").translated().init(),
        scratch.project("home/infra/staging").init(),
    );
    let (killed, live) = (doomed.apply(), other.apply());
    tray.line_with("No leftovers");
    let calm = tray.shape();
    assert!(notifications.sent().is_empty() && desktop.windows.panels().is_empty());

    scratch.sigkill(killed.host);
    until("the icon to change", || tray.shape() != calm);
    let line = tray.line_with("% CPU, ");
    assert!(
        line.label.contains("null 3.3.0") && line.label.ends_with(" s, translated (QEMU)"),
        "{line:?}"
    );
    assert!(line.submenu.iter().map(|entry| &entry.label).eq(["Kill", "Explain"]));
    tray.line_with("~/infra/prod");
    notifications.await_showing(1);
    let notification = notifications.titled("null 3.3.0 was left running");
    assert_eq!(notification.actions, ["default", "Open", "kill", "Kill", "explain", "Explain"]);
    desktop.run(&[
        "xdotool",
        "mousemove",
        "16",
        "16",
        "click",
        "3",
        "sleep",
        "0.5",
        "key",
        "Down",
        "Down",
        "Down",
        "Right",
    ]);
    desktop.screenshot("menu", false);
    desktop.run(&["xdotool", "key", "Escape", "Escape"]);

    notifications.choose("Kill");
    until("the tray to calm", || tray.shape() == calm);
    notifications.await_showing(0);
    assert!(!is_alive(killed.provider) && tray.title().is_empty());
    assert_eq!(
        notifications.sent().iter().filter(|notification| !notification.is_update).count(),
        1
    );
    other.finish(&live);
}

#[test]
fn without_a_notification_server_the_menu_kills_explains_and_quits() {
    let scratch = Scratch::default();
    let desktop = Desktop::start(&scratch);
    let (app, tray) = desktop.app();
    let calm = tray.shape();
    let stubborn =
        scratch.plugin("a_b & c", "terraform-provider-stubborn").habits("ignore-term").orphan();
    tray.line_with("a_b & c");
    until("a new shape", || tray.shape() != calm);
    let leftover = tray.shape();
    let hot = scratch.provider("hot").habits("spin,greedy").orphan();
    until("a third shape", || ![&calm, &leftover].contains(&&tray.shape()));
    assert!(tray.title().starts_with("2 · ") && tray.menu()[4].label.contains("aws 5.69.0"));

    // The figures change in place.
    let before = tray.line_with("stubborn");
    until("a new runtime", || tray.line_with("stubborn").label != before.label);
    assert_eq!(tray.line_with("stubborn").id, before.id);

    tray.click("stubborn", Some("Kill"));
    tray.line_with("stubborn: ending…");
    until("the kill", || !is_alive(stubborn));
    assert!(is_alive(hot));
    tray.click("aws 5.69.0", Some("Explain"));
    desktop.windows.await_filled_panel();
    tray.click("Kill all", None);
    until("the tray to calm", || tray.shape() == calm);
    tray.click("Quit", None);
    assert_eq!(scratch.wait(app), Some(0));
}

#[test]
fn a_storm_has_one_notification_and_a_short_menu() {
    let scratch = Scratch::default();
    let desktop = Desktop::start(&scratch);
    let notifications = desktop.notifications();
    let pids: Vec<_> = (0..20)
        .flat_map(|run| scratch.provider(format!("home/infra/stack-{run}")).orphans(20))
        .collect();
    let (_, tray) = desktop.app();
    tray.line_with("15 more incidents");
    assert!(tray.menu().len() <= 20 && tray.title().starts_with("400"));
    notifications.titled("400 leftovers from 20 runs");
    notifications.await_showing(1);
    desktop.run(&["xdotool", "sleep", "1", "mousemove", "16", "16", "click", "3"]);
    desktop.screenshot("storm", false);
    desktop.run(&["xdotool", "key", "Escape"]);

    notifications.choose("Kill");
    notifications.await_showing(0);
    assert!(alive(&pids).is_empty());
    assert_eq!(notifications.sent().len(), 1);
}

#[test]
fn a_notification_is_text_changes_in_place_and_leads_to_its_explanation() {
    let scratch = Scratch::default();
    scratch.settings("interval = '100ms'");
    let desktop = Desktop::start(&scratch);
    let notifications = desktop.notifications();
    let page = desktop.page();
    let run = scratch.provider("<b>R&D").hosted(2);
    page.await_text("Live runs (1)");
    scratch.sigkill(run.host);
    let notification = notifications.titled("2 plugins were left running");
    assert!(notification.body.contains("&lt;b&gt;R&amp;D"), "{notification:?}");

    scratch.tfreap(&["kill", &run.plugins[0].to_string()]).succeeded();
    assert!(notifications.titled("aws 5.69.0 was left running").is_update);
    notifications.await_showing(1);
    notifications.click_body();
    page.await_text("Copy report");
    assert!(page.text().contains(&run.plugins[1].to_string()));

    // The app still hears of a click when it is too late.
    scratch.tfreap(&["kill", "--all"]).succeeded();
    page.await_text("It has ended.");
    notifications.await_showing(0);
    page.evaluate(
        "window.__TAURI__.core.invoke('act', {action: {action: 'kill', target: 'run-1-2-3'}})",
    );
    page.await_text("This leftover has ended");
    page.click("Show the history");
    page.await_text("killed");
}

#[test]
fn with_broken_settings_it_carries_on_says_so_and_kills_nothing_in_bulk() {
    let scratch = Scratch::default();
    scratch.settings("interval = '100ms'");
    let desktop = Desktop::start(&scratch);
    let notifications = desktop.notifications();
    let (_, tray) = desktop.app();
    tray.line_with("No leftovers");
    std::fs::rename(scratch.write("draft", "auto_kil = true"), scratch.settings_path()).unwrap();
    assert!(notifications.titled("needs you").body.contains("line 1, key `auto_kil`"));
    scratch.provider("prod").orphan();
    tray.line_with("aws 5.69.0");
    assert!(!tray.line_with("Kill all").is_enabled);

    scratch.settings("interval = '100ms'\nnotifications = false");
    notifications.await_showing(0);
    let sent = notifications.sent().len();
    scratch.plugin("other", "terraform-provider-quiet").orphan();
    tray.line_with("quiet");
    std::thread::sleep(Duration::from_millis(300));
    assert!(notifications.sent().len() == sent && tray.line_with("Kill all").is_enabled);

    scratch.settings("interval = '100ms'");
    notifications.await_showing(2);
    tray.click("Quit", None);
    notifications.await_showing(0);
}
