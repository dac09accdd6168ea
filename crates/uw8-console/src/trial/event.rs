//! What a step of a trial brings forth, and how two such things differ.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::{Cause, Fault, Frame, Registers, Sound, Stage, same_sample};

pub(super) enum Output {
    /// A frame that trapped is as far as it was drawn, which is what the native player shows.
    Picture {
        frame: Box<Frame>,
        registers: Registers,
    },
    Sound(Sound),
    /// A hash of either, for the thousands of steps that a light cart can take between two of interest.
    Digest(u64),
    Nothing,
}

impl Output {
    fn digest(&self) -> u64 {
        match self {
            Self::Picture { frame, registers } => FxBuildHasher.hash_one((&frame.pixels, frame.palette, registers)),
            Self::Sound(sound) => {
                let bits = |sample: &f32| if sample.is_nan() { f32::NAN } else { *sample }.to_bits();
                FxBuildHasher.hash_one((sound.samples.iter().map(bits).collect::<Vec<_>>(), trapping_samples(sound)))
            }
            Self::Digest(digest) => *digest,
            Self::Nothing => 0,
        }
    }

    fn difference(&self, other: &Self) -> Option<String> {
        match (self, other) {
            (Self::Picture { frame, registers }, Self::Picture { frame: other, registers: other_registers }) => {
                let registers = (registers != other_registers).then(|| "the sound registers differ".into());
                frame.difference(other).or(registers)
            }
            (Self::Sound(a), Self::Sound(b)) => {
                let first = a.samples.iter().zip(&b.samples).position(|(&a, &b)| !same_sample(a, b));
                let traps = (trapping_samples(a) != trapping_samples(b)).then(|| "other samples trap".into());
                first.map(|at| format!("sample {at} is {:?} against {:?}", a.samples[at], b.samples[at])).or(traps)
            }
            _ => (self.digest() != other.digest()).then(|| "it differs".into()),
        }
    }
}

fn trapping_samples(sound: &Sound) -> Vec<usize> {
    sound.traps.iter().map(|&(position, _)| position).collect()
}

pub(super) struct Event {
    pub output: Output,
    /// The first trap, or an endless loop.
    pub fault: Option<Fault>,
    log: Vec<u8>,
}

impl Event {
    pub fn new(output: Output, fault: Option<Fault>, log: Vec<u8>) -> Self {
        Self { output, fault, log }
    }

    /// The same event in a few bytes.
    pub fn digested(self) -> Self {
        Self { output: Output::Digest(self.output.digest()), ..self }
    }

    pub fn is_endless(&self) -> bool {
        self.cause() == Some(&Cause::Endless)
    }

    /// Whether no player would use the instance again. The native one goes on after a trap in `snd`.
    pub fn is_final(&self) -> bool {
        self.was_cut_off() || self.fault.as_ref().is_some_and(|fault| !matches!(fault.stage, Stage::Snd(_)))
    }

    /// Whether it was stopped at a point that depends on the player, so that what it had done by then tells nothing.
    fn was_cut_off(&self) -> bool {
        matches!(self.cause(), Some(Cause::Endless | Cause::Recursion))
    }

    fn cause(&self) -> Option<&Cause> {
        self.fault.as_ref().map(|fault| &fault.cause)
    }

    /// Two traps in the same step agree whatever their causes, which no player shows as part of the cart.
    pub fn difference(&self, other: &Self) -> Option<String> {
        match (&self.fault, &other.fault) {
            (Some(fault), None) => return Some(format!("it goes on, where the original stops ({fault})")),
            (None, Some(fault)) => return Some(fault.to_string()),
            (Some(own), Some(fault)) if self.is_endless() != other.is_endless() => {
                return Some(format!("{fault}, and in the original {}", own.cause));
            }
            _ if self.was_cut_off() => return None,
            _ => {}
        }
        let [a, b] = [self, other].map(|event| event.log.escape_ascii());
        let log = (self.log != other.log).then(|| format!("the debug output is \"{a}\" against \"{b}\""));
        self.output.difference(&other.output).or(log)
    }
}
