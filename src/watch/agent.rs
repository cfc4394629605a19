//! The loop: poll, sleep on the hosts' exit in between, report what changed, and kill on request.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::recorder::Recorder;
use super::{Event, Kills, Survey};
use crate::examine::{Look, Meter, Subject};
use crate::history::{Ending, History};
use crate::kill::{self, Intent, Outcome};
use crate::os::{self, ExitWatch, Pid, Waker};
use crate::places::Places;
use crate::process::{Process, Verdict};
use crate::scope::Scope;
use crate::self_check;
use crate::settings::{Settings, SettingsFile};

/// Each costs a descriptor on Linux, and macOS's default limit is 256. The rest are polled.
const MOST_WATCHED_EXITS: usize = 96;
/// A settled plugin is still read once in this many polls, in case its host dropped its pipes.
const POLLS_PER_SETTLED_READ: u64 = 60;
/// While somebody is looking, figures are refreshed this often.
const ATTENDED_INTERVAL: Duration = Duration::from_secs(1);
/// An editor empties or removes the file while it saves, and that must not lift an ignore rule.
const SETTINGS_SETTLE: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_secs(3600);

/// Options of the command line, which outrank the file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overrides {
    pub interval: Option<Duration>,
    pub grace: Option<Duration>,
    pub auto_kill: bool,
}

pub enum Request {
    /// Kill the leftovers with these ids.
    Kill(Vec<String>, Intent),
    /// Whether somebody is looking at live figures.
    Attend(bool),
    /// Whether to go without notifications and automatic clean-up for an hour.
    Pause(bool),
    PollNow,
    Outcome(Box<Process>, Outcome),
}

/// Reaches the agent from any thread.
#[derive(Clone)]
pub struct Remote {
    requests: Sender<Request>,
    waker: Waker,
}

impl Remote {
    pub fn send(&self, request: Request) {
        // The agent is gone only when the program is ending.
        let _ = self.requests.send(request);
        self.waker.wake();
    }
}

pub struct Agent {
    pub survey: Survey,
    pub scope: Scope,
    pub file: SettingsFile,
    pub kills: Kills,
    pub paused_until: Option<Timestamp>,
    pub polled_at: Timestamp,
    pub is_attended: bool,
    /// What is wrong with tfreap itself, in words.
    pub problems: Vec<String>,
    /// What has been reported as found and not yet as over, by id, as last seen.
    pub leftovers: HashMap<String, Process>,
    overrides: Overrides,
    recorder: Recorder,
    exits: ExitWatch,
    remote: Remote,
    requests: Receiver<Request>,
    polls: u64,
    next_poll: Instant,
    /// A second look soon after an exit, with the pids whose children it is for.
    follow_up: Option<(Instant, HashSet<Pid>)>,
    settings_trusted_from: Instant,
    events: Vec<Event>,
}

impl Agent {
    pub fn new(places: &Places, scope: Scope, overrides: Overrides) -> io::Result<Self> {
        let exits = ExitWatch::new()?;
        let (sender, requests) = mpsc::channel();
        let mut agent = Self {
            survey: Survey::new()?,
            scope,
            file: SettingsFile::open(&places.settings),
            kills: Kills::default(),
            paused_until: None,
            polled_at: Timestamp::now(),
            is_attended: false,
            problems: Vec::new(),
            leftovers: HashMap::new(),
            overrides,
            recorder: Recorder::new(History::in_folder(&places.state)),
            remote: Remote { requests: sender, waker: exits.waker() },
            exits,
            requests,
            polls: 0,
            next_poll: Instant::now(),
            follow_up: None,
            settings_trusted_from: Instant::now(),
            events: Vec::new(),
        };
        agent.apply_overrides();

        Ok(agent)
    }

    pub fn remote(&self) -> Remote {
        self.remote.clone()
    }

    pub fn settings(&self) -> &Settings {
        &self.file.settings
    }

    pub fn is_paused(&self) -> bool {
        self.paused_until.is_some_and(|until| Timestamp::now() < until)
    }

    pub fn may_kill_in_bulk(&self) -> bool {
        self.file.error.is_none() && self_check::failure().is_none()
    }

    fn find_problems(&self) -> Vec<String> {
        let broken = self.file.error.iter().map(|error| {
            format!("{error}. The last good settings apply, and nothing is killed in bulk or automatically.")
        });
        let failure =
            self_check::failure().map(|failure| format!("Nothing can be killed: {failure}."));
        let history =
            self.recorder.error.iter().map(|error| format!("The history was not written: {error}"));
        broken.chain(failure).chain(history).collect()
    }

    /// Sleeps until there is something to do, does it, and returns what changed.
    pub fn step(&mut self) -> io::Result<Vec<Event>> {
        let exited =
            self.exits.wait(self.next_deadline().saturating_duration_since(Instant::now()))?;
        let settings_changed = self.refresh_settings()?;
        while let Ok(request) = self.requests.try_recv() {
            self.serve(request);
        }
        self.look(exited.into_iter().collect(), settings_changed)?;
        self.compare();
        self.kill_automatically();
        self.watch_exits();
        self.recorder.record(&self.events, &self.leftovers);
        let told = std::mem::take(&mut self.problems);
        self.problems = self.find_problems();
        let untold = self.problems.iter().filter(|message| !told.contains(message));
        self.events.extend(untold.map(|message| Event::Problem { message: message.clone() }));
        Ok(std::mem::take(&mut self.events))
    }

    fn next_deadline(&self) -> Instant {
        let follow_up = self.follow_up.as_ref().map(|&(at, _)| at);
        let grace_ends = self.automatic_schedule().map(|(_, at)| at);
        grace_ends.chain(follow_up).fold(self.next_poll, Instant::min)
    }

    fn refresh_settings(&mut self) -> io::Result<bool> {
        if !self.file.refresh() {
            return Ok(false);
        }
        self.apply_overrides();
        self.settings_trusted_from = Instant::now() + SETTINGS_SETTLE;
        self.survey.start_over().map(|()| true)
    }

    fn apply_overrides(&mut self) {
        let settings = &mut self.file.settings;
        settings.interval = self.overrides.interval.unwrap_or(settings.interval);
        settings.grace = self.overrides.grace.unwrap_or(settings.grace);
        settings.auto_kill |= self.overrides.auto_kill;
    }

    fn serve(&mut self, request: Request) {
        match request {
            Request::Kill(_, Intent::All) if !self.may_kill_in_bulk() => {}
            Request::Kill(ids, intent) => self.begin_killing(&ids, intent),
            Request::Attend(is_attended) => {
                (self.is_attended, self.next_poll) = (is_attended, Instant::now())
            }
            Request::Pause(pauses) => self.paused_until = pauses.then(|| Timestamp::now() + PAUSE),
            Request::PollNow => self.next_poll = Instant::now(),
            Request::Outcome(process, outcome) => self.end_killing(*process, &outcome),
        }
    }

    fn look(&mut self, mut exited: HashSet<Pid>, poll_now: bool) -> io::Result<()> {
        let now = Instant::now();
        let settings = &self.file.settings;
        // A host's child can hold its pipes a moment longer, or have started since the last poll.
        let launchers = || self.survey.subjects().filter_map(|subject| subject.launcher);
        let host_exited =
            !exited.is_empty() && launchers().any(|launcher| exited.contains(&launcher.pid));
        let follow_up = self.follow_up.take_if(|&mut (at, _)| at <= now);
        if host_exited {
            let (_, pids) =
                self.follow_up.get_or_insert_with(|| (now + Meter::WINDOW, HashSet::new()));
            pids.extend(&exited);
        }
        let is_poll = poll_now || now >= self.next_poll;
        let is_follow_up = follow_up.is_some();
        exited.extend(follow_up.into_iter().flat_map(|(_, pids)| pids));
        if !is_poll && !is_follow_up && exited.is_empty() {
            return Ok(());
        }
        self.polls += u64::from(is_poll);
        let mut look = Look::new(settings, &self.scope);
        self.survey.follow(&mut look, |subject| {
            let pid = subject.identity.pid;
            let can_rest = subject.is_settled
                && subject.launcher.is_some_and(|launcher| self.exits.is_watching(launcher))
                && !self.is_attended
                && !(self.polls + pid as u64).is_multiple_of(POLLS_PER_SETTLED_READ);
            (is_poll && !can_rest)
                || exited.contains(&pid)
                || subject.launcher.is_some_and(|launcher| exited.contains(&launcher.pid))
        });
        let known: HashSet<_> = self
            .survey
            .subjects()
            .filter(|subject| subject.process.is_leftover())
            .map(|subject| subject.identity)
            .collect();
        self.survey.discover(&mut look)?;
        // News of a known host's death does not wait for a CPU rate.
        if self.survey.subjects().all(|subject| {
            !known.contains(&subject.identity) || self.leftovers.contains_key(&subject.process.id)
        }) {
            self.survey.measure(settings, &self.scope, Process::is_leftover);
        }
        if is_poll {
            let interval = if self.is_attended {
                settings.interval.min(ATTENDED_INTERVAL)
            } else {
                settings.interval
            };
            (self.next_poll, self.polled_at) = (now + interval, Timestamp::now());
        }
        Ok(())
    }

    /// Turns the difference between what is and what was reported into events.
    fn compare(&mut self) {
        let over = self.leftovers.extract_if(|id, last| {
            let now = self.survey.find(last.pid).filter(|subject| subject.process.id == *id);
            !now.is_some_and(|subject| subject.process.is_leftover())
                && !self.kills.is_under_way(id)
        });
        for (id, process) in over {
            let lives_on = os::status(process.pid)
                .is_some_and(|now| now.is_alive() && now.identity.to_string() == id);
            self.events.push(if lives_on {
                Event::Cleared { process }
            } else {
                Event::Ended { process, ending: Ending::Exited }
            });
        }
        let mut found = Vec::new();
        for process in self.survey.processes().filter(|process| process.is_leftover()) {
            let before = self.leftovers.insert(process.id.clone(), process.clone());
            if before.is_none_or(|before| before.verdict != process.verdict) {
                found.push(process);
            }
        }
        found.sort_by(|one, other| one.worst_first(other));
        self.events
            .extend(found.into_iter().map(|process| Event::Found { process: process.clone() }));
        self.kills.keep_up(&self.leftovers, Instant::now());
    }

    fn automatic_schedule(&self) -> impl Iterator<Item = (&str, Instant)> {
        let is_on = self.settings().auto_kill && self.may_kill_in_bulk() && !self.is_paused();
        let schedule =
            is_on.then(|| self.kills.schedule(self.settings().grace)).into_iter().flatten();
        schedule.map(|(id, at)| (id, at.max(self.settings_trusted_from)))
    }

    fn kill_automatically(&mut self) {
        let now = Instant::now();
        let due: Vec<String> = self
            .automatic_schedule()
            .filter(|&(_, at)| at <= now)
            .map(|(id, _)| id.into())
            .collect();
        self.begin_killing(&due, Intent::Automatic);
    }

    /// A kill takes seconds, so it runs beside the loop and reports back.
    fn begin_killing(&mut self, ids: &[String], intent: Intent) {
        let subject = |id: &String| {
            let subject = self.survey.find(self.leftovers.get(id)?.pid)?;
            (subject.process.id == *id && !self.kills.is_under_way(id)).then(|| subject.clone())
        };
        let mut subjects: Vec<Subject> = ids.iter().filter_map(subject).collect();
        if intent == Intent::All {
            subjects.retain(|subject| subject.process.verdict == Verdict::Orphaned);
        }
        if intent != Intent::Automatic {
            subjects = self.survey.with_dependants(subjects);
        }
        if subjects.is_empty() {
            return;
        }
        subjects.iter().for_each(|subject| self.kills.begin(&subject.process.id, intent));
        let (settings, scope, remote) =
            (self.settings().clone(), self.scope.clone(), self.remote());
        std::thread::spawn(move || {
            kill::kill(subjects, intent, &settings, &scope, |process, outcome| {
                remote.send(Request::Outcome(Box::new(process), outcome));
            });
        });
    }

    fn end_killing(&mut self, process: Process, outcome: &Outcome) {
        let intent = self.kills.finish(&process.id, outcome);
        let pid = process.pid;
        self.survey.follow_one(pid, &mut Look::new(&self.file.settings, &self.scope));
        let ending = outcome.ending(intent == Some(Intent::Automatic));
        if outcome.is_failure() {
            self.events.push(Event::KillFailed { process, reason: outcome.words(), ending });
        } else if let Some(ending) = ending {
            self.leftovers.remove(&process.id);
            self.events.push(Event::Ended { process, ending });
        }
    }

    /// Hosts come first. Leftovers are watched too, so that the tray calms the moment they go.
    fn watch_exits(&mut self) {
        let with_host = self
            .survey
            .subjects()
            .filter(|subject| matches!(subject.process.verdict, Verdict::Owned | Verdict::Stuck));
        let hosts = with_host.filter_map(Subject::living_launcher);
        let leftovers = self.survey.subjects().filter(|subject| subject.process.is_leftover());
        let mut wanted = HashSet::new();
        for identity in hosts.chain(leftovers.map(|subject| subject.identity)) {
            if wanted.len() < MOST_WATCHED_EXITS {
                wanted.insert(identity);
            }
        }
        let missed = self.exits.watch_only(&wanted);
        if !missed.is_empty() {
            let soon = || (Instant::now() + Meter::WINDOW, HashSet::new());
            self.follow_up.get_or_insert_with(soon).1.extend(missed);
        }
    }
}
