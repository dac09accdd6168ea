//! Holds a cart against a trial run of the module that it was made from.

use anyhow::{Result, ensure};
use uw8_cart::work::{self, Profile};
use uw8_cart::{covers_colour_zero, libretro};
use uw8_console::{Cause, Coverage, FRAME_RATE, Fault, LoadError, Stage, Trial};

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

const OWN_MEMORY: &str = "it defines a memory of its own, which the screen does not show and which costs bytes; \
                          import `env.memory` instead (wasm-ld: --import-memory)";
const START_READS_REGISTERS: &str = "`start` reads the time, the gamepad or the frame counter before any player has set \
                                     them, and gets garbage that differs from player to player; read them in `upd`";
const READS_OWN_LEFTOVERS: &str = "it reads memory between the screen and 0x14000 that the platform does not clear, and \
                                   in which the loader leaves bytes of a module as large as this, so packing would \
                                   change what it shows; clear what it reads there in `start`";

/// What an unsearched module does.
pub struct Reference {
    /// The run, or why the console cannot make one.
    trial: Result<Trial, String>,
    has_own_memory: bool,
    covers_colour_zero: bool,
    plays_on_libretro: bool,
}

/// Whether a fault leaves nothing that is worth packing. The native player goes on after a trap in `snd`.
fn is_fatal(fault: &Fault) -> bool {
    match fault.stage {
        Stage::Setup | Stage::Start => true,
        Stage::Upd(frame) => frame < MUST_REACH_FRAME,
        Stage::Snd(frame) => frame < MUST_REACH_FRAME && fault.cause == Cause::Endless,
    }
}

impl Reference {
    /// Runs a module that has been mended. It is an error if its picture fails, or its sound hangs, in the stretches
    /// of its first minute.
    pub fn run(module: &[u8]) -> Result<Self> {
        let trial = match Trial::run(module) {
            Ok(trial) => Ok(trial),
            Err(error @ LoadError::Unsupported(_)) => Err(error.to_string()),
            Err(error) => return Err(error.into()),
        };
        if let Ok(trial) = &trial {
            if let Some(fault) = trial.faults().find(|fault| is_fatal(fault)) {
                return Err(fault.clone().into());
            }
            ensure!(!trial.reads_own_leftovers(), READS_OWN_LEFTOVERS);
        }
        Ok(Self {
            trial,
            has_own_memory: uw8_cart::has_own_memory(module),
            covers_colour_zero: covers_colour_zero(module),
            plays_on_libretro: libretro::obstacle(module)?.is_none(),
        })
    }

    /// How often each operator ran. Without it nothing can be verified, so nothing should be searched.
    pub fn profile(&self) -> Option<&Profile> {
        self.trial.as_ref().ok().map(Trial::profile)
    }

    /// How much of the module has run.
    pub fn coverage(&self) -> Option<Coverage> {
        self.trial.as_ref().ok().map(Trial::coverage)
    }

    /// What the author should know of the module, and of a cart that has passed for it.
    pub fn warnings(&self, cart: &[u8]) -> Vec<String> {
        let mut warnings = Vec::from_iter(self.has_own_memory.then(|| OWN_MEMORY.to_owned()));
        match &self.trial {
            Err(why) => warnings.push(format!("it is neither run nor searched, as {why}")),
            Ok(trial) => {
                warnings.extend(trial.faults().map(ToString::to_string));
                warnings.extend(trial.failures().map(ToString::to_string));
                warnings.extend(trial.start_reads_registers().then(|| START_READS_REGISTERS.to_owned()));
            }
        }
        // Only a cart that was kept from another search can have this.
        let obstacle = uw8_cart::load(cart).and_then(|module| libretro::obstacle(&module)).ok().flatten();
        if let Some(obstacle) = obstacle.filter(|_| self.plays_on_libretro) {
            warnings.push(format!(
                "the libretro core cannot play this cart, as {obstacle}; delete kept.json, and search again with --keep"
            ));
        }
        warnings
    }

    /// Passes a cart that shows, plays and logs the same, with at most `slowdown` times the work for each of
    /// picture, sound and loading. Loading may take a frame longer still, which nobody notices.
    pub fn verify(&self, cart: &[u8], slowdown: f32) -> Result<(), Rejection> {
        let trial = self.trial.as_ref().map_err(|why| Rejection::Differs(why.clone()))?;
        let module = uw8_cart::load(cart).map_err(|error| match error {
            uw8_cart::Error::NoRoomToUnpack | uw8_cart::Error::TooLarge(_) => Rejection::TooLarge,
            error => Rejection::Differs(error.to_string()),
        })?;
        // Only a module that was this large to begin with has been made to set that colour.
        if covers_colour_zero(&module) && !self.covers_colour_zero {
            return Err(Rejection::TooLarge);
        }
        let work = trial.compare(&module).map_err(|difference| Rejection::Differs(difference.to_string()))?;
        let exceeds = |work: u64, original: u64| work as f64 > original as f64 * f64::from(slowdown);
        let original = trial.work();
        if exceeds(work.picture, original.picture)
            || exceeds(work.sound, original.sound)
            || exceeds(work.loading.saturating_sub(work::FRAME), original.loading)
        {
            return Err(Rejection::TooSlow);
        }
        Ok(())
    }
}
