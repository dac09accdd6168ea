//! Chooses between two values by `if`, by `select` or by arithmetic.

use super::reorder::{assignments, resink, split_off, split_to_pass};
use crate::analysis::{Effects, View};
use crate::dice::Dice;
use crate::ir::num::*;
use crate::ir::{Func, Op, Ty, seq};

/// The read of what this instruction assigns, and its type.
fn reading(view: &View<'_>, op: Op) -> Option<(Op, Ty)> {
    let read = match op {
        Op::Set(var) => Op::Get(var),
        Op::GlobalSet(id) => Op::GlobalGet(id),
        _ => return None,
    };
    Some((read, view.program.arity(view.func, read).1?))
}

/// Computes both arms and selects. An `if` that only assigns selects between the new value and the old.
pub fn if_to_select(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let Op::If(label, ty) = view.op(at) else { return None };
    let (at_else, end) = (view.construct(label).at_else, view.construct(label).end);
    let (yes, no, ty, old, assignment) = match (at_else, ty) {
        (Some(at_else), Some(ty)) => (at + 1..at_else, at_else + 1..end, ty, None, None),
        (None, _) => {
            let (old, ty) = reading(view, view.op(end - 1))?;
            (at + 1..end - 1, end..end, ty, Some(old), Some(view.take(end - 1..end)))
        }
        _ => return None,
    };
    view.ops(at + 1..end)
        .all(|op| !op.is_control() && !matches!(op, Op::Call(_)) || op == Op::Else(label))
        .then_some(())?;
    let (mut arms, mut second) = (view.effects(yes.clone()), view.effects(no.clone()));
    match old {
        Some(Op::Get(var)) => second.gets |= 1 << var,
        Some(Op::GlobalGet(id)) => second.reads = crate::analysis::Access::global(id),
        _ => {}
    }
    (arms.is_speculable(view.live(end + 1) | second.gets) && second.is_speculable(view.live(end + 1))).then_some(())?;
    arms.add(&second);
    let condition = split_to_pass(view, view.start(at)..at, &arms)?;
    let loose = assignments(&condition.first);
    let both = seq![view.take(yes), view.take(no), old.into_iter().flatten()];
    let code = seq![
        condition.first,
        both,
        condition.rest,
        view.instr(at).with(Op::Select(ty)),
        assignment.into_iter().flatten()
    ];
    Some(resink(view.program, view.replaced(view.tree(end), code)?, loose))
}

/// Computes only the value that is chosen.
pub fn select_to_if(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let Op::Select(ty) = view.op(at) else { return None };
    let [yes, no, condition] = view.operand_code(at);
    let mut patch = view.patch();
    let (yes, no) =
        (split_off(view, yes, !0)?, split_off(view, no.clone(), !0).filter(|split| split.first.is_empty())?);
    let mut arms: Effects = yes.effects;
    arms.add(&no.effects);
    (arms.is_removable() && arms.commutes(&view.effects(condition.clone()))).then_some(())?;
    let (label, loose) = (patch.new_label(), assignments(&yes.first));
    let opener = view.instr(at).with(Op::If(label, Some(ty)));
    let code = seq![yes.first, view.keep(condition), opener, yes.rest, Op::Else(label), no.rest, Op::End(label)];
    Some(resink(view.program, patch.replace(view.tree(at), code).finish()?, loose))
}

/// Multiplies by a condition of 0 or 1, or uses `min` or `max`.
pub fn select_to_product(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let Op::Select(ty) = view.op(at) else { return None };
    let ([yes, no, condition], [yes_code, no_code, test]) = (view.operands(at), view.operand_code(at));
    if ty == Ty::F32 {
        let Op::Num(order @ F_LT..=F_GE) = view.op(condition) else { return None };
        let numbers = |roots: [usize; 2]| roots.map(|root| view.values().number(root));
        let smaller_first = matches!(order, F_LT | F_LE);
        let takes_first =
            [[yes, no], [no, yes]].iter().position(|&arms| numbers(arms) == numbers(view.operands(condition)))? == 0;
        let [a, b] = [yes, no].map(|root| view.facts().floats(root));
        let zeros_alike =
            !(a.minus_zero && b.has_zero() || b.minus_zero && a.has_zero()) || !view.zero_sign_matters(at);
        (!a.nan && !b.nan && zeros_alike).then_some(())?;
        return view
            .replaced(at..at + 1, seq![Op::Drop, Op::Num(if smaller_first == takes_first { F_MIN } else { F_MAX })]);
    }
    (ty == Ty::I32 && view.is_boolean(condition) && no_code.end == no + 1).then_some(())?;
    let test = || view.keep(test.clone());
    let scaled = |step: i32| seq![test(), Op::Int(step), Op::Num(MUL)];
    let code = match (view.op(yes - 1), view.op(yes), view.op(no)) {
        (_, Op::Int(a), Op::Int(b)) if yes_code.len() == 1 => seq![scaled(a.wrapping_sub(b)), Op::Int(b), Op::Num(ADD)],
        (.., Op::Int(0)) => seq![view.keep(yes_code), test(), Op::Num(MUL)],
        (Op::Int(step), Op::Num(ADD | SUB | OR | XOR), _) if yes_code.end == yes + 1 => {
            (view.are_twins(view.operands::<2>(yes)[0], no) && view.is_copyable(no_code)).then_some(())?;
            seq![view.keep(yes_code.start..yes - 1), scaled(step), view.instr(yes)]
        }
        _ => return None,
    };
    view.replaced(view.tree(at), code)
}

/// Assigns the result of an `if` in each of its arms, where an arm that keeps the old value vanishes.
pub fn assign_in_arms(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let Op::If(label, Some(_)) = view.op(at) else { return None };
    let (at_else, end) = (view.construct(label).at_else?, view.construct(label).end);
    let (assignment, after) = match view.op(end + 1) {
        Op::Tee(var) => (Op::Set(var), Some(Op::Get(var).into())),
        op @ (Op::Set(_) | Op::GlobalSet(_) | Op::Drop) => (op, None),
        _ => return None,
    };
    let mut patch = view.patch();
    patch.set(at, view.instr(at).with(Op::If(label, None))).insert(at_else, assignment).insert(end, assignment);
    patch.set(end + 1, after).finish()
}
