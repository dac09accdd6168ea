//! Holds a search to the slowdown limit.

use uw8_cart::compress::BYTE;

use crate::ir::{Program, Writer};

/// The toll for all the work that the limit allows, in temperatures.
const PRICE: f32 = 15.0;
/// The toll for as much again past the limit, in bytes, at a temperature of one byte.
const WALL: f32 = 2.0;

/// The most work that each lane may take.
#[derive(Clone, Copy, Debug)]
pub struct WorkLimit(pub [f32; 3]);

impl WorkLimit {
    pub fn admits(self, work: [f32; 3]) -> bool {
        work.iter().zip(self.0).all(|(&work, limit)| work <= limit)
    }

    /// What this work adds to a cost. Past the limit it soon outweighs any gain, the sooner the cooler the chain.
    /// Within it a little is charged too, or moves that gain nothing would use up what better ones need.
    pub fn toll(self, work: [f32; 3], temperature: f32) -> f32 {
        let bytes = temperature / BYTE as f32;
        let toll = |(work, limit): (f32, f32)| {
            let load = if limit > 0.0 { work / limit } else { 0.0 };
            PRICE * temperature * load + WALL / (bytes * bytes) * BYTE as f32 * (load - 1.0).max(0.0)
        };
        work.into_iter().zip(self.0).map(toll).sum()
    }

    /// Limits for these functions that add up to this one, in proportion to the work that each does now.
    pub fn shares(self, program: &Program, ids: &[u32]) -> Vec<Self> {
        let mut writer = Writer::default();
        let total = writer.program(program, &mut Vec::new());
        let share = |&id: &u32| {
            let func = program.func(id);
            let each_call = writer.func(program, func, &mut Vec::new());
            Self(std::array::from_fn(|lane| func.calls[lane] * each_call * (self.0[lane] / total[lane]).max(1.0)))
        };
        ids.iter().map(share).collect()
    }
}
