//! Decides which pids are worth reading at a poll. It touches nothing itself.

use std::collections::HashMap;

use crate::os::{Pid, Roll};

/// A process that was ruled out can still `exec` a plugin, and Linux does not announce that. So
/// each is read again after half its age, and at least once in this many polls.
const LONGEST_GAP: u64 = 120;
/// A late `exec` mostly comes within this many polls of a process's start.
const YOUTH: u64 = 24;
/// What a poll spends at most on reads before the longest gap is up: for the young, and for the
/// rest, which are mostly shells.
const EAGER_READS: [usize; 2] = [16, 3];
/// At the start ages are unknown, and this many of the highest pids count as young.
const NEWEST: usize = 8;

/// What a read showed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sighting {
    Gone,
    /// The survey follows it from here.
    Plugin,
    /// A shell or an interpreter, which is read again as often as can be afforded.
    Wrapper,
    /// It has a plugin's or a host's name. A host's child keeps that name until it calls `exec`,
    /// and Terraform 0.13's plugins even after.
    Namesake,
    Other,
}

struct Known {
    stamp: Option<u64>,
    /// The last poll that listed it.
    listed: u64,
    first_read: u64,
    /// The poll of its last read, and how many polls after that the next is due.
    reread: Option<(u64, u64)>,
}

pub struct Census {
    known: HashMap<Pid, Known>,
    poll: u64,
    roll_shows_exec: bool,
}

/// The number of the first poll. Processes that are there already count as born at poll 0.
const FIRST_POLL: u64 = LONGEST_GAP * 2;

impl Census {
    pub fn new(roll_shows_exec: bool) -> Self {
        Self { known: HashMap::new(), poll: FIRST_POLL - 1, roll_shows_exec }
    }

    /// The pids to read now. Each must be answered with [`Self::note`].
    pub fn due(&mut self, roll: Roll) -> Vec<Pid> {
        self.poll += 1;
        let mut due = match roll {
            Roll::Everyone(everyone) => self.compare(&everyone),
            Roll::Newcomers(pids) => {
                pids.iter().for_each(|&pid| self.admit(pid, None, self.poll));
                pids
            }
        };
        due.extend(self.overdue());
        due
    }

    pub fn note(&mut self, pid: Pid, sighting: Sighting) {
        if sighting == Sighting::Gone {
            self.known.remove(&pid);
        } else if let Some(known) = self.known.get_mut(&pid) {
            let (read, gap) = match sighting {
                Sighting::Wrapper => (self.poll, 1),
                // Spread out, so that they do not all fall due together.
                _ if self.poll == FIRST_POLL && known.first_read == 0 => {
                    (self.poll - pid as u64 % LONGEST_GAP, LONGEST_GAP)
                }
                _ => (self.poll, ((self.poll - known.first_read) / 2).clamp(1, LONGEST_GAP)),
            };
            let may_change_unseen = match sighting {
                Sighting::Plugin => false,
                Sighting::Namesake if known.first_read == self.poll => true,
                _ => !self.roll_shows_exec,
            };
            known.reread = may_change_unseen.then_some((read, gap));
        }
    }

    fn admit(&mut self, pid: Pid, stamp: Option<u64>, first_read: u64) {
        self.known.insert(pid, Known { stamp, listed: self.poll, first_read, reread: None });
    }

    fn compare(&mut self, everyone: &[(Pid, u64)]) -> Vec<Pid> {
        let mut changed = Vec::new();
        for (place, &(pid, stamp)) in everyone.iter().enumerate() {
            match self.known.get_mut(&pid) {
                Some(known) if known.stamp == Some(stamp) => known.listed = self.poll,
                _ => {
                    let is_old = self.poll == FIRST_POLL && everyone.len() - place > NEWEST;
                    self.admit(pid, Some(stamp), if is_old { 0 } else { self.poll });
                    changed.push(pid);
                }
            }
        }
        self.known.retain(|_, known| known.listed == self.poll);
        changed
    }

    /// All whose longest gap is up, and as many others as can be afforded, the most overdue first.
    fn overdue(&self) -> Vec<Pid> {
        let (mut due, mut eager) = (Vec::new(), [Vec::new(), Vec::new()]);
        for (&pid, known) in &self.known {
            let Some((read, gap)) = known.reread else { continue };
            let waited = self.poll - read;
            if waited >= LONGEST_GAP {
                due.push(pid);
            } else if waited >= gap {
                let is_old = self.poll - known.first_read > YOUTH;
                eager[usize::from(is_old)]
                    .push((std::cmp::Reverse(waited * LONGEST_GAP / gap), pid));
            }
        }
        for (mut waiting, budget) in eager.into_iter().zip(EAGER_READS) {
            waiting.sort_unstable();
            due.extend(waiting.into_iter().take(budget).map(|(_, pid)| pid));
        }
        due
    }

    /// Whether the last listing had it, or it was born since.
    pub fn knows(&self, pid: Pid) -> bool {
        self.known.contains_key(&pid)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn crowd(size: Pid) -> Vec<(Pid, u64)> {
        (1..=size).map(|pid| (pid, 7)).collect()
    }

    fn poll(census: &mut Census, roll: Roll, wrapper: Pid) -> Vec<Pid> {
        let due = census.due(roll);
        for &pid in &due {
            census.note(pid, if pid == wrapper { Sighting::Wrapper } else { Sighting::Other });
        }
        due
    }

    #[test]
    fn where_the_roll_shows_exec_nothing_is_read_twice() {
        let mut census = Census::new(true);
        assert_eq!(poll(&mut census, Roll::Everyone(crowd(700)), 5).len(), 700);
        for _ in 0..300 {
            assert!(poll(&mut census, Roll::Everyone(crowd(700)), 5).is_empty());
        }
        let mut reused = crowd(700);
        reused[41].1 = 8;
        assert_eq!(poll(&mut census, Roll::Everyone(reused), 5), [42]);
    }

    #[test]
    fn a_namesake_is_read_once_more_even_where_the_roll_shows_exec() {
        let mut census = Census::new(true);
        let reads = [(); 4].map(|()| {
            let due = census.due(Roll::Everyone(crowd(1)));
            due.iter().for_each(|&pid| census.note(pid, Sighting::Namesake));
            due.len()
        });
        assert_eq!(reads, [1, 1, 0, 0]);
    }

    #[test]
    fn the_departed_are_forgotten() {
        let mut census = Census::new(false);
        poll(&mut census, Roll::Everyone(crowd(700)), 0);
        poll(&mut census, Roll::Everyone(crowd(10)), 0);
        assert_eq!(census.known.len(), 10);
    }

    #[test]
    fn at_rest_a_shell_is_read_often_and_the_rest_seldom() {
        let mut census = Census::new(false);
        poll(&mut census, Roll::Everyone(crowd(700)), 5);
        let reads: Vec<Pid> =
            (0..240).flat_map(|_| poll(&mut census, Roll::Newcomers(vec![]), 5)).collect();
        assert!(reads.iter().filter(|&&pid| pid == 5).count() > 230);
        assert!(reads.len() < 240 * 10, "{} reads", reads.len());
    }

    proptest! {
        #![proptest_config(testkit::seeded!(8))]

        #[test]
        fn nobody_goes_unread_for_longer_than_the_longest_gap(size in 1..900, births in 0..30) {
            let mut census = Census::new(false);
            let mut last_read: HashMap<Pid, u64> = HashMap::new();
            let mut roll = Roll::Everyone(crowd(size));
            for round in 0..150 {
                last_read.extend(poll(&mut census, roll, 1).into_iter().map(|pid| (pid, round)));
                prop_assert_eq!(last_read.len(), census.known.len());
                prop_assert!(last_read.values().all(|read| round - read < LONGEST_GAP));
                let next = last_read.len() as Pid + 1;
                roll = Roll::Newcomers((next..next + births).collect());
            }
        }
    }
}
