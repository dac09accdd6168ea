//! The instance that draws.

use uw8_cart::api::memory;

use crate::instance::{Entry, Instance};
use crate::leftovers::Leftovers;
use crate::platform::{self, span};
use crate::{FRAME_RATE, Fault, Font, Frame, Program, Stage};

/// The 32 bytes that the picture instance hands to the sound instance after each frame.
pub type Registers = [u8; 32];

/// What a cart is told at the start of a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Input {
    /// The frame counter.
    pub frame: u32,
    /// Milliseconds since the start.
    pub time_ms: u32,
    /// A byte for each of four pads. From bit 0: up, down, left, right, A, B, X, Y.
    pub gamepad: u32,
}

impl Input {
    /// A frame at its regular time, with no button held.
    pub fn at(frame: u32) -> Self {
        Self { frame, time_ms: (u64::from(frame) * 1000 / u64::from(FRAME_RATE)) as u32, gamepad: 0 }
    }

    /// The frame that is showing at a time, as it would be if it had seen exactly that time.
    pub fn at_time(time_ms: u32) -> Self {
        let frame = ((u64::from(time_ms) + 1) * u64::from(FRAME_RATE) - 1) / 1000;
        Self { frame: frame as u32, time_ms, gamepad: 0 }
    }
}

/// A running cart's picture: call [`Self::step`] once a frame.
pub struct Console {
    pub(crate) instance: Instance,
    upd: Option<Entry>,
}

impl Console {
    /// Boots the platform and runs the cart's `start`.
    pub fn start(program: &Program, font: &Font) -> Result<Self, Fault> {
        Self::start_with(program, font, &program.leftovers)
    }

    pub(crate) fn start_with(program: &Program, font: &Font, leftovers: &Leftovers) -> Result<Self, Fault> {
        let mut instance = Instance::new(program, font, leftovers)?;
        let [start, upd] = ["start", "upd"].map(|name| instance.entry(name));
        instance.run(start.as_ref(), Stage::Start)?;
        Ok(Self { instance, upd })
    }

    /// Runs one frame. Frames may come in any order.
    pub fn step(&mut self, input: Input) -> Result<(), Fault> {
        let words = [input.time_ms, input.gamepad, input.frame].map(u32::to_le_bytes);
        self.instance.memory_mut()[span(memory::CLOCK.start..memory::INPUT.end)].copy_from_slice(words.as_flattened());
        self.instance.run(self.upd.as_ref(), Stage::Upd(input.frame))?;
        platform::end_frame(self.instance.memory_mut());
        Ok(())
    }

    /// Makes a frame count as endless after this much work, in place of [`crate::WORK_LIMIT`].
    pub fn limit_work(&mut self, limit: i64) {
        self.instance.limit = limit;
    }

    /// What the screen shows now.
    pub fn frame(&self) -> Frame {
        Frame::read(self.instance.memory())
    }

    /// The sound registers now.
    pub fn registers(&self) -> Registers {
        std::array::from_fn(|index| self.instance.memory()[memory::SOUND_REGISTERS.start as usize + index])
    }

    /// What the cart has written to the debug console since the last call, up to 64 KiB.
    pub fn take_log(&mut self) -> Vec<u8> {
        self.instance.take_log()
    }

    /// Whether the picture may depend on the font: the cart has drawn text, or has the font's address in its code.
    pub fn uses_font(&self) -> bool {
        self.instance.store.data().text.has_drawn || self.instance.program.facts.mentions_font
    }

    /// The work done so far, in the units of [`uw8_cart::work`].
    pub fn work(&self) -> u64 {
        self.instance.work
    }
}
