//! What `render`, `diff` and the captures share: playing a cart on a schedule, and its pictures and sound as files.

pub mod compare;
pub mod font;
pub mod moments;
pub mod pad;
pub mod picture;
pub mod player;
pub mod sheet;
pub mod wav;
