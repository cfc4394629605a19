//! The files of `/proc` that hold other people's bytes, which text parsers reject or cut short.

use std::ffi::OsString;
use std::path::PathBuf;

use super::{number, os_string};

/// `__SO_ACCEPTCON` in the Flags column of `net/unix`.
const LISTENING_FLAG: u32 = 1 << 16;

#[derive(Clone, Debug, PartialEq)]
pub struct SocketRow {
    pub inode: u64,
    pub listening: bool,
    /// The address of a Unix socket. An accepted connection shows its listener's.
    pub path: Option<PathBuf>,
}

/// `cmdline`: each argument ends in NUL. Padding left by a program that rewrote them is dropped.
pub fn arguments(cmdline: &[u8]) -> Vec<OsString> {
    let Some(last) = cmdline.iter().rposition(|&byte| byte != 0) else { return Vec::new() };
    cmdline[..=last].split(|&byte| byte == 0).map(os_string).collect()
}

/// The number in a descriptor's link, such as `pipe:[123]` for the kind `pipe`.
pub fn inode(link: &[u8], kind: &str) -> Option<u64> {
    number(link.strip_prefix(kind.as_bytes())?.strip_prefix(b":[")?.strip_suffix(b"]")?)
}

/// The number on the line that starts with `label`, in `status` or `/proc/stat`.
pub fn labelled_number(file: &[u8], label: &str) -> Option<u64> {
    lines(file).find_map(|line| number(line.strip_prefix(label.as_bytes())?.trim_ascii()))
}

/// The last field of `/proc/loadavg`.
pub fn last_pid(loadavg: &[u8]) -> Option<i32> {
    number(loadavg.trim_ascii().rsplit(|&byte| byte == b' ').next()?)
}

/// The path in a process's `cgroup` file, if that is a systemd service's.
pub fn service_group(cgroup: &[u8]) -> Option<PathBuf> {
    let path = lines(cgroup).find_map(|line| line.strip_prefix(b"0::/"))?;
    path.ends_with(b".service").then(|| os_string(path).into())
}

pub fn unix_sockets(table: &[u8]) -> impl Iterator<Item = SocketRow> {
    lines(table).filter_map(|line| {
        let ([_, _, _, flags, _, _, inode], path) = columns(line)?;
        let flags = u32::from_str_radix(str::from_utf8(flags).ok()?, 16).ok()?;
        Some(SocketRow {
            inode: number(inode)?,
            listening: flags & LISTENING_FLAG != 0,
            path: (!path.is_empty()).then(|| os_string(path).into()),
        })
    })
}

pub fn tcp_sockets(table: &[u8]) -> impl Iterator<Item = SocketRow> {
    lines(table).filter_map(|line| {
        let ([_, _, _, state, _, _, _, _, _, inode], _) = columns(line)?;
        Some(SocketRow { inode: number(inode)?, listening: state == b"0A", path: None })
    })
}

fn lines(file: &[u8]) -> impl Iterator<Item = &[u8]> {
    file.split(|&byte| byte == b'\n')
}

/// The first columns, and the rest of the line with its spaces.
fn columns<const N: usize>(mut line: &[u8]) -> Option<([&[u8]; N], &[u8])> {
    let mut columns = [&[][..]; N];
    for column in &mut columns {
        let mut parts = line.trim_ascii_start().splitn(2, |&byte| byte == b' ');
        *column = parts.next().filter(|column| !column.is_empty())?;
        line = parts.next().unwrap_or_default();
    }
    Some((columns, line))
}
