//! One deterministic run of a module, against which other forms of the same program are held.

mod event;
mod guess;
mod plan;
mod run;
mod script;
mod seek;

use std::ops::Range;
use std::{fmt, thread};

use uw8_cart::work::Profile;

use self::run::{Run, Side};
use self::script::{Recorder, Script};
use crate::leftovers::Leftovers;
use crate::link::{Layout, Tracing};
use crate::{Fault, Input, LoadError, Program};

/// The work of a trial's regular frames: each operator's runs times its cost, plus the nominal cost of each platform
/// call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// In `upd`.
    pub picture: u64,
    /// In `snd`.
    pub sound: u64,
    /// Before either: in `start`, and in the start section, which the native player runs twice in a row.
    pub loading: u64,
}

/// The first thing that a candidate does differently.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Difference(String);

/// A trap under an input that the trial has sought out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// What happened.
    pub fault: Fault,
    /// The frame in which it happens, even straight after frame 0.
    pub input: Input,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.input.gamepad {
            0 => write!(f, "{}", self.fault),
            gamepad => write!(f, "with gamepad {gamepad:#x}, {}", self.fault),
        }
    }
}

/// How much of a module a trial has run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// How many operators it ran, leaving aside basic blocks that hold only brackets.
    pub reached: usize,
    /// The others, by their positions as in [`uw8_cart::work::Counts`].
    pub missed: Vec<Range<usize>>,
}

impl Coverage {
    fn of(layout: &Layout, scripts: [&Script; 2]) -> Self {
        let mut coverage = Self::default();
        for (index, block) in layout.blocks.iter().enumerate().filter(|(_, block)| block.does_work) {
            if scripts.iter().any(|script| script.reached[index]) {
                coverage.reached += block.operators.len();
            } else {
                coverage.missed.push(block.operators.clone());
            }
        }
        coverage
    }

    /// The share that it ran, rounded down, so that 100 means all.
    pub fn percent(&self) -> usize {
        let missed: usize = self.missed.iter().map(Range::len).sum();
        (100 * self.reached).checked_div(self.reached + missed).unwrap_or(100)
    }
}

/// What a module shows, plays and logs: first in stretches of frames from its start to its tenth minute, then under
/// the times and buttons that its own comparisons point to. How many frames that is depends on its work alone.
pub struct Trial {
    program: Program,
    picture: Script,
    sound: Script,
    profile: Profile,
}

impl Trial {
    /// Runs a whole module. A trap or an endless loop is not an error, but part of what it does: see [`Self::faults`].
    pub fn run(wasm: &[u8]) -> Result<Self, LoadError> {
        let program = Program::with(wasm, Tracing::On)?;
        let recorder = |side| Recorder::new(Run::new(side, &program, &program.leftovers));
        let mut picture = recorder(Side::Picture);
        picture.run_stretches(&[]);
        let registers = picture.script.registers();
        let (picture, sound) = side_by_side(
            || picture.seek(),
            || {
                let mut sound = recorder(Side::Sound);
                sound.run_stretches(&registers);
                sound.seek()
            },
        );
        let profile =
            Profile { picture: picture.counts.clone(), sound: sound.counts.clone(), setup: picture.setup.clone() };
        Ok(Self { program, picture, sound, profile })
    }

    /// How often each operator of the module ran in the stretches.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The work that the module did in the stretches.
    pub fn work(&self) -> Work {
        Work { picture: self.picture.work, sound: self.sound.work, loading: self.picture.loading + self.sound.loading }
    }

    /// What it has run of the module.
    pub fn coverage(&self) -> Coverage {
        Coverage::of(&self.program.facts.trace, [&self.picture, &self.sound])
    }

    /// The first trap or endless loop in the stretches: the picture's, and the sound's.
    pub fn faults(&self) -> impl Iterator<Item = &Fault> {
        [&self.picture, &self.sound].into_iter().filter_map(Script::fault)
    }

    /// A trap under a sought input, for each instance that has had none in the stretches.
    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        let sound_so_far = [&self.picture, &self.sound].into_iter().filter(|script| script.fault().is_none());
        sound_so_far.filter_map(|script| script.found.as_ref())
    }

    /// Whether the picture depends on the clock, the gamepad or the frame counter as `start` finds them. They hold what
    /// the loader has left there, which differs from player to player.
    pub fn start_reads_registers(&self) -> bool {
        self.program.facts.start_reads_registers && self.differs_with(&self.program.leftovers.with_other_registers())
    }

    /// Whether the picture depends on the bytes that a large module leaves of itself between the platform's tables.
    pub fn reads_own_leftovers(&self) -> bool {
        self.program.leftovers.with_other_gaps().is_some_and(|other| self.differs_with(&other))
    }

    fn differs_with(&self, leftovers: &Leftovers) -> bool {
        self.picture.replay(&mut Run::new(Side::Picture, &self.program, leftovers)).is_err()
    }

    /// Runs a candidate through the same frames, and returns its work if nothing differs.
    pub fn compare(&self, candidate: &[u8]) -> Result<Work, Difference> {
        let program = Program::compile(candidate).map_err(|error| Difference(format!("it does not load: {error}")))?;
        let replay = |script: &Script, side| {
            let mut run = Run::new(side, &program, &program.leftovers);
            script.replay(&mut run).map(|work| (work, run.loading))
        };
        let (picture, sound) =
            side_by_side(|| replay(&self.picture, Side::Picture), || replay(&self.sound, Side::Sound));
        let ((picture, picture_loading), (sound, sound_loading)) = (picture?, sound?);
        Ok(Work { picture, sound, loading: picture_loading + sound_loading })
    }
}

fn side_by_side<A, B: Send>(first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
