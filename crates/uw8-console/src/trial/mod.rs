//! One fixed run of a module, against which other forms of the same program are held.

mod plan;
mod run;

use uw8_cart::work::Profile;

use self::run::{Action, Event, Run};
use crate::link::Counting;
use crate::{Fault, LoadError, Program};

/// The work of a trial: each operator's runs times its cost, plus the nominal cost of each platform call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// In the instance that runs `start` and `upd`.
    pub picture: u64,
    /// In `snd`.
    pub sound: u64,
}

/// The first thing that a candidate does differently.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Difference(String);

/// What a module shows, plays and logs in stretches of consecutive frames from its start to its tenth minute, with
/// and without buttons. A light module runs some hundred frames and a heavy one a few, decided by its work alone.
pub struct Trial {
    events: Vec<(Action, Event)>,
    profile: Profile,
    work: Work,
}

impl Trial {
    /// Runs a whole module. A trap or an endless loop is not an error, but part of what it does: see [`Self::fault`].
    pub fn run(wasm: &[u8]) -> Result<Self, LoadError> {
        let mut run = Run::new(Program::with(wasm, Counting::On)?);
        let events = plan::explore(&mut run);
        Ok(Self { events, work: run.work(), profile: run.profile() })
    }

    /// How often each operator of the module ran.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The work that the module did.
    pub fn work(&self) -> Work {
        self.work
    }

    /// The first trap or endless loop, which ended the run of its instance.
    pub fn fault(&self) -> Option<&Fault> {
        self.events.iter().find_map(|(_, event)| event.output.as_ref().err())
    }

    /// Runs a candidate through the same frames, and returns its work if nothing differs.
    pub fn compare(&self, candidate: &[u8]) -> Result<Work, Difference> {
        let program = Program::compile(candidate).map_err(|error| Difference(format!("it does not load: {error}")))?;
        let mut run = Run::new(program);
        for (action, expected) in &self.events {
            if let Some(difference) = expected.difference(&run.perform(*action)) {
                return Err(Difference(format!("{action}: {difference}")));
            }
        }
        Ok(run.work())
    }
}
