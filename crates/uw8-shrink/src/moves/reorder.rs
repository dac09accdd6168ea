//! Changes the order in which operands and statements run, and whether a value waits in a local or on the stack.

use std::ops::Range;

use crate::analysis::{Effects, View};
use crate::dice::Dice;
use crate::ir::num::{self, EQZ};
use crate::ir::{Code, Func, Instr, Op, Program, VarSet, seq};
use crate::tidy::tidy;

/// How many instructions a statement is moved past, at most.
const HORIZON: usize = 400;

/// Code split into assignments that run first, and the rest.
pub struct Split {
    pub first: Code,
    pub rest: Code,
    /// Of the rest.
    pub effects: Effects,
}

/// Takes the assignments to `blocked` locals out of `range`, so that the rest is free to move.
pub fn split_off(view: &View<'_>, range: Range<usize>, mut blocked: VarSet) -> Option<Split> {
    let mut taken = Vec::new();
    let mut gap = range.end;
    while gap > range.start {
        let root = gap - 1;
        gap = view.previous_gap(gap)?;
        if view.op(root).assigns().is_some_and(|var| blocked >> var & 1 == 1) {
            gap = view.start(root);
            let effects = view.effects(view.tree(root));
            blocked |= effects.gets | effects.sets;
            taken.push((root, effects));
        }
    }
    let mut split = Split { first: Code::new(), rest: Code::new(), effects: Effects::default() };
    let mut copied = range.start;
    for &(root, effects) in taken.iter().rev() {
        split.effects.add(&view.effects(copied..view.start(root)));
        if !split.effects.commutes(&effects) {
            return None;
        }
        let var = view.op(root).assigns()?;
        split.rest.extend(view.keep(copied..view.start(root)));
        split.first.extend(seq![view.keep(view.start(root)..root), view.instr(root).with(Op::Set(var))]);
        if view.ty(root).is_some() {
            split.rest.push(view.instr(root).with(Op::Get(var)));
            split.effects.gets |= 1 << var;
        }
        copied = root + 1;
    }
    split.effects.add(&view.effects(copied..range.end));
    split.rest.extend(view.keep(copied..range.end));
    Some(split)
}

/// Splits `range` so that its rest can run after code with the effects `later`.
pub fn split_to_pass(view: &View<'_>, range: Range<usize>, later: &Effects) -> Option<Split> {
    split_off(view, range, later.gets | later.sets).filter(|split| split.effects.commutes(later))
}

/// Sinks each touched assignment into its first use, as far as that is possible.
pub fn resink(program: &Program, mut func: Func, mut count: usize) -> Func {
    while count > 0 {
        let draft = tidy(program, func);
        let view = draft.view(program);
        let loose = |&at: &usize| view.instr(at).touched && matches!(view.op(at), Op::Set(_));
        match (0..view.len()).rev().filter(loose).find_map(|at| sunk(&view, at, false)) {
            Some(sunk) => func = sunk,
            None => return draft.func,
        }
        count -= 1;
    }
    func
}

pub fn assignments(code: &[Instr]) -> usize {
    code.iter().filter(|instr| instr.touched && matches!(instr.op, Op::Set(_))).count()
}

/// Exchanges two operands. An assignment in the first that the second reads moves to its new first use.
pub fn commute(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let (left, right, after) = match view.op(at) {
        Op::Num(opcode) => {
            let mirrored = view.instr(at).with(Op::Num(num::mirrored(opcode)?));
            let [left, right] = view.operand_code(at);
            (left, right, seq![mirrored])
        }
        Op::Select(_) => {
            let [left, right, condition] = view.operand_code(at);
            (left, right, seq![view.keep(condition), Op::Num(EQZ), view.instr(at).inverted(view.op(at))])
        }
        _ => return None,
    };
    exchanged(view, left, right, at + 1, after)
}

/// Exchanges adjacent ranges, and replaces what follows them up to `end`.
pub fn exchanged(view: &View<'_>, left: Range<usize>, right: Range<usize>, end: usize, after: Code) -> Option<Func> {
    if view.same_code(left.clone(), right.clone()) {
        return None;
    }
    let split = split_to_pass(view, left.clone(), &view.effects(right.clone()))?;
    let loose = assignments(&split.first);
    let func = view.replaced(left.start..end, seq![split.first, view.keep(right), split.rest, after])?;
    Some(resink(view.program, func, loose))
}

/// Moves an assignment down to the first use of its local, where it becomes a `tee` or vanishes.
pub fn sink(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    sunk(view, at, true)
}

fn sunk(view: &View<'_>, at: usize, may_split: bool) -> Option<Func> {
    let Op::Set(var) = view.op(at) else { return None };
    let (mut gap, mut passed) = (at + 1, Effects::default());
    while view.op(gap) != Op::Get(var) {
        let next = view.next_gap(gap).filter(|&next| next < at + HORIZON && !view.op(gap).diverts())?;
        passed.add(&view.effects(gap..next));
        if (passed.gets | passed.sets) >> var & 1 == 1 {
            return None;
        }
        gap = next;
    }
    let split = split_to_pass(view, view.start(at)..at, &passed).filter(|split| may_split || split.first.is_empty())?;
    let loose = assignments(&split.first);
    let tee = view.instr(at).with(Op::Tee(var));
    let func = view.patch().replace(view.tree(at), split.first).set(gap, seq![split.rest, tee]).finish()?;
    Some(resink(view.program, func, loose))
}

/// Leaves a value on the stack until its next use, instead of reading it from its local.
pub fn carry(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let Op::Set(var) = view.op(at) else { return None };
    let mut gap = at + 1;
    loop {
        if view.op(gap) == Op::Get(var) {
            let mut patch = view.patch();
            patch.set(at, view.instr(at).with(Op::Tee(var)));
            match (view.height(gap) - view.height(at + 1), view.op(gap + 1)) {
                (0, _) => return patch.remove(gap..gap + 1).finish(),
                (1, Op::Num(opcode)) if num::mirrored(opcode).is_some() => {
                    return patch
                        .replace(gap..gap + 2, view.instr(gap + 1).with(Op::Num(num::mirrored(opcode)?)))
                        .finish();
                }
                _ => {}
            }
        }
        let next = view.next_gap(gap).filter(|&next| next < at + HORIZON && view.start(next - 1) > at)?;
        if view.ops(gap..next).any(|op| op.assigns() == Some(var)) {
            return None;
        }
        gap = next;
    }
}

/// Keeps a value in a local while the statements after it run, instead of on the stack.
pub fn uncarry(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let (ty, parent) = (view.ty(at)?, view.parent(at)?);
    let waits = |&gap: &usize| view.height(gap) == view.height(at + 1);
    let gaps = std::iter::successors(Some(at + 1), |&gap| view.next_gap(gap)).take_while(|&gap| gap <= parent);
    let gap = gaps.filter(waits).last().filter(|&gap| gap > at + 1)?;
    let mut patch = view.patch();
    if let Op::Tee(var) = view.op(at)
        && view.effects(at + 1..gap).sets >> var & 1 == 0
    {
        return patch.set(at, view.instr(at).with(Op::Set(var))).insert(gap, Op::Get(var)).finish();
    }
    let var = patch.new_var(ty)?;
    let func = patch.insert(at + 1, Op::Set(var)).insert(gap, Op::Get(var)).finish()?;
    Some(super::number::share_slot(view.program, func, var, dice))
}

/// Moves a statement anywhere in its sequence, the midst of an expression included. A `tee` moves up as a `set`.
pub fn shift(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let op = view.op(at);
    let is_statement =
        view.ty(at).is_none() && op.opens().is_none() && !op.diverts() && !matches!(op, Op::Else(_) | Op::End(0));
    if !(is_statement || matches!(op, Op::Tee(_)) && dice.chance(40)) {
        return None;
    }
    let statement = view.tree(at);
    let effects = view.effects(statement.clone());
    let down = is_statement && dice.coin();
    let step = |&gap: &usize| match down {
        true => {
            view.next_gap(gap).filter(|&next| !view.op(gap).diverts() && effects.commutes(&view.effects(gap..next)))
        }
        false => view.previous_gap(gap).filter(|&previous| view.effects(previous..gap).commutes(&effects)),
    };
    let first = if down { statement.end } else { statement.start };
    let gaps: Vec<_> = std::iter::successors(step(&first), step).take(HORIZON / 4).collect();
    let between_statements = || gaps.iter().copied().filter(|&gap| view.height(gap) == 0);
    let gap = match dice.below(8) {
        0..=1 => between_statements().next(),
        2..=3 => dice.pick(between_statements()),
        4 => gaps.last().copied(),
        5 => gaps.first().copied(),
        _ => dice.pick(gaps.iter().copied()),
    }?;
    let mut code = seq![view.keep(statement.clone())];
    let mut left_behind = None;
    if let Op::Tee(var) = op {
        code[at - statement.start] = view.instr(at).with(Op::Set(var));
        left_behind = Some(view.instr(at).with(Op::Get(var)));
    }
    view.patch().replace(statement.clone(), left_behind).insert(gap, code).finish()
}
