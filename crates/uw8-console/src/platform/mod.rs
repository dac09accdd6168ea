//! The MicroW8 platform: the state that it boots into, and the calls that run on the host.
//!
//! The hot calls are in the `.wat` files. The host's calls work on the cart's memory as a slice, so
//! whatever a cart passes, they reach nothing else.

mod bindings;
#[cfg(test)]
mod effects;
mod maths;
mod palette;
mod screen;
mod shapes;
mod sine_table;
mod sprite;
pub(crate) mod synth;
mod text;

use std::ops::Range;

use uw8_cart::api::memory;
use wasmtime::{StoreLimits, StoreLimitsBuilder};

pub(crate) use self::bindings::bind;
pub(crate) use self::sine_table::SINE_TABLE;
use crate::{Cause, Font};

/// The console's memory, in pages of 64 KiB.
pub(crate) const PAGES: u32 = memory::SIZE >> 16;
/// The most bytes in a memory that a module defines for itself.
const MAX_OWN_MEMORY: usize = 64 << 20;
const MAX_TABLE_ENTRIES: usize = 1 << 16;
const MAX_MEMORIES_OR_TABLES: usize = 8;
/// The most bytes of debug output that wait to be taken.
const MAX_LOG: usize = 1 << 16;

/// The platform's state outside the cart's memory.
pub(crate) struct Host {
    pub text: text::State,
    pub log: Vec<u8>,
    /// The work that host calls may still do. They pay by the pixel, since one call can take very long.
    pub fuel: i64,
    pub limits: StoreLimits,
}

impl Host {
    pub fn new() -> Self {
        let limits = StoreLimitsBuilder::new().memory_size(MAX_OWN_MEMORY).table_elements(MAX_TABLE_ENTRIES);
        let limits = limits.memories(MAX_MEMORIES_OR_TABLES).tables(MAX_MEMORIES_OR_TABLES).build();
        Self { text: text::State::default(), log: Vec::new(), fuel: 0, limits }
    }
}

/// What a host call works on.
struct Machine<'a> {
    memory: &'a mut [u8; memory::SIZE as usize],
    host: &'a mut Host,
}

impl Machine<'_> {
    fn spend(&mut self, work: i64) -> Result<(), Cause> {
        self.host.fuel -= work;
        if self.host.fuel < 0 { Err(Cause::Endless) } else { Ok(()) }
    }

    /// The byte that a load or store with this address and offset would reach.
    fn byte(&mut self, address: i32, offset: u32) -> Result<&mut u8, Cause> {
        let address = u64::from(address.cast_unsigned()) + u64::from(offset);
        usize::try_from(address).ok().and_then(|address| self.memory.get_mut(address)).ok_or(Cause::OutOfBounds)
    }

    fn log(&mut self, byte: u8) {
        if self.host.log.len() < MAX_LOG {
            self.host.log.push(byte);
        }
    }
}

/// A range of the memory map as indices.
pub(crate) const fn span(addresses: Range<u32>) -> Range<usize> {
    addresses.start as usize..addresses.end as usize
}

/// Fills in a memory of zeros as a cart finds it.
pub(crate) fn boot(bytes: &mut [u8], font: &Font) {
    bytes[span(memory::PALETTE)].copy_from_slice(palette::DEFAULT.as_flattened());
    bytes[span(memory::FONT)].copy_from_slice(&font.0);
    synth::boot(bytes);
    text::boot(bytes);
}

/// Keeps the buttons of this frame in the word after them.
pub(crate) fn end_frame(bytes: &mut [u8]) {
    bytes[span(memory::INPUT)].copy_within(..4, 4);
}
