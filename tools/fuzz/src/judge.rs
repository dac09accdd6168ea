//! Decides whether two modules behave alike, by playing both on the console.
//!
//! It uses neither the search's analyses, nor the platform table's effects, nor the trial.

use anyhow::{Result, bail, ensure};
use uw8_console::{Cause, Console, Fault, Font, Frame, Input, Program, Registers, Speaker, same_sample};

/// The work after which the original counts as endless.
const LIMIT: i64 = 40_000_000;
/// The other gets this many times as much where the original ends, and this many times less where it does not.
const LEEWAY: i64 = 20;

/// The generator's rare conditions each hold for one of these. The last has a negative clock.
const INPUTS: [Input; 7] = [
    Input { frame: 0, time_ms: 0, gamepad: 0 },
    Input { frame: 1, time_ms: 16, gamepad: 2 },
    Input { frame: 90, time_ms: 1500, gamepad: u32::MAX },
    Input { frame: 7777, time_ms: 129_616, gamepad: 0 },
    Input { frame: 200, time_ms: 3333, gamepad: 0x35 },
    Input { frame: 3, time_ms: 50, gamepad: 0 },
    Input { frame: 2_000_000, time_ms: 0x8800_0000, gamepad: 0x100 },
];
/// The positions among those whose sound is played.
const HEARD: [usize; 3] = [0, 2, 6];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Ending {
    Returned,
    Trapped,
    Hung,
}

impl Ending {
    fn of<T>(result: &Result<T, Fault>) -> Self {
        match result {
            Ok(_) => Self::Returned,
            Err(Fault { cause: Cause::Endless, .. }) => Self::Hung,
            Err(_) => Self::Trapped,
        }
    }
}

/// What starting an instance, or a frame of its picture or sound, has brought forth.
struct Moment {
    name: String,
    ending: Ending,
    /// After a trap, as far as it was drawn.
    picture: Option<(Frame, Registers)>,
    /// With 0 for each sample that trapped, and the positions of those.
    sound: (Vec<f32>, Vec<usize>),
    log: Vec<u8>,
}

impl Moment {
    fn new(name: String, ending: Ending, log: Vec<u8>) -> Self {
        Self { name, ending, picture: None, sound: Default::default(), log }
    }

    fn check(&self, other: &Self) -> Result<()> {
        let name = &self.name;
        ensure!(self.ending == other.ending, "{name}: the original {:?}, and this {:?}", self.ending, other.ending);
        let [own_log, other_log] = [self, other].map(|moment| moment.log.escape_ascii());
        if self.ending == Ending::Hung {
            ensure!(self.log.starts_with(&other.log), "{name}: it logs \"{other_log}\" for \"{own_log}\", and hangs");
            return Ok(());
        }
        ensure!(self.log == other.log, "{name}: it logs \"{other_log}\" for \"{own_log}\"");
        if let (Some((frame, registers)), Some((other_frame, other_registers))) = (&self.picture, &other.picture) {
            if let Some(difference) = frame.difference(other_frame) {
                bail!("{name}: {difference}");
            }
            ensure!(registers == other_registers, "{name}: the sound registers differ");
        }
        ensure!(self.sound.1 == other.sound.1, "{name}: other samples trap");
        let is_same = self.sound.0.iter().zip(&other.sound.0).all(|(&a, &b)| same_sample(a, b));
        ensure!(is_same, "{name}: the samples differ");
        Ok(())
    }
}

/// What a module does.
pub struct Behaviour {
    moments: Vec<Moment>,
    /// The work of starting both instances.
    pub loading: u64,
}

impl Behaviour {
    /// Plays the module that others are held against.
    pub fn of(wasm: &[u8]) -> Result<Self> {
        Self::play(wasm, |_| LIMIT)
    }

    /// Whether both instances start, and no frame at a regular input hangs.
    pub fn is_playable(&self) -> bool {
        self.moments.iter().take(3).all(|moment| moment.ending != Ending::Hung)
    }

    /// Plays another module, and fails at the first thing that it does differently.
    pub fn check(&self, wasm: &[u8]) -> Result<Self> {
        let hung = |moment: usize| self.moments.get(moment).is_some_and(|moment| moment.ending == Ending::Hung);
        let other = Self::play(wasm, |moment| if hung(moment) { LIMIT / LEEWAY } else { LIMIT * LEEWAY })?;
        self.moments.iter().zip(&other.moments).try_for_each(|(own, other)| own.check(other))?;
        Ok(other)
    }

    /// `limit` gives the work that each moment may take, by its position.
    fn play(wasm: &[u8], limit: impl Fn(usize) -> i64) -> Result<Self> {
        let (program, font) = (Program::compile(wasm)?, Font::stand_in());
        let (console, speaker) = (Console::start(&program, &font), Speaker::start(&program, &font));
        // No player shows a cart unless both instances start.
        let ending = if console.is_err() { Ending::of(&console) } else { Ending::of(&speaker) };
        let mut moments = vec![Moment::new("starting".into(), ending, Vec::new())];
        let (Ok(mut console), Ok(mut speaker)) = (console, speaker) else { return Ok(Self { moments, loading: 0 }) };
        let loading = console.work() + speaker.work();
        moments[0].log = [console.take_log(), speaker.take_log()].join(&b'|');

        let mut registers = Vec::new();
        for input in INPUTS {
            console.limit_work(limit(moments.len()));
            let ending = Ending::of(&console.step(input));
            let picture = Some((console.frame(), console.registers()));
            moments
                .push(Moment { picture, ..Moment::new(format!("frame {}", input.frame), ending, console.take_log()) });
            if ending != Ending::Returned {
                console = Console::start(&program, &font)?;
            }
            registers.push(console.registers());
        }
        for position in HEARD {
            speaker.limit_work(limit(moments.len()));
            let played = speaker.play_on(INPUTS[position], &registers[position]);
            let name = format!("the sound of frame {}", INPUTS[position].frame);
            let moment = Moment::new(name, Ending::of(&played), speaker.take_log());
            let Ok(sound) = played else {
                moments.push(moment);
                break;
            };
            moments.push(Moment { sound: (sound.samples, sound.traps.iter().map(|trap| trap.0).collect()), ..moment });
        }
        Ok(Self { moments, loading })
    }
}
