//! What it is worth to the rest of the stream that a bit moves its context's chance.
//!
//! The worth is the derivative of a known parse's remaining cost by that chance. It is summed backwards over the
//! context's later bits, each of which remembers a little less of the move. Only the four basic operations on floats
//! are used, so it is the same on every machine.

use std::f32::consts::LN_2;

use super::Price;
use crate::compress::model::{BIT, CONTEXTS, IS_MATCH, Match, Model, STEPS, for_each_bit};

/// The part of a move that is left after each further bit. The model's own is 15/16; a little more measures better.
const MEMORY: f32 = 0.97;
/// The part of the derivative that is charged. The next parse will differ, and the beam sees the nearest bits itself.
const TRUST: f32 = 0.35;

/// The slopes of all contexts, as they change along the data.
pub struct Foresight {
    /// The price of raising each context's chance of a one by a 256th.
    slopes: [i32; CONTEXTS],
    /// A position, a context and its slope from there on. The next change is the last.
    changes: Vec<(u32, u16, i32)>,
}

impl Foresight {
    /// Charges nothing for training.
    pub fn none() -> Self {
        Self { slopes: [0; CONTEXTS], changes: Vec::new() }
    }

    /// Learns from a parse.
    pub fn of(data: &[u8], matches: &[Match]) -> Self {
        let mut model = Model::new();
        let mut lengths = matches.iter().map(|token| token.len);
        let (mut start, mut end) = (0, 0);
        let mut bits = Vec::new();
        for_each_bit(data, matches, |context, bit| {
            if context == IS_MATCH {
                (start, end) = (end, end + if bit { lengths.next().unwrap_or(0) } else { 1 });
            }
            let chance = f32::from(model.step(context, bit));
            bits.push((start, context, BIT as f32 / LN_2 / if bit { -chance } else { 256.0 - chance }));
        });
        let mut sums = [0.0; CONTEXTS];
        let slope = |sum: f32| (sum * TRUST) as i32;
        let backwards = bits.into_iter().rev().map(|(at, context, derivative)| {
            let later = sums[context];
            sums[context] = derivative + later * MEMORY;
            (at, context as u16, slope(later))
        });
        Self { changes: backwards.collect(), slopes: sums.map(slope) }
    }

    /// Moves on to a position.
    pub fn advance(&mut self, position: usize) {
        while let Some((_, context, slope)) = self.changes.pop_if(|(at, ..)| *at as usize <= position) {
            self.slopes[usize::from(context)] = slope;
        }
    }

    /// The cost of a bit under `model`, with the worth of its training.
    #[inline(always)]
    pub fn price(&self, model: &Model, context: usize, bit: bool) -> Price {
        let chance = model.0[context % CONTEXTS];
        let step = STEPS[usize::from(bit)][usize::from(chance)];
        let moved = i32::from(step as u8) - i32::from(chance);
        Price::from((step >> 8) as i32 + moved * self.slopes[context % CONTEXTS])
    }
}
