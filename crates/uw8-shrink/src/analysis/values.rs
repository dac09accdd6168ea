//! Value numbering: expressions with the same number have the same value wherever one dominates the other.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{Access, View};
use crate::ir::{Op, num};

/// Globals past this many are treated as memory is.
const MAX_GLOBALS: usize = 48;

/// A write this many writes away is taken to change anything.
const HORIZON: usize = 48;

/// A hash of how a value is computed from constants and from values that are known only by their position.
pub type Number = u64;

#[derive(Clone)]
pub struct Values {
    /// For each position, the value that it leaves or assigns.
    numbers: Vec<Number>,
    /// Each position after which the state changes other than by assignment to a local, and where `states` has them.
    checkpoints: Vec<(usize, usize)>,
    states: Vec<Number>,
    writes: Vec<(usize, Access)>,
}

fn mix(a: u64, b: u64) -> Number {
    let product = u128::from(a ^ 0x9e37_79b9_7f4a_7c15) * u128::from(b ^ 0xd6e8_feb8_6659_fd93);
    (product as u64 ^ (product >> 64) as u64).wrapping_add(a.rotate_left(23))
}

fn unknown(at: usize, index: usize) -> Number {
    mix(at as u64, !(index as u64))
}

impl Values {
    /// The number of a pure operation on these operands.
    pub fn of(op: Op, operands: &[Number]) -> Number {
        match (op, operands) {
            (Op::Num(opcode), &[a, b]) if a > b && num::mirrored(opcode).is_some() => {
                Self::of(Op::Num(num::mirrored(opcode).unwrap_or(opcode)), &[b, a])
            }
            _ => operands.iter().fold(mix(FxBuildHasher.hash_one(op), 1), |number, &operand| mix(number, operand)),
        }
    }

    pub fn new(view: &View<'_>) -> Self {
        let func = view.func;
        let may_write =
            |op: Op| !matches!(op, Op::Get(_) | Op::Set(_) | Op::Tee(_) | Op::Num(_) | Op::Int(_) | Op::Float(_));
        let writes = (0..view.len()).filter(|&at| may_write(view.op(at))).map(|at| (at, view.outer_effects(at).writes));
        let mut values = Self {
            numbers: Vec::with_capacity(view.len()),
            checkpoints: Vec::new(),
            states: Vec::new(),
            writes: writes.filter(|write| !write.1.is_empty()).collect(),
        };
        let (locals, globals) = (func.locals.len(), view.program.globals.len().min(MAX_GLOBALS));
        let start = |slot: usize| match func.locals.get(slot) {
            Some(local) if slot >= func.params() => Self::of(local.ty.zero(), &[]),
            _ => unknown(0, slot),
        };
        let mut state: Vec<Number> = (0..locals + globals).map(start).collect();
        let forget_globals = |state: &mut [Number], writes: Access, at: usize| {
            for id in (0..globals).filter(|&id| writes.meets(Access::global(id as u32))) {
                state[locals + id] = unknown(at, locals + id);
            }
        };
        // For each label: the locals as branches bring them to its end, and as an `if` found them.
        let mut arriving: Vec<Option<Vec<Number>>> = vec![None; func.labels as usize];
        let mut skipping = arriving.clone();
        let arrive = |merged: &mut Option<Vec<Number>>, state: &[Number], at: usize, label: u32| match merged {
            Some(merged) => merged
                .iter_mut()
                .zip(state)
                .filter(|(a, b)| **a != **b)
                .for_each(|(a, &b)| *a = mix(mix(*a, b), unknown(at, label as usize))),
            None => *merged = Some(state.to_vec()),
        };
        let mut stack: Vec<Number> = Vec::with_capacity(16);
        let mut bases = Vec::new();
        for at in 0..view.len() {
            let op = view.op(at);
            let base = stack.len() - view.program.arity(func, op).0;
            let number = match op {
                Op::Get(var) => state[usize::from(var)],
                Op::Set(var) | Op::Tee(var) => {
                    state[usize::from(var)] = stack[base];
                    stack[base]
                }
                Op::GlobalGet(id) if (id as usize) < globals => state[locals + id as usize],
                Op::GlobalSet(id) if (id as usize) < globals => {
                    state[locals + id as usize] = stack[base];
                    stack[base]
                }
                Op::Int(_) | Op::Float(_) | Op::Num(_) | Op::Select(_) => Self::of(op, &stack[base..]),
                _ if op.is_control() => unknown(at, usize::MAX),
                _ => match view.outer_effects(at) {
                    effects if effects.writes.is_empty() => {
                        mix(Self::of(op, &stack[base..]), values.epoch(view, at, effects.reads) as u64)
                    }
                    effects => {
                        forget_globals(&mut state, effects.writes, at);
                        unknown(at, usize::MAX)
                    }
                },
            };
            stack.truncate(base);
            let falls_in = at > 0 && !view.op(at - 1).diverts();
            match op {
                Op::Loop(label, _) => {
                    let body = at..view.construct(label).end;
                    for var in view.ops(body.clone()).filter_map(Op::assigns) {
                        state[usize::from(var)] = unknown(at, var.into());
                    }
                    let writes = values.writes.iter().filter(|write| body.contains(&write.0));
                    forget_globals(&mut state, writes.fold(Access::default(), |all, write| all.union(write.1)), at);
                }
                Op::If(label, _) => skipping[label as usize] = Some(state.clone()),
                Op::Else(label) => {
                    if falls_in {
                        arrive(&mut arriving[label as usize], &state, at, label);
                    }
                    state = skipping[label as usize].take().expect("an else follows its if");
                    stack.truncate(bases.last().copied().unwrap_or(0));
                }
                Op::End(label) => {
                    let mut merged = arriving[label as usize].take();
                    if let Some(skipped) = skipping[label as usize].take() {
                        arrive(&mut merged, &skipped, view.construct(label).opener, label);
                    }
                    if falls_in && merged.is_some() {
                        arrive(&mut merged, &state, at, label);
                    }
                    state = merged.unwrap_or(state);
                    stack.truncate(bases.pop().unwrap_or(0));
                }
                _ => {
                    for &label in func.targets(&op).iter().filter(|&&label| !view.is_loop(label)) {
                        arrive(&mut arriving[label as usize], &state, at, label);
                    }
                }
            }
            if op.opens().is_some() {
                bases.push(stack.len());
            }
            let calls = matches!(op, Op::Call(_) | Op::CallIndirect(_) | Op::Import(_));
            if at == 0 || op.closes() || calls || matches!(op, Op::Loop(..) | Op::GlobalSet(_)) {
                values.checkpoints.push((at, values.states.len()));
                values.states.extend_from_slice(&state);
            }
            if view.ty(at).is_some() {
                stack.push(number);
            }
            values.numbers.push(number);
        }
        values
    }

    pub fn number(&self, root: usize) -> Number {
        self.numbers[root]
    }

    /// The value of each local at this gap, and then of each global.
    pub fn state(&self, view: &View<'_>, gap: usize) -> Vec<Number> {
        let (from, first) = self.checkpoints[self.checkpoints.partition_point(|checkpoint| checkpoint.0 < gap) - 1];
        let mut state = self.states[first..first + self.states.len() / self.checkpoints.len()].to_vec();
        for at in from..gap {
            if let Some(var) = view.op(at).assigns() {
                state[usize::from(var)] = self.numbers[at];
            }
        }
        state
    }

    /// The reads of a local or global that give this value, in a state from [`Self::state`].
    pub fn holders<'a>(view: &'a View<'_>, state: &'a [Number], number: Number) -> impl Iterator<Item = Op> + 'a {
        let locals = view.func.vars().filter(move |&var| state[usize::from(var)] == number).map(Op::Get);
        let globals = (0..).zip(&state[view.func.locals.len()..]).filter(move |(_, held)| **held == number);
        locals.chain(globals.map(|(id, _)| Op::GlobalGet(id)))
    }

    /// The constant that has this number, if the function spells it or it is a local's first value.
    pub fn constant(&self, view: &View<'_>, number: Number) -> Option<Op> {
        let spelled = (0..view.len()).find(|&at| self.numbers[at] == number && view.op(at).is_const());
        let zeros = [Op::Int(0), Op::Float(0)];
        spelled.map(|at| view.op(at)).or_else(|| zeros.into_iter().find(|&zero| Self::of(zero, &[]) == number))
    }

    /// The last position before `gap` at which what `reads` covers may have changed.
    pub fn epoch(&self, view: &View<'_>, gap: usize, reads: Access) -> usize {
        let (earlier, later) = self.writes.split_at(self.writes.partition_point(|write| write.0 < gap));
        let changes = |&(index, write): &(usize, &(usize, Access))| index >= HORIZON || write.1.meets(reads);
        let before = earlier.iter().rev().enumerate().find(changes).map(|(_, write)| write.0);
        let round = later.iter().enumerate().find(changes).and_then(|(_, write)| {
            let loops = view.labels_around(gap).filter(|&label| view.is_loop(label));
            loops.map(|label| view.construct(label)).find(|around| write.0 < around.end).map(|around| around.opener)
        });
        before.max(round).unwrap_or(0)
    }
}
