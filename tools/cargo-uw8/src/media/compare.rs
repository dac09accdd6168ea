//! How far two pictures or two sounds are apart.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use uw8_console::{Rgb, SAMPLE_RATE, same_sample};

use super::picture::{Bitmap, WIDTH};
use super::sheet;

/// The differences that still pass. By default there are none.
#[derive(Clone, Copy, Debug, Default, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct Tolerance {
    /// Count a pixel as equal if red, green and blue are each within this, of 255
    #[arg(long = "color-tolerance", value_name = "N", default_value_t = 0)]
    pub color: u8,
    /// Let this many pixels of a frame differ
    #[arg(long = "pixel-tolerance", value_name = "N", default_value_t = 0)]
    pub pixels: usize,
    /// Count a sample as equal if it is within this, where 1 is full scale
    #[arg(long = "sample-tolerance", value_name = "X", default_value_t = 0.0)]
    pub sample: f32,
}

/// The largest difference in any channel.
fn gap(a: Rgb, b: Rgb) -> u8 {
    a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1])).max(a[2].abs_diff(b[2]))
}

fn gaps(a: &Bitmap, b: &Bitmap) -> impl Iterator<Item = u8> {
    a.pixels.iter().zip(&b.pixels).map(|(&a, &b)| gap(a, b))
}

/// A measure by which the closest of several screens can be chosen. It is 0 for equal ones.
pub fn distance(a: &Bitmap, b: &Bitmap) -> u32 {
    let channels = a.pixels.as_flattened().iter().zip(b.pixels.as_flattened());
    channels.map(|(&a, &b)| u32::from(a.abs_diff(b))).sum()
}

/// The pixels in which two screens differ.
pub struct Pixels {
    count: usize,
    first: usize,
    largest: u8,
    total: usize,
}

impl Pixels {
    /// Compares two screens, and finds nothing if they are within the tolerance.
    pub fn differing(a: &Bitmap, b: &Bitmap, tolerance: Tolerance) -> Option<Self> {
        if a.pixels == b.pixels {
            return None;
        }
        let mut differing = gaps(a, b).enumerate().filter(|&(_, gap)| gap > tolerance.color).peekable();
        let none = Self { count: 0, first: differing.peek()?.0, largest: 0, total: 0 };
        let found = differing.fold(none, |so_far, (_, gap)| Self {
            count: so_far.count + 1,
            largest: so_far.largest.max(gap),
            total: so_far.total + usize::from(gap),
            ..so_far
        });
        (found.count > tolerance.pixels).then_some(found)
    }
}

impl fmt::Display for Pixels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { count, first, largest, total } = *self;
        let (x, y, mean) = (first % WIDTH, first / WIDTH, total as f64 / count as f64);
        match count {
            1 => write!(f, "1 pixel differs, by {largest} of 255, at ({x}, {y})"),
            _ => write!(
                f,
                "{count} pixels differ, by {mean:.1} on average and up to {largest} of 255, the first at ({x}, {y})"
            ),
        }
    }
}

/// Writes two captioned screens and their difference: red where slight, yellow where large, dim grey where equal.
pub fn write_difference(path: &Path, [a, b]: [(&str, &Bitmap); 2], tolerance: Tolerance) -> Result<()> {
    let mark = |(gap, pixel): (u8, &Rgb)| if gap > tolerance.color { [255, gap, 0] } else { [pixel[1] / 4; 3] };
    let marked = Bitmap { pixels: gaps(a.1, b.1).zip(&a.1.pixels).map(mark).collect(), ..*a.1 };
    let screens = [a, b, ("difference", &marked)].map(|(caption, screen)| (caption.to_owned(), screen.clone()));
    sheet::lay_out(&screens, screens.len()).write(path, 1)
}

/// The samples in which two sounds differ.
pub struct Samples {
    count: usize,
    of: usize,
    /// The index that `snd` was given, and the two values.
    first: (usize, f32, f32),
    largest: f32,
}

impl Samples {
    /// Compares two sounds of one length that begin at sample `start`, and finds nothing within the tolerance.
    pub fn differing(a: &[f32], b: &[f32], start: usize, tolerance: Tolerance) -> Option<Self> {
        let is_close = |a: f32, b: f32| same_sample(a, b) || (a - b).abs() <= tolerance.sample;
        let pairs = (start..).zip(a.iter().zip(b)).map(|(index, (&a, &b))| (index, a, b));
        let differing: Vec<_> = pairs.filter(|&(_, a, b)| !is_close(a, b)).collect();
        let largest = differing.iter().map(|(_, a, b)| (a - b).abs()).max_by(f32::total_cmp)?;
        Some(Self { count: differing.len(), of: a.len(), first: differing[0], largest })
    }
}

impl fmt::Display for Samples {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { count, of, first: (index, a, b), largest } = *self;
        let (seconds, side) = ((index / 2) as f64 / f64::from(SAMPLE_RATE), ["left", "right"][index % 2]);
        write!(f, "{count} of {of} samples differ, by up to {largest:?}; ")?;
        write!(f, "the first is sample {index} ({seconds:.3} s, {side}): {a:?} against {b:?}")
    }
}
