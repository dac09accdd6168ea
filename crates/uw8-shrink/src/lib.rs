//! Searches for the equivalent MicroW8 program that packs smallest.

mod analysis;
mod dice;
mod ir;
mod module;
mod moves;
mod patch;
mod search;
#[cfg(test)]
mod tests;
mod tidy;

use std::ops::ControlFlow;
use std::time::Duration;

pub use moves::Group;
pub use search::{Stop, move_names};
use uw8_cart::work::Profile;

/// The effort that takes a 256-byte cart some seconds on two cores.
pub const DEFAULT_EFFORT: u32 = 10;

/// When the search ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    /// After an amount of search proportional to this, the same on every machine. Zero only tidies.
    Effort(u32),
    /// After this long.
    Time(Duration),
}

/// How to search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    /// When to end.
    pub limit: Limit,
    /// Seeds every random choice.
    pub seed: u64,
    /// The most work that the result may do, as a multiple of the input's.
    pub slowdown: f32,
    /// Whether the goal is the smallest compressed cart (format 2) or the smallest plain one (format 1).
    pub compress: bool,
    /// A group of moves to leave out, in order to measure what it contributes.
    pub without: Option<Group>,
}

impl Default for Options {
    fn default() -> Self {
        Self { limit: Limit::Effort(DEFAULT_EFFORT), seed: 0, slowdown: 1.25, compress: true, without: None }
    }
}

/// A program equivalent to the input.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// The program as a cart of format 1 or 2. It may be too large for the loader to unpack.
    pub cart: Vec<u8>,
    /// For each operator of the cart's code section, the position among the input's operators of the one that
    /// it came from. Operators are counted as in [`uw8_cart::work::Counts`].
    pub origins: Vec<Option<u32>>,
}

/// How far the search has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// The part of the search that is done, from 0 to 1.
    pub done: f32,
    /// The smallest cart so far.
    pub best: &'a Candidate,
}

/// Why a module could not be searched.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input is not a valid module.
    #[error("the module is not valid WebAssembly: {0}")]
    Invalid(#[from] wasmparser::BinaryReaderError),
    /// MicroW8 would refuse it.
    #[error(transparent)]
    Refused(#[from] uw8_cart::Error),
}

/// Searches for smaller forms of `wasm`, a valid module as `uw8_cart::normalize` leaves it.
///
/// `profile` is a trial run of the same module; without one, loops are assumed to be hot. `watch` is called a
/// few times a second and can end the search early. The result holds milestones of the search, smallest first.
/// It is empty for a module that the search cannot work on, such as one with its own memory or passive data.
pub fn shrink(
    wasm: &[u8],
    profile: Option<&Profile>,
    options: &Options,
    watch: &mut dyn FnMut(Progress<'_>) -> ControlFlow<()>,
) -> Result<Vec<Candidate>, Error> {
    Ok(ir::read(wasm, profile)?.map_or_else(Vec::new, |program| search::search(program, options, watch)))
}

/// Makes the starts of a search of `wasm`, and then tries this many random moves from one of them, keeping each
/// whatever it costs. Every program on the way must do what `wasm` does, which is what the fuzzer checks.
pub fn wander(wasm: &[u8], seed: u64, attempts: usize) -> Result<Vec<Stop>, Error> {
    Ok(ir::read(wasm, None)?.map_or_else(Vec::new, |program| search::wander(program, seed, attempts)))
}
