//! The loader works inside the console's memory, and the platform does not clear all that it leaves there.

use std::ops::Range;

use uw8_cart::api::memory;

use crate::platform::span;

/// What the web player leaves from the clock up to the sound registers, which `start` sees as its time and buttons: a
/// piece of the platform's list of function types. The native player leaves a piece of the cart's.
const REGISTERS: &[u8; 16] = b"\x7f\x7f\x7f\x7f\x00\x60\x05\x7d\x7d\x7d\x7d\x7f\x00\x60\x04\x7d";
/// The gaps around the platform's tables. A module that is long enough to reach them leaves its own bytes there.
const GAPS: [Range<u32>; 3] = [0x12c7c..0x12d00, 0x12d20..memory::PALETTE.start, memory::FONT.end..memory::USER.start];
/// The palette entries whose fourth byte the platform does not set.
const RAMP_ENTRIES: usize = 192;

/// Bytes that the picture instance starts with, each with its address.
#[derive(Clone, Default)]
pub(crate) struct Leftovers(Vec<(usize, u8)>);

impl Leftovers {
    /// As the web player leaves them after loading this module.
    pub fn of(module: &[u8]) -> Self {
        let registers = (memory::CLOCK.start as usize..).zip(*REGISTERS);
        let red_of_colour_zero = memory::PALETTE.start as usize;
        let of_module = unseen().chain([red_of_colour_zero]).filter_map(|at| Some((at, *module.get(at)?)));
        Self(registers.chain(of_module).collect())
    }

    /// The same, with every bit of the clock and the gamepad inverted.
    pub fn with_other_registers(&self) -> Self {
        self.inverted(|address| address < memory::SOUND_REGISTERS.start as usize)
    }

    /// The same, with every bit inverted that the module has left in the gaps. There is nothing if it has left none.
    pub fn with_other_gaps(&self) -> Option<Self> {
        let is_gap = |address| address >= GAPS[0].start as usize && address != memory::PALETTE.start as usize;
        self.0.iter().any(|&(address, _)| is_gap(address)).then(|| self.inverted(is_gap))
    }

    fn inverted(&self, chosen: impl Fn(usize) -> bool) -> Self {
        Self(self.0.iter().map(|&(address, byte)| (address, if chosen(address) { !byte } else { byte })).collect())
    }

    pub fn write(&self, bytes: &mut [u8]) {
        self.0.iter().for_each(|&(address, byte)| bytes[address] = byte);
    }
}

/// The addresses past the screen that the platform does not set, and that show only if the cart reads them.
fn unseen() -> impl Iterator<Item = usize> {
    let fourth_bytes = span(memory::PALETTE).skip(3).step_by(4).take(RAMP_ENTRIES);
    GAPS.into_iter().flat_map(span).chain(fourth_bytes)
}
