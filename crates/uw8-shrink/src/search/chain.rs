//! One chain of simulated annealing.

use std::sync::Arc;

use uw8_cart::compress::{BIT, BYTE, Compressor, Cost};

use super::limit::WorkLimit;
use super::propose::{Interest, propose, settled};
use super::window::Window;
use crate::Options;
use crate::analysis::{Analyses, View, annotate};
use crate::ir::{Program, Writer};
use crate::module;
use crate::moves::{Group, Kind, Toolbox};

/// The temperature below which late moves are made.
const LATE: f32 = 0.22 * BYTE as f32;
/// Programs within this of the best are kept, since the coder's rounding may make any of them the shortest.
const NEAR: Cost = 2 * BIT;
/// A change in work that no gain in bytes makes up for.
const HOPELESS: f32 = 12.0 * BYTE as f32;
const FINALISTS: usize = 24;

#[derive(Clone)]
pub struct Chain {
    program: Program,
    analyses: Vec<Option<Analyses>>,
    /// The functions that are searched, each as often as its length warrants.
    lottery: Vec<u32>,
    window: Option<Window>,
    limit: WorkLimit,
    work: [f32; 3],
    tools: Toolbox,
    interest: Interest,
    writer: Writer,
    /// Absent when the cart is to stay uncompressed.
    compressor: Option<Compressor>,
    whole_program: bool,
    bytes: Vec<u8>,
    scratch: Vec<u8>,
    cost: Cost,
    /// The lowest cost of the latest round.
    recent: Cost,
    finalists: Vec<(Cost, Program)>,
}

impl Chain {
    /// A chain over the whole program, or only over the function in a window.
    pub fn new(program: Program, window: Option<Window>, limit: WorkLimit, options: &Options, tools: Toolbox) -> Self {
        let is_searched = |id: u32| window.as_ref().is_none_or(|window| window.id == id);
        let understood = program.live_funcs().filter(|(id, func)| func.opaque.is_none() && is_searched(*id));
        let mut writer = Writer::default();
        writer.number(&program);
        let lottery: Vec<_> =
            understood.flat_map(|(id, func)| std::iter::repeat_n(id, func.code.len().div_ceil(8))).collect();
        Self {
            interest: Interest::new(lottery.len() * 8),
            analyses: vec![None; program.funcs.len()],
            finalists: vec![(Cost::MAX / 2, program.clone())],
            program,
            lottery,
            limit,
            work: [0.0; 3],
            tools,
            writer,
            compressor: options.compress.then(Compressor::default),
            whole_program: options.without != Some(Group::Module) && window.is_none(),
            window,
            bytes: Vec::new(),
            scratch: Vec::new(),
            cost: 0,
            recent: 0,
        }
    }

    pub fn fork(&self, tools: Toolbox) -> Self {
        Self { tools, ..self.clone() }
    }

    /// The program as it is now, unless it is too slow.
    pub fn program(&self) -> Option<&Program> {
        self.limit.admits(self.work).then_some(&self.program)
    }

    /// How well the chain is doing now. Lower is better.
    pub fn standing(&self) -> Cost {
        self.recent
    }

    pub fn best(&self) -> &(Cost, Program) {
        &self.finalists[0]
    }

    pub fn finalists(&self) -> impl Iterator<Item = Program> {
        self.finalists.iter().map(|finalist| finalist.1.clone())
    }

    /// Anneals for this much work at one temperature.
    pub fn run(&mut self, work: u64, temperature: f32) {
        let end = self.tools.spent + work;
        self.refresh();
        while self.tools.spent < end && !self.lottery.is_empty() {
            if self.whole_program && self.tools.dice.below(20_000) == 0 {
                self.step_module(temperature);
            } else {
                self.step(temperature);
            }
        }
    }

    /// Renews what was worked out for an earlier version of the program: proofs, prices and common bytes.
    fn refresh(&mut self) {
        if self.window.is_none() {
            annotate(&mut self.program);
        }
        self.work = self.write();
        std::mem::swap(&mut self.bytes, &mut self.scratch);
        self.tools.dice.bytes = [&self.bytes[..], &[0]].concat().into();
        self.compressor.iter_mut().for_each(|compressor| compressor.learn(&self.bytes));
        self.scratch.clone_from(&self.bytes);
        self.cost = self.score();
        self.recent = Cost::MAX / 2;
        self.remember();
    }

    fn write(&mut self) -> [f32; 3] {
        self.scratch.clear();
        let Some(window) = &self.window else { return self.writer.program(&self.program, &mut self.scratch) };
        let func = self.program.func(window.id);
        self.scratch.extend_from_slice(&window.before);
        let each_call = self.writer.func(&self.program, func, &mut self.scratch);
        self.scratch.extend_from_slice(&window.after);
        func.calls.map(|calls| calls * each_call)
    }

    fn score(&mut self) -> Cost {
        self.tools.spent += self.scratch.len() as u64;
        self.compressor.as_mut().map_or(self.scratch.len() as Cost * BYTE, |compressor| compressor.cost(&self.scratch))
    }

    /// Whether to stay with the program as it now is.
    fn judge(&mut self, temperature: f32) -> Verdict {
        let work = self.write();
        self.tools.spent += self.scratch.len() as u64 / 4;
        // Going past the limit is dear rather than barred, so that one slow but short form can replace another.
        let toll = self.limit.toll(work, temperature) - self.limit.toll(self.work, temperature);
        if toll > HOPELESS || self.scratch == self.bytes {
            return Verdict { kept: toll <= HOPELESS, rise: None };
        }
        let cost = self.score();
        let rise = cost.wrapping_sub(self.cost) as i32 as f32 + toll;
        let kept = rise <= 0.0 || rise < -temperature * libm::logf(self.tools.dice.fraction());
        if kept {
            std::mem::swap(&mut self.bytes, &mut self.scratch);
            (self.cost, self.work) = (cost, work);
            self.recent = self.recent.min(cost + self.limit.toll(work, temperature) as Cost);
            self.remember();
        }
        Verdict { kept, rise: Some(rise) }
    }

    fn remember(&mut self) {
        let place = self.finalists.partition_point(|finalist| finalist.0 < self.cost);
        let is_new = self.finalists.get(place).is_none_or(|finalist| finalist.0 != self.cost);
        if is_new
            && self.limit.admits(self.work)
            && place < FINALISTS
            && self.cost < self.finalists[0].0 + NEAR
            && self.window.is_none()
        {
            self.finalists.insert(place, (self.cost, self.program.clone()));
            let worst = self.finalists[0].0 + NEAR;
            self.finalists.truncate(self.finalists.partition_point(|finalist| finalist.0 < worst).min(FINALISTS));
        }
    }

    fn step_module(&mut self, temperature: f32) {
        let Some(candidate) = module_move(&self.program, &mut self.tools) else { return };
        let old = std::mem::replace(&mut self.program, candidate);
        if self.judge(temperature).kept {
            self.analyses.fill(None);
        } else {
            self.program = old;
        }
    }

    fn step(&mut self, temperature: f32) {
        self.tools.spent += 1;
        let id = self.tools.dice.one_of(&self.lottery) as usize;
        let (program, func) = (&self.program, &*self.program.funcs[id]);
        let Some((each, at, site)) = self.interest.draw(&mut self.tools, func) else { return };
        if each.kind == Kind::Late && temperature > LATE {
            return;
        }
        let view = View::new(program, func, self.analyses[id].get_or_insert_with(|| Analyses::new(program, func)));
        let spent = self.tools.spent;
        let mut rise = None;
        if let Some(proposal) = propose(&mut self.tools, each, &view, at) {
            let old = std::mem::replace(&mut self.program.funcs[id], Arc::new(proposal.func));
            let verdict = self.judge(temperature);
            if !verdict.kept {
                self.program.funcs[id] = old;
            } else if !proposal.is_cosmetic {
                Arc::make_mut(&mut self.program.funcs[id]).forget_touches();
                self.analyses[id] = proposal.analyses;
            }
            rise = verdict.rise;
        }
        if self.tools.spent > spent {
            self.interest.learn(site, rise, temperature);
        }
    }
}

/// Makes a random move on the whole program, with all that follows it.
pub fn module_move(program: &Program, tools: &mut Toolbox) -> Option<Program> {
    let mut candidate = match tools.dice.below(10) {
        0 => module::permute_params(program, &mut tools.dice),
        1..=3 => module::relocate(program, &mut tools.dice),
        _ => module::reorder(program, &mut tools.dice),
    }?;
    for id in candidate.func_order.clone() {
        let has_changed = !Arc::ptr_eq(&candidate.funcs[id as usize], &program.funcs[id as usize]);
        if has_changed && candidate.func(id).opaque.is_none() {
            let func = settled(tools, &candidate, id)?;
            candidate.set_func(id, func);
        }
    }
    Some(candidate)
}

/// What became of a change.
struct Verdict {
    kept: bool,
    /// How much the cost rose, if there were new bytes to score.
    rise: Option<f32>,
}
