//! One instance of a program, going through the steps of a trial.

use std::fmt;

use super::event::{Event, Output};
use crate::instance::Instance;
use crate::leftovers::Leftovers;
use crate::{Console, Fault, Font, Input, Program, Registers, Speaker, Stage};

/// What it takes the host to go through a step, in units of work: reading the frame, and comparing it.
const STEP_EFFORT: u64 = 250_000;
/// The same for catching a trap, and for making an instance.
const TRAP_EFFORT: u64 = 200_000;
const BOOT_EFFORT: u64 = 5_000_000;

/// One of a cart's two instances.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Picture,
    Sound,
}

/// One frame of picture or of sound.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub input: Input,
    /// What the sound is given. They are the reference's, which the candidate's picture has to match as well.
    pub registers: Registers,
    /// Whether the instance is made anew first.
    pub restarts: bool,
}

impl Step {
    pub fn describe(&self, side: Side) -> impl fmt::Display {
        let Input { frame, time_ms, gamepad } = self.input;
        let subject = if side == Side::Sound { "the sound of frame" } else { "frame" };
        let time = if time_ms == Input::at(frame).time_ms { String::new() } else { format!(" at {time_ms} ms") };
        let held =
            if gamepad == 0 || side == Side::Sound { String::new() } else { format!(" with gamepad {gamepad:#x}") };
        format!("{subject} {frame}{time}{held}")
    }
}

enum Machine {
    Console(Console),
    Speaker(Speaker),
}

pub(super) struct Run<'a> {
    pub side: Side,
    pub program: &'a Program,
    leftovers: &'a Leftovers,
    /// One that cannot start reports that at each step.
    machine: Result<Machine, Fault>,
    /// The work of the first start.
    pub loading: u64,
    /// A measure of the time that all steps have taken, which is the same on every machine.
    pub effort: u64,
}

impl<'a> Run<'a> {
    pub fn new(side: Side, program: &'a Program, leftovers: &'a Leftovers) -> Self {
        let mut run = Self { side, program, leftovers, machine: boot(side, program, leftovers), loading: 0, effort: 0 };
        run.loading = run.instance().map_or(0, |instance| instance.work);
        run
    }

    pub fn instance(&mut self) -> Option<&mut Instance> {
        Some(match self.machine.as_mut().ok()? {
            Machine::Console(console) => &mut console.instance,
            Machine::Speaker(speaker) => &mut speaker.instance,
        })
    }

    /// The work of the steps since the last start.
    pub fn work(&mut self) -> u64 {
        let loading = self.loading;
        self.instance().map_or(0, |instance| instance.work.saturating_sub(loading))
    }

    /// Runs a step, which counts as endless after `limit` work.
    pub fn perform(&mut self, step: &Step, limit: i64) -> Event {
        if step.restarts {
            self.machine = boot(self.side, self.program, self.leftovers);
            self.effort += BOOT_EFFORT + self.loading;
        }
        let (output, fault, instance) = match &mut self.machine {
            Err(fault) => return Event::new(Output::Nothing, Some(fault.clone()), Vec::new()),
            Ok(Machine::Console(console)) => {
                console.limit_work(limit);
                let fault = console.step(step.input).err();
                let output = Output::Picture { frame: console.frame().into(), registers: console.registers() };
                (output, fault, &mut console.instance)
            }
            Ok(Machine::Speaker(speaker)) => {
                speaker.limit_work(limit);
                let (output, fault) = match speaker.play_on(step.input, &step.registers) {
                    Ok(sound) => {
                        self.effort += TRAP_EFFORT * sound.traps.len() as u64;
                        let stage = Stage::Snd(step.input.frame);
                        let fault = sound.traps.first().map(|(_, cause)| Fault { stage, cause: cause.clone() });
                        (Output::Sound(sound), fault)
                    }
                    Err(fault) => (Output::Nothing, Some(fault)),
                };
                (output, fault, &mut speaker.instance)
            }
        };
        self.effort += STEP_EFFORT + std::mem::take(&mut instance.effort);
        Event::new(output, fault, instance.take_log())
    }
}

fn boot(side: Side, program: &Program, leftovers: &Leftovers) -> Result<Machine, Fault> {
    let font = Font::stand_in();
    let mut machine = match side {
        Side::Picture => Machine::Console(Console::start_with(program, &font, leftovers)?),
        Side::Sound => Machine::Speaker(Speaker::start(program, &font)?),
    };
    let (Machine::Console(Console { instance, .. }) | Machine::Speaker(Speaker { instance, .. })) = &mut machine;
    instance.effort = 0;
    Ok(machine)
}
