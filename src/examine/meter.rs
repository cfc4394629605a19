//! Derives CPU rates from readings of a process's total CPU time.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Linux counts CPU time in steps of 10 ms, so a shorter window is mostly rounding.
const SHORTEST_WINDOW: Duration = Duration::from_millis(200);
/// An average over longer than this is not recent use.
const LONGEST_WINDOW: Duration = Duration::from_secs(90);
/// A spinning process on a busy machine gets a little less than a whole core.
const FULL_CORE: f64 = 0.85;
/// One window below this share of a core ends a spin.
const PAUSE: f64 = 0.4;
const KEPT_RATES: usize = 40;

#[derive(Clone, Debug, Default)]
pub struct Meter {
    last: Option<(Instant, Duration)>,
    percent: Option<f64>,
    recent: VecDeque<f64>,
    /// The length of the present spin, and the CPU time used in it.
    spin: (Duration, Duration),
}

impl Meter {
    /// How long to wait for a second reading.
    pub const WINDOW: Duration = SHORTEST_WINDOW.saturating_add(Duration::from_millis(10));

    pub fn record(&mut self, now: Instant, age: Duration, cpu: Duration) {
        // Its whole life is the first window, so that one look can tell a long spin.
        let (window, used) = match self.last {
            Some((then, cpu_then)) => (now.duration_since(then), cpu.saturating_sub(cpu_then)),
            None => (age, cpu),
        };
        if window < SHORTEST_WINDOW && self.last.is_some() {
            return;
        }
        let share = used.div_duration_f64(window);
        self.percent = (self.last.is_some() && window <= LONGEST_WINDOW)
            .then(|| (share * 1000.0).round() / 10.0);
        if self.recent.len() == KEPT_RATES {
            self.recent.pop_front();
        }
        self.recent.extend(self.percent);
        let spin = (self.spin.0 + window, self.spin.1 + used);
        let goes_on = share >= PAUSE && spin.1.div_duration_f64(spin.0) >= FULL_CORE;
        self.spin = if goes_on { spin } else { Default::default() };
        self.last = Some((now, cpu));
    }

    /// Recent use, 100 to a core.
    pub fn percent(&self) -> Option<f64> {
        self.percent
    }

    /// Whether a reading after [`Self::WINDOW`] would give it a rate that it lacks.
    pub fn needs_second_reading(&self) -> bool {
        self.last.is_some() && self.percent.is_none()
    }

    /// The latest rates, oldest first.
    pub fn recent(&self) -> Vec<f64> {
        self.recent.iter().copied().collect()
    }

    pub fn spinning_for(&self) -> Duration {
        self.spin.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Readings of (age, CPU time), in milliseconds.
    fn after(readings: &[(u64, u64)]) -> Meter {
        let (start, mut meter) = (Instant::now(), Meter::default());
        for &(age, cpu) in readings {
            let age = Duration::from_millis(age);
            meter.record(start + age, age, Duration::from_millis(cpu));
        }
        meter
    }

    #[test]
    fn the_rate_is_recent_and_unknown_until_measured() {
        assert_eq!(after(&[(9000, 9000)]).percent(), None);
        assert_eq!(after(&[(9000, 9000), (9050, 9050)]).percent(), None);
        assert_eq!(after(&[(9000, 9000), (14000, 9000)]).percent(), Some(0.0));
        assert_eq!(after(&[(9000, 0), (14000, 7500)]).percent(), Some(150.0));
        assert_eq!(after(&[(0, 0), (1000, 1000), (600_000, 9000)]).percent(), None);
    }

    #[test]
    fn a_spin_counts_from_birth_or_from_the_last_pause() {
        let spin = |readings| after(readings).spinning_for().as_secs();
        assert_eq!(spin(&[(400_000, 398_000)]), 400);
        assert_eq!(spin(&[(400_000, 398_000), (405_000, 398_100)]), 0);
        assert_eq!(spin(&[(400_000, 1000), (405_000, 6000), (410_000, 11000)]), 10);
        assert_eq!(spin(&[(0, 0), (5000, 3000), (10000, 6000)]), 0);
    }
}
