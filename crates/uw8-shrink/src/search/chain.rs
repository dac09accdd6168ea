//! One chain of simulated annealing.

use std::sync::Arc;

use uw8_cart::compress::{BIT, BYTE, Compressor, Cost};

use crate::Options;
use crate::analysis::{Analyses, View, annotate};
use crate::ir::{Func, Op, Program, Writer};
use crate::module;
use crate::moves::{Group, Kind, Move, Toolbox};
use crate::tidy::Draft;

/// The most work that each lane may take.
#[derive(Clone, Copy, Debug)]
pub struct WorkLimit(pub [f32; 3]);

impl WorkLimit {
    pub fn admits(self, work: [f32; 3]) -> bool {
        work.iter().zip(self.0).all(|(&work, limit)| work <= limit)
    }

    /// Limits for these functions that add up to this one, in proportion to the work that each does now.
    pub fn shares(self, program: &Program, ids: &[u32]) -> Vec<Self> {
        let mut writer = Writer::default();
        let total = writer.program(program, &mut Vec::new());
        let share = |&id: &u32| {
            let func = program.func(id);
            let each_call = writer.func(program, func, &mut Vec::new());
            Self(std::array::from_fn(|lane| func.calls[lane] * each_call * (self.0[lane] / total[lane]).max(1.0)))
        };
        ids.iter().map(share).collect()
    }
}

/// One function of a large cart, with the bytes around it.
#[derive(Clone)]
pub struct Window {
    pub id: u32,
    before: Vec<u8>,
    after: Vec<u8>,
}

pub fn windows(program: &Program, ids: &[u32]) -> Vec<Window> {
    const BEFORE: usize = 768;
    const AFTER: usize = 256;
    let (mut writer, mut bytes) = (Writer::default(), Vec::new());
    writer.number(program);
    let mut ranges = vec![0..0; program.funcs.len()];
    for (id, func) in program.live_funcs() {
        let start = bytes.len();
        writer.func(program, func, &mut bytes);
        ranges[id as usize] = start..bytes.len();
    }
    let window = |&id: &u32| {
        let range = &ranges[id as usize];
        let (before, after) =
            (range.start.saturating_sub(BEFORE)..range.start, range.end..bytes.len().min(range.end + AFTER));
        Window { id, before: bytes[before].to_vec(), after: bytes[after].to_vec() }
    };
    ids.iter().map(window).collect()
}

/// The work that a deep move's polish may take, for each instruction of its function.
const POLISH: u64 = 80;
/// Programs within this of the best are kept, since the coder's rounding may make any of them the shortest.
const NEAR: Cost = 2 * BIT;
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
    stats: std::collections::BTreeMap<&'static str, [u64; 4]>,
}

impl Chain {
    pub fn new(program: Program, limit: WorkLimit, options: &Options, tools: Toolbox) -> Self {
        let understood = program.live_funcs().filter(|(_, func)| func.opaque.is_none());
        let lottery = understood.flat_map(|(id, func)| std::iter::repeat_n(id, func.code.len().div_ceil(8))).collect();
        Self {
            analyses: vec![None; program.funcs.len()],
            finalists: vec![(Cost::MAX / 2, program.clone())],
            program,
            lottery,
            window: None,
            limit,
            work: [0.0; 3],
            tools,
            writer: Writer::default(),
            compressor: options.compress.then(Compressor::default),
            whole_program: options.without != Some(Group::Module),
            bytes: Vec::new(),
            scratch: Vec::new(),
            cost: 0,
            recent: 0,
            stats: Default::default(),
        }
    }

    pub fn in_window(program: Program, window: Window, limit: WorkLimit, options: &Options, tools: Toolbox) -> Self {
        let mut chain = Self {
            lottery: vec![window.id],
            window: Some(window),
            whole_program: false,
            ..Self::new(program, limit, options, tools)
        };
        chain.writer.number(&chain.program);
        chain
    }

    pub fn fork(&self, tools: Toolbox) -> Self {
        Self { tools, ..self.clone() }
    }

    pub fn program(&self) -> &Program {
        &self.program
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

    pub fn report(&self) {
        for (name, s) in &self.stats {
            eprintln!("{name:20} scored {:7} changed {:7} better {:6} spent {:9}", s[0], s[1], s[2], s[3]);
        }
    }

    /// Anneals for this much work at one temperature.
    pub fn run(&mut self, work: u64, temperature: f32) {
        let end = self.tools.spent + work;
        self.refresh();
        while self.tools.spent < end && !self.lottery.is_empty() {
            if self.whole_program && self.tools.dice.below(4000) == 0 {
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
        self.recent = self.cost;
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
    fn judge(&mut self, temperature: f32) -> bool {
        let work = self.write();
        self.tools.spent += self.scratch.len() as u64 / 4;
        if !WorkLimit(std::array::from_fn(|lane| self.limit.0[lane].max(self.work[lane]))).admits(work) {
            return false;
        }
        let cost = if self.scratch == self.bytes { self.cost } else { self.score() };
        if cost > self.cost && (cost - self.cost) as f32 > -temperature * libm::logf(self.tools.dice.fraction()) {
            return false;
        }
        std::mem::swap(&mut self.bytes, &mut self.scratch);
        (self.cost, self.work, self.recent) = (cost, work, self.recent.min(cost));
        self.remember();
        true
    }

    fn remember(&mut self) {
        let place = self.finalists.partition_point(|finalist| finalist.0 < self.cost);
        let is_new = self.finalists.get(place).is_none_or(|finalist| finalist.0 != self.cost);
        if is_new && place < FINALISTS && self.cost < self.finalists[0].0 + NEAR && self.window.is_none() {
            self.finalists.insert(place, (self.cost, self.program.clone()));
            let worst = self.finalists[0].0 + NEAR;
            self.finalists.truncate(self.finalists.partition_point(|finalist| finalist.0 < worst).min(FINALISTS));
        }
    }

    fn step_module(&mut self, temperature: f32) {
        let dice = &mut self.tools.dice;
        let candidate = if dice.chance(10) {
            module::permute_params(&self.program, dice)
        } else {
            module::reorder(&self.program, dice)
        };
        let Some(candidate) = candidate else { return };
        let old = std::mem::replace(&mut self.program, candidate);
        if self.judge(temperature) {
            self.analyses.fill(None);
        } else {
            self.program = old;
        }
    }

    fn step(&mut self, temperature: f32) {
        self.tools.spent += 1;
        let before = (self.cost, self.tools.spent);
        let id = self.tools.dice.one_of(&self.lottery) as usize;
        let Some(each) = self.tools.draw() else { return };
        let (program, func) = (&self.program, &*self.program.funcs[id]);
        let view = View::new(program, func, self.analyses[id].get_or_insert_with(|| Analyses::new(program, func)));
        let at = 1 + self.tools.dice.below(view.len() - 1);
        let seed = self.tools.dice.seed();
        self.tools.dice.reseed(seed);
        let Some(result) = self.tools.apply(each, &view, at) else {
            if self.tools.spent > before.1 {
                self.stats.entry(each.name).or_default()[3] += self.tools.spent - before.1;
            }
            return;
        };

        let (mut func, analyses) = if each.kind == Kind::Cosmetic {
            (result, None)
        } else {
            let mut draft = self.tools.tidy(program, result);
            if self.tools.dice.chance(ECHO) {
                draft = echo(&mut self.tools, each, seed, &view, at, draft);
            }
            if each.kind == Kind::Deep && self.tools.dice.chance(80) {
                let deadline = self.tools.spent + POLISH * view.len() as u64;
                draft = self.tools.polish(program, draft, deadline, |_| true);
            }
            (draft.func, Some(draft.analyses))
        };
        func.code.iter_mut().for_each(|instr| instr.touched = false);
        let old: Arc<Func> = std::mem::replace(&mut self.program.funcs[id], Arc::new(func));
        if !self.judge(temperature) {
            self.program.funcs[id] = old;
        } else if analyses.is_some() {
            self.analyses[id] = analyses;
        }
        let s = self.stats.entry(each.name).or_default();
        s[0] += 1;
        s[1] += u64::from(self.cost != before.0);
        s[2] += u64::from(self.cost + BYTE / 2 < before.0);
        s[3] += self.tools.spent - before.1;
    }
}

/// How many moves in a hundred are repeated wherever the code looks the same.
const ECHO: usize = 20;

/// Repeats a move, with the same dice, at the places that look like the one where it was made. A repeated piece of
/// code is only cheap while its copies agree, so they have to change together.
fn echo(tools: &mut Toolbox, each: &Move, seed: u64, before: &View<'_>, at: usize, mut draft: Draft) -> Draft {
    const MOST: usize = 8;
    let context = 1 + tools.dice.below(3).min(at - 1);
    let pattern: Vec<Op> = before.ops(at + 1 - context..at + 1).collect();
    let alike = |a: Op, b: Op| {
        a == b || a.var().is_some() && std::mem::discriminant(&a) == std::mem::discriminant(&b) && context > 1
    };
    let matches =
        |view: &View<'_>, at: usize| view.ops(at + 1 - context..at + 1).zip(&pattern).all(|(a, &b)| alike(a, b));
    let sites: Vec<_> = (context..before.len()).filter(|&other| other != at && matches(before, other)).collect();
    let resume = tools.dice.seed();
    // Sites before the first change keep their distance from the start, and those after it from the end.
    for &site in sites.iter().rev().filter(|&&site| site < at).chain(sites.iter().filter(|&&site| site > at)).take(MOST)
    {
        let view = draft.view(before.program);
        let moved = if site < at { Some(site) } else { (site + view.len()).checked_sub(before.len()) };
        tools.dice.reseed(seed);
        let site = moved.filter(|&site| (context..view.len()).contains(&site) && matches(&view, site));
        if let Some(result) = site.and_then(|site| tools.apply(each, &view, site)) {
            draft = tools.tidy(before.program, result);
        }
    }
    tools.dice.reseed(resume);
    draft
}
