//! The filters that a voice can go through. Coefficients have 12 bits of fraction.

use crate::SAMPLE_RATE;
use crate::platform::maths::{exp, sin};

const ONE: i32 = 1 << 12;

pub(super) enum Filter {
    None,
    /// A one-pole low-pass.
    Gentle {
        pull: i32,
    },
    /// Chamberlin's state variable filter. Bits 0 to 2 of `outputs` add up its low, high and band passes.
    Resonant {
        tuning: i32,
        damping: i32,
        outputs: u8,
    },
}

fn scale(level: i32, coefficient: i32) -> i32 {
    level.wrapping_mul(coefficient) >> 12
}

#[expect(clippy::approx_constant, reason = "the samples depend on these very values")]
impl Filter {
    /// Cuts off two octaves above the voice's pitch.
    pub fn gentle(pitch: f32) -> Self {
        let kept = exp(pitch * (-8.0 * 3.141 / SAMPLE_RATE as f32));
        Self::Gentle { pull: (ONE as f32 - ONE as f32 * kept) as i32 }
    }

    /// The high half of `mode` is the resonance, which is held back where the filter would blow up.
    pub fn resonant(mode: u8, cutoff: f32) -> Self {
        let tuning = ((2 * ONE) as f32 * sin((cutoff / SAMPLE_RATE as f32).min(0.25) * 3.1415)) as i32;
        let stable = (2 * ONE * ONE / tuning - tuning / 2) * 3 / 4;
        Self::Resonant { tuning, damping: stable.min(2 * ONE - i32::from(mode >> 4) * 466), outputs: mode }
    }

    /// Filters one sample. The state is the last low pass and band pass.
    pub fn pass(&self, state: &mut [i32; 2], input: i32) -> i32 {
        let [low, band] = *state;
        match *self {
            Self::None => *state = [input, 0],
            Self::Gentle { pull } => *state = [low.wrapping_add(scale(input.wrapping_sub(low), pull)), 0],
            Self::Resonant { tuning, damping, outputs } => {
                let high = input.wrapping_sub(low).wrapping_sub(scale(band, damping));
                let band = band.wrapping_add(scale(high, tuning));
                let low = low.wrapping_add(scale(band, tuning));
                *state = [low, band];
                let chosen = [low, high, band].into_iter().enumerate().filter(|(bit, _)| outputs >> bit & 1 != 0);
                return chosen.fold(0, |sum, (_, pass)| sum.wrapping_add(pass));
            }
        }
        state[0]
    }
}
