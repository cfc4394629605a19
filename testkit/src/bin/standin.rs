//! A real process that plays a plugin, a host or a subreaper.
//!
//!     standin --host COUNT PROGRAM [ARGUMENT…]    starts plugins with pipes, and prints their pids
//!     standin --reap PROGRAM [ARGUMENT…]          adopts all that the program leaves
//!     standin [ARGUMENT…]                         a plugin that does what $STANDIN lists

use std::env;
use std::ffi::OsString;
use std::io::Read;
use std::os::unix::net::UnixListener;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

/// Nothing outlives a test that crashed by more than this.
const LIFETIME: Duration = Duration::from_secs(20 * 60);
const SIGTERM: i32 = 15;
const SIG_IGN: usize = 1;

unsafe extern "C" {
    safe fn signal(number: i32, handler: usize) -> usize;
    safe fn setsid() -> i32;
    safe fn nice(increment: i32) -> i32;
    #[cfg(target_os = "linux")]
    fn prctl(option: i32, ...) -> i32;
}

fn main() {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    match arguments.first().and_then(|first| first.to_str()) {
        Some("--host") => host(arguments[1].to_str().unwrap().parse().unwrap(), &arguments[2..]),
        Some("--reap") => reap(&arguments[1..]),
        _ => plugin(&env::var("STANDIN").unwrap_or_default()),
    }
}

fn host(count: usize, command: &[OsString]) {
    let start = || {
        let mut plugin = Command::new(&command[0]);
        plugin.args(&command[1..]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let mut plugins: Vec<_> = (0..count).map(|_| start()).collect();
    for plugin in &mut plugins {
        if env::var_os("STANDIN_NO_WAIT").is_none() {
            plugin.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        }
        println!("{}", plugin.id());
    }
    sleep(LIFETIME);
}

#[expect(clippy::zombie_processes, reason = "its children are left for the test to look at")]
fn reap(command: &[OsString]) {
    #[cfg(target_os = "linux")]
    // SAFETY: PR_SET_CHILD_SUBREAPER takes one number.
    assert_eq!(unsafe { prctl(36, 1_usize) }, 0);
    Command::new(&command[0]).args(&command[1..]).spawn().unwrap();
    sleep(LIFETIME);
}

fn plugin(habits: &str) {
    let has = |habit| habits.split(',').any(|listed| listed == habit);
    if has("ignore-term") {
        signal(SIGTERM, SIG_IGN);
    }
    // Where it may, it gets most of a core even beside other tests.
    if has("greedy") {
        nice(-10);
    }
    if has("own-session") {
        setsid();
    }
    if has("slow-start") {
        sleep(Duration::from_secs(4));
    }
    let socket = env::temp_dir().join(format!("plugin{}", std::process::id()));
    let unix = has("listen").then(|| UnixListener::bind(socket).unwrap());
    let _tcp = has("listen-tcp").then(|| std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    if !has("silent") {
        println!();
    }
    let _client = unix.as_ref().filter(|_| has("accept")).map(UnixListener::accept);
    // Outside the test's process group, it ends when the test's folder goes.
    let start = Instant::now();
    while start.elapsed() < LIFETIME && (!has("own-session") || env::temp_dir().exists()) {
        if !has("spin") {
            sleep(if has("own-session") { Duration::from_millis(200) } else { LIFETIME });
        }
    }
}
