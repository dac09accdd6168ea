//! The steps that one instance of the reference went through, and what came of each.

use uw8_cart::work::{self, Counts};

use super::event::{Event, Output};
use super::plan::STRETCHES;
use super::run::{Run, Side, Step};
use super::seek::Seeker;
use super::{Difference, Failure};
use crate::link::Layout;
use crate::{Fault, Input, Registers, WORK_LIMIT};

/// What an instance may spend. Each number is about a tenth of a second.
struct Budget {
    /// The work after which the stretches run only their least frames.
    stretches: u64,
    /// The effort after which nothing more is sought.
    seeking: u64,
}

const PICTURE: Budget = Budget { stretches: 2_000_000_000, seeking: 3_000_000_000 };
const SOUND: Budget = Budget { stretches: 400_000_000, seeking: 1_000_000_000 };
/// The inputs that are tried even on the heaviest cart, if there are good guesses.
const LEAST_SOUGHT: usize = 2;
/// A sought frame is given up after this many times the effort of the heaviest regular one.
const PATIENCE: u64 = 4;

pub(super) struct Script {
    side: Side,
    steps: Vec<(Step, Event)>,
    /// How many of the steps belong to the stretches. They are what work is measured by.
    regular: usize,
    pub loading: u64,
    pub work: u64,
    /// How often each operator ran before the first step, and in the stretches.
    pub setup: Counts,
    pub counts: Counts,
    /// For each traced block, whether any step ran it.
    pub reached: Vec<bool>,
    /// A failure under a sought input that also shows in a fresh start.
    pub found: Option<Failure>,
}

impl Script {
    /// The first failure in the stretches.
    pub fn fault(&self) -> Option<&Fault> {
        self.steps[..self.regular].iter().find_map(|(_, event)| event.fault.as_ref())
    }

    /// The sound registers after each frame of the stretches, in order.
    pub fn registers(&self) -> Vec<(u32, Registers)> {
        let registers = |(step, event): &(Step, Event)| match event.output {
            Output::Picture { registers, .. } => Some((step.input.frame, registers)),
            _ => None,
        };
        self.steps[..self.regular].iter().filter_map(registers).collect()
    }

    /// Takes another run through the same steps, and returns its work in the stretches if nothing differs.
    pub fn replay(&self, run: &mut Run<'_>) -> Result<u64, Difference> {
        let replay = |steps: &[(Step, Event)], run: &mut Run<'_>| {
            steps.iter().try_for_each(|(step, expected)| match expected.difference(&run.perform(step, WORK_LIMIT)) {
                Some(difference) => Err(Difference(format!("{}: {difference}", step.describe(self.side)))),
                None => Ok(()),
            })
        };
        let (regular, sought) = self.steps.split_at(self.regular);
        replay(regular, run)?;
        let work = run.work();
        replay(sought, run)?;
        Ok(work)
    }
}

/// How often each operator of a traced program has run.
fn counts(run: &mut Run<'_>) -> Counts {
    let layout = &run.program.facts.trace;
    let mut counts = vec![0; layout.operators];
    if let Some(instance) = run.instance() {
        layout.blocks.iter().for_each(|block| counts[block.operators.clone()].fill(block.runs(instance.trace())));
    }
    counts
}

/// Writes a script by running the reference, which must be traced.
pub(super) struct Recorder<'a> {
    run: Run<'a>,
    layout: &'a Layout,
    seeker: Seeker<'a>,
    budget: Budget,
    registers: Registers,
    /// Whether the instance has ended, so that the next step needs a new one.
    has_ended: bool,
    /// The effort of the heaviest step so far.
    heaviest: u64,
    pub script: Script,
}

impl<'a> Recorder<'a> {
    pub fn new(mut run: Run<'a>) -> Self {
        let (side, facts) = (run.side, &*run.program.facts);
        let script = Script {
            side,
            steps: Vec::new(),
            regular: 0,
            loading: run.loading,
            work: 0,
            setup: counts(&mut run),
            counts: Counts::new(),
            reached: vec![false; facts.trace.blocks.len()],
            found: None,
        };
        Self {
            run,
            layout: &facts.trace,
            seeker: Seeker::new(&facts.trace.comparisons, side == Side::Picture && facts.upd_reads_gamepad),
            budget: if side == Side::Picture { PICTURE } else { SOUND },
            registers: Registers::default(),
            has_ended: false,
            heaviest: 0,
            script,
        }
    }

    /// Runs each stretch for as long as the instance is within its share of the budget, and has not ended.
    /// `registers` are those that the picture has left after some frames.
    pub fn run_stretches(&mut self, registers: &[(u32, Registers)]) {
        for (stretch, shares) in STRETCHES.iter().zip(1..) {
            let allowance = self.budget.stretches / STRETCHES.len() as u64 * shares;
            for (offset, input) in stretch.inputs().enumerate() {
                // Effort exceeds work by little, unless the host does most of it.
                let is_spent = self.run.work().max(self.run.effort / 4) >= allowance;
                if self.has_ended || is_spent && offset >= stretch.least {
                    break;
                }
                if let Some(&(_, latest)) = registers.iter().rfind(|&&(frame, _)| frame <= input.frame) {
                    self.registers = latest;
                }
                let (step, event) = self.perform(input, WORK_LIMIT);
                self.observe(input);
                self.script.steps.push((step, event));
            }
        }
        (self.script.regular, self.script.work) = (self.script.steps.len(), self.run.work());
        let all = counts(&mut self.run);
        self.script.counts = all.iter().zip(&self.script.setup).map(|(all, setup)| all - setup).collect();
    }

    /// Tries the seeker's inputs until it has none, or the budget is spent.
    pub fn seek(mut self) -> Script {
        let hangs = self.script.steps.iter().any(|(_, event)| event.is_endless());
        if hangs || self.run.instance().is_none() {
            return self.script;
        }
        let limit = (PATIENCE * self.heaviest).max(work::FRAME).min(WORK_LIMIT.cast_unsigned()).cast_signed();
        let (mut typical, end) = (self.run.effort / self.script.regular as u64, self.run.effort + self.budget.seeking);
        for count in 0.. {
            let before = self.run.effort;
            let steps_left = end.saturating_sub(before) / typical.max(1);
            let is_allowed = steps_left > 0 || count < LEAST_SOUGHT;
            let Some(input) = self.seeker.next(steps_left).filter(|_| is_allowed) else { break };
            if self.try_input(input, limit).is_some() && self.script.found.is_none() {
                self.confirm(input, limit);
            }
            typical = (3 * typical + self.run.effort - before) / 4;
        }
        self.script
    }

    /// Adds a step to the script, and returns its trap if it has one.
    ///
    /// A step that outlasts `limit` is left out: a cart that does less work might end where the module was stopped.
    fn try_input(&mut self, input: Input, limit: i64) -> Option<Fault> {
        let (step, event) = self.perform(input, limit);
        if event.is_endless() {
            self.seeker.give_up(input);
            return None;
        }
        let fault = event.fault.clone();
        let is_new = self.observe(input);
        self.script.steps.push((step, if is_new { event } else { event.digested() }));
        fault
    }

    /// The inputs before this one have jumped back and forth in time, as no player's do. So its failure is only worth
    /// telling if it also comes straight after frame 0. The buttons are left out where they play no part in it.
    fn confirm(&mut self, input: Input, limit: i64) {
        for input in [Input { gamepad: 0, ..input }, input] {
            self.has_ended = true;
            if self.try_input(Input::at(0), limit).is_none()
                && let Some(fault) = self.try_input(input, limit)
            {
                self.script.found = Some(Failure { fault, input });
                return;
            }
        }
    }

    fn perform(&mut self, input: Input, limit: i64) -> (Step, Event) {
        let step = Step { input, registers: self.registers, restarts: self.has_ended };
        let before = self.run.effort;
        let event = self.run.perform(&step, limit);
        self.heaviest = self.heaviest.max(self.run.effort - before);
        self.has_ended = event.is_final();
        (step, event)
    }

    /// Reads the trace of the step that has just run. Returns whether it has reached anything new.
    fn observe(&mut self, input: Input) -> bool {
        /// What it takes the host to look at one record, in units of work.
        const RECORD_EFFORT: u64 = 100;
        self.run.effort += RECORD_EFFORT * (self.layout.blocks.len() + self.layout.comparisons.len()) as u64;
        let Some(instance) = self.run.instance() else { return false };
        let trace = instance.trace();
        for (block, reached) in self.layout.blocks.iter().zip(&mut self.script.reached) {
            *reached |= block.runs(trace) > 0;
        }
        let comparisons = self.layout.comparisons.iter().enumerate();
        let readings = comparisons.filter_map(|(index, comparison)| Some((index, comparison.take_reading(trace)?)));
        self.seeker.observe(input, readings.collect())
    }
}
