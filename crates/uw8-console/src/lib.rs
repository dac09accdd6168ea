//! A deterministic headless MicroW8 0.4.1.
//!
//! A [`Program`] is a module compiled together with the platform. A [`Console`] runs its `start` and `upd` and a
//! [`Speaker`] its `snd`, each in an instance of its own, as in the official players. The caller gives the time,
//! the frame counter and the gamepad, and nothing reads a clock, so a run is the same on every machine.
//! A [`Trial`] is a run that seeks out a module's branches, and
//! tells whether two modules behave alike, and how much work each does.
//!
//! ```
//! use uw8_console::{Console, Font, Input, Program};
//!
//! let module = wat::parse_str(
//!     r#"(import "env" "cls" (func $cls (param i32))) (func (export "upd") (call $cls (i32.const 7)))"#,
//! )?;
//! let mut console = Console::start(&Program::compile(&module)?, &Font::stand_in())?;
//! console.step(Input::at(0))?;
//! assert!(console.frame().pixels.iter().all(|&index| index == 7));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod console;
mod fault;
mod font;
mod frame;
mod instance;
mod leftovers;
mod link;
mod platform;
mod program;
mod speaker;
mod trial;

pub use console::{Console, Input, Registers};
pub use fault::{Cause, Fault, LoadError, Stage};
pub use font::Font;
pub use frame::{Frame, Rgb};
pub use program::Program;
pub use speaker::{Sound, Speaker, same_sample};
pub use trial::{Coverage, Difference, Failure, Trial, Work};

/// Frames in a second.
pub const FRAME_RATE: u32 = 60;
/// Stereo pairs of samples in a second.
pub const SAMPLE_RATE: u32 = 44_100;
/// Calls of `snd` in a frame: left and right samples in turn.
pub const SAMPLES_PER_FRAME: usize = (2 * SAMPLE_RATE / FRAME_RATE) as usize;
/// The work, in the units of [`uw8_cart::work`], after which `start`, one `upd` or one frame of sound counts as
/// endless. It takes a few seconds, which is some hundred times a frame of a heavy raymarcher.
pub const WORK_LIMIT: i64 = 20_000_000_000;
