//! `render`: a cart's frames and sound as files.

mod gif;
mod mp4;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use png::Compression;
use rayon::prelude::*;
use uw8_console::{Frame, Input};

use crate::cli::Status;
use crate::media::moments::{self, Choice, Moments};
use crate::media::picture::{self, Bitmap, MAX_SCALE};
use crate::media::player::{Equipment, Player, Schedule, Tick};
use crate::media::{font, sheet, wav};
use crate::target::Target;
use crate::{files, output, terminal};

const DEFAULT_SECONDS: f64 = 10.0;
/// The frames of a contact sheet of a stretch, and the most on any sheet.
const SHEET_FRAMES: u32 = 12;
const MAX_SHEET_FRAMES: usize = 256;
/// More frames than this are compressed lightly, since good compression takes longer than most carts do.
const FEW_FRAMES: usize = 30;

/// Write a cart's frames, sound or video to files
#[derive(clap::Args)]
#[command(after_help = "\
Frame n sees the time n * 1000 / 60 ms, rounded down. Without --frames or --seconds, pictures are of frame 0,
and sound and video last 10 seconds.

Examples:
  cargo uw8 render shrine --frames 0,60 --out shots          shots/frame-0.png and shots/frame-60.png
  cargo uw8 render shrine --seconds 60 --jump --out all.png  a contact sheet of the first minute
  cargo uw8 render shrine --seconds 30 --out shrine.mp4      video with sound, through ffmpeg
  cargo uw8 render game.uw8 --pad 60:right+a --out game.gif  with buttons held from frame 60")]
pub struct Args {
    /// An intro, a file or a link
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    target: String,
    /// A folder for a PNG a frame, or a file: .png (one frame or a contact sheet), .wav, .gif or .mp4
    #[arg(long, short, value_name = "PATH", value_hint = clap::ValueHint::AnyPath)]
    out: PathBuf,
    #[command(flatten)]
    choice: Choice,
    /// Enlarge each pixel this many times [default: 1, and 4 for .mp4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=MAX_SCALE as i64))]
    scale: Option<u8>,
    #[command(flatten)]
    equipment: Equipment,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Folder,
    Png,
    Wav,
    Gif,
    Mp4,
}

impl Kind {
    fn of(path: &Path) -> Result<Self> {
        let kinds = [("png", Self::Png), ("wav", Self::Wav), ("gif", Self::Gif), ("mp4", Self::Mp4)];
        if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
            Ok(Self::Folder)
        } else if let Some((_, kind)) = kinds.into_iter().find(|(extension, _)| files::has_extension(path, extension)) {
            Ok(kind)
        } else if path.extension().is_none() && !path.exists() {
            Ok(Self::Folder)
        } else {
            bail!("cannot render to {}; name a .png, .wav, .gif or .mp4 file, or end a folder with /", path.display())
        }
    }

    fn check(self, path: &Path) -> Result<()> {
        match self {
            Self::Folder => files::check_writable(&path.join("frame-0.png")),
            Self::Png => output::PNG.check(path),
            Self::Wav => output::WAV.check(path),
            Self::Gif => output::GIF.check(path),
            Self::Mp4 => output::MP4.check(path),
        }
    }

    fn schedule(self, choice: &Choice) -> Result<Schedule> {
        let stretch = choice.stretch(DEFAULT_SECONDS)?;
        let every = |step: usize| stretch.clone().step_by(step).collect();
        let pictures: Moments = match (self, &choice.frames) {
            (Self::Folder | Self::Png, Some(frames)) => frames.clone(),
            (_, Some(_)) => bail!("sound and video are of a stretch of time; give --seconds and --from, not --frames"),
            (Self::Folder | Self::Png, None) if choice.seconds.is_none() => [stretch.start].into_iter().collect(),
            (Self::Png, None) => {
                (0..SHEET_FRAMES).map(|index| stretch.start + stretch.len() as u32 * index / SHEET_FRAMES).collect()
            }
            (Self::Folder | Self::Mp4, None) => every(1),
            (Self::Gif, None) => every(gif::FRAME_STEP),
            (Self::Wav, None) => Moments::default(),
        };
        let fits = self != Self::Png || pictures.count() <= MAX_SHEET_FRAMES;
        ensure!(fits, "a contact sheet holds at most {MAX_SHEET_FRAMES} frames; choose fewer, or render to a folder");
        let sound = if matches!(self, Self::Wav | Self::Mp4) { stretch } else { 0..0 };
        // Sound needs the registers of every frame, or else the console skips the frames by itself.
        Ok(Schedule { pictures, sound, jump: choice.jump && self != Self::Wav })
    }
}

/// Runs `render`.
pub fn run(args: &Args) -> Result<Status> {
    let (out, kind) = (&args.out, Kind::of(&args.out)?);
    let schedule = kind.schedule(&args.choice)?;
    let scale = args.scale.map_or(if kind == Kind::Mp4 { mp4::DEFAULT_SCALE } else { 1 }, usize::from);
    kind.check(out)?;
    output::check_apart(out, args.equipment.font.as_deref())?;
    let target = Target::find(&args.target)?;
    let player = Player::new(&target, &target.module()?, &args.equipment)?;

    let bar = terminal::progress("rendering", schedule.inputs().count() as u64);
    let mut shows_stand_in = false;
    let ticks = player.play(&schedule)?.inspect(|tick| {
        bar.inc(1);
        if let Ok(tick) = tick {
            shows_stand_in |= tick.shows_stand_in;
            if !tick.log.is_empty() {
                bar.suspend(|| terminal::log(&latin_1(&tick.log)));
            }
        }
    });
    let written = match kind {
        Kind::Folder => {
            let compression =
                if schedule.pictures.count() > FEW_FRAMES { Compression::Fast } else { Compression::default() };
            frames(ticks).par_bridge().try_for_each(|shot| {
                let (input, frame) = shot?;
                picture::write_frame_with(&frame, &out.join(moments::file_name(input)), scale, compression)
            })
        }
        Kind::Png => frames(ticks).collect::<Result<Vec<_>>>().and_then(|shots| write_sheet(&shots, out, scale)),
        Kind::Wav => output::WAV
            .write_with(out, |file| wav::write(file, ticks.map(|tick| Ok(tick?.samples.unwrap_or_default())))),
        Kind::Gif => gif::write(frames(ticks), out, scale),
        Kind::Mp4 => mp4::write(ticks, out, scale),
    };
    bar.finish_and_clear();
    written?;
    if shows_stand_in {
        terminal::note(font::STAND_IN_NOTE);
    }
    match schedule.pictures.count() {
        count @ 2.. if kind == Kind::Folder => {
            terminal::print(format_args!("wrote {count} frames to {}", out.display()))
        }
        _ if kind == Kind::Folder => {
            schedule
                .pictures
                .iter()
                .for_each(|at| terminal::print(format_args!("wrote {}", out.join(moments::file_name(at)).display())));
        }
        _ => terminal::print(format_args!("wrote {}", out.display())),
    }
    Ok(Status::Fine)
}

fn frames(ticks: impl Iterator<Item = Result<Tick>>) -> impl Iterator<Item = Result<(Input, Frame)>> {
    ticks.filter_map(|tick| tick.map(|tick| Some((tick.input, tick.frame?))).transpose())
}

fn write_sheet(shots: &[(Input, Frame)], path: &Path, scale: usize) -> Result<()> {
    if let [(_, only)] = shots {
        return picture::write_frame(only, path, scale);
    }
    ensure!(shots.len() * scale * scale <= MAX_SHEET_FRAMES * 4, "the contact sheet would be too large; lower --scale");
    let screens: Vec<_> = shots.iter().map(|(input, frame)| (moments::describe(*input), Bitmap::from(frame))).collect();
    sheet::lay_out(&screens, (shots.len() - 1).isqrt() + 1).write(path, scale)
}

/// A cart's debug output as text.
fn latin_1(log: &[u8]) -> String {
    log.iter().copied().map(char::from).collect()
}
