//! Value numbering: expressions with the same number have the same value wherever one dominates the other.

use rustc_hash::FxHashMap;

use super::{Access, View};
use crate::ir::{Op, num};

/// Globals past this many are treated as memory is.
const MAX_GLOBALS: usize = 48;

/// A write this many writes away is taken to change anything.
const HORIZON: usize = 48;

/// Stands for a value. Two values get the same number only if they have the same [`Derivation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Number(u32);

/// How a value comes from others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Derivation {
    /// A pure operation on at most two operands.
    Operation(Op, [Option<Number>; 2]),
    /// An operation that has further operands, with the next of them.
    Operand(Number, Number),
    /// An operation that reads state, as that is in an [`Values::epoch`].
    Read { operation: Number, epoch: u32 },
    /// One value or the other, depending on whether control comes to a label from this position.
    Merge { values: [Number; 2], from: u32, label: u32 },
}

impl Derivation {
    /// The first two operands, in one order if the other would give the same.
    fn of(op: Op, operands: &[Number]) -> Self {
        if let (Op::Num(opcode), &[a, b]) = (op, operands)
            && a > b
            && let Some(mirrored) = num::mirrored(opcode)
        {
            return Self::Operation(Op::Num(mirrored), [Some(b), Some(a)]);
        }
        Self::Operation(op, [0, 1].map(|index| operands.get(index).copied()))
    }
}

/// The numbers that have been given out.
#[derive(Clone, Default)]
struct Numbering {
    derived: FxHashMap<Derivation, Number>,
    count: u32,
}

impl Numbering {
    /// The number of a value about which nothing is known.
    fn unknown(&mut self) -> Number {
        self.count += 1;
        Number(self.count)
    }

    fn derive(&mut self, derivation: Derivation) -> Number {
        let unused = self.unknown();
        *self.derived.entry(derivation).or_insert(unused)
    }

    fn operation(&mut self, op: Op, operands: &[Number]) -> Number {
        let start = self.derive(Derivation::of(op, operands));
        operands.iter().skip(2).fold(start, |so_far, &operand| self.derive(Derivation::Operand(so_far, operand)))
    }

    /// Merges the `state` in which control comes from a position into what has arrived at `label` so far.
    fn arrive(&mut self, merged: &mut Option<Vec<Number>>, state: &[Number], from: usize, label: u32) {
        let Some(merged) = merged else { return *merged = Some(state.to_vec()) };
        for (earlier, &value) in merged.iter_mut().zip(state).filter(|(earlier, value)| **earlier != **value) {
            *earlier = self.derive(Derivation::Merge { values: [*earlier, value], from: from as u32, label });
        }
    }

    fn forget_globals(&mut self, globals: &mut [Number], writes: Access) {
        for (_, global) in (0..).zip(globals).filter(|(id, _)| writes.meets(Access::global(*id))) {
            *global = self.unknown();
        }
    }
}

#[derive(Clone)]
pub struct Values {
    numbering: Numbering,
    /// For each position, the value that it leaves or assigns.
    numbers: Vec<Number>,
    /// Each position after which the state changes other than by assignment to a local, and where `states` has them.
    checkpoints: Vec<(usize, usize)>,
    states: Vec<Number>,
    writes: Vec<(usize, Access)>,
}

impl Values {
    /// The number of a pure operation on at most two operands, if the function has it.
    pub fn find(&self, op: Op, operands: &[Number]) -> Option<Number> {
        self.numbering.derived.get(&Derivation::of(op, operands)).copied()
    }

    /// The same for an operation on a value and a constant.
    pub fn find_with(&self, opcode: u8, value: Number, constant: Op) -> Option<Number> {
        self.find(Op::Num(opcode), &[value, self.find(constant, &[])?])
    }

    pub fn new(view: &View<'_>) -> Self {
        let func = view.func;
        let may_write =
            |op: Op| !matches!(op, Op::Get(_) | Op::Set(_) | Op::Tee(_) | Op::Num(_) | Op::Int(_) | Op::Float(_));
        let writes = (0..view.len()).filter(|&at| may_write(view.op(at))).map(|at| (at, view.outer_effects(at).writes));
        let mut values = Self {
            numbering: Numbering::default(),
            numbers: Vec::with_capacity(view.len()),
            checkpoints: Vec::new(),
            states: Vec::new(),
            writes: writes.filter(|write| !write.1.is_empty()).collect(),
        };
        let (locals, globals) = (func.locals.len(), view.program.globals.len().min(MAX_GLOBALS));
        let mut numbering = Numbering::default();
        numbering.derived.reserve(view.len() / 2);
        let start = |slot: usize| match func.locals.get(slot) {
            Some(local) if slot >= func.params() => numbering.operation(local.ty.zero(), &[]),
            _ => numbering.unknown(),
        };
        let mut state: Vec<Number> = (0..locals + globals).map(start).collect();
        // For each label: the locals as branches bring them to its end, and as an `if` found them.
        let mut arriving: Vec<Option<Vec<Number>>> = vec![None; func.labels as usize];
        let mut skipping = arriving.clone();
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
                Op::Int(_) | Op::Float(_) | Op::Num(_) | Op::Select(_) => numbering.operation(op, &stack[base..]),
                _ if op.is_control() => numbering.unknown(),
                _ => match view.outer_effects(at) {
                    effects if effects.writes.is_empty() => {
                        let operation = numbering.operation(op, &stack[base..]);
                        let epoch = values.epoch(view, at, effects.reads) as u32;
                        numbering.derive(Derivation::Read { operation, epoch })
                    }
                    effects => {
                        numbering.forget_globals(&mut state[locals..], effects.writes);
                        numbering.unknown()
                    }
                },
            };
            stack.truncate(base);
            let falls_in = at > 0 && !view.op(at - 1).diverts();
            match op {
                Op::Loop(label, _) => {
                    let body = at..view.construct(label).end;
                    for var in view.ops(body.clone()).filter_map(Op::assigns) {
                        state[usize::from(var)] = numbering.unknown();
                    }
                    let writes = values.writes.iter().filter(|write| body.contains(&write.0));
                    let writes = writes.fold(Access::default(), |all, write| all.union(write.1));
                    numbering.forget_globals(&mut state[locals..], writes);
                }
                Op::If(label, _) => skipping[label as usize] = Some(state.clone()),
                Op::Else(label) => {
                    if falls_in {
                        numbering.arrive(&mut arriving[label as usize], &state, at, label);
                    }
                    state = skipping[label as usize].take().expect("an else follows its if");
                    stack.truncate(bases.last().copied().unwrap_or(0));
                }
                Op::End(label) => {
                    let mut merged = arriving[label as usize].take();
                    if let Some(skipped) = skipping[label as usize].take() {
                        numbering.arrive(&mut merged, &skipped, view.construct(label).opener, label);
                    }
                    if falls_in && merged.is_some() {
                        numbering.arrive(&mut merged, &state, at, label);
                    }
                    state = merged.unwrap_or(state);
                    stack.truncate(bases.pop().unwrap_or(0));
                }
                _ => {
                    for &label in func.targets(&op).iter().filter(|&&label| !view.is_loop(label)) {
                        numbering.arrive(&mut arriving[label as usize], &state, at, label);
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
        Self { numbering, ..values }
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
        spelled.map(|at| view.op(at)).or_else(|| zeros.into_iter().find(|&zero| self.find(zero, &[]) == Some(number)))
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
