//! The four waves. Levels span 16 bits, and so does one period of the phase.

use super::BLOCK;

const PEAK: i32 = 32767;

#[derive(Clone, Copy)]
pub(super) struct Oscillator {
    pub phase: i32,
    /// The phase's advance in one sample.
    pub step: i32,
}

/// The low 16 bits as a signed number.
fn signed(phase: i32) -> i32 {
    i32::from(phase as i16)
}

/// Mirrors the negative half of the range onto the positive one, which makes a triangle of a ramp.
fn fold(ramp: i32) -> i32 {
    if ramp < 0 { !ramp } else { ramp }
}

impl Oscillator {
    pub fn later(self, samples: i32) -> Self {
        Self { phase: self.phase.wrapping_add(self.step.wrapping_mul(samples)), ..self }
    }

    fn block(self, level: impl Fn(i32) -> i32) -> [i32; BLOCK] {
        std::array::from_fn(|sample| level(self.later(sample as i32).phase))
    }

    /// A block of the wave with this number, shaped by the pulse width register.
    pub fn wave(self, number: u8, width: i32) -> [i32; BLOCK] {
        let samples_per_unit = 1.0 / self.step as f32;
        // PolyBLEP: what rounds off a jump of twice `half_jump`, at `distance` past it.
        let rounding = |distance: i32, half_jump: i32| {
            let samples = signed(distance) as f32 * samples_per_unit;
            let nearness = (1.0 - samples.abs()).max(0.0);
            ((nearness * nearness).copysign(samples) * half_jump as f32) as i32
        };
        match number {
            0 => self.block(|phase| {
                let (phase, edge) = (phase & 0xffff, 0x8000 + width * 128);
                (if phase < edge { !PEAK } else { PEAK }) - rounding(phase, -PEAK) - rounding(phase - edge, PEAK)
            }),
            // A saw, upside down between two edges.
            1 => self.block(|phase| {
                let (centred, flipped) = ((phase ^ 0x8000) & 0xffff, width * 128..(511 - width) * 128);
                let saw = signed(centred) - rounding(phase, -PEAK);
                let edges = rounding(centred - flipped.start, -saw) + rounding(centred - flipped.end, saw);
                (if flipped.contains(&centred) { -saw } else { saw }) - edges
            }),
            // A triangle, amplified until its peak folds over.
            2 => self.block(|phase| (fold((fold(phase << 16) >> 8).wrapping_mul(256 + width)) >> 15) + !PEAK),
            // A hash of the phase. The width sets how much of the time it is a poor one, which rings.
            _ => self.block(|phase| {
                let hash = (phase >> 12).wrapping_mul(0x6746_ba73);
                let hash = if phase >> 8 & 255 >= width { hash ^ hash >> 15 } else { hash };
                hash.wrapping_mul(0x8357_76c7_u32.cast_signed()) >> 16
            }),
        }
    }

    /// Multiplies a wave by this oscillator's triangle.
    pub fn modulate(self, wave: &mut [i32; BLOCK]) {
        for (level, triangle) in wave.iter_mut().zip(self.block(|phase| (fold(phase << 16) >> 15) + !PEAK)) {
            *level = level.wrapping_mul(triangle) >> 15;
        }
    }
}
