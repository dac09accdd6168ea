//! Plays a cart through a schedule. Picture and sound each have a thread, and the caller encodes on a third.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use anyhow::{Context, Result, ensure};
use uw8_console::{Console, Fault, Font, Frame, Input, Program, Registers, Speaker};

use super::moments::{MAX_RUN, Moments};
use super::{font, pad};
use crate::target::Target;

/// The frames that one stage may run ahead of the next, which keeps memory flat however long the run.
const LEAD: usize = 32;

/// What a cart is played with, from the command line or from an intro's settings.
#[derive(Clone, Debug, Default, serde::Deserialize, clap::Args)]
#[serde(default)]
pub struct Equipment {
    /// MicroW8's font.png, or a 2,048-byte dump of its font [default: a stand-in]
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub font: Option<PathBuf>,
    /// Buttons held, from a frame on: "left+a", or "30:right,60:right+a,90:"
    #[arg(long, value_name = "SCRIPT")]
    pub pad: Option<pad::Script>,
}

/// What to take from a run.
#[derive(Clone, Default)]
pub struct Schedule {
    /// The frames whose pictures are wanted.
    pub pictures: Moments,
    /// The frames whose sound is wanted. Sound is always computed from the start, since it may have state.
    pub sound: Range<u32>,
    /// Whether `upd` runs for the wanted pictures alone.
    pub jump: bool,
}

impl Schedule {
    /// The frame before which none is skipped.
    fn unbroken(&self) -> u32 {
        self.sound.end.max(if self.jump { 0 } else { self.pictures.end() })
    }

    /// The frames in which anything happens.
    pub fn inputs(&self) -> impl Iterator<Item = Input> {
        let unbroken = self.unbroken();
        let first = (0..unbroken).map(|frame| self.pictures.get(frame).unwrap_or(Input::at(frame)));
        first.chain(self.pictures.iter().filter(move |input| input.frame >= unbroken))
    }
}

/// One of [`Schedule::inputs`], with what was wanted of it.
pub struct Tick {
    /// What the cart was told.
    pub input: Input,
    /// The picture.
    pub frame: Option<Frame>,
    /// The sound.
    pub samples: Option<Vec<f32>>,
    /// What the cart wrote to the debug console.
    pub log: Vec<u8>,
    /// Whether the picture may show the stand-in font.
    pub shows_stand_in: bool,
}

type Drawn = Result<(Tick, Registers), Fault>;

/// A compiled cart with its font and gamepad script.
#[derive(Clone)]
pub struct Player {
    name: String,
    program: Program,
    font: Option<Font>,
    pad: pad::Script,
}

impl Player {
    /// Prepares to play a module of a target. What `given` leaves open comes from the target's settings.
    pub fn new(target: &Target, module: &[u8], given: &Equipment) -> Result<Self> {
        let own = &target.settings.captures.equipment;
        let folder = target.intro().map_or(Path::new(""), |intro| &intro.folder);
        let font = given.font.clone().or_else(|| own.font.as_ref().map(|font| folder.join(font)));
        Ok(Self {
            name: target.name.clone(),
            font: font.as_deref().map(font::read).transpose()?,
            program: Program::compile(module).with_context(|| target.name.clone())?,
            pad: given.pad.clone().or_else(|| own.pad.clone()).unwrap_or_default(),
        })
    }

    /// Starts a run. It ends at a fault, or when the iterator is dropped.
    pub fn play(&self, schedule: &Schedule) -> Result<impl Iterator<Item = Result<Tick>> + Send + use<>> {
        ensure!(
            schedule.unbroken() <= MAX_RUN,
            "frames and sound are run one by one for at most an hour ({MAX_RUN} frames); use `jump` for later pictures"
        );
        let (to_speaker, drawn) = sync_channel(LEAD);
        let (to_caller, ticks) = sync_channel(LEAD);
        let (player, plan) = (self.clone(), schedule.clone());
        thread::spawn(move || player.draw(&plan, &to_speaker).map_err(|fault| to_speaker.send(Err(fault)).ok()));
        let (player, sound) = (self.clone(), schedule.sound.clone());
        thread::spawn(move || player.sound(&sound, drawn, &to_caller).map_err(|fault| to_caller.send(Err(fault)).ok()));
        let name = self.name.clone();
        Ok(ticks.into_iter().map(move |tick| tick.with_context(|| name.clone())))
    }

    /// Starts the cart, to be stepped by hand with [`Self::with_buttons`].
    pub fn console(&self) -> Result<Console, Fault> {
        Console::start(&self.program, &self.font())
    }

    /// Starts the cart's sound, to be played by hand.
    pub fn speaker(&self) -> Result<Speaker, Fault> {
        Speaker::start(&self.program, &self.font())
    }

    /// Whether a console's picture may show the stand-in font.
    pub fn shows_stand_in(&self, console: &Console) -> bool {
        self.font.is_none() && console.uses_font()
    }

    /// Adds the script's buttons to a moment.
    pub fn with_buttons(&self, input: Input) -> Input {
        Input { gamepad: self.pad.at(input.frame), ..input }
    }

    fn font(&self) -> Font {
        self.font.clone().unwrap_or_else(Font::stand_in)
    }

    fn draw(&self, schedule: &Schedule, out: &SyncSender<Drawn>) -> Result<(), Fault> {
        let mut console = self.console()?;
        let for_sound = if self.program.sound_follows_picture() { schedule.sound.end } else { 0 };
        let needed = if schedule.jump { 0 } else { schedule.pictures.end().max(for_sound) };
        for input in schedule.inputs().map(|input| self.with_buttons(input)) {
            let wanted = schedule.pictures.get(input.frame).is_some();
            let stepped = if wanted || input.frame < needed { console.step(input) } else { Ok(()) };
            let tick = Tick {
                input,
                frame: (wanted && stepped.is_ok()).then(|| console.frame()),
                samples: None,
                log: console.take_log(),
                shows_stand_in: wanted && self.shows_stand_in(&console),
            };
            // A frame that fails is still sent, for what it logged before.
            if out.send(Ok((tick, console.registers()))).is_err() {
                break;
            }
            stepped?;
        }
        Ok(())
    }

    fn sound(
        &self,
        wanted: &Range<u32>,
        drawn: Receiver<Drawn>,
        out: &SyncSender<Result<Tick, Fault>>,
    ) -> Result<(), Fault> {
        let mut speaker = (!wanted.is_empty()).then(|| self.speaker()).transpose()?;
        for next in drawn {
            let (mut tick, registers) = next?;
            if let Some(speaker) = speaker.as_mut().filter(|_| tick.input.frame < wanted.end) {
                tick.samples = Some(speaker.play(tick.input, &registers)?).filter(|_| tick.input.frame >= wanted.start);
                tick.log.extend(speaker.take_log());
            }
            if out.send(Ok(tick)).is_err() {
                break;
            }
        }
        Ok(())
    }
}
