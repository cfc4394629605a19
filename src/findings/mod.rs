//! The one catalogue of findings that `explain`, `doctor` and the panel share.

use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Finding {
    pub code: String,
    /// What it is about: a provider, a program or a file.
    pub subject: String,
    /// What happened, in one sentence.
    pub summary: String,
    pub evidence: Vec<String>,
    /// What to do, in order.
    pub advice: Vec<String>,
    /// To paste into a shell, in order. tfreap never runs them.
    pub commands: Vec<String>,
}

/// What `explain`, `explain --log` and `doctor` answer. All its text is safe to print as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Report {
    /// What this is.
    pub headline: String,
    /// What to do about it, in a sentence or two.
    pub answer: String,
    pub process: Option<crate::process::Process>,
    pub sections: Vec<Section>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Section {
    pub heading: String,
    pub lines: Vec<String>,
}
