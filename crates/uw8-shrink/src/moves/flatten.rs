//! Runs nested counters as one loop: with two branches back, or with one counter that is divided.

use std::ops::Range;

use super::compare::agree;
use super::count::{constants_at, evaluate, repeated_loop, step};
use crate::analysis::View;
use crate::dice::Dice;
use crate::ir::num::{self, *};
use crate::ir::{Code, Func, Label, Op, Ty, Var, seq};
use crate::tidy::tidy;

/// The most rounds that are counted out.
const MOST_ROUNDS: i32 = 1024;

/// `x += 1; x != n` becomes `x = (x + 1) % n`, which leaves zero behind, so an outer loop need not reset it.
pub fn wrap(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    repeated_loop(view, at)?;
    let [condition] = view.operands(at);
    let Op::Num(test @ (EQ..=GE_U | ADD | SUB | XOR)) = view.op(condition) else { return None };
    let [left, right] = view.operands(condition);
    let (counter, constant) = if view.op(left).is_const() { (right, left) } else { (left, right) };
    let (Op::Tee(var), Op::Int(bound)) = (view.op(counter), view.op(constant)) else { return None };
    let unread = view.live(at + 1) >> var & 1 == 0 && view.effects(counter + 1..at).gets >> var & 1 == 0;
    let values = view.facts().ints(counter);
    let repeats = |value: i32| {
        let (a, b) = if counter == left { (value, bound) } else { (bound, value) };
        Some(num::fold_ints(test, a, b)? != 0)
    };
    let edges = [bound.into(), -i64::from(bound)];
    (unread && values.lo > 0 && agree(values, &edges, repeats, |value| Some(value != values.hi))).then_some(())?;
    let wrapped = match values.hi {
        end if end.count_ones() == 1 && dice.coin() => seq![Op::Int(end - 1), Op::Num(AND)],
        end => seq![Op::Int(end), Op::Num(dice.one_of(&[REM_S, REM_U]))],
    };
    let mut patch = view.patch();
    patch.remove(constant..constant + 1).remove(condition..condition + 1).insert(counter, wrapped);
    let draft = tidy(view.program, patch.finish()?);
    let view = draft.view(view.program);
    let reset = (1..view.len()).filter(|&at| view.op(at) == Op::Set(var)).find_map(|at| hoist_reset(&view, at));
    Some(reset.unwrap_or(draft.func))
}

/// Moves `x = c` out of a loop whose every round ends with `x` at `c` again.
fn hoist_reset(view: &View<'_>, at: usize) -> Option<Func> {
    let (Op::Int(value), Op::Set(var)) = (view.op(at - 1), view.op(at)) else { return None };
    let label = Some(view.label_around(at)).filter(|&label| view.is_loop(label))?;
    let opener = view.construct(label).opener;
    (view.commute(opener + 1..at - 1, view.tree(at)) && view.facts().on_return(label, var).single() == Some(value))
        .then_some(())?;
    view.patch().insert(opener, view.take(view.tree(at))).remove(view.tree(at)).finish()
}

/// A counter that one loop condition steps and tests.
struct Counter {
    var: Var,
    start: i32,
    step: i32,
    rounds: i32,
    /// Whether it is back at its start after the last round.
    wraps: bool,
}

impl Counter {
    /// Counts out the condition `code`, which must be all that assigns the counter in the loop `label`.
    fn of(view: &View<'_>, label: Label, code: Range<usize>) -> Option<Self> {
        let construct = view.construct(label);
        let var = view.ops(code.clone()).find_map(Op::assigns)?;
        let elsewhere = view.ops(construct.opener..code.start).chain(view.ops(code.end..construct.end));
        (view.ops(code.clone()).all(|op| op.var().is_none_or(|other| other == var))
            && elsewhere.filter_map(Op::assigns).all(|other| other != var))
        .then_some(())?;
        let mut locals = constants_at(view, construct.opener);
        let start = locals[usize::from(var)]?.as_int()?;
        let mut counter = Self { var, start, step: 0, rounds: 0, wraps: false };
        loop {
            let repeats = evaluate(view, code.clone(), &mut locals)?.as_int()? != 0;
            let moved = locals[usize::from(var)]?.as_int()?.checked_sub(start)?;
            counter.rounds += 1;
            counter.step = if counter.rounds == 1 { moved } else { counter.step };
            if !repeats {
                return Some(Self { wraps: moved == 0, ..counter }).filter(|counter| counter.rounds > 1);
            }
            (counter.rounds < MOST_ROUNDS && counter.step.checked_mul(counter.rounds) == Some(moved)).then_some(())?;
        }
    }

    /// Assigns the counter its value in the round whose number is on the stack.
    fn assign(&self) -> Code {
        seq![Op::Int(self.step), Op::Num(MUL), Op::Int(self.start), Op::Num(ADD), Op::Set(self.var)]
    }
}

/// Whether none of `vars` is needed after the branch at `last` has let the loop end.
fn dead_after(view: &View<'_>, last: usize, vars: &[Var]) -> bool {
    vars.iter().all(|&var| view.live(last + 1) >> var & 1 == 0)
}

/// A wrapping counter and the one that it carries into become the remainder and quotient of one.
pub fn flatten(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let label =
        repeated_loop(view, at).filter(|&label| view.construct(label).uses == 2 && view.label_around(at) == label)?;
    let inner = Some(view.start(at) - 1).filter(|&inner| view.op(inner) == view.op(at))?;
    let x = Counter::of(view, label, view.start(inner)..inner).filter(|x| x.wraps)?;
    let y = Counter::of(view, label, view.start(at)..at).filter(|y| dead_after(view, at, &[x.var, y.var]))?;
    let (opener, mut patch) = (view.construct(label).opener, view.patch());
    let (index, width) = (patch.new_var(Ty::I32)?, Op::Int(x.rounds));
    let (remainder, quotient) = dice.one_of(&[(REM_S, DIV_S), (REM_U, DIV_U)]);
    patch.insert(opener, seq![Op::Int(0), Op::Set(index)]);
    let (get, step) = (Op::Get(index), [Op::Int(1), Op::Num(ADD), Op::Tee(index)]);
    patch.insert(
        opener + 1,
        seq![get, width, Op::Num(remainder), x.assign(), get, width, Op::Num(quotient), y.assign()],
    );
    let total = x.rounds * y.rounds;
    let test = seq![
        get,
        step[0],
        step[1],
        step[2],
        Op::Int(total),
        Op::Num(LT_S),
        view.instr(at).with_odds((total - 1) as f32)
    ];
    patch.replace(view.start(inner)..at + 1, test).finish()
}

/// A counter whose remainder is taken becomes a wrapping counter and the one that it carries into.
pub fn unflatten(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let label =
        repeated_loop(view, at).filter(|&label| view.construct(label).uses == 1 && view.label_around(at) == label)?;
    let (index, Op::Int(total), Op::Num(NE | LT_S | LT_U | SUB | XOR)) =
        (step(view, at.checked_sub(3)?)?, view.op(at - 2), view.op(at - 1))
    else {
        return None;
    };
    let (var, opener) = (index.var, view.construct(label).opener);
    let body = opener + 1..view.start(at);
    let only_step = view.ops(body.clone()).all(|op| op.assigns() != Some(var)) && view.op(at - 3) == Op::Tee(var);
    (index.by == 1
        && view.start(at) + 6 == at
        && only_step
        && dead_after(view, at, &[var])
        && constants_at(view, opener)[usize::from(var)] == Some(Op::Int(0)))
    .then_some(())?;
    let division = |read: usize| match (view.op(read), view.op(read + 1), view.op(read + 2)) {
        (Op::Get(read), Op::Int(width), Op::Num(opcode @ DIV_S..=REM_U)) if read == var => {
            Some((width, opcode >= REM_S))
        }
        _ => None,
    };
    let (width, _) = dice
        .pick(body.clone().filter_map(division))
        .filter(|&(width, _)| width > 1 && total > 0 && total % width == 0)?;
    let mut patch = view.patch();
    let (x, y) = (patch.new_var(Ty::I32)?, patch.new_var(Ty::I32)?);
    patch.insert(opener, seq![Op::Int(0), Op::Set(x), Op::Int(0), Op::Set(y)]);
    patch.insert(opener + 1, seq![Op::Get(x), Op::Get(y), Op::Int(width), Op::Num(MUL), Op::Num(ADD), Op::Set(var)]);
    for (read, (_, is_remainder)) in
        body.filter_map(|read| Some((read, division(read).filter(|found| found.0 == width)?)))
    {
        patch.replace(read..read + 3, Op::Get(if is_remainder { x } else { y }));
    }
    let repeat = |rounds: i32| view.instr(at).with_odds((rounds - 1) as f32);
    let count = |var: Var, rounds: i32| {
        seq![Op::Get(var), Op::Int(1), Op::Num(ADD), Op::Int(rounds), Op::Num(REM_S), Op::Tee(var), repeat(rounds)]
    };
    patch.replace(view.tree(at), seq![count(x, width), count(y, total / width)]).finish()
}
