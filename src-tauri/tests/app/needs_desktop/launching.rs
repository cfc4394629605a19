//! Starting, starting again, and closing the panel.

use testkit::desktop::Desktop;
use testkit::{Run, Scratch, built, is_alive, process_table, until};

#[test]
fn without_a_display_it_points_to_watch() {
    let scratch = Scratch::default();
    for display in [None, Some(("DISPLAY", scratch.root.join("no-such-display")))] {
        let run =
            Run::of(scratch.command(built("tfreap-app")).envs(display).args(["--under", "."]));
        assert!(
            run.status == 2 && run.stderr.contains("tfreap watch") && !run.stderr.contains("panic"),
            "{run:?}"
        );
    }
}

#[test]
fn a_second_launch_opens_the_panel_and_closing_it_leaves_the_agent() {
    let scratch = Scratch::default();
    let desktop = Desktop::start(&scratch);
    let (app, tray) = desktop.app();
    let has_web_view = || {
        process_table()
            .iter()
            .any(|row| row.parent == app && row.command.contains("WebKitWebProcess"))
    };
    Run::of(&mut desktop.app_command(&["--background"])).succeeded();
    tray.line_with("No leftovers");
    assert!(desktop.windows.panels().is_empty() && !has_web_view());

    for _ in 0..2 {
        Run::of(&mut desktop.app_command(&[])).succeeded();
    }
    let window = desktop.windows.await_filled_panel();
    assert!(desktop.windows.panels().len() == 1 && has_web_view());
    desktop.windows.close(window);
    until("the web view to end", || !has_web_view());

    scratch.provider("prod").orphan();
    tray.line_with("aws 5.69.0");
    tray.activate();
    desktop.windows.await_filled_panel();
    assert!(is_alive(app));
}

#[test]
fn only_the_first_launch_opens_the_panel_even_after_a_crash() {
    let scratch = Scratch::default();
    let desktop = Desktop::start(&scratch);
    let (first, _) = scratch.spawn(&mut desktop.app_command(&[]));
    desktop.windows.await_filled_panel();
    scratch.sigkill(first);
    until("its window to go", || desktop.windows.panels().is_empty());

    scratch.provider("prod").orphan();
    scratch.spawn(&mut desktop.app_command(&[]));
    desktop.tray().line_with("aws 5.69.0");
    assert!(desktop.windows.panels().is_empty());
}
