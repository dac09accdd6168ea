//! Video with sound, through ffmpeg: H.264 at 60 frames a second with sharp pixels, and AAC.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use uw8_console::FRAME_RATE;

use crate::media::picture::{Bitmap, HEIGHT, WIDTH};
use crate::media::player::Tick;
use crate::media::wav;
use crate::output;

/// 1280x960, the largest whole multiple that fits 1080p.
pub const DEFAULT_SCALE: usize = 4;

/// Encodes the picture as it comes and keeps the sound in a file, then joins them: only one input can be a pipe
/// on every system.
pub fn write(ticks: impl Iterator<Item = Result<Tick>>, path: &Path, scale: usize) -> Result<()> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let folder = scratch.path();
    // The colours are named twice: newer ffmpegs take them from the frames, and older ones from the options.
    let mut encoder = ffmpeg(
        folder,
        &format!(
            "-f rawvideo -pixel_format rgb24 -video_size {WIDTH}x{HEIGHT} -framerate {FRAME_RATE} -i - \
             -vf scale=iw*{scale}:ih*{scale}:flags=neighbor:out_color_matrix=bt709,format=yuv420p,\
             setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=bt709 \
             -color_range tv -colorspace bt709 -color_primaries bt709 -color_trc bt709 \
             -c:v libx264 -preset veryfast -crf 16 picture.mp4"
        ),
    )?;
    let mut pipe = encoder.stdin.take().context("ffmpeg has no input")?;
    let sound = ticks.map(move |tick| {
        let tick = tick?;
        if let Some(frame) = &tick.frame {
            pipe.write_all(Bitmap::from(frame).pixels.as_flattened()).context("ffmpeg stopped early")?;
        }
        // As a sound card would play it.
        let clip = |sample: f32| if sample.is_nan() { 0.0 } else { sample.clamp(-1.0, 1.0) };
        Ok(tick.samples.into_iter().flatten().map(clip).collect())
    });
    let fed = wav::write(File::create(folder.join("sound.wav"))?, sound);
    fed.and(finish(encoder))?;

    finish(ffmpeg(folder, "-i picture.mp4 -i sound.wav -c:v copy -c:a aac -b:a 256k -movflags +faststart both.mp4")?)?;
    output::MP4.write_with(path, |file| Ok(io::copy(&mut File::open(folder.join("both.mp4"))?, file).map(drop)?))
}

/// Starts ffmpeg in our own folder, so that no path of the user's is among its arguments.
fn ffmpeg(folder: &Path, arguments: &str) -> Result<Child> {
    let mut command = Command::new("ffmpeg");
    command.current_dir(folder).args(["-loglevel", "error"]).args(arguments.split_whitespace()).stdin(Stdio::piped());
    command.spawn().context("cannot run ffmpeg, which .mp4 needs; install it (https://ffmpeg.org), or render a .gif")
}

fn finish(mut ffmpeg: Child) -> Result<()> {
    let status = ffmpeg.wait()?;
    ensure!(status.success(), "ffmpeg failed ({status}); it needs to be built with libx264");
    Ok(())
}
