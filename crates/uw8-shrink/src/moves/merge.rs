//! Merges what two arms have in common, and two conditions into one.

use std::ops::Range;

use super::reorder::{assignments, resink, split_to_pass};
use crate::analysis::View;
use crate::dice::Dice;
use crate::ir::num::{AND, EQZ, OR};
use crate::ir::{Code, Func, Instr, Op, seq};

/// Takes the common start and end out of the arms of an `if`, which then only yields what differs.
pub fn merge_arms(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let Op::If(label, _) = view.op(at) else { return None };
    let construct = Some(view.construct(label)).filter(|construct| construct.uses == 0)?;
    let arms = [at + 1..construct.at_else?, construct.at_else? + 1..construct.end];
    arms.iter().all(|arm| !view.op(arm.end - 1).diverts()).then_some(())?;
    let same = |(a, b): &(Op, Op)| a == b && !a.is_control();
    let [a, b] = arms.clone().map(|arm| view.ops(arm));
    let mut tail = a.clone().rev().zip(b.clone().rev()).take_while(same).count();
    let mut head = a.zip(b).take_while(same).count().min(arms[0].len().min(arms[1].len()) - tail);
    if dice.chance(25) {
        head = 0;
    }
    // Widens what differs until it is whole statements and at most one value, alike in both arms.
    let middle = |arm: &Range<usize>, head: usize, tail: usize| arm.start + head..arm.end - tail;
    let ty = loop {
        let middles = arms.clone().map(|arm| middle(&arm, head, tail));
        let reach = middles
            .iter()
            .flat_map(|middle| middle.clone().map(|at| middle.start.saturating_sub(view.start(at))))
            .max();
        if let Some(reach @ 1..) = reach {
            head -= reach;
            continue;
        }
        let yields = middles.map(|middle| match view.height(middle.end) - view.height(middle.start) {
            0 => Some(None),
            1 => view.value_before(middle.end).map(|root| view.ty(root)),
            _ => None,
        });
        match yields {
            [Some(a), Some(b)] if a == b => break a,
            _ if tail > 0 => tail -= 1,
            _ => head = head.checked_sub(1)?,
        }
    };
    (head + tail > 0).then_some(())?;
    let common = |offset: fn(&Range<usize>, usize) -> usize, count: usize| -> Code {
        let [a, b] = arms.clone().map(|arm| offset(&arm, count));
        let twins = view.take(a..a + count).zip(view.keep(b..b + count));
        twins.map(|(mut instr, twin)| (instr.absorb(&twin), instr).1).collect()
    };
    let (start, finish) = (common(|arm, _| arm.start, head), common(|arm, count| arm.end - count, tail));
    let mut hoisted = view.effects(arms[0].start..arms[0].start + head);
    hoisted.add(&view.effects(arms[1].start..arms[1].start + head));
    let condition = split_to_pass(view, view.start(at)..at, &hoisted)?;
    let loose = assignments(&condition.first);
    let [yes, no] = arms.clone().map(|arm| view.keep(middle(&arm, head, tail)));
    let opener = Instr { op: Op::If(label, ty), touched: true, ..view.instr(at) };
    let code = seq![condition.first, start, condition.rest, opener, yes, Op::Else(label), no, Op::End(label), finish];
    Some(resink(view.program, view.replaced(view.tree(construct.end), code)?, loose))
}

fn as_boolean(view: &View<'_>, gap: usize) -> Code {
    if view.value_before(gap).is_some_and(|root| view.is_boolean(root)) {
        Code::new()
    } else {
        seq![Op::Num(EQZ), Op::Num(EQZ)]
    }
}

/// Whether the code between two tests may run even when the first has decided, and control then goes to `decided`.
fn can_always_run(view: &View<'_>, range: Range<usize>, decided: usize) -> bool {
    view.ops(range.clone()).all(|op| !op.is_control() && !matches!(op, Op::Call(_)))
        && view.effects(range).is_speculable(view.live(decided))
}

/// The odds that one of two events with these odds happens.
fn either(a: f32, b: f32) -> f32 {
    a + b + a * b
}

/// Two branches to one label become one, and so does an `if` around a lone branch or `if`.
pub fn merge_conditions(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let (Op::BrIf(label) | Op::If(label, None)) = view.op(at) else { return None };
    let construct = view.construct(label);
    let second = (at + 1..view.len()).find(|&next| view.op(next).is_control())?;
    let between = at + 1..second;
    let mut patch = view.patch();
    if view.op(at) == Op::BrIf(label) {
        let self_contained =
            between.clone().all(|root| view.start(root) > at) && view.height(second) == view.height(at);
        (view.op(second) == view.op(at) && self_contained && can_always_run(view, between.clone(), construct.landing))
            .then_some(())?;
        let branch = view.instr(at).with_odds(either(view.instr(at).odds, view.instr(second).odds));
        return patch.replace(at..second + 1, seq![view.take(between), Op::Num(OR), branch]).finish();
    }
    let inner_end = match view.op(second) {
        Op::BrIf(_) => second,
        Op::If(inner, None) if view.construct(inner).at_else.is_none() => view.construct(inner).end,
        _ => return None,
    };
    let is_alone = construct.at_else.is_none() && construct.uses == 0 && inner_end + 1 == construct.end;
    (is_alone && can_always_run(view, between.clone(), construct.landing)).then_some(())?;
    let (outer, inner) = (view.instr(at).odds, view.instr(second));
    let odds = if inner_end == second { 1.0 / either(outer, 1.0 / inner.odds) } else { either(outer, inner.odds) };
    let test =
        seq![as_boolean(view, at), view.take(between), as_boolean(view, second), Op::Num(AND), inner.with_odds(odds)];
    patch.replace(at..second + 1, test).remove(construct.end..construct.end + 1).finish()
}

/// Tests the two halves of a condition one after the other. The first is taken never to decide, which can only
/// overstate the work.
pub fn split_condition(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let (Op::Num(opcode @ (AND | OR)), Op::BrIf(label) | Op::If(label, None)) = (view.op(at - 1), view.op(at)) else {
        return None;
    };
    let [_, right] = view.operand_code(at - 1);
    let (construct, is_if) = (view.construct(label), view.op(at) != Op::BrIf(label));
    let end = if is_if { construct.end } else { at };
    let effects = view.effects(right.clone());
    let decided = if opcode == OR { construct.landing } else { end + 1 };
    (effects.writes.is_empty() && !effects.exits && !effects.may_stop() && effects.sets & view.live(decided) == 0)
        .then_some(())?;
    let mut patch = view.patch();
    patch.remove(at - 1..at);
    if opcode == OR {
        return patch.insert(right.start, Some(view.instr(at).with_odds(0.0)).filter(|_| !is_if)?).finish();
    }
    let both_boolean = view.operands::<2>(at - 1).iter().all(|&root| view.is_boolean(root));
    (both_boolean && !(is_if && construct.at_else.is_some())).then_some(())?;
    let outer = patch.new_label();
    patch.insert(right.start, Instr::from(Op::If(outer, None)).with_odds(0.0)).insert(end + 1, Op::End(outer)).finish()
}

/// `a & b` is `!(!a | !b)`, and the clean-up cancels what negations it can.
pub fn de_morgan(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let Op::Num(opcode @ (AND | OR)) = view.op(at) else { return None };
    let operands = view.operands::<2>(at);
    (operands.iter().all(|&root| view.is_boolean(root)) || opcode == OR && view.is_condition(at)).then_some(())?;
    let mut patch = view.patch();
    operands.into_iter().for_each(|root| _ = patch.insert(root + 1, Op::Num(EQZ)));
    patch.set(at, seq![Op::Num(AND ^ OR ^ opcode), Op::Num(EQZ)]).finish()
}
