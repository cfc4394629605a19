//! The plugins that there are now, kept up to date with as few reads as possible.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::sync::Mutex;

use super::census::{Census, Sighting};
use super::runs::Runs;
use crate::examine::{Absence, Look, Meter, Subject};
use crate::os::{Pid, Roster};
use crate::plugin;
use crate::process::{Process, Verdict};
use crate::scope::Scope;
use crate::settings::{Globs, Settings};

const MOST_READERS: usize = 4;
const BATCH: usize = 32;

pub struct Survey {
    roster: Roster,
    census: Census,
    runs: Runs,
    subjects: BTreeMap<Pid, Subject>,
}

impl Survey {
    pub fn new() -> io::Result<Self> {
        let census = Census::new(Roster::SHOWS_EXEC);
        Ok(Self {
            roster: Roster::new()?,
            census,
            runs: Runs::default(),
            subjects: BTreeMap::new(),
        })
    }

    /// Reads every process on the machine.
    pub fn once(settings: &Settings, scope: &Scope) -> io::Result<Self> {
        let mut survey = Self::new()?;
        // Somebody is waiting, and nearly all the time goes on reading names.
        let readers = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_READERS);
        survey.discover_with(readers, &mut Look::new(settings, scope))?;
        Ok(survey)
    }

    pub fn subjects(&self) -> impl Iterator<Item = &Subject> {
        self.subjects.values()
    }

    pub fn processes(&self) -> impl Iterator<Item = &Process> {
        self.subjects().map(|subject| &subject.process)
    }

    pub fn find(&self, pid: Pid) -> Option<&Subject> {
        self.subjects.get(&pid)
    }

    /// These orphans, then the plugins that have one of them for a host. Terraform 0.13's
    /// provisioners and Pulumi's bridge come in such pairs.
    pub fn with_dependants(&self, mut orphans: Vec<Subject>) -> Vec<Subject> {
        let mut next = 0;
        while let Some(host) = orphans.get(next).map(|orphan| orphan.identity) {
            let depends = |subject: &&Subject| {
                subject.process.verdict == Verdict::Owned && subject.living_launcher() == Some(host)
            };
            orphans.extend(self.subjects().filter(depends).cloned());
            next += 1;
        }
        orphans
    }

    /// Makes the next `discover` read every process, as it must when the settings change.
    pub fn start_over(&mut self) -> io::Result<()> {
        (self.roster, self.census) = (Roster::new()?, Census::new(Roster::SHOWS_EXEC));
        Ok(())
    }

    /// Finds new plugins.
    pub fn discover(&mut self, look: &mut Look<'_>) -> io::Result<()> {
        self.discover_with(1, look)
    }

    fn discover_with(&mut self, readers: usize, look: &mut Look<'_>) -> io::Result<()> {
        let due = self.census.due(self.roster.call()?);
        let glances = self.glance_at(&due, readers, &look.settings.extra_names);
        for (pid, glance) in due.into_iter().zip(glances) {
            let known = self.subjects.get_mut(&pid).map(|subject| subject.examine(look));
            let sighting = match known {
                Some(Ok(())) => Sighting::Plugin,
                _ => self.read_anew(pid, glance, look),
            };
            self.census.note(pid, sighting);
        }
        let departed: HashSet<Pid> =
            self.subjects.keys().copied().filter(|&pid| !self.census.knows(pid)).collect();
        self.follow(look, |subject| departed.contains(&subject.identity.pid));
        Ok(())
    }

    /// What the names alone show, with `Namesake` for each that may be a plugin.
    fn glance_at(&self, pids: &[Pid], readers: usize, extra_names: &Globs) -> Vec<Sighting> {
        let glance = |&pid: &Pid| match self.roster.names(pid) {
            None => Sighting::Gone,
            Some(names) if plugin::worth_a_look(&names, extra_names) => Sighting::Namesake,
            Some(names) if plugin::may_exec_late(&names) => Sighting::Wrapper,
            Some(_) => Sighting::Other,
        };
        let mut glances = vec![Sighting::Gone; pids.len()];
        // Taken in small batches, since a thread can be slow to start.
        let batches = Mutex::new(pids.chunks(BATCH).zip(glances.chunks_mut(BATCH)));
        let read = || {
            while let Some((pids, glances)) = batches.lock().ok().and_then(|mut left| left.next()) {
                pids.iter().zip(glances).for_each(|(pid, seen)| *seen = glance(pid));
            }
        };
        std::thread::scope(|threads| {
            // A thread that cannot be had only makes it slower.
            (1..readers)
                .for_each(|_| drop(std::thread::Builder::new().spawn_scoped(threads, read)));
            read();
        });
        glances
    }

    fn read_anew(&mut self, pid: Pid, glance: Sighting, look: &mut Look<'_>) -> Sighting {
        self.subjects.remove(&pid);
        if glance == Sighting::Namesake
            && let Ok(subject) = Subject::find(pid, look)
        {
            self.subjects.insert(pid, subject);
            return Sighting::Plugin;
        }
        glance
    }

    /// Brings the chosen plugins up to date, and drops those that are no more.
    pub fn follow(&mut self, look: &mut Look<'_>, mut chosen: impl FnMut(&Subject) -> bool) {
        self.subjects.retain(|&pid, subject| {
            let Some(absence) = chosen(subject).then(|| subject.follow(look).err()).flatten()
            else {
                return true;
            };
            self.census.note(
                pid,
                if absence == Absence::Gone { Sighting::Other } else { Sighting::Wrapper },
            );
            false
        });
        self.runs.group(self.subjects.values_mut());
    }

    pub fn follow_one(&mut self, pid: Pid, look: &mut Look<'_>) {
        self.follow(look, |subject| subject.identity.pid == pid);
    }

    /// Waits for a second reading if one of the chosen has no CPU rate yet.
    pub fn measure(
        &mut self,
        settings: &Settings,
        scope: &Scope,
        chosen: impl Fn(&Process) -> bool,
    ) {
        let lacks_rate =
            |subject: &Subject| chosen(&subject.process) && subject.meter.needs_second_reading();
        if self.subjects().any(lacks_rate) {
            std::thread::sleep(Meter::WINDOW);
            self.follow(&mut Look::new(settings, scope), lacks_rate);
        }
    }
}
