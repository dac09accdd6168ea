//! Whether real carts show and play the same on our console as on the official runtime.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use uw8_official::{Report, Request};

use crate::corpus::{Cart, Corpus};

/// The consecutive frames take about a second on the official runtime.
const EXTENT: Extent = Extent { work: 5_000_000_000, frames: 1800 };
const LATE_FRAMES: [u32; 8] = [0, 301, 777, 1500, 3599, 7001, 18_000, 100_003];

/// Compare frames, sound and debug output with the official runtime
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    corpus: Corpus,
}

pub fn run(Args { corpus }: &Args) -> Result<()> {
    let (font, carts) = (corpus.font()?, corpus.carts()?);
    let mut different = 0;
    for cart in &carts {
        let (frames, difference) =
            EXTENT.difference(&corpus.microw8, cart, |request| request.on_ours(&font, &cart.bytes))?;
        different += usize::from(difference.is_some());
        let verdict = difference.map_or("identical".into(), |what| format!("DIFFERS in {what}"));
        println!("{:28} {frames:4} frames in a row, {} jumps: {verdict}", cart.name, LATE_FRAMES.len());
    }
    ensure!(different == 0, "{different} of {} carts differ", carts.len());
    println!("all {} carts are identical", carts.len());
    Ok(())
}

/// How much of a cart to run: its first frames with their sound, then jumps to late frames with buttons held.
pub struct Extent {
    /// The work of the consecutive frames.
    pub work: u64,
    /// The most consecutive frames, and the frames of sound that go with the jumps.
    pub frames: u32,
}

impl Extent {
    /// Holds `other` against a cart on the official runtime. Returns the number of consecutive frames, and the first
    /// thing that differs.
    pub fn difference(
        &self,
        microw8: &Path,
        cart: &Cart,
        other: impl Fn(&Request) -> Result<Report>,
    ) -> Result<(u32, Option<String>)> {
        let frames = cart.frames_for(self.work).with_context(|| cart.name.clone())?.clamp(10, self.frames);
        let late = Request { frames: LATE_FRAMES.into(), jump: true, sound_frames: self.frames, gamepad: 0x19 };
        let mut difference = None;
        for request in [Request::first(frames), late] {
            let official = request.on_official(microw8, &cart.bytes)?.outcome;
            difference = difference.or(official.difference(&other(&request)?.outcome));
        }
        Ok((frames, difference))
    }
}
