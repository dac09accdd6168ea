//! Whether real carts show and play the same on our console as on the official runtime.

use anyhow::{Context, Result, ensure};
use uw8_official::Request;

use crate::corpus::Corpus;

/// The work of the consecutive frames: about a second on the official runtime.
const WORK: u64 = 5_000_000_000;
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
        let frames = cart.frames_for(WORK).with_context(|| cart.name.clone())?.clamp(10, 1800);
        let late = Request { frames: LATE_FRAMES.into(), jump: true, sound_frames: 1800, gamepad: 0x19 };
        let mut differences = Vec::new();
        for request in [Request::first(frames), late] {
            let official = request.on_official(&corpus.microw8, &cart.bytes)?.outcome;
            differences.extend(official.difference(&request.on_ours(&font, &cart.bytes)?.outcome));
        }
        different += usize::from(!differences.is_empty());
        let verdict = differences.first().map_or("identical".into(), |what| format!("DIFFERS in {what}"));
        println!("{:28} {frames:4} frames in a row, {} jumps: {verdict}", cart.name, LATE_FRAMES.len());
    }
    ensure!(different == 0, "{different} of {} carts differ", carts.len());
    println!("all {} carts are identical", carts.len());
    Ok(())
}
