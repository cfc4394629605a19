//! A real notification server, dunst, and a record of what it was sent.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use zbus::blocking::{MessageIterator, fdo::MonitoringProxy};
use zbus::zvariant::OwnedValue;

use super::{Desktop, connect};
use crate::{eventually, until};

type Notify = (String, u32, String, String, String, Vec<String>, HashMap<String, OwnedValue>, i32);

#[derive(Clone, Debug)]
pub struct Notification {
    pub is_update: bool,
    pub title: String,
    pub body: String,
    /// Each action's id, then its label.
    pub actions: Vec<String>,
}

pub struct Notifications<'a> {
    desktop: &'a Desktop<'a>,
    sent: Arc<Mutex<Vec<Notification>>>,
}

impl Desktop<'_> {
    pub fn notifications(&self) -> Notifications<'_> {
        let monitor = connect(&self.address);
        let messages = MessageIterator::from(&monitor);
        let rule = "type='method_call',member='Notify'";
        MonitoringProxy::new(&monitor)
            .unwrap()
            .become_monitor(&[rule.try_into().unwrap()], 0)
            .unwrap();
        let sent = Arc::new(Mutex::new(Vec::new()));
        let record = Arc::clone(&sent);
        std::thread::spawn(move || {
            for message in messages.map_while(Result::ok) {
                if let Ok((_, replaces, _, title, body, actions, _, _)) =
                    message.body().deserialize::<Notify>()
                {
                    record.lock().unwrap().push(Notification {
                        is_update: replaces != 0,
                        title,
                        body,
                        actions,
                    });
                }
            }
        });
        // dunst asks a menu program which action to take. This one answers with the test's choice.
        let chooser = self.scratch.script("chooser", "grep -F \"$(cat choice)\" | head -n 1");
        let settings = format!(
            "[global]\nmarkup = full\nwidth = 420\noffset = 10x42\ndmenu = {}\n",
            chooser.display()
        );
        self.scratch.write("home/.config/dunst/dunstrc", settings);
        self.serve(&["dunst"]);
        self.await_service("org.freedesktop.Notifications");
        Notifications { desktop: self, sent }
    }
}

impl Notifications<'_> {
    pub fn sent(&self) -> Vec<Notification> {
        self.sent.lock().unwrap().clone()
    }

    #[track_caller]
    pub fn titled(&self, text: &str) -> Notification {
        eventually(text, || {
            self.sent().into_iter().rfind(|notification| notification.title.contains(text))
        })
    }

    #[track_caller]
    pub fn await_showing(&self, count: usize) {
        until("the notifications on the screen", || {
            self.desktop.run(&["dunstctl", "count", "displayed"]).stdout.trim() == count.to_string()
        });
    }

    pub fn click_body(&self) {
        self.desktop.run(&["dunstctl", "action", "0"]);
    }

    pub fn choose(&self, label: &str) {
        self.desktop.scratch.write("choice", format!("#{label}"));
        self.desktop.run(&["dunstctl", "context"]);
    }
}
