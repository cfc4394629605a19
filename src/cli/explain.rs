//! `tfreap explain`.

use tfreap::examine::{Look, Meter, Subject};
use tfreap::findings::{self, Report};

use super::arguments::Explain;
use super::output::warn;
use super::{Context, Ran, Status, report};

pub fn run(options: &Explain, context: &mut Context) -> Ran {
    if let Some(error) = &context.file.error {
        warn(error);
    }
    let found = process(options.pid, context)?;
    report::print(&found, &options.form, &mut context.output)?;
    Ok(Status::Done)
}

fn process(pid: i32, context: &Context) -> Result<Report, String> {
    let look = || Look::new(&context.file.settings, &context.scope);
    let absent = |absence| format!("pid {pid}: {absence}");
    let mut subject = Subject::find(pid, &mut look()).map_err(absent)?;
    if subject.meter.needs_second_reading() {
        std::thread::sleep(Meter::WINDOW);
        subject.follow(&mut look()).map_err(absent)?;
    }
    Ok(findings::explain(&subject.process))
}
