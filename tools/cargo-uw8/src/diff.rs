//! `diff`: two carts, or a cart and a picture.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use uw8_console::{Input, SAMPLES_PER_FRAME};

use crate::cli::Status;
use crate::media::compare::{self, Pixels, Samples, Tolerance};
use crate::media::font;
use crate::media::moments::{Choice, describe};
use crate::media::picture::Bitmap;
use crate::media::player::{Equipment, Player, Schedule};
use crate::target::Target;
use crate::{files, output, terminal};

const DEFAULT_SECONDS: f64 = 10.0;
/// How far from the closest frame other times are tried, in milliseconds: as far as the frames on either side.
const NEARBY: u32 = 16;

/// Compare two carts, or find the frame of a cart that is closest to a picture
#[derive(clap::Args)]
#[command(after_help = "\
Without --frames or --seconds, it looks at the first 10 seconds. Exit code 1 means that they differ.

Examples:
  cargo uw8 diff shrine release.uw8                      name the first frame or sample that differs
  cargo uw8 diff a.uw8 b.uw8 --frames 6000 --jump        one late frame
  cargo uw8 diff shrine shot.png --from 20 --seconds 5   find the moment of a screenshot")]
pub struct Args {
    /// An intro, a file, a link or a .png
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    a: String,
    /// The same
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    b: String,
    #[command(flatten)]
    choice: Choice,
    /// If pictures differ, write both and their difference to this PNG file
    #[arg(long, short, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    out: Option<PathBuf>,
    #[command(flatten)]
    equipment: Equipment,
    #[command(flatten)]
    tolerance: Tolerance,
}

enum Side {
    Cart(Box<Player>),
    Picture(Bitmap),
}

/// Runs `diff`.
pub fn run(args: &Args) -> Result<Status> {
    if let Some(out) = &args.out {
        output::PNG.check(out)?;
        let sides = [&args.a, &args.b].map(Path::new);
        output::check_apart(out, sides.into_iter().chain(args.equipment.font.as_deref()))?;
    }
    let (schedule, jump) = (args.choice.stretch(DEFAULT_SECONDS)?, args.choice.jump);
    let schedule = match &args.choice.frames {
        Some(frames) => Schedule { pictures: frames.clone(), sound: 0..0, jump },
        None => Schedule { pictures: schedule.clone().collect(), sound: schedule, jump },
    };
    let silent = Schedule { sound: 0..0, ..schedule.clone() };
    let (a, b) = rayon::join(|| args.open(&args.a), || args.open(&args.b));
    let (subject, screens) = match (a?, b?) {
        (Side::Cart(a), Side::Cart(b)) => return args.compare_carts([&a, &b], &schedule),
        (Side::Picture(a), Side::Picture(b)) => ("the pictures".into(), [a, b]),
        (Side::Cart(cart), Side::Picture(picture)) => {
            closest(&cart, &picture, &silent).map(|(subject, screen)| (subject, [screen, picture]))?
        }
        (Side::Picture(picture), Side::Cart(cart)) => {
            closest(&cart, &picture, &silent).map(|(subject, screen)| (subject, [picture, screen]))?
        }
    };
    if let Some(pixels) = Pixels::differing(&screens[0], &screens[1], args.tolerance) {
        return args.report(&subject, &pixels, &screens);
    }
    let exactly = screens[0].pixels == screens[1].pixels;
    terminal::print(format_args!("{subject}: {}", if exactly { "identical" } else { "within the tolerance" }));
    Ok(Status::Fine)
}

impl Args {
    fn open(&self, argument: &str) -> Result<Side> {
        if files::has_extension(Path::new(argument), "png") {
            return Bitmap::read_screen(Path::new(argument)).map(Side::Picture);
        }
        let target = Target::find(argument)?;
        Ok(Side::Cart(Player::new(&target, &target.module()?, &self.equipment)?.into()))
    }

    fn compare_carts(&self, [a, b]: [&Player; 2], schedule: &Schedule) -> Result<Status> {
        let bar = terminal::progress("comparing", schedule.inputs().count() as u64);
        let (mut a, mut b) = (a.play(schedule)?, b.play(schedule)?);
        while let (Some(a), Some(b)) = (a.next().transpose()?, b.next().transpose()?) {
            bar.inc(1);
            if let Some((first, second)) = a.frame.zip(b.frame).filter(|(a, b)| a != b) {
                let screens = [&first, &second].map(Bitmap::from);
                if let Some(pixels) = Pixels::differing(&screens[0], &screens[1], self.tolerance) {
                    bar.finish_and_clear();
                    return self.report(&describe(a.input), &pixels, &screens);
                }
            }
            let start = a.input.frame as usize * SAMPLES_PER_FRAME;
            let sounds = a.samples.zip(b.samples);
            if let Some(samples) = sounds.and_then(|(a, b)| Samples::differing(&a, &b, start, self.tolerance)) {
                bar.finish_and_clear();
                terminal::print(format_args!("the sound of {}: {samples}", describe(a.input)));
                return Ok(Status::Failed);
            }
        }
        bar.finish_and_clear();
        let (frames, samples) = (schedule.pictures.count(), schedule.sound.len() * SAMPLES_PER_FRAME);
        terminal::print(format_args!(
            "no difference in {frames} frame{} and {samples} samples",
            if frames == 1 { "" } else { "s" }
        ));
        Ok(Status::Fine)
    }

    fn report(&self, subject: &str, pixels: &Pixels, [a, b]: &[Bitmap; 2]) -> Result<Status> {
        let verdict = format!("{subject}: {pixels}");
        let Some(path) = &self.out else {
            terminal::print(verdict);
            return Ok(Status::Failed);
        };
        output::announce(path, verdict);
        compare::write_difference(path, [(&self.a, a), (&self.b, b)], self.tolerance)?;
        output::announce(path, format_args!("wrote {}", path.display()));
        Ok(Status::Failed)
    }
}

/// A frame, and how far it is from the picture that is sought.
struct Candidate {
    distance: u32,
    input: Input,
    screen: Bitmap,
}

/// Finds the earliest of the frames that are closest to a picture, and says which it is.
fn closest(player: &Player, picture: &Bitmap, schedule: &Schedule) -> Result<(String, Bitmap)> {
    let bar = terminal::progress("searching", schedule.inputs().count() as u64);
    let mut best: Option<Candidate> = None;
    let mut is_exact = |input, screen: Bitmap| {
        let distance = compare::distance(&screen, picture);
        if best.as_ref().is_none_or(|best| distance < best.distance) {
            best = Some(Candidate { distance, input, screen });
        }
        distance == 0
    };
    let mut shows_stand_in = false;
    for tick in player.play(schedule)? {
        let tick = tick?;
        bar.inc(1);
        shows_stand_in |= tick.shows_stand_in;
        if tick.frame.is_some_and(|frame| is_exact(tick.input, Bitmap::from(&frame))) {
            break;
        }
    }
    let mut best = best.context("no frame was chosen")?;
    if schedule.pictures.count() > 1 && best.distance > 0 {
        best = exact_nearby(player, picture, best.input.time_ms).unwrap_or(best);
    }
    bar.finish_and_clear();
    if shows_stand_in && best.distance > 0 {
        terminal::note(font::STAND_IN_NOTE);
    }
    let searched = if schedule.pictures.count() > 1 { "the closest is " } else { "" };
    Ok((format!("{searched}{}", describe(best.input)), best.screen))
}

/// The official players read a real clock, so a screenshot falls between our frames. If the picture depends on
/// the time alone, some millisecond nearby gives exactly it.
fn exact_nearby(player: &Player, picture: &Bitmap, time_ms: u32) -> Option<Candidate> {
    (time_ms.saturating_sub(NEARBY)..=time_ms + NEARBY).map(Input::at_time).find_map(|input| {
        let mut console = player.console().ok()?;
        console.step(player.with_buttons(input)).ok()?;
        let screen = Bitmap::from(&console.frame());
        (screen.pixels == picture.pixels).then_some(Candidate { distance: 0, input, screen })
    })
}
