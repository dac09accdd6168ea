//! The steps of a trial, and what each brings forth.

use std::fmt;

use uw8_cart::work::Profile;

use super::Work;
use crate::{Console, Fault, Font, Frame, Input, Program, Registers, Speaker, same_sample};

#[derive(Clone, Copy)]
pub(super) enum Action {
    Draw(Input),
    Play(Input),
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Draw(Input { frame, gamepad: 0, .. }) => write!(f, "frame {frame}"),
            Self::Draw(Input { frame, gamepad, .. }) => write!(f, "frame {frame} with gamepad {gamepad:#x}"),
            Self::Play(input) => write!(f, "the sound of frame {}", input.frame),
        }
    }
}

pub(super) enum Output {
    Picture(Box<Frame>),
    Sound(Vec<f32>),
}

pub(super) struct Event {
    pub output: Result<Output, Fault>,
    log: Vec<u8>,
}

impl Event {
    /// Two faults in the same step agree whatever their causes, since either ends the show there.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let output = match (&self.output, &other.output) {
            (Err(_), Err(_)) => return None,
            (Err(fault), Ok(_)) => Some(format!("it goes on, where the original stops ({fault})")),
            (Ok(_), Err(fault)) => Some(fault.to_string()),
            (Ok(Output::Picture(a)), Ok(Output::Picture(b))) => a.difference(b),
            (Ok(Output::Sound(a)), Ok(Output::Sound(b))) => {
                let first = a.iter().zip(b).position(|(&a, &b)| !same_sample(a, b));
                first.map(|index| format!("sample {index} is {:?} against {:?}", a[index], b[index]))
            }
            (Ok(_), Ok(_)) => unreachable!("both events come from the same action"),
        };
        let [a, b] = [self, other].map(|event| event.log.escape_ascii());
        output.or_else(|| (self.log != other.log).then(|| format!("the debug output is \"{a}\" against \"{b}\"")))
    }
}

/// Both instances of a program. One that cannot start reports that at its first step.
pub(super) struct Run {
    console: Result<Console, Fault>,
    speaker: Result<Speaker, Fault>,
    registers: Registers,
    operators: usize,
    /// The work of loading the sound instance, which is done once and before any sample is due.
    sound_setup: u64,
}

impl Run {
    pub fn new(program: Program) -> Self {
        let font = Font::stand_in();
        let (console, speaker) = (Console::start(&program, &font), Speaker::start(&program, &font));
        let sound_setup = speaker.as_ref().map_or(0, |speaker| speaker.instance.work);
        Self {
            console,
            speaker,
            registers: Registers::default(),
            operators: program.facts.counter_of.len(),
            sound_setup,
        }
    }

    pub fn perform(&mut self, action: Action) -> Event {
        let outcome = match action {
            Action::Draw(input) => self.console.as_mut().map_err(|fault| fault.clone()).and_then(|console| {
                console.step(input)?;
                self.registers = console.registers();
                Ok((Output::Picture(console.frame().into()), console.take_log()))
            }),
            Action::Play(input) => self
                .speaker
                .as_mut()
                .map_err(|fault| fault.clone())
                .and_then(|speaker| Ok((Output::Sound(speaker.play(input, &self.registers)?), speaker.take_log()))),
        };
        match outcome {
            Ok((output, log)) => Event { output: Ok(output), log },
            Err(fault) => Event { output: Err(fault), log: Vec::new() },
        }
    }

    pub fn work(&self) -> Work {
        Work {
            picture: self.console.as_ref().map_or(0, |console| console.instance.work),
            sound: self.speaker.as_ref().map_or(0, |speaker| speaker.instance.work - self.sound_setup),
        }
    }

    pub fn profile(&mut self) -> Profile {
        let never = || vec![0; self.operators];
        Profile {
            picture: self.console.as_mut().map_or_else(|_| never(), |console| console.instance.counts()),
            sound: self.speaker.as_mut().map_or_else(|_| never(), |speaker| speaker.instance.counts()),
        }
    }
}
