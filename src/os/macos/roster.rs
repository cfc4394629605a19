//! Who is there, and what is each called? One `sysctl` answers both.

use std::io;

use super::kernel;
use crate::os::decode::darwin::{self, KINFO_PROC_BYTES, KernelProcess};
use crate::os::{Names, Pid, Roll};

/// Room for this many more processes spares most polls the call that asks for the size.
const SPARE_RECORDS: usize = 128;

pub struct Roster {
    table: Vec<u8>,
    /// Each pid's place in the table, in order of pid.
    places: Vec<(Pid, usize)>,
}

impl Roster {
    /// The stamps cover the name.
    pub const SHOWS_EXEC: bool = true;

    pub fn new() -> io::Result<Self> {
        Ok(Self { table: Vec::new(), places: Vec::new() })
    }

    pub fn call(&mut self) -> io::Result<Roll> {
        let length = fill(&mut self.table)?;
        let everyone = darwin::roll(&self.table[..length]);
        self.places = everyone.iter().enumerate().map(|(place, &(pid, _))| (pid, place)).collect();
        self.places.sort_unstable();
        Ok(Roll::Everyone(everyone))
    }

    pub fn names(&self, pid: Pid) -> Option<Names> {
        let found = self.places.binary_search_by_key(&pid, |&(pid, _)| pid).ok()?;
        let record = self.table.as_chunks().0.get(self.places[found].1)?;
        Some(Names { short: KernelProcess::decode(record).name, executable: None })
    }
}

pub fn pids_named(is_wanted: impl Fn(&Names) -> bool) -> io::Result<Vec<Pid>> {
    let mut roster = Roster::new()?;
    roster.call()?;
    let pids = roster.places.iter().map(|&(pid, _)| pid);
    Ok(pids.filter(|&pid| roster.names(pid).is_some_and(|names| is_wanted(&names))).collect())
}

/// Every process, with its parent.
pub fn parents() -> Vec<(Pid, Pid)> {
    let mut table = Vec::new();
    let length = fill(&mut table).unwrap_or(0);
    let processes = table[..length].as_chunks().0.iter().map(KernelProcess::decode);
    processes.map(|process| (process.pid, process.parent)).collect()
}

/// Returns the bytes filled, and grows the table until all fit.
fn fill(table: &mut Vec<u8>) -> io::Result<usize> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROC, libc::KERN_PROC_ALL];
    loop {
        let needed = match kernel::sysctl(&mut name, table) {
            Ok(needed) if table.is_empty() => needed,
            Err(error) if error.raw_os_error() == Some(libc::ENOMEM) => {
                kernel::sysctl(&mut name, &mut [])?
            }
            filled_or_failed => return filled_or_failed,
        };
        table.resize(needed + SPARE_RECORDS * KINFO_PROC_BYTES, 0);
    }
}
