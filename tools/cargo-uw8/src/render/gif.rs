//! Looping GIFs, with each frame's own palette.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use uw8_console::{FRAME_RATE, Frame, Input};

use crate::media::picture::{HEIGHT, WIDTH, enlarge};
use crate::output;

/// A GIF shows every second frame, since browsers slow down one that is faster than 50 a second.
pub const FRAME_STEP: usize = 2;
/// The frames that are compressed side by side.
const BATCH: usize = 16;

pub fn write(mut shots: impl Iterator<Item = Result<(Input, Frame)>>, path: &Path, scale: usize) -> Result<()> {
    let [width, height] = [WIDTH, HEIGHT].map(|side| (side * scale) as u16);
    let compress = |(input, frame): &(Input, Frame)| {
        let pixels = enlarge(&frame.pixels, WIDTH, scale);
        let mut picture = gif::Frame::from_palette_pixels(width, height, pixels, frame.palette.as_flattened(), None);
        // Delays are in hundredths, so they alternate to keep time.
        let hundredths = |frame: u32| frame * 100 / FRAME_RATE;
        picture.delay = (hundredths(input.frame + FRAME_STEP as u32) - hundredths(input.frame)) as u16;
        picture.make_lzw_pre_encoded();
        picture
    };
    output::GIF.write_with(path, |file| {
        let mut encoder = gif::Encoder::new(BufWriter::new(file), width, height, &[])?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        loop {
            let batch = shots.by_ref().take(BATCH).collect::<Result<Vec<_>>>()?;
            if batch.is_empty() {
                return Ok(encoder.into_inner()?.flush()?);
            }
            for picture in batch.par_iter().map(compress).collect::<Vec<_>>() {
                encoder.write_lzw_pre_encoded_frame(&picture)?;
            }
        }
    })
}
