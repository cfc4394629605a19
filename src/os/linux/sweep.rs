//! Reads every name on the machine while somebody waits, and so on several threads.

use std::io;
use std::sync::{Mutex, mpsc};
use std::thread;

use super::roster::{self, Roster};
use crate::os::{Names, Pid};

const MOST_READERS: usize = 4;

pub fn pids_named(is_wanted: impl Fn(&Names) -> bool + Sync) -> io::Result<Vec<Pid>> {
    let roster = Roster::new()?;
    let (listed, unread) = mpsc::channel();
    let (wanted, found) = mpsc::channel();
    let unread = Mutex::new(unread);
    let next = || unread.lock().ok()?.recv().ok();
    let read = || {
        while let Some(pid) = next() {
            if roster.names(pid).is_some_and(|names| is_wanted(&names)) {
                let _ = wanted.send(pid);
            }
        }
    };
    thread::scope(|threads| {
        // The others read while this one lists. One that cannot be had only makes it slower.
        let readers = thread::available_parallelism().map_or(1, usize::from).min(MOST_READERS);
        (1..readers).for_each(|_| drop(thread::Builder::new().spawn_scoped(threads, read)));
        // The sender goes with the listing, which is what ends the readers.
        roster::list(move |pid, _| listed.send(pid).unwrap_or(())).map(|()| read())
    })?;
    Ok(found.try_iter().collect())
}
