//! `tfreap doctor`.

use tfreap::{findings, self_check};

use super::arguments::Doctor;
use super::{Context, Ran, Status, report};

pub fn run(options: &Doctor, context: &mut Context) -> Ran {
    let found = findings::doctor(Some(&options.folder), options.platform)?;
    report::print(&found, &options.form, &mut context.output)?;
    Ok(Status::found_if(!found.findings.is_empty() || self_check::failure().is_some()))
}
