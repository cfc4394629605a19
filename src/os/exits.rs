//! Sleeps until a watched process exits, a timeout passes, or another thread calls.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use polling::{Events, Poller};

use super::{ExitSubscription, Identity, Pid};

pub struct ExitWatch {
    poller: Arc<Poller>,
    events: Events,
    subscriptions: HashMap<Identity, ExitSubscription>,
}

#[derive(Clone)]
pub struct Waker(Arc<Poller>);

impl Waker {
    pub fn wake(&self) {
        // A failure delays the request until the next poll and loses nothing.
        let _ = self.0.notify();
    }
}

impl ExitWatch {
    pub fn new() -> io::Result<Self> {
        let poller = Arc::new(Poller::new()?);
        Ok(Self { poller, events: Events::new(), subscriptions: HashMap::new() })
    }

    pub fn waker(&self) -> Waker {
        Waker(Arc::clone(&self.poller))
    }

    /// Watches just these. Returns those that are gone already.
    pub fn watch_only(&mut self, wanted: &HashSet<Identity>) -> Vec<Pid> {
        self.subscriptions.retain(|identity, _| wanted.contains(identity));
        let mut missed = Vec::new();
        for &identity in wanted {
            if self.subscriptions.contains_key(&identity) {
                continue;
            }
            // An exit before the subscription is never announced, so look again after it.
            let subscription = ExitSubscription::new(&self.poller, identity.pid);
            if super::is_alive(identity) {
                self.subscriptions
                    .extend(subscription.map(|subscription| (identity, subscription)));
            } else {
                missed.push(identity.pid);
            }
        }
        missed
    }

    pub fn is_watching(&self, identity: Identity) -> bool {
        self.subscriptions.contains_key(&identity)
    }

    /// Returns the watched processes that exited.
    pub fn wait(&mut self, timeout: Duration) -> io::Result<Vec<Pid>> {
        self.events.clear();
        self.poller.wait(&mut self.events, Some(timeout))?;
        let exited: Vec<Pid> = self.events.iter().map(|event| event.key as Pid).collect();
        self.subscriptions.retain(|identity, _| !exited.contains(&identity.pid));
        Ok(exited)
    }
}
