//! What is known about the latest save, shared between the threads that make it and those that show it.

use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

use serde::Serialize;

use crate::media::player::Player;

/// The page receives all of it that can be serialized.
#[derive(Clone, Default, Serialize)]
pub struct State {
    /// Counts the changes to this state.
    #[serde(skip)]
    pub revision: u64,
    /// Counts the saves. A search for an earlier one is stale.
    #[serde(skip)]
    pub save: u64,
    /// The target's name.
    pub name: String,
    /// The last program that compiled.
    #[serde(skip)]
    pub player: Option<Player>,
    /// The save that it comes from.
    pub version: u64,
    /// What is being done.
    pub phase: Phase,
    /// The size of the smallest cart so far.
    pub bytes: Option<usize>,
    /// The most bytes that it may have.
    pub budget: Option<usize>,
    /// The unsearched cart, and then the searched one.
    #[serde(skip)]
    pub cart: Option<Arc<[u8]>>,
    /// The official web player's address for that cart.
    pub link: Option<String>,
    /// Its report in HTML. It is sent only when it changes.
    #[serde(skip)]
    pub report: Arc<str>,
    /// Why the latest save gave no cart.
    pub error: Option<String>,
    /// What the compiler and the search warn of.
    pub warnings: String,
}

/// A step from a save to its cart.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase", tag = "is")]
pub enum Phase {
    /// The files are being compiled or read.
    #[default]
    Building,
    /// The unsearched module plays.
    Searching {
        /// From 0 to 1.
        done: f32,
    },
    /// Nothing happens until the next save.
    Idle,
}

/// A [`State`] that can be waited on.
pub struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

const UNPOISONED: &str = "nothing panics under the lock";

impl Shared {
    /// The state before the first build.
    pub fn new(name: &str) -> Self {
        Self {
            state: Mutex::new(State { name: name.into(), revision: 1, ..State::default() }),
            changed: Condvar::new(),
        }
    }

    /// The state, for a quick look.
    pub fn read(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect(UNPOISONED)
    }

    /// Begins work on a new save, and returns its number.
    pub fn begin(&self) -> u64 {
        let save = self.read().save;
        self.update(save, |state| (state.save, state.phase) = (save + 1, Phase::Building));
        save + 1
    }

    /// Changes the state if `save` is still the latest, and says whether it is.
    pub fn update(&self, save: u64, change: impl FnOnce(&mut State)) -> bool {
        let mut state = self.read();
        let is_latest = state.save == save;
        if is_latest {
            change(&mut state);
            state.revision += 1;
            self.changed.notify_all();
        }
        is_latest
    }

    /// The state once it is past a revision, or as it is after `patience`.
    pub fn after(&self, revision: u64, patience: Duration) -> State {
        let waited = self.changed.wait_timeout_while(self.read(), patience, |state| state.revision == revision);
        waited.expect(UNPOISONED).0.clone()
    }
}
