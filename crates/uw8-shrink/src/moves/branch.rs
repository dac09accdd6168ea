//! Turns blocks and branches into `if` and `else` and back, and moves their brackets.

use crate::analysis::View;
use crate::dice::Dice;
use crate::ir::num::EQZ;
use crate::ir::{Func, Instr, Label, Op, Ty, seq};

/// The result of the sequence of this gap.
fn sequence_type(view: &View<'_>, gap: usize) -> Option<Ty> {
    view.ty(view.construct(view.label_around(gap)).end)
}

/// The labels that a branch at `gap` can name in order to go on as control does from `to`.
fn labels_leading<'a>(view: &'a View<'_>, gap: usize, to: usize) -> impl Iterator<Item = Label> + 'a {
    let takes_nothing = move |label: Label| view.is_loop(label) || view.ty(view.construct(label).end).is_none();
    view.labels_around(gap).filter(move |&label| takes_nothing(label) && view.leads_to(to, label))
}

/// Whether control can come to this gap from the instruction before it.
fn falls_into(view: &View<'_>, gap: usize) -> bool {
    let Op::End(label) = view.op(gap - 1) else { return !view.op(gap - 1).diverts() };
    let construct = view.construct(label);
    let skipped =
        matches!(view.op(construct.opener), Op::If(..)) && construct.at_else.is_none_or(|at| falls_into(view, at));
    skipped || construct.uses > 0 && !view.is_loop(label) || falls_into(view, construct.end)
}

/// Names another label that leads to the same place, which may leave a block or loop unused.
pub fn retarget(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let (Op::Br(label) | Op::BrIf(label)) = view.op(at) else { return None };
    let other = dice.pick(labels_leading(view, at, view.construct(label).landing).filter(|&other| other != label))?;
    let (opener, end) = (view.construct(other).opener, view.construct(other).end);
    let mut func = view.func.clone();
    for instr in &mut func.code[if dice.chance(80) { opener..end } else { at..at + 1 }] {
        if let Op::Br(target) | Op::BrIf(target) = &mut instr.op
            && *target == label
        {
            (*target, instr.touched) = (other, true);
        }
    }
    Some(func)
}

/// A branch over the rest of its sequence becomes an `if` around it.
pub fn branch_to_if(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let Op::BrIf(target) = view.op(at) else { return None };
    let end = Some(view.sequence_end(at)).filter(|&end| end > at + 1 && view.height(at) == 1)?;
    let skips_rest = view.height(end) == 0 && sequence_type(view, at).is_none() && view.leads_to(end, target);
    (skips_rest || !falls_into(view, end) && (view.height(end) == 0 || view.op(end - 1).diverts())).then_some(())?;
    let mut patch = view.patch();
    let label = patch.new_label();
    patch.set(at, seq![Op::Num(EQZ), view.instr(at).with(Op::If(label, None))]);
    patch.insert(end, seq![Op::End(label), Some(Instr::from(Op::Br(target))).filter(|_| !skips_rest)]).finish()
}

/// An `if` becomes a branch over its arm, or loses an `else` that its first arm never reaches the end of.
pub fn if_to_branch(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let Op::If(label, ty) = view.op(at) else { return None };
    let construct = view.construct(label);
    let (end, mut patch) = (construct.end, view.patch());
    if let Some(at_else) = construct.at_else {
        (view.op(at_else - 1).diverts() && construct.uses == 0).then_some(())?;
        patch
            .set(at, Instr { op: Op::If(label, None), ..view.instr(at) })
            .set(at_else, Op::End(label))
            .remove(end..end + 1);
        return patch.finish();
    }
    let outer = dice.pick(labels_leading(view, at, end + 1)).filter(|_| construct.uses == 0 && view.height(at) == 1);
    match outer {
        Some(_) => patch.remove(end..end + 1),
        None => patch.insert(view.start(at), Op::Block(label, ty)),
    };
    patch.set(at, seq![Op::Num(EQZ), view.instr(at).with(Op::BrIf(outer.unwrap_or(label)))]).finish()
}

/// What follows an `if` whose arm never reaches its end becomes its `else`.
pub fn make_else(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let Op::If(label, None) = view.op(at) else { return None };
    let construct = view.construct(label);
    let (end, ty) = (view.sequence_end(at), sequence_type(view, at));
    let closed = if ty.is_some() { view.op(construct.end - 1).diverts() } else { !falls_into(view, construct.end) };
    (closed && construct.at_else.is_none() && construct.uses == 0 && view.height(at) == 1 && end > construct.end + 1)
        .then_some(())?;
    let mut patch = view.patch();
    patch.set(at, Instr { op: Op::If(label, ty), touched: true, ..view.instr(at) });
    patch.set(construct.end, view.instr(construct.end).with(Op::Else(label))).insert(end, Op::End(label)).finish()
}

/// Code that only one branch leads to moves to that branch.
pub fn absorb(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let (Op::Br(target) | Op::BrIf(target)) = view.op(at) else { return None };
    let block = view.construct(target);
    let is_block = target != 0 && matches!(view.op(block.opener), Op::Block(..));
    (is_block && block.uses == 1 && !falls_into(view, block.end) && view.height(block.landing) == 0).then_some(())?;
    let gaps = std::iter::successors(Some(block.landing), |&gap| view.next_gap(gap));
    let keeps_type = |gap: usize| !view.op(gap - 1).diverts() || sequence_type(view, gap).is_none();
    let end = gaps.filter(|&gap| view.height(gap) == 0 && keeps_type(gap)).last().filter(|&end| end > block.landing)?;
    let mut patch = view.patch();
    let mut code = seq![view.keep(block.landing..end), Op::Br(target)];
    if view.op(at) == Op::BrIf(target) {
        let label = patch.new_label();
        code = seq![view.instr(at).inverted(Op::If(label, None)), code, Op::End(label)];
    }
    patch.set(at, code).remove(block.landing..end).finish()
}

/// Moves the end of a loop or the start of a block. No branch lands on either, so they are free.
pub fn move_bracket(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let (Op::Loop(label, ty) | Op::Block(label @ 1.., ty)) = view.op(at) else { return None };
    let construct = view.construct(label);
    let mut branches = view.branches_to(label, at..construct.end);
    let inside = std::iter::successors(Some(at + 1), |&gap| view.next_gap(gap)).filter(|&gap| view.height(gap) == 0);
    let mut patch = view.patch();
    if !view.is_loop(label) {
        let first = branches.next()?;
        let before = std::iter::successors(Some(at), |&gap| {
            view.previous_gap(gap).filter(|_| view.ty(gap - 1).is_none()).map(|_| view.start(gap - 1))
        });
        let gap = dice.pick(before.skip(1).chain(inside.skip(1).take_while(|&gap| gap <= first)))?;
        return patch.remove(at..at + 1).insert(gap, view.take(at..at + 1)).finish();
    }
    let last = branches.last()?;
    let (base, after) = (view.height(at), construct.end + 1);
    let outside =
        std::iter::successors(Some(after), |&gap| view.next_gap(gap).filter(|&next| view.start(next - 1) >= at));
    let outside = outside.skip(1).filter(|&gap| view.height(gap) <= base + 1 && !view.op(gap - 1).diverts());
    let inside = inside.filter(|&gap| gap > last && gap < construct.end);
    let gap = if dice.coin() { outside.last() } else { dice.pick(inside.take(1).chain(outside.take(8))) }?;
    let result =
        view.value_before(gap).filter(|_| gap > after && view.height(gap) > base).and_then(|root| view.ty(root));
    if result != ty {
        patch.set(at, Instr { op: Op::Loop(label, result), ..view.instr(at) });
    }
    patch.remove(construct.end..after).insert(gap, Op::End(label)).finish()
}

/// Exchanges the arms of an `if`.
pub fn swap_arms(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let Op::If(label, _) = view.op(at) else { return None };
    let (at_else, end) = (view.construct(label).at_else?, view.construct(label).end);
    let code = seq![
        Op::Num(EQZ),
        view.instr(at).inverted(view.op(at)),
        view.keep(at_else + 1..end),
        view.instr(at_else),
        view.keep(at + 1..at_else)
    ];
    view.replaced(at..end, code)
}
