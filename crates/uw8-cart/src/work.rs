//! The deterministic measure of how much work a cart does: instructions run, each with a nominal cost.
//!
//! A unit is about a quarter of a processor cycle in compiled code. Platform calls have their cost in
//! [`crate::api::FUNCTIONS`].

/// About the work that a processor core does in a sixtieth of a second.
pub const FRAME: u64 = 200_000_000;

/// How often each operator of a module ran, in the order of the code section: the first function's
/// operators, its final `end` included, then the second's, and so on.
pub type Counts = Vec<u64>;

/// What a trial run of a cart executed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    /// In `upd`.
    pub picture: Counts,
    /// In `snd`.
    pub sound: Counts,
    /// In the picture instance's start section and `start`.
    pub setup: Counts,
}

/// The cost of the instruction that starts with this byte. A call to the platform adds its own cost.
pub const fn opcode_cost(opcode: u8) -> u32 {
    match opcode {
        // nop, block, loop, else, end, drop
        0x01..=0x03 | 0x05 | 0x0b | 0x1a => 0,
        // locals and constants
        0x20..=0x22 | 0x41..=0x44 => 1,
        // calls
        0x10 | 0x11 => 6,
        // branches, globals, loads and stores
        0x04 | 0x0c..=0x0f | 0x23 | 0x24 | 0x28..=0x3e => 3,
        // division, remainder and square root
        0x6d..=0x70 | 0x7f..=0x82 | 0x91 | 0x95 | 0x9f | 0xa3 => 8,
        // conversion to an integer, and the prefixed instructions
        0xa8..=0xab | 0xae..=0xb1 | 0xfc | 0xfd => 5,
        _ => 2,
    }
}
