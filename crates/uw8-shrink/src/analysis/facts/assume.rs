//! Narrows the locals by what a branch has shown.

use super::{Run, State};
use crate::analysis::fact::compared;
use crate::analysis::{Fact, Ints};
use crate::ir::Op;
use crate::ir::num::{self, *};

impl Run<'_> {
    pub fn assuming(&mut self, mut state: State, condition: usize, truth: bool) -> State {
        self.assume(state.as_mut()?, condition, truth).and(state)
    }

    /// Narrows the locals to the cases where `root` is true or false. Fails if there are none.
    fn assume(&mut self, locals: &mut [Fact], root: usize, truth: bool) -> Option<()> {
        let view = self.view;
        let zero = Fact::Int(Ints::exactly(0));
        let rest = compared(self.values[root], NE, zero, truth)?;
        match view.op(root) {
            Op::Num(EQZ) => self.assume(locals, view.operands::<1>(root)[0], !truth),
            Op::Num(opcode @ (AND | OR)) if truth == (opcode == AND) => {
                view.operands::<2>(root).into_iter().try_for_each(|operand| self.assume(locals, operand, truth))
            }
            Op::Num(opcode @ (EQ..=GE_U | F_EQ..=F_GE | SUB | XOR)) => {
                let opcode = if num::is_test(opcode) { opcode } else { NE };
                let [left, right] = view.operands(root);
                let (a, b) = (self.values[left], self.values[right]);
                self.narrow(locals, left, compared(a, opcode, b, truth)?, b)?;
                self.narrow(locals, right, compared(b, num::mirrored(opcode)?, a, truth)?, a)
            }
            _ => self.narrow(locals, root, rest, zero),
        }
    }

    /// Narrows the locals behind `root`, which a comparison with `bound` has shown to lie in `rest`.
    fn narrow(&mut self, locals: &mut [Fact], root: usize, rest: Fact, bound: Fact) -> Option<()> {
        let view = self.view;
        let op = view.op(root);
        if let Op::Get(var) | Op::Tee(var) = op
            && self.assigned_at[usize::from(var)] <= root
        {
            let local = &mut locals[usize::from(var)];
            *local = match (*local, rest) {
                (Fact::Int(known), Fact::Int(rest)) => Fact::Int(known.clip(rest.lo.into(), rest.hi.into())?),
                _ => rest,
            };
            if matches!((op, rest), (Op::Get(_), Fact::Float(_))) {
                self.replay(locals, self.assigned_at[usize::from(var)], rest, root);
            }
            let bounds = &mut self.compared_with[usize::from(var)];
            if let Some(bound) = bound.ints().single().filter(|bound| *bound != 0 && !bounds.contains(bound)) {
                *bounds = [bound, bounds[0]];
            }
        }
        match op {
            Op::Tee(_) => self.narrow(locals, view.operands::<1>(root)[0], rest, bound),
            Op::Num(opcode @ (ADD | SUB)) => {
                let [left, right] = view.operands(root);
                let (variable, constant) =
                    if opcode == ADD && view.op(left).is_const() { (right, left) } else { (left, right) };
                if !view.op(constant).is_const() {
                    return Some(());
                }
                let undo = |fact: Fact| Ints::binary(ADD ^ SUB ^ opcode, fact.ints(), self.values[constant].ints());
                self.narrow(locals, variable, Fact::Int(undo(rest)), Fact::Int(undo(bound)))
            }
            _ => Some(()),
        }
    }

    /// Goes over the plain code after an assignment again, now that a test at `now` has shown the assigned value to
    /// lie in `rest`. A ray that goes on only while its step is positive is thus known never to go back.
    fn replay(&mut self, locals: &mut [Fact], assignment: usize, rest: Fact, now: usize) {
        let view = self.view;
        if assignment == 0
            || view.ops(assignment..now).any(|op| matches!(op, Op::Loop(..)))
            || !view.dominates(assignment, now)
        {
            return;
        }
        let end = (assignment..now).find(|&at| view.op(at).is_control()).unwrap_or(now);
        let Some(last) = (assignment + 1..end).rfind(|&at| view.op(at).assigns().is_some()) else { return };
        let saved = self.values[assignment..=last].to_vec();
        self.values[assignment] = rest;
        for at in assignment + 1..=last {
            self.values[at] = match view.op(at) {
                Op::Get(var) => {
                    self.values[(assignment..at).rfind(|&before| view.op(before).assigns() == Some(var)).unwrap_or(at)]
                }
                Op::Set(var) | Op::Tee(var) => {
                    let value = self.values[view.operands::<1>(at)[0]];
                    if self.assigned_at[usize::from(var)] == at {
                        locals[usize::from(var)] = locals[usize::from(var)].meet(value);
                    }
                    value
                }
                Op::Num(_) => self.evaluate(at),
                _ => self.values[at],
            };
        }
        self.values[assignment..=last].copy_from_slice(&saved);
    }
}
