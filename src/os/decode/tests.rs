use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;

use super::darwin::{self, KernelProcess, Launch, UniqueInfo};
use super::{environment, linux, os_string};
use crate::os::{Output, Sockets, State};

fn record<const N: usize>(fields: &[(usize, &[u8])]) -> [u8; N] {
    let mut record = [0; N];
    for (offset, bytes) in fields {
        record[*offset..offset + bytes.len()].copy_from_slice(bytes);
    }
    record
}

fn kinfo(flags: u32, state: u8, name: &str) -> [u8; darwin::KINFO_PROC_BYTES] {
    record(&[
        (0, &1_700_000_000_i64.to_le_bytes()),
        (8, &250_i32.to_le_bytes()),
        (32, &flags.to_le_bytes()),
        (36, &[state]),
        (40, &51108_i32.to_le_bytes()),
        (243, name.as_bytes()),
        (560, &1_i32.to_le_bytes()),
        (564, &51000_i32.to_le_bytes()),
    ])
}

#[test]
fn a_rosetta_orphan_in_kinfo_proc() {
    let process = KernelProcess::decode(&kinfo(0x2_4004, 2, "terraform-provid"));
    assert_eq!((process.pid, process.parent, process.group), (51108, 1, 51000));
    assert_eq!(process.started_micros, 1_700_000_000_000_250);
    assert!(process.translated && !process.traced && process.name == "terraform-provid");
    // The Rosetta bit of `pbi_flags` means nothing here.
    assert!(!KernelProcess::decode(&kinfo(0x200_4004, 2, "")).translated);
    let states = [(0, 2), (0, 4), (0x2000, 2), (0x2000, 5)]
        .map(|(flags, state)| KernelProcess::decode(&kinfo(flags, state, "")).state);
    assert_eq!(states, [State::Running, State::Stopped, State::Exiting, State::Zombie]);
}

#[test]
fn the_roll_shows_an_exec_and_not_a_change_of_state() {
    let table = [kinfo(0, 2, "sh"), kinfo(4, 4, "sh"), kinfo(0, 2, "terraform-provid")].concat();
    let roll = darwin::roll(&table);
    assert!(roll[0] == roll[1] && roll[0] != roll[2] && roll[2].0 == 51108);
}

#[test]
fn ticks_become_time_on_apple_silicon_and_on_intel() {
    let usage = record(&[
        (16, &(24_000_000_u64 * 28_000).to_le_bytes()),
        (24, &(24_000_000_u64 * 800).to_le_bytes()),
        (72, &4096_u64.to_le_bytes()),
        (336, &2_500_000_000_u64.to_le_bytes()),
    ]);
    let on_arm = darwin::usage(&usage, 24_000_000).unwrap();
    assert_eq!((on_arm.cpu, on_arm.memory_bytes), (Duration::from_secs(8 * 3600), 4096));
    assert_eq!(on_arm.energy_joules, Some(2.5));
    let on_intel =
        darwin::usage(&record(&[(16, &1_500_000_000_u64.to_le_bytes())]), 1_000_000_000).unwrap();
    assert_eq!((on_intel.cpu, on_intel.energy_joules), (Duration::from_millis(1500), None));
}

#[test]
fn pipes_sockets_directories_and_tokens_on_macos() {
    let pipe = |status: u32| record(&[(160, &[7]), (168, &[9]), (176, &status.to_le_bytes())]);
    assert_eq!(darwin::pipe_output(&pipe(0x40)), Output::ReadPipe(9));
    assert_eq!(darwin::pipe_output(&pipe(0xc0)), Output::BrokenPipe(7));

    let mut sockets = Sockets::default();
    darwin::add_socket(&record(&[(256, &[2]), (282, b"tcp noise")]), &mut sockets);
    assert_eq!(sockets, Sockets::default());
    darwin::add_socket(&record(&[(188, &[2]), (256, &[3]), (282, b"/tmp/plugin1")]), &mut sockets);
    assert_eq!(
        sockets,
        Sockets { listens: true, has_client: false, files: vec!["/tmp/plugin1".into()] }
    );

    assert_eq!(darwin::directory(&record(&[(152, b"/p")])), Some("/p".into()));
    assert_eq!(darwin::directory(&record(&[])), None);
    assert_eq!(
        UniqueInfo::decode(&record(&[(32, &[5])])).audit_token(77),
        [0, 0, 0, 0, 0, 77, 0, 5]
    );
    let table = [[1, 0, 0, 0, 6, 0, 0, 0], [3, 0, 0, 0, 2, 0, 0, 0]].concat();
    assert!(darwin::descriptors(&table, darwin::FD_SOCKET).eq([3]));
}

#[test]
fn small_files_of_proc() {
    assert_eq!(linux::last_pid(b"0.10 0.20 0.30 2/700 4242\n"), Some(4242));
    assert_eq!(linux::labelled_number(b"Name:\t\xff\nTracerPid:\t31\n", "TracerPid:"), Some(31));
    assert_eq!(
        linux::service_group(b"0::/system.slice/a.service\n"),
        Some("system.slice/a.service".into())
    );
    assert_eq!(linux::service_group(b"0::/user.slice/user@1.service/app.slice/t.scope\n"), None);
    let tcp = b"  sl  local_address rem_address   st\n   0: 0100007F:2710 00000000:0000 0A 00000000:00000000 00:00000000 00000000  1000        0 991 1 0\n";
    assert!(linux::tcp_sockets(tcp).map(|row| (row.inode, row.listening)).eq([(991, true)]));
}

fn word() -> impl Strategy<Value = Vec<u8>> {
    vec(1..=u8::MAX, 1..20)
}

proptest! {
    #![proptest_config(testkit::seeded!(300))]

    #[test]
    fn arguments_come_back_whole_on_both_systems(path in word(), padding in 1..9_usize, words in vec(word(), 1..5)) {
        let expected: Vec<_> = words.iter().map(|word| os_string(word)).collect();
        let block = [words.join(&0), vec![0]].concat();
        prop_assert_eq!(&linux::arguments(&block), &expected);

        let count = (words.len() as u32).to_le_bytes();
        let buffer = [&count[..], &path, &vec![0; padding], &block, b"PLUGIN_MIN_PORT=1\0\0th_port=2\0"].concat();
        let launch = Launch::decode(&buffer).unwrap();
        prop_assert_eq!((launch.path.into_os_string(), launch.arguments), (os_string(&path), expected));
        prop_assert!(environment::decode(launch.environment).has_handshake);
    }

    #[test]
    fn a_socket_path_keeps_its_spaces_and_stray_bytes(path in vec(11..=u8::MAX, 1..30), inode: u32) {
        let row = format!("0000000000000000: 00000002 00000000 00010000 0001 01 {inode:5} ");
        let table = [b"Num       RefCount Protocol Flags    Type St Inode Path\n", row.as_bytes(), &path, b"\n"].concat();
        let expected = linux::SocketRow { inode: inode.into(), listening: true, path: Some(os_string(&path).into()) };
        prop_assert!(linux::unix_sockets(&table).eq([expected]));
    }

    #[test]
    fn no_value_of_a_key_outside_the_allow_list_is_kept(key in "[A-Z_]{2,30}", noise in vec(any::<u8>(), 0..40)) {
        let block = [&noise[..], b"\0", key.as_bytes(), b"=canary\0"].concat();
        let kept = format!("{:?}", environment::decode(&block));
        prop_assert!(!kept.contains("canary"));
    }

    #[test]
    fn no_bytes_make_a_decoder_panic_or_invent_data(bytes in vec(prop_oneof![Just(0), Just(b' '), Just(b'\n'), Just(b'1'), any::<u8>()], 0..3000), frequency: u64) {
        let lines = bytes.iter().filter(|&&byte| byte == b'\n').count() + 1;
        prop_assert!(linux::unix_sockets(&bytes).count() <= lines && linux::tcp_sockets(&bytes).count() <= lines);
        prop_assert!(linux::arguments(&bytes).len() <= bytes.len());
        prop_assert_eq!(darwin::roll(&bytes).len(), bytes.len() / darwin::KINFO_PROC_BYTES);
        prop_assert!(darwin::descriptors(&bytes, darwin::FD_PIPE).count() <= bytes.len() / 8);
        prop_assert!(Launch::decode(&bytes).is_none_or(|launch| launch.arguments.len() < bytes.len()));
        prop_assert_eq!((linux::inode(&bytes, "pipe"), linux::service_group(&bytes)), (None, None));
        let _ = (linux::last_pid(&bytes), linux::labelled_number(&bytes, "1"), environment::decode(&bytes));
        if let Some(whole) = bytes.first_chunk() {
            prop_assert!(darwin::directory(whole).is_none_or(|path| path.as_os_str().len() <= 1024));
            prop_assert!(KernelProcess::decode(bytes.first_chunk().unwrap()).name.len() <= 17);
            darwin::usage(bytes.first_chunk().unwrap(), frequency);
            darwin::pipe_output(bytes.first_chunk().unwrap());
            darwin::add_socket(bytes.first_chunk().unwrap(), &mut Sockets::default());
            UniqueInfo::decode(bytes.first_chunk().unwrap());
        }
    }
}
