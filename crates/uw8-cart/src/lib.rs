//! The MicroW8 cart format, its platform table and its compression.
//!
//! [`load`] turns a cart into a full module, [`normalize`] rewrites any module that MicroW8 can run in terms of
//! the base module, [`mend`] also makes it play alike on both official players, and [`pack`] turns a module into
//! the smallest cart that the official loader can load.

pub mod api;
pub mod base;
pub mod compress;
mod error;
pub mod imports;
pub mod libretro;
mod loader;
mod mend;
mod module;
mod normalize;
mod pack;
pub mod spelling;
mod spending;
pub mod work;
pub mod writer;

pub use error::Error;
pub use loader::{FEATURES, Format, MAX_CART, MAX_UNPACKED, fractional_size, load, sections, validate};
pub use mend::{Flaw, Mended, covers_colour_zero, mend, red_of_colour_zero};
pub use normalize::{ENTRY_POINTS, has_own_memory, normalize};
pub use pack::{Compression, Packed, pack, recompress, size};
pub use spending::{Spent, spending};
