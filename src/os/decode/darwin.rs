//! The buffers that xnu fills. Offsets follow `bsd/sys/{sysctl,proc,proc_info,resource}.h` and
//! are the same on arm64 and x86_64.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::time::Duration;

use super::os_string;
use crate::os::{Output, Pid, Sockets, State, Usage};

pub const KINFO_PROC_BYTES: usize = 648;
pub const UNIQUE_INFO_BYTES: usize = 56;
pub const RUSAGE_V6_BYTES: usize = 464;
pub const FD_INFO_BYTES: usize = 8;
pub const PIPE_INFO_BYTES: usize = 184;
pub const SOCKET_INFO_BYTES: usize = 792;
pub const VNODE_PATH_INFO_BYTES: usize = 2352;
/// `pvi_cdir.vip_path` in `proc_vnodepathinfo`.
pub const DIRECTORY_OFFSET: usize = 152;

pub const FD_SOCKET: u32 = 2;
pub const FD_PIPE: u32 = 6;

const P_TRACED: u32 = 0x800;
const P_WEXIT: u32 = 0x2000;
/// Belongs to `p_flag`. In `pbi_flags` this bit means something else.
const P_TRANSLATED: u32 = 0x2_0000;
const SSTOP: u8 = 4;
const SZOMB: u8 = 5;
/// SIGINT and SIGQUIT in a signal mask.
pub const KEYBOARD_SIGNALS: u32 = 0b110;
const PIPE_EOF: u32 = 0x80;
const SO_ACCEPTCONN: u32 = 0x2;
const SOCKINFO_UN: u32 = 3;

/// What tfreap uses of `kinfo_proc`.
#[derive(Clone, Debug, PartialEq)]
pub struct KernelProcess {
    pub pid: Pid,
    pub parent: Pid,
    pub group: Pid,
    pub name: OsString,
    pub started_micros: u64,
    pub state: State,
    pub translated: bool,
    pub traced: bool,
    pub ignores_keyboard: bool,
}

impl KernelProcess {
    pub fn decode(record: &[u8; KINFO_PROC_BYTES]) -> Self {
        let flags = u32_at(record, 32);
        Self {
            pid: u32_at(record, 40).cast_signed(),
            parent: u32_at(record, 560).cast_signed(),
            group: u32_at(record, 564).cast_signed(),
            name: os_string(until_nul(&record[243..260])),
            started_micros: u64_at(record, 0)
                .saturating_mul(1_000_000)
                .saturating_add(u32_at(record, 8).into()),
            state: match record[36] {
                SZOMB => State::Zombie,
                _ if flags & P_WEXIT != 0 => State::Exiting,
                SSTOP => State::Stopped,
                _ => State::Running,
            },
            translated: flags & P_TRANSLATED != 0,
            traced: flags & P_TRACED != 0,
            ignores_keyboard: u32_at(record, 232) & KEYBOARD_SIGNALS == KEYBOARD_SIGNALS,
        }
    }
}

/// Each pid in a table of `kinfo_proc`, stamped with its start time and name: so one listing
/// shows both a reused pid and an `exec`.
pub fn roll(table: &[u8]) -> Vec<(Pid, u64)> {
    let stamped = |record: &[u8; KINFO_PROC_BYTES]| {
        let mut stamp = DefaultHasher::new();
        (&record[..12], until_nul(&record[243..260])).hash(&mut stamp);
        (u32_at(record, 40).cast_signed(), stamp.finish())
    };
    table.as_chunks().0.iter().map(stamped).collect()
}

/// `proc_uniqidentifierinfo`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UniqueInfo {
    pub id: u64,
    /// The parent's id at fork or exec. Adoption does not change it.
    pub parent_id: u64,
    /// Changes at every exec.
    pub version: u32,
}

impl UniqueInfo {
    pub fn decode(record: &[u8; UNIQUE_INFO_BYTES]) -> Self {
        Self { id: u64_at(record, 16), parent_id: u64_at(record, 24), version: u32_at(record, 32) }
    }

    /// The kernel reads just these two fields of a token.
    pub fn audit_token(self, pid: Pid) -> [u32; 8] {
        [0, 0, 0, 0, 0, pid.cast_unsigned(), 0, self.version]
    }
}

/// `rusage_info_v6`. Its times are ticks of `hw.tbfrequency`, not nanoseconds.
pub fn usage(record: &[u8; RUSAGE_V6_BYTES], ticks_per_second: u64) -> Option<Usage> {
    let ticks = u128::from(u64_at(record, 16)) + u128::from(u64_at(record, 24));
    let nanoseconds = (ticks * 1_000_000_000).checked_div(ticks_per_second.into())?;
    let nanojoules = u64_at(record, 336);
    Some(Usage {
        cpu: Duration::from_nanos(nanoseconds.try_into().ok()?),
        memory_bytes: u64_at(record, 72),
        energy_joules: (nanojoules > 0).then_some(nanojoules as f64 / 1e9),
    })
}

/// `KERN_PROCARGS2`.
pub struct Launch<'a> {
    /// As passed to `exec`, so often relative.
    pub path: PathBuf,
    pub arguments: Vec<OsString>,
    pub environment: &'a [u8],
}

impl<'a> Launch<'a> {
    pub fn decode(buffer: &'a [u8]) -> Option<Self> {
        let (count, strings) = buffer.split_first_chunk()?;
        let path = until_nul(strings);
        let padding = strings[path.len()..].iter().position(|&byte| byte != 0)?;
        let mut rest = &strings[path.len() + padding..];
        let mut arguments = Vec::new();
        for _ in 0..u32::from_le_bytes(*count) {
            let argument = until_nul(rest);
            rest = rest.get(argument.len() + 1..)?;
            arguments.push(os_string(argument));
        }
        Some(Self { path: os_string(path).into(), arguments, environment: rest })
    }
}

/// `proc_vnodepathinfo`. The call can succeed with an empty path.
pub fn directory(record: &[u8; VNODE_PATH_INFO_BYTES]) -> Option<PathBuf> {
    let path = until_nul(&record[DIRECTORY_OFFSET..DIRECTORY_OFFSET + 1024]);
    (!path.is_empty()).then(|| os_string(path).into())
}

/// The descriptors of one kind in a table of `proc_fdinfo`.
pub fn descriptors(table: &[u8], kind: u32) -> impl Iterator<Item = i32> {
    let records = table.as_chunks::<FD_INFO_BYTES>().0.iter();
    records
        .filter(move |record| u32_at(record, 4) == kind)
        .map(|record| u32_at(record, 0).cast_signed())
}

/// `pipe_handle` in `pipe_fdinfo`: the number of this end.
pub fn pipe_handle(record: &[u8; PIPE_INFO_BYTES]) -> u64 {
    u64_at(record, 160)
}

/// A pipe that is read goes by its far end's number. A broken one has no far end.
pub fn pipe_output(record: &[u8; PIPE_INFO_BYTES]) -> Output {
    if u32_at(record, 176) & PIPE_EOF == 0 {
        Output::ReadPipe(u64_at(record, 168))
    } else {
        Output::BrokenPipe(pipe_handle(record))
    }
}

/// Adds what one `socket_fdinfo` shows.
pub fn add_socket(record: &[u8; SOCKET_INFO_BYTES], sockets: &mut Sockets) {
    // `soi_options` is the low half of this word.
    let listening = u32_at(record, 188) & SO_ACCEPTCONN != 0;
    let is_unix = u32_at(record, 256) == SOCKINFO_UN;
    let path = if is_unix { until_nul(&record[282..535]) } else { &[] };
    sockets.listens |= listening;
    sockets.has_client |= !listening && !path.is_empty();
    if listening && !path.is_empty() {
        sockets.files.push(os_string(path).into());
    }
}

fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}

fn u32_at<const N: usize>(record: &[u8; N], offset: usize) -> u32 {
    u32::from_le_bytes(std::array::from_fn(|index| record[offset + index]))
}

fn u64_at<const N: usize>(record: &[u8; N], offset: usize) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|index| record[offset + index]))
}
