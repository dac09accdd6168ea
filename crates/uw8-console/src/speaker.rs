//! The instance that plays.

use uw8_cart::api::memory;
use wasmtime::{Func, TypedFunc};

use crate::instance::{Instance, call_loosely};
use crate::platform::{span, synth};
use crate::{Fault, Font, Input, Program, Registers, SAMPLES_PER_FRAME, Stage};

enum Source {
    Synthesiser,
    Snd(TypedFunc<i32, f32>),
    MistypedSnd(Func),
}

/// A running cart's sound: its `snd`, or the synthesiser if it has none. Call [`Self::play`] once a frame.
pub struct Speaker {
    pub(crate) instance: Instance,
    source: Source,
}

impl Speaker {
    /// Boots the platform. The cart's `start` does not run here.
    pub fn start(program: &Program, font: &Font) -> Result<Self, Fault> {
        let mut instance = Instance::new(program, font, &[])?;
        let source = match instance.export("snd") {
            Some(snd) => snd.typed(&instance.store).map_or(Source::MistypedSnd(snd), Source::Snd),
            None => Source::Synthesiser,
        };
        Ok(Self { instance, source })
    }

    /// Returns a frame's [`SAMPLES_PER_FRAME`] samples, left and right in turn, unclipped, given the console's
    /// registers at the end of that frame.
    pub fn play(&mut self, input: Input, registers: &Registers) -> Result<Vec<f32>, Fault> {
        let bytes = self.instance.memory_mut();
        bytes[span(memory::SOUND_REGISTERS)].copy_from_slice(registers);
        bytes[span(memory::CLOCK)].copy_from_slice(&input.time_ms.to_le_bytes());
        let first = input.frame.cast_signed().wrapping_mul(SAMPLES_PER_FRAME as i32);
        let indices = (0..SAMPLES_PER_FRAME as i32).map(|offset| first.wrapping_add(offset));
        let stage = Stage::Snd(input.frame);
        match &self.source {
            Source::Synthesiser => {
                let samples: Result<_, _> = indices.map(|index| synth::sample(bytes, index)).collect();
                samples.map_err(|cause| Fault { stage, cause })
            }
            Source::Snd(snd) => {
                self.instance.metered(stage, |store| indices.map(|index| snd.call(&mut *store, index)).collect())
            }
            Source::MistypedSnd(snd) => self
                .instance
                .metered(stage, |store| indices.map(|index| call_loosely(store, *snd, Some(index))).collect()),
        }
    }

    /// What `snd` has written to the debug console since the last call, up to 64 KiB.
    pub fn take_log(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.instance.store.data_mut().log)
    }
}

/// Whether two samples have the same bits, or are both NaN, whose bits WebAssembly leaves open.
pub fn same_sample(a: f32, b: f32) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}
