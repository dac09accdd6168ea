//! The instance that plays.

use uw8_cart::api::memory;
use wasmtime::{Func, TypedFunc};

use crate::instance::{Instance, call_loosely};
use crate::leftovers::Leftovers;
use crate::platform::{span, synth};
use crate::{Cause, Fault, Font, Input, Program, Registers, SAMPLES_PER_FRAME, Stage};

enum Source {
    Synthesiser,
    Snd(TypedFunc<i32, f32>),
    MistypedSnd(Func),
}

/// A frame of sound as the native player plays it, which goes on after a trap.
#[derive(Clone, Debug)]
pub struct Sound {
    /// Left and right in turn, unclipped. A sample whose call trapped is 0.
    pub samples: Vec<f32>,
    /// The positions of those samples, each with its cause.
    pub traps: Vec<(usize, Cause)>,
}

/// A running cart's sound: its `snd`, or the synthesiser if it has none. Call [`Self::play`] once a frame.
pub struct Speaker {
    pub(crate) instance: Instance,
    source: Source,
}

impl Speaker {
    /// Boots the platform. The cart's `start` does not run here, and no loader has used this memory.
    pub fn start(program: &Program, font: &Font) -> Result<Self, Fault> {
        let mut instance = Instance::new(program, font, &Leftovers::default())?;
        let source = match instance.export("snd") {
            Some(snd) => snd.typed(&instance.store).map_or(Source::MistypedSnd(snd), Source::Snd),
            None => Source::Synthesiser,
        };
        Ok(Self { instance, source })
    }

    /// Returns a frame's [`SAMPLES_PER_FRAME`] samples, left and right in turn, unclipped, given the console's
    /// registers at the end of that frame. A trap ends the sound, as in the web player.
    pub fn play(&mut self, input: Input, registers: &Registers) -> Result<Vec<f32>, Fault> {
        let mut samples = self.begin(input, registers);
        self.fill(&mut samples, SAMPLES_PER_FRAME, input.frame, self.instance.limit)?;
        Ok(samples)
    }

    /// Like [`Self::play`], but only an endless loop ends the sound.
    pub fn play_on(&mut self, input: Input, registers: &Registers) -> Result<Sound, Fault> {
        let mut sound = Sound { samples: self.begin(input, registers), traps: Vec::new() };
        let (mut end, mut limit) = (SAMPLES_PER_FRAME, self.instance.limit);
        while sound.samples.len() < SAMPLES_PER_FRAME {
            match self.fill(&mut sound.samples, end, input.frame, limit) {
                Ok(()) => {}
                Err(fault @ Fault { cause: Cause::Endless, .. }) => return Err(fault),
                Err(fault) => {
                    sound.traps.push((sound.samples.len(), fault.cause));
                    sound.samples.push(0.0);
                }
            }
            // A trap loses the count of the work before it, so from now on each sample is metered by itself.
            (end, limit) = (sound.samples.len() + 1, self.instance.limit / SAMPLES_PER_FRAME as i64);
        }
        Ok(sound)
    }

    /// Hands over the registers and the time, and returns room for the samples.
    fn begin(&mut self, input: Input, registers: &Registers) -> Vec<f32> {
        let bytes = self.instance.memory_mut();
        bytes[span(memory::SOUND_REGISTERS)].copy_from_slice(registers);
        bytes[span(memory::CLOCK)].copy_from_slice(&input.time_ms.to_le_bytes());
        Vec::with_capacity(SAMPLES_PER_FRAME)
    }

    /// Adds to a frame's samples until there are `end` of them, or one fails.
    fn fill(&mut self, samples: &mut Vec<f32>, end: usize, frame: u32, limit: i64) -> Result<(), Fault> {
        let first = frame.cast_signed().wrapping_mul(SAMPLES_PER_FRAME as i32);
        let mut indices = (samples.len()..end).map(|offset| first.wrapping_add(offset as i32));
        let (stage, mut keep) = (Stage::Snd(frame), |sample| samples.push(sample));
        match &self.source {
            Source::Synthesiser => {
                let bytes = self.instance.memory_mut();
                let played = indices.try_for_each(|index| synth::sample(bytes, index).map(&mut keep));
                played.map_err(|cause| Fault { stage, cause })
            }
            Source::Snd(snd) => self.instance.metered(stage, limit, |store| {
                indices.try_for_each(|index| snd.call(&mut *store, index).map(&mut keep))
            }),
            Source::MistypedSnd(snd) => self.instance.metered(stage, limit, |store| {
                indices.try_for_each(|index| call_loosely(store, *snd, Some(index)).map(&mut keep))
            }),
        }
    }

    /// Makes a frame of sound count as endless after this much work, in place of [`crate::WORK_LIMIT`].
    pub fn limit_work(&mut self, limit: i64) {
        self.instance.limit = limit;
    }

    /// What `snd` has written to the debug console since the last call, up to 64 KiB.
    pub fn take_log(&mut self) -> Vec<u8> {
        self.instance.take_log()
    }

    /// The work done so far, in the units of [`uw8_cart::work`].
    pub fn work(&self) -> u64 {
        self.instance.work
    }
}

/// Whether two samples have the same bits, or are both NaN, whose bits WebAssembly leaves open.
pub fn same_sample(a: f32, b: f32) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}
