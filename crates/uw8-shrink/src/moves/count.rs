//! Changes how loops count: where they test, when they step, and what their counters count in.

use std::ops::Range;

use crate::analysis::{Number, View};
use crate::dice::Dice;
use crate::ir::num::{self, *};
use crate::ir::{Code, Func, Label, Op, Ty, Var, seq};

/// An assignment that adds a constant to its own local.
#[derive(Clone, Copy)]
pub struct Step {
    pub var: Var,
    pub by: i32,
    /// The positions of the read, the constant and the operator.
    read: usize,
    constant: usize,
    operator: usize,
}

pub fn step(view: &View<'_>, at: usize) -> Option<Step> {
    let var = view.op(at).assigns()?;
    let [operator] = view.operands(at);
    let Op::Num(opcode @ (ADD | SUB)) = view.op(operator) else { return None };
    let [left, right] = view.operands(operator);
    let (read, constant) = if opcode == ADD && view.op(left).is_const() { (right, left) } else { (left, right) };
    let value = view.op(constant).as_int().filter(|_| view.op(read) == Op::Get(var))?;
    Some(Step { var, by: if opcode == ADD { value } else { value.wrapping_neg() }, read, constant, operator })
}

/// The operation that takes the value at `root`, and its other operand, if that is a constant.
pub fn used_with_constant(view: &View<'_>, root: usize) -> Option<(u8, i32)> {
    let parent = view.parent(root)?;
    let Op::Num(opcode @ (EQ..=GE_U | ADD..=SHL)) = view.op(parent) else { return None };
    Some((opcode, view.op(view.operands::<2>(parent).into_iter().find(|&other| other != root)?).as_int()?))
}

/// The constant that each local has at a gap, where that is known.
pub fn constants_at(view: &View<'_>, gap: usize) -> Vec<Option<Op>> {
    let state = view.values().state(view, gap);
    (0..view.func.locals.len()).map(|var| view.values().constant(view, state[var])).collect()
}

/// Runs plain arithmetic on known locals, and returns its value.
pub fn evaluate(view: &View<'_>, range: Range<usize>, locals: &mut [Option<Op>]) -> Option<Op> {
    let mut stack = Vec::new();
    for op in view.ops(range) {
        match op {
            Op::Int(_) | Op::Float(_) => stack.push(op),
            Op::Get(var) => stack.push(locals[usize::from(var)]?),
            Op::Tee(var) => locals[usize::from(var)] = Some(*stack.last()?),
            Op::Set(var) => locals[usize::from(var)] = Some(stack.pop()?),
            Op::Num(opcode) => {
                let base = stack.len().checked_sub(num::arity(opcode).0)?;
                let result = num::fold(opcode, &stack[base..])?;
                stack.truncate(base);
                stack.push(result);
            }
            _ => return None,
        }
    }
    stack.pop()
}

/// A loop whose first round is certain tests at the bottom, which needs no second branch.
pub fn test_at_bottom(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let Op::Loop(label, _) = view.op(at) else { return None };
    let construct = Some(view.construct(label)).filter(|construct| construct.uses == 1)?;
    let back = view.branches_to(label, at..construct.end).next().filter(|&back| view.op(back) == Op::Br(label))?;
    let test = (at + 1..back).find(|&test| !matches!(view.op(test), Op::Block(..)) && view.op(test).is_control())?;
    let condition = view.start(test)..test;
    let at_top = view.ops(at + 1..condition.start).all(|op| matches!(op, Op::Block(..)));
    (at_top && view.is_copyable(condition.clone())).then_some(())?;
    let first = evaluate(view, condition.clone(), &mut constants_at(view, at))?.as_int()? != 0;
    let mut patch = view.patch();
    let (exit, negation) = match view.op(test) {
        Op::BrIf(exit) if !first && back < view.construct(exit).end => {
            patch.remove(view.tree(test));
            (exit, seq![Op::Num(EQZ)])
        }
        Op::If(exit, None) if first && view.construct(exit).at_else.is_none() && back < view.construct(exit).end => {
            patch.replace(view.start(test)..test + 1, Op::Block(exit, None));
            (exit, Code::new())
        }
        _ => return None,
    };
    let repeat = view.instr(test).with(Op::BrIf(label)).with_odds((1.0 / view.instr(test).odds - 1.0).max(0.01));
    patch.set(back, seq![view.take(condition), negation, repeat, Op::Br(exit)]).finish()
}

/// Steps a counter earlier or later, adjusting the reads in between.
pub fn retime(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let Step { var, by, .. } = step(view, at).filter(|_| view.tree(at).len() == 4)?;
    let (statement, later) = (view.tree(at), dice.coin());
    let passable = |range: Range<usize>| {
        let leaves_live = |branch: usize| {
            let op = view.op(branch);
            let mut targets = view.func.targets(&op).iter().map(|&label| view.construct(label));
            targets.any(|target| target.opener < range.start && view.live(target.landing) >> var & 1 == 1)
        };
        !view.op(range.start).diverts()
            && range.clone().all(|at| view.op(at).assigns() != Some(var) && !leaves_live(at))
    };
    let advance = |&gap: &usize| match later {
        true => view.next_gap(gap).filter(|&next| passable(gap..next)),
        false => view.previous_gap(gap).filter(|&previous| passable(previous..gap)),
    };
    let from = if later { statement.end } else { statement.start };
    let gaps: Vec<_> = std::iter::successors(advance(&from), advance).collect();
    let gap =
        dice.pick(gaps.iter().copied().filter(|&gap| view.op(gap) == Op::Get(var)).chain(gaps.last().copied()))?;
    let adjusted = || seq![Op::Get(var), Op::Int(if later { by } else { by.wrapping_neg() }), Op::Num(ADD)];
    let left_behind = match view.op(at) {
        Op::Tee(_) if later => adjusted(),
        Op::Tee(_) => seq![Op::Get(var)],
        _ => Code::new(),
    };
    let mut patch = view.patch();
    patch.insert(gap, seq![view.take(statement.start..at), Op::Set(var)]).replace(statement, left_behind);
    (from.min(gap)..from.max(gap))
        .filter(|&read| view.op(read) == Op::Get(var))
        .for_each(|read| _ = patch.set(read, adjusted()));
    patch.finish()
}

/// A value as a number plus a constant, by the additions that computed it.
fn affine(view: &View<'_>, mut number: Number) -> (Number, i32) {
    let values = view.values();
    let mut offset = 0i32;
    while let Some(at) =
        (0..view.len()).find(|&at| values.number(at) == number && matches!(view.op(at), Op::Num(ADD | SUB)))
    {
        let [left, right] = view.operands(at);
        let (base, by) = match (view.op(left), view.op(right), view.op(at)) {
            (_, Op::Int(by), Op::Num(SUB)) => (left, by.wrapping_neg()),
            (_, Op::Int(by), _) => (left, by),
            (Op::Int(by), _, Op::Num(ADD)) => (right, by),
            _ => break,
        };
        (number, offset) = (values.number(base), offset.wrapping_add(by));
    }
    (number, offset)
}

/// Computes one counter from another at the top of the loop, which undoes strength reduction.
pub fn derive(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let Op::Loop(label, _) = view.op(at) else { return None };
    let (construct, values) = (view.construct(label), view.values());
    let head = values.state(view, at + 1);
    let ends: Vec<_> = view.branches_to(label, at..construct.end).map(|back| values.state(view, back)).collect();
    let before = values.state(view, at);
    // Each local that a round leaves as some local's value at the top plus a constant.
    let follows = |var: usize| {
        let (base, offset) = affine(view, ends.first()?[var]);
        ends.iter().all(|end| affine(view, end[var]) == (base, offset)).then_some(())?;
        Some((
            var,
            (0..view.func.locals.len()).find(|&other| head[other] == base && head[other] != before[other])?,
            offset,
        ))
    };
    let carried = view
        .func
        .vars()
        .filter(|&var| view.func.ty(var) == Ty::I32 && view.live(at + 1) >> var & 1 == 1)
        .map(usize::from);
    let counters: Vec<_> = carried.filter(|&var| head[var] != before[var]).filter_map(follows).collect();
    let first = |var: usize| values.constant(view, before[var])?.as_int();
    let pairs = counters.iter().flat_map(|&a| counters.iter().map(move |&b| (a, b)));
    let usable =
        pairs.filter(|&((kept, base, by), (var, ..))| kept == base && var != kept && by != 0 && by != i32::MIN);
    let ((kept, _, by), (var, base, offset)) = dice.pick(usable)?;
    let (var, read) = (var as Var, Op::Get(kept as Var));
    let mut patch = view.patch();
    let scaled = |factor: i32| seq![read, Op::Int(factor), Op::Num(MUL)];
    let code = if base == kept {
        let lead = offset.wrapping_sub(by);
        (first(var.into())? == first(kept)?.wrapping_add(lead)).then_some(())?;
        seq![read, Op::Int(lead), Op::Num(ADD)]
    } else {
        let factor = offset.checked_div(by).filter(|_| base == usize::from(var) && offset % by == 0)?;
        if let (Some(start), Some(kept_start)) = (first(base), first(kept)) {
            seq![scaled(factor), Op::Int(start.wrapping_sub(kept_start.wrapping_mul(factor))), Op::Num(ADD)]
        } else {
            let origin = patch.new_var(Ty::I32)?;
            let start = first(kept).map_or(read, Op::Int);
            patch.insert(at, seq![Op::Get(var), start, Op::Int(factor), Op::Num(MUL), Op::Num(SUB), Op::Set(origin)]);
            seq![scaled(factor), Op::Get(origin), Op::Num(ADD)]
        }
    };
    patch.insert(at + 1, seq![code, Op::Set(var)]).finish()
}

/// Makes a counter start elsewhere, run the other way or take other steps. Its reads compute the old value.
pub fn remap(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let Step { var, by, .. } = step(view, at).filter(|step| step.by != 0 && step.by != i32::MIN)?;
    let web = view.web_at(at, 0);
    (!web.reaches_entry() || usize::from(var) >= view.func.params()).then_some(())?;
    let members: Vec<_> = web.members(view).collect();
    let assigned = |member: usize| view.op(member).assigns().map(|_| view.operands::<1>(member)[0]);
    let near = dice.one_of(&[0, 0, by, -by]);
    let offsets = members.iter().filter_map(|&member| {
        match (assigned(member).and_then(|root| view.op(root).as_int()), used_with_constant(view, member)) {
            (Some(start), _) => Some(start),
            (_, Some((ADD, value))) => Some(value.wrapping_neg()),
            (_, Some((SUB, value))) => Some(value),
            (_, Some((EQ..=GE_U, bound))) => Some(bound.wrapping_add(near)),
            _ => None,
        }
    });
    // The old value is `new * scale / divisor + offset`.
    let offset = dice.pick(offsets.chain([0]))?;
    let multiplied = members.iter().filter_map(|&member| match used_with_constant(view, member)? {
        (MUL, factor @ 2..=1024) => Some(factor),
        (SHL, count @ 1..=10) => Some(1 << count),
        _ => None,
    });
    let (scale, divisor) = match dice.pick(multiplied).filter(|_| dice.coin()) {
        Some(factor) if offset == 0 && members.iter().all(|&member| view.facts().ints(member).within(0, 1 << 20)) => {
            (1, factor)
        }
        _ => (dice.one_of(&[1, 1, by, by, -by.signum()]), 1),
    };
    ((scale, divisor, offset) != (1, 1, 0)).then_some(())?;
    let shrunk = |value: i32| value.checked_div(scale).filter(|_| value % scale == 0)?.checked_mul(divisor);
    let to_old = || seq![Op::Int(scale), Op::Num(MUL), Op::Int(divisor), Op::Num(DIV_S), Op::Int(offset), Op::Num(ADD)];

    let mut patch = view.patch();
    if web.reaches_entry() && offset != 0 {
        patch.insert(1, seq![Op::Int(shrunk(offset.wrapping_neg())?), Op::Set(var)]);
    }
    // A step whose read belongs to another web is an assignment like any other.
    let own_step = |member: usize| step(view, member).filter(|step| web.covers(step.read));
    for &member in &members {
        let mut code = seq![view.take(member..member + 1)];
        match (own_step(member), assigned(member).map(|root| (root, view.op(root)))) {
            (Some(step), _) => _ = patch.set(step.constant, Op::Int(shrunk(step.by)?)).set(step.operator, Op::Num(ADD)),
            (_, Some((root, Op::Int(value)))) => _ = patch.set(root, Op::Int(shrunk(value.wrapping_sub(offset))?)),
            (_, Some(_)) if (scale, divisor) == (1, 1) => code = seq![Op::Int(offset), Op::Num(SUB), code],
            (_, Some(_)) => return None,
            _ if members.iter().filter_map(|&other| own_step(other)).any(|step| step.read == member) => continue,
            _ => {}
        }
        patch.set(member, seq![code, view.ty(member).map(|_| to_old()).unwrap_or_default()]);
    }
    patch.finish()
}

/// The loop that the branch at `at` repeats.
pub fn repeated_loop(view: &View<'_>, at: usize) -> Option<Label> {
    if let Op::BrIf(label) = view.op(at) { view.is_loop(label).then_some(label) } else { None }
}
