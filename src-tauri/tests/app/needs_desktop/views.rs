//! Every view in both themes: empty, with one leftover and with 400. With `$TFREAP_SCREENSHOTS`
//! set to a folder, each is saved there.

use testkit::Scratch;
use testkit::desktop::Desktop;

use super::panel::ROSETTA_LOG;

fn every_view_fits_its_window(theme: &str) {
    let scratch = Scratch::default();
    let desktop =
        if theme == "dark" { Desktop::start(&scratch).dark() } else { Desktop::start(&scratch) };
    let _server = desktop.notifications();
    scratch.settings("notifications = false\nignored_projects = ['~/infra/sandbox']");
    let page = desktop.page();
    assert_eq!(
        page.evaluate("matchMedia('(prefers-color-scheme: dark)').matches"),
        theme == "dark"
    );
    let look = |button: &str, text: &str, name: &str| {
        page.click(button);
        page.await_text(text);
        let overflow = "(({scrollWidth, clientWidth}) => scrollWidth - clientWidth)(document.querySelector('main'))";
        assert_eq!(page.evaluate(overflow), 0, "{name}");
        desktop.screenshot(&format!("{name}-{theme}"), true);
    };
    look("Now", "Welcome", "welcome");
    look("Done", "Last looked", "now-0");
    look("History", "Nothing has been found", "history-0");
    look("Settings", "Grace period", "settings");
    look("Explain", "Diagnose a log", "explain");
    page.type_into("log", ROSETTA_LOG);
    look("Diagnose", "rosetta-hang", "log");
    page.click("Explain");
    look("Run the doctor", "Copy report", "doctor");

    let _live = scratch.provider("home/infra/staging").hosted(3);
    let qemu = format!("qemu-{}-static", std::env::consts::ARCH);
    let hot = scratch.provider("home/infra/prod").habits("spin").through(&[&qemu]).orphan();
    page.click("Now");
    testkit::until("a sparkline", || {
        page.evaluate("document.querySelector('polyline')?.points.length > 5") == true
    });
    look("Now", "1 leftover", "now-1");
    look(&format!("Explain aws 5.69.0, pid {hot}"), "Copy report", "explain-1");
    look("History", "still running", "history-1");
    for run in 0..19 {
        scratch
            .provider(format!(
                "home/infra/{}/stack-{run}",
                "a-rather-long-folder-name".repeat(run % 2 * 4)
            ))
            .orphans(21);
    }
    look("Now", "400 leftovers", "now-400");
    look("History", "300 older", "history-400");
}

#[test]
fn needs_translation_light() {
    every_view_fits_its_window("light");
}

#[test]
fn needs_translation_dark() {
    every_view_fits_its_window("dark");
}
