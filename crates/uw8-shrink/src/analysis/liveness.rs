//! Which locals are still needed where, and which of their reads and writes belong together.

use super::View;
use crate::ir::{Op, VarSet};

/// The live locals at each gap, the one after the last instruction included.
pub fn solve(view: &View<'_>) -> Vec<VarSet> {
    let mut live: Vec<VarSet> = vec![0; view.len() + 1];
    loop {
        let mut changed = false;
        let mut now: VarSet = 0;
        for at in (0..view.len()).rev() {
            match view.op(at) {
                Op::Get(var) => now |= 1 << var,
                Op::Set(var) | Op::Tee(var) => now &= !(1 << var),
                op if op.is_control() => {
                    now = 0;
                    view.for_each_successor(at, |next| now |= live[next]);
                }
                _ => {}
            }
            changed |= live[at] != now && at > 0 && matches!(view.op(at - 1), Op::Loop(..));
            live[at] = now;
        }
        if !changed {
            return live;
        }
    }
}

impl View<'_> {
    /// Calls `visit` with each gap where control can be after the instruction at `at`.
    #[inline]
    pub fn for_each_successor(&self, at: usize, mut visit: impl FnMut(usize)) {
        let op = self.op(at);
        match op {
            Op::If(label, _) => {
                let construct = self.construct(label);
                visit(construct.at_else.unwrap_or(construct.end) + 1);
            }
            Op::Else(label) => return visit(self.construct(label).end + 1),
            _ => self.func.targets(&op).iter().for_each(|&label| visit(self.construct(label).landing)),
        }
        if !op.diverts() {
            visit(at + 1);
        }
    }

    /// The gaps that are joined to `gap` by the values of `vars`.
    pub fn web(&self, vars: VarSet, gap: usize) -> Web {
        // Straight runs of gaps get one number each, and branches then merge the numbers.
        let mut run_of = Vec::with_capacity(self.len() + 1);
        let mut links = Vec::new();
        let mut runs = 0;
        run_of.push(0);
        for at in 0..self.len() {
            let op = self.op(at);
            let passing = vars & !op.assigns().map_or(0, |var| 1 << var);
            let mut continues = false;
            self.for_each_successor(at, |next| match self.live(next) & passing {
                0 => {}
                _ if next == at + 1 => continues = true,
                _ => links.push((at, next)),
            });
            runs += u32::from(!continues);
            run_of.push(runs);
        }
        let mut joined = vec![false; runs as usize + 1];
        joined[run_of[gap] as usize] = true;
        let ends = |&(a, b): &(usize, usize)| (run_of[a] as usize, run_of[b] as usize);
        while let Some((a, b)) = links.iter().map(ends).find(|&(a, b)| joined[a] != joined[b]) {
            (joined[a], joined[b]) = (true, true);
        }
        Web { vars, gaps: run_of.into_iter().map(|run| joined[run as usize]).collect() }
    }

    /// The web of the local that the instruction at `at` reads or writes, widened by the locals in `others`.
    pub fn web_at(&self, at: usize, others: VarSet) -> Web {
        let op = self.op(at);
        self.web(others | op.var().map_or(0, |var| 1 << var), at + usize::from(op.assigns().is_some()))
    }
}

/// A connected stretch of the life of some locals.
pub struct Web {
    vars: VarSet,
    gaps: Vec<bool>,
}

impl Web {
    /// Whether it includes the values that the locals have when the function starts.
    pub fn reaches_entry(&self) -> bool {
        self.gaps[0]
    }

    pub fn covers(&self, gap: usize) -> bool {
        self.gaps[gap]
    }

    /// The positions of its reads and writes.
    pub fn members<'a>(&'a self, view: &'a View<'_>) -> impl Iterator<Item = usize> + Clone + 'a {
        (0..view.len()).filter(|&at| {
            let op = view.op(at);
            op.var().is_some_and(|var| self.vars >> var & 1 == 1) && self.gaps[at + usize::from(op.assigns().is_some())]
        })
    }
}
