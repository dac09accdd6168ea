//! Answers a page's requests for frames and for sound.
//!
//! The page keeps the clock, so a new program simply carries on at the time that it asks for. Picture and sound
//! have a socket and a thread each, and a slow frame leaves the sound unbroken.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use uw8_console::{Console, Fault, Input, Registers, Speaker};

use super::state::Shared;
use crate::media::font::STAND_IN_NOTE;
use crate::media::player::Player;

/// The time that a frame may spend on the frames that were skipped before it, while playing.
const CATCHING_UP: Duration = Duration::from_millis(10);
/// The same after a restart, when a cart with state has all of it to build up again.
const REPLAYING: Duration = Duration::from_millis(60);

/// What the page asks for.
#[derive(Deserialize)]
pub struct Request {
    frame: u32,
    /// For a picture.
    #[serde(default)]
    gamepad: u32,
    /// For sound.
    #[serde(default)]
    registers: Registers,
}

/// What goes with a picture or with a frame of sound.
#[derive(Default, Serialize)]
pub struct Reply {
    /// The program that made it.
    version: u64,
    /// The time that `upd` took.
    milliseconds: f64,
    registers: Registers,
    log: String,
    note: Option<&'static str>,
    fault: Option<String>,
    /// The screen and then the palette in RGB, or little-endian samples.
    #[serde(skip)]
    pub payload: Vec<u8>,
}

/// One of a cart's two instances.
pub trait Instance: Sized {
    /// Boots it.
    fn start(player: &Player) -> Result<Self, Fault>;

    /// Runs up to the frame asked for.
    fn answer(&mut self, player: &Player, request: &Request, reply: &mut Reply) -> Result<(), Fault>;
}

/// Returns what answers one socket's requests. It starts afresh for a new program and after a fault.
pub fn answerer<T: Instance>(shared: &Shared) -> impl FnMut(&Request) -> Reply {
    let mut running: Option<(u64, T)> = None;
    move |request| {
        let (version, player) = {
            let state = shared.read();
            (state.version, state.player.clone())
        };
        let mut reply = Reply { version, ..Reply::default() };
        let Some(player) = player else { return reply };
        let kept = running.take().filter(|(own, _)| *own == version).map(|(_, instance)| instance);
        let answered = kept.map_or_else(|| T::start(&player), Ok).and_then(|mut instance| {
            instance.answer(&player, request, &mut reply)?;
            running = Some((version, instance));
            Ok(())
        });
        reply.fault = answered.err().map(|fault| fault.to_string());
        reply
    }
}

/// The instance that draws.
pub struct Picture {
    console: Console,
    /// The last frame that ran, and how long it took.
    last: Option<(u32, Duration)>,
}

impl Picture {
    fn step(&mut self, input: Input) -> Result<(u32, Duration), Fault> {
        let start = Instant::now();
        self.console.step(input)?;
        Ok(*self.last.insert((input.frame, start.elapsed())))
    }

    /// Runs frame 0 if nothing has run, then as many of the frames up to the one asked for as there is time for.
    fn advance(&mut self, request: &Request) -> Result<(), Fault> {
        let (patience, held) = if self.last.is_some() { (CATCHING_UP, request.gamepad) } else { (REPLAYING, 0) };
        let input =
            |frame| Input { gamepad: if frame == request.frame { request.gamepad } else { held }, ..Input::at(frame) };
        let deadline = Instant::now() + patience;
        let (mut frame, mut took) = self.last.map_or_else(|| self.step(input(0)), Ok)?;
        while frame < request.frame {
            let affordable = deadline.saturating_duration_since(Instant::now()).div_duration_f32(took) as u32;
            (frame, took) = self.step(input(request.frame.saturating_sub(affordable).max(frame + 1)))?;
        }
        Ok(())
    }
}

impl Instance for Picture {
    fn start(player: &Player) -> Result<Self, Fault> {
        Ok(Self { console: player.console()?, last: None })
    }

    fn answer(&mut self, player: &Player, request: &Request, reply: &mut Reply) -> Result<(), Fault> {
        if self.last.is_some_and(|(last, _)| request.frame < last) {
            *self = Self::start(player)?;
        }
        let advanced = self.advance(request);
        reply.log = String::from_utf8_lossy(&self.console.take_log()).into_owned();
        advanced?;
        let frame = self.console.frame();
        reply.payload = [&frame.pixels, frame.palette.as_flattened()].concat();
        reply.milliseconds = self.last.map_or(0.0, |(_, took)| took.as_secs_f64() * 1000.0);
        reply.registers = self.console.registers();
        reply.note = player.shows_stand_in(&self.console).then_some(STAND_IN_NOTE);
        Ok(())
    }
}

/// The instance that plays.
pub struct Sound {
    speaker: Speaker,
    last: Option<u32>,
}

impl Instance for Sound {
    fn start(player: &Player) -> Result<Self, Fault> {
        Ok(Self { speaker: player.speaker()?, last: None })
    }

    fn answer(&mut self, player: &Player, request: &Request, reply: &mut Reply) -> Result<(), Fault> {
        if self.last.is_some_and(|last| request.frame < last) {
            *self = Self::start(player)?;
        }
        self.last = Some(request.frame);
        let played = self.speaker.play(Input::at(request.frame), &request.registers);
        reply.log = String::from_utf8_lossy(&self.speaker.take_log()).into_owned();
        reply.payload = played?.into_iter().flat_map(f32::to_le_bytes).collect();
        Ok(())
    }
}
