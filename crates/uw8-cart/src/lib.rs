//! The MicroW8 cart format, its platform table and its compression.
//!
//! [`load`] turns a cart into a full module, [`normalize`] rewrites any module that MicroW8 can run in terms of
//! the base module, and [`pack`] turns a module into the smallest cart that the official loader can load.

pub mod api;
pub mod base;
pub mod compress;
mod error;
pub mod imports;
mod loader;
mod normalize;
mod pack;
pub mod spelling;
mod spending;
pub mod work;

pub use error::Error;
pub use loader::{FEATURES, Format, MAX_CART, MAX_UNPACKED, fractional_size, load, sections, validate};
pub use normalize::{ENTRY_POINTS, has_own_memory, normalize};
pub use pack::{Compression, Packed, pack, recompress, size};
pub use spending::{Spent, spending};
