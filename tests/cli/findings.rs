//! What the tests of `explain` and `doctor` share.

use serde_json::Value;

pub const INTEL: u32 = 0x0100_0007;
pub const ARM: u32 = 0x0100_000c;

/// The header of a 64-bit Mach-O program.
pub fn mach_o(cpu: u32) -> Vec<u8> {
    [0xfeed_facf, cpu, 0, 2, 0, 0, 0, 0].iter().flat_map(|word: &u32| word.to_le_bytes()).collect()
}

/// The header of a fat program, without the slices that it points to.
pub fn universal() -> Vec<u8> {
    let words = [0xcafe_babe, 2, INTEL, 3, 1 << 14, 1 << 20, 14, ARM, 0, 1 << 21, 1 << 20, 14];
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

pub fn lock_file(pins: &[(&str, &str)]) -> String {
    let block = |(name, version): &(&str, &str)| {
        format!("provider \"registry.terraform.io/{name}\" {{\n  version = \"{version}\"\n}}\n")
    };
    pins.iter().map(block).collect()
}

pub fn codes(report: &Value) -> Vec<&str> {
    let findings = report["findings"].as_array().unwrap();
    findings.iter().map(|finding| finding["code"].as_str().unwrap()).collect()
}

/// The report's one finding, which must have this code.
#[track_caller]
pub fn only(report: &Value, code: &str) -> Value {
    assert_eq!(codes(report), [code], "{report:#}");
    report["findings"][0].clone()
}

#[track_caller]
pub fn says(value: &Value, words: &str) {
    assert!(value.to_string().contains(words), "no {words:?} in {value:#}");
}

#[track_caller]
pub fn never_says(value: &Value, words: &str) {
    assert!(!value.to_string().contains(words), "{words:?} in {value:#}");
}
