//! Holds a cart against a trial run of the module that it was made from.

use anyhow::Result;
use uw8_cart::work::Profile;
use uw8_console::{FRAME_RATE, Fault, LoadError, Stage, Trial};

/// A cart that fails before this frame is refused. A later failure, as when the time outgrows a cast, is a warning.
const MUST_REACH_FRAME: u32 = 60 * FRAME_RATE;

/// Why a cart cannot stand in for its module.
#[derive(Debug)]
pub enum Rejection {
    /// It does something else, or does not load.
    Differs(String),
    /// It does too much work.
    TooSlow,
    /// The official loader has no room for it.
    TooLarge,
}

/// What an unsearched module does.
pub struct Reference {
    /// The run, or why the console cannot make one.
    trial: Result<Trial, String>,
    has_own_memory: bool,
}

impl Reference {
    /// Runs a normalized module. A trap or an endless loop in its first minute is an error.
    pub fn run(module: &[u8]) -> Result<Self> {
        let trial = match Trial::run(module) {
            Ok(trial) => Ok(trial),
            Err(error @ LoadError::Unsupported(_)) => Err(error.to_string()),
            Err(error) => return Err(error.into()),
        };
        let reference = Self { trial, has_own_memory: uw8_cart::has_own_memory(module) };
        match reference.fault() {
            None | Some(Fault { stage: Stage::Upd(MUST_REACH_FRAME..) | Stage::Snd(MUST_REACH_FRAME..), .. }) => {
                Ok(reference)
            }
            Some(fault) => Err(fault.clone().into()),
        }
    }

    fn fault(&self) -> Option<&Fault> {
        self.trial.as_ref().ok()?.fault()
    }

    /// How often each operator ran. Without it nothing can be verified, so nothing should be searched.
    pub fn profile(&self) -> Option<&Profile> {
        self.trial.as_ref().ok().map(Trial::profile)
    }

    /// What the module's author should know.
    pub fn warnings(&self) -> Vec<String> {
        let unsupported = self.trial.as_ref().err().map(|why| format!("it is neither run nor searched, as {why}"));
        let own_memory = "it defines a memory of its own, which the screen does not show and which costs bytes; \
                          import `env.memory` instead (wasm-ld: --import-memory)";
        let own_memory = self.has_own_memory.then(|| own_memory.to_owned());
        [unsupported, own_memory, self.fault().map(Fault::to_string)].into_iter().flatten().collect()
    }

    /// Passes a cart that shows, plays and logs the same, with at most `slowdown` times the work for each of
    /// picture and sound.
    pub fn verify(&self, cart: &[u8], slowdown: f32) -> Result<(), Rejection> {
        let trial = self.trial.as_ref().map_err(|why| Rejection::Differs(why.clone()))?;
        let module = uw8_cart::load(cart).map_err(|error| match error {
            uw8_cart::Error::NoRoomToUnpack | uw8_cart::Error::TooLarge(_) => Rejection::TooLarge,
            error => Rejection::Differs(error.to_string()),
        })?;
        let work = trial.compare(&module).map_err(|difference| Rejection::Differs(difference.to_string()))?;
        let exceeds = |work: u64, original: u64| work as f64 > original as f64 * f64::from(slowdown);
        if exceeds(work.picture, trial.work().picture) || exceeds(work.sound, trial.work().sound) {
            return Err(Rejection::TooSlow);
        }
        Ok(())
    }
}
