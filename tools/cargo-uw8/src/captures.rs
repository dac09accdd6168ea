//! An intro's reference captures: chosen frames and a stretch of sound, kept in its `captures` folder.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, ensure};
use serde::Deserialize;
use uw8_console::{FRAME_RATE, Frame, Input, SAMPLES_PER_FRAME};

use crate::files::shown;
use crate::media::compare::{self, Pixels, Samples, Tolerance};
use crate::media::moments::{self, Moments};
use crate::media::picture::{self, Bitmap};
use crate::media::player::{Equipment, Player, Schedule};
use crate::media::{font, wav};
use crate::target::Target;
use crate::{output, search, terminal};

const FOLDER: &str = "captures";
const SOUND_FILE: &str = "sound.wav";
const MAX_SOUND_SECONDS: u32 = 60;
const RECORD: &str = "record it with `cargo uw8 check --bless`";

/// The part of an intro's settings that is about captures.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Settings {
    frames: Moments,
    /// Whether only the captured frames are run.
    pub jump: bool,
    sound: Stretch,
    tolerance: Tolerance,
    /// The font and the gamepad script, which `render` and `diff` use too.
    #[serde(flatten)]
    pub equipment: Equipment,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            frames: [0, FRAME_RATE].into_iter().collect(),
            jump: false,
            sound: Stretch(FRAME_RATE * 9 / 10..FRAME_RATE),
            tolerance: Tolerance::default(),
            equipment: Equipment::default(),
        }
    }
}

/// The frames between two times in seconds.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "[f64; 2]")]
struct Stretch(Range<u32>);

impl TryFrom<[f64; 2]> for Stretch {
    type Error = Error;

    fn try_from([from, to]: [f64; 2]) -> Result<Self> {
        ensure!(to - from <= MAX_SOUND_SECONDS.into(), "at most {MAX_SOUND_SECONDS} seconds of sound are captured");
        moments::frames_between(from, to).map(Self)
    }
}

/// What to do about a reference that is missing or differs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Fail.
    Compare,
    /// Replace it. Those that match stay as they are.
    Bless,
}

/// How an intro's captures fared.
#[derive(Debug, Default)]
pub struct Outcome {
    /// A line for each reference that is missing or differs.
    pub problems: Vec<String>,
    /// The references that were written.
    pub recorded: usize,
    shows_stand_in: bool,
    /// Whether Ctrl-C left some references unseen.
    stopped: bool,
}

impl Outcome {
    /// Whether the references now match.
    pub fn passed(&self) -> bool {
        self.problems.is_empty() && !self.stopped
    }

    /// Prints what the table has no room for.
    pub fn tell(&self, name: &str) {
        self.problems.iter().for_each(terminal::mismatch);
        if self.shows_stand_in && (!self.passed() || self.recorded > 0) {
            terminal::note(format_args!("{name}: {}", font::STAND_IN_NOTE));
        }
    }

    /// A word or two for the table.
    pub fn summary(&self) -> String {
        match (self.problems.len(), self.recorded) {
            _ if self.stopped => "stopped".into(),
            (0, 0) => "ok".into(),
            (0, recorded) => format!("{recorded} recorded"),
            (problems, _) => format!("{problems} failed"),
        }
    }
}

/// Plays a module of an intro, and holds it against the references. Any other target has none.
pub fn check(target: &Target, module: &[u8], mode: Mode) -> Result<Option<Outcome>> {
    let Some(intro) = target.intro() else { return Ok(None) };
    let settings = &target.settings.captures;
    let mut checker = Checker {
        references: intro.folder.join(FOLDER),
        reports: intro.output.join(format!("{}-diff", target.name)),
        tolerance: settings.tolerance,
        mode,
        outcome: Outcome::default(),
    };
    let schedule = Schedule { pictures: settings.frames.clone(), sound: settings.sound.0.clone(), jump: settings.jump };
    let (mut sound, mut shows_stand_in) = (Vec::new(), false);
    for tick in Player::new(target, module, &Equipment::default())?.play(&schedule)? {
        if search::interrupted() {
            return Ok(Some(Outcome { stopped: true, ..checker.outcome }));
        }
        let tick = tick?;
        tick.frame.map(|frame| checker.frame(tick.input, &frame)).transpose()?;
        sound.extend(tick.samples.into_iter().flatten());
        shows_stand_in |= tick.shows_stand_in;
    }
    checker.sound(sound, schedule.sound.start as usize * SAMPLES_PER_FRAME)?;
    Ok(Some(Outcome { shows_stand_in, ..checker.outcome }))
}

/// Where the reference of an intro's last captured frame is.
pub fn last_picture(target: &Target) -> Option<PathBuf> {
    let last = target.settings.captures.frames.iter().next_back()?;
    Some(target.intro()?.folder.join(FOLDER).join(moments::file_name(last)))
}

struct Checker {
    references: PathBuf,
    /// Where the evidence of a mismatch goes.
    reports: PathBuf,
    tolerance: Tolerance,
    mode: Mode,
    outcome: Outcome,
}

impl Checker {
    fn frame(&mut self, input: Input, frame: &Frame) -> Result<()> {
        let (name, actual, tolerance) = (moments::file_name(input), Bitmap::from(frame), self.tolerance);
        let differ = |reference: &Path, report: Option<&Path>| {
            let expected = Bitmap::read_screen(reference)?;
            let Some(pixels) = Pixels::differing(&expected, &actual, tolerance) else { return Ok(None) };
            let screens = [("expected", &expected), ("actual", &actual)];
            report.map(|path| compare::write_difference(path, screens, tolerance)).transpose()?;
            Ok(Some(pixels.to_string()))
        };
        self.hold(&name, differ, |path| picture::write_frame(frame, path, 1))
    }

    fn sound(&mut self, actual: Vec<f32>, start: usize) -> Result<()> {
        // Silence needs no file. Sound that stops is still noticed, because its reference is there.
        if actual.iter().all(|&sample| sample == 0.0) && !self.references.join(SOUND_FILE).exists() {
            return Ok(());
        }
        let tolerance = self.tolerance;
        let write = |path: &Path| output::WAV.write_with(path, |file| wav::write(file, [Ok(actual.clone())]));
        let differ = |reference: &Path, report: Option<&Path>| {
            let expected = wav::read(reference)?;
            let problem = if expected.len() == actual.len() {
                Samples::differing(&expected, &actual, start, tolerance).map(|samples| samples.to_string())
            } else {
                Some(format!("it has {} samples, and the `sound` setting asks for {}", expected.len(), actual.len()))
            };
            report.filter(|_| problem.is_some()).map(write).transpose()?;
            Ok(problem)
        };
        self.hold(SOUND_FILE, differ, write)
    }

    /// Compares one reference by `differ`, which may be asked to write its evidence, or replaces it by `record`.
    fn hold(
        &mut self,
        name: &str,
        differ: impl Fn(&Path, Option<&Path>) -> Result<Option<String>>,
        record: impl Fn(&Path) -> Result<()>,
    ) -> Result<()> {
        let (reference, report) = (self.references.join(name), self.reports.join(name));
        // Evidence from an earlier run would mislead. Usually there is none.
        std::fs::remove_file(&report).ok();
        if self.mode == Mode::Bless {
            if !matches!(differ(&reference, None), Ok(None)) {
                record(&reference)?;
                self.outcome.recorded += 1;
            }
        } else if !reference.exists() {
            self.outcome.problems.push(format!("{} is missing; {RECORD}", shown(&reference)));
        } else if let Some(problem) = differ(&reference, Some(&report))? {
            self.outcome.problems.push(format!("{}: {problem}; see {}", shown(&reference), shown(&report)));
        }
        Ok(())
    }
}
