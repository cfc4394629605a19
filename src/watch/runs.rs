//! Sorts leftovers into incidents, one for each run.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::Instant;

use crate::examine::Subject;
use crate::os::Pid;

/// The latest incident of each process group and project, and when it began.
#[derive(Default)]
pub struct Runs(HashMap<(Pid, Option<PathBuf>), (String, Instant)>);

impl Runs {
    /// A leftover joins the others of its host. If that was never seen, it joins the incident of
    /// its process group and project, provided that it was alive when that began.
    pub fn group<'a>(&mut self, subjects: impl Iterator<Item = &'a mut Subject>) {
        let (mut fresh, mut open) = (Vec::new(), HashSet::new());
        for subject in subjects {
            if !subject.process.is_leftover() {
                subject.process.incident = None;
            } else if subject.process.incident.is_none() {
                fresh.push(subject);
            } else {
                open.extend(subject.process.incident.as_deref());
            }
        }
        self.0.retain(|_, (incident, _)| open.contains(incident.as_str()));
        fresh.sort_by_key(|subject| subject.host.is_none());
        for subject in fresh {
            let place = (subject.group, subject.process.project.clone());
            let joins = |(_, began): &&(String, Instant)| {
                subject.host.is_none()
                    && began.elapsed().as_secs() <= subject.process.runtime_seconds
            };
            let run = match self.0.get(&place).filter(joins) {
                Some(run) => run.clone(),
                None => {
                    (format!("run-{}", subject.host.unwrap_or(subject.identity)), Instant::now())
                }
            };
            subject.process.incident = Some(run.0.clone());
            self.0.insert(place, run);
        }
    }
}
