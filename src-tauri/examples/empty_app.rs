//! The benchmark's floor: a Tauri tray that does nothing, and opens a page of one word on a click.

use tauri::menu::{Menu, MenuItem};
use tauri::tray::TrayIconBuilder;
use tauri::{RunEvent, WebviewUrl, WebviewWindowBuilder, include_image};

fn main() -> tauri::Result<()> {
    let page = || {
        let body = b"<!doctype html><h1 style='margin: 70px'>Empty</h1>".to_vec();
        tauri::http::Response::builder()
            .header("Content-Type", "text/html")
            .body(body)
            .expect("a page")
    };
    let app = tauri::Builder::default()
        .register_uri_scheme_protocol("empty", move |_, _| page())
        .build(tauri::generate_context!())?;
    let open = MenuItem::new(&app, "Open tfreap", true, None::<&str>)?;
    TrayIconBuilder::new()
        .icon(include_image!("../icons/calm.png"))
        .menu(&Menu::with_items(&app, &[&open])?)
        .on_menu_event(|app, _| {
            let url = WebviewUrl::CustomProtocol("empty://localhost".parse().expect("a URL"));
            let window = WebviewWindowBuilder::new(app, "empty", url).title("tfreap");
            window.inner_size(680.0, 560.0).center().build().expect("a window");
        })
        .build(&app)?;
    app.run(|_, event| {
        if let RunEvent::ExitRequested { api, .. } = event {
            api.prevent_exit();
        }
    });
    Ok(())
}
