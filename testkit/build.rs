//! Compiles the stand-in here, since a package's tests cannot depend on another's program.

use std::env;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=src/bin/standin.rs");
    let program = format!("{}/standin", env::var("OUT_DIR").unwrap());
    let status = Command::new(env::var("RUSTC").unwrap())
        .args(["--edition=2024", "-O", "-Cstrip=symbols", "src/bin/standin.rs", "-o", &program])
        .status()
        .unwrap();
    assert!(status.success());
    println!("cargo::rustc-env=STANDIN={program}");
}
