//! The MicroW8 cart format, its platform table and its compression.

pub mod api;
pub mod work;
