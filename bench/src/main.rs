//! Prints the tables of docs/performance.md. Arguments choose the parts; with none, all but the soak run.

#[cfg(target_os = "linux")]
mod parts;

#[cfg(target_os = "linux")]
fn main() {
    parts::run(&Vec::from_iter(std::env::args().skip(1)));
}

#[cfg(not(target_os = "linux"))]
fn main() -> Result<(), &'static str> {
    Err("the benchmark reads /proc, and so runs on Linux only")
}
