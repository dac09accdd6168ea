//! How often each instruction runs in a call, from the odds of the branches alone.
//!
//! Moves carry a branch's odds along with it, and everything else follows from where code stands, so no move can
//! make code look cheaper than it is.

use super::{Func, Instr, Label, Op};

/// A loop that is being gone through. Inside it, flow counts as a share of one arrival at its head.
#[derive(Clone, Copy)]
struct Round {
    label: Label,
    entries: f64,
    total_before: f64,
    first_jump: usize,
}

/// Adds up a cost for each instruction, times how often it runs.
#[derive(Clone, Default)]
pub struct Flow {
    now: f64,
    total: f64,
    /// Flow on its way to a label: to its `else` if marked so, and otherwise to where its branches land.
    jumps: Vec<(Label, bool, f64)>,
    loops: Vec<Round>,
}

impl Flow {
    pub fn begin(&mut self) {
        (self.now, self.total) = (1.0, 0.0);
        self.jumps.clear();
    }

    pub fn total(&self) -> f32 {
        self.total as f32
    }

    #[inline]
    pub fn step(&mut self, func: &Func, instr: &Instr, cost: u32) {
        self.total += self.now * f64::from(cost);
        if instr.op.is_control() {
            self.control(func, instr);
        }
    }

    fn collect(&mut self, arrives: impl Fn(Label, bool) -> bool) -> f64 {
        self.jumps.iter_mut().filter(|jump| arrives(jump.0, jump.1)).map(|jump| std::mem::take(&mut jump.2)).sum()
    }

    fn control(&mut self, func: &Func, instr: &Instr) {
        match instr.op {
            Op::If(label, _) | Op::BrIf(label) => {
                let staying = self.now / (1.0 + f64::from(instr.odds));
                self.jumps.push((label, instr.op != Op::BrIf(label), self.now - staying));
                self.now = staying;
            }
            Op::Loop(label, _) => {
                self.loops.push(Round {
                    label,
                    entries: self.now,
                    total_before: self.total,
                    first_jump: self.jumps.len(),
                });
                (self.now, self.total) = (1.0, 0.0);
            }
            Op::Else(label) => {
                self.jumps.push((label, false, self.now));
                self.now = self.collect(|to, to_else| to == label && to_else);
            }
            Op::End(label) => {
                let arriving = self.collect(|to, _| to == label);
                if let Some(round) = self.loops.pop_if(|round| round.label == label) {
                    let rounds = round.entries / (1.0 - arriving).max(1e-9);
                    self.jumps[round.first_jump..].iter_mut().for_each(|jump| jump.2 *= rounds);
                    (self.now, self.total) = (self.now * rounds, round.total_before + self.total * rounds);
                } else {
                    self.now += arriving;
                }
                let outer = self.loops.last().map_or(0, |round| round.first_jump);
                while self.jumps.len() > outer && self.jumps.pop_if(|jump| jump.2 == 0.0).is_some() {}
            }
            op if op.diverts() => {
                let targets = func.targets(&op);
                self.jumps.extend(targets.iter().map(|&label| (label, false, self.now / targets.len() as f64)));
                self.now = 0.0;
            }
            _ => {}
        }
    }
}

impl Func {
    /// How often `op` runs in a call.
    pub fn runs_of(&self, op: Op) -> f32 {
        let mut flow = Flow::default();
        flow.begin();
        self.code.iter().for_each(|instr| flow.step(self, instr, (instr.op == op).into()));
        flow.total()
    }
}
