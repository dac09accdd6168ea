//! Write intros for the [MicroW8](https://exoticorn.github.io/microw8/) fantasy console in safe Rust.
//!
//! ```no_run
//! #![no_std]
//! use microw8::*;
//!
//! intro!(upd);
//!
//! fn upd() {
//!     draw_pixels(|x, y| (x + int(time() * 32.0)) ^ y);
//! }
//! # fn main() {}
//! ```
//!
//! Coordinates, indices and colours are `i32`, as on the console. A colour is a palette index, of which only the low
//! eight bits count. A panic stops the cart with a trap.
//!
//! The crate also compiles for the host, so that `cargo check`, `cargo clippy` and editors work. There the maths
//! works too, and whatever needs the console panics.

#![no_std]
// Keeps this crate's own object file out of link-time optimisation; `instructions` says why. That file cannot call
// into `core` afterwards, so every other function here is `#[inline]`, and is compiled as part of the intro.
#![no_builtins]

#[cfg(not(target_arch = "wasm32"))]
extern crate std;

mod entry;
mod graphics;
mod imports;
mod input;
mod instructions;
mod math;
mod memory;
mod sound;
mod text;
mod vector;

pub use graphics::*;
pub use input::*;
pub use instructions::*;
pub use math::*;
pub use memory::*;
pub use sound::*;
pub use text::*;
pub use vector::*;
