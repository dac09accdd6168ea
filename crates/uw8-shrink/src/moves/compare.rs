//! Writes a comparison as another that gives the same answer for the values that it meets.

use crate::analysis::{Ints, View};
use crate::dice::Dice;
use crate::ir::num::{self, *};
use crate::ir::{Func, Op, seq};

/// Whether two tests agree on all of `values`, given that neither changes its answer except near the `edges`.
pub fn agree(values: Ints, edges: &[i64], a: impl Fn(i32) -> Option<bool>, b: impl Fn(i32) -> Option<bool>) -> bool {
    let (lo, hi) = values.bounds();
    let stride = i64::from(values.stride.max(1));
    let near =
        |edge: i64| (-2..=3).map(move |steps| (lo + ((edge - lo).div_euclid(stride) + steps) * stride).clamp(lo, hi));
    edges
        .iter()
        .chain(&[lo, hi, 0])
        .flat_map(|&edge| near(edge))
        .all(|value| a(value as i32).is_some() && a(value as i32) == b(value as i32))
}

/// Compares with another constant or operator, and folds a step such as `x + 1` into the constant.
pub fn int_compare(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let (test, bound, mut end) = match (view.op(at - 1), view.op(at)) {
        (Op::Int(bound), Op::Num(test @ EQ..=GE_U)) => (test, bound, at - 1),
        (Op::Int(bound), Op::Num(SUB | XOR)) if view.is_condition(at) => (NE, bound, at - 1),
        (Op::Int(bound), Op::Num(ADD)) if view.is_condition(at) => (NE, bound.wrapping_neg(), at - 1),
        (_, Op::Num(EQZ)) => (EQ, 0, at),
        _ => return None,
    };
    let mut root = view.value_before(end)?;
    let (mut step, mut by) = (ADD, 0);
    if let (Op::Int(value), Op::Num(opcode @ (ADD | SUB | MUL | SHL | DIV_S | DIV_U))) =
        (view.op(root - 1), view.op(root))
        && root + 1 == end
        && dice.chance(90)
    {
        (step, by, end) = (opcode, value, root - 1);
        root = view.value_before(end)?;
    }
    let values = view.facts().ints(root);
    let (lo, hi) = values.bounds();
    // The step as `x * scale + offset`, or as a division.
    let (scale, offset) = match step {
        ADD => (1, i64::from(by)),
        SUB => (1, -i64::from(by)),
        MUL => (i64::from(by), 0),
        SHL => (1 << (by & 31), 0),
        _ => (1, 0),
    };
    let divides = matches!(step, DIV_S | DIV_U);
    let fits = [lo, hi].iter().all(|end| i32::try_from(end * scale + offset).is_ok());
    (fits && scale != 0 && (!divides || by > 0 && lo >= 0)).then_some(())?;
    let undo = |value: i64| if divides { value * i64::from(by) } else { (value - offset) / scale };
    let old = |value: i32| Some(num::fold_ints(test, num::fold_ints(step, value, by)?, bound)? != 0);

    let stride = i64::from(values.stride.max(1));
    let edges = [undo(bound.into()), undo(i64::from(bound) + 1), undo(0)];
    let known = dice.pick(view.ops(0..view.len()).filter_map(Op::as_int)).unwrap_or(0);
    let mut bounds = [
        0,
        known.into(),
        edges[0],
        edges[0],
        edges[0] + 1,
        edges[0] - 1,
        edges[0] + stride,
        edges[0] - stride,
        edges[1],
    ];
    let mut tests = [EQ, NE, LT_S, LT_U, GT_S, GT_U, LE_S, LE_U, GE_S, GE_U];
    dice.shuffle(&mut bounds[1..]);
    dice.shuffle(&mut tests);
    let choices = bounds
        .into_iter()
        .filter_map(|bound| i32::try_from(bound).ok())
        .flat_map(|bound| tests.map(|test| (test, bound)));
    let (new_test, new_bound) = choices.into_iter().find(|&(new_test, new_bound)| {
        let new = |value: i32| Some(num::fold_ints(new_test, value, new_bound)? != 0);
        (by != 0 || (Op::Num(new_test), new_bound) != (view.op(at), bound))
            && old(values.lo) == new(values.lo)
            && old(values.hi) == new(values.hi)
            && agree(values, &[edges[0], edges[1], edges[2], new_bound.into()], old, new)
    })?;
    let code = match (new_test, new_bound) {
        (EQ, 0) => seq![Op::Num(EQZ)],
        (NE, 1..) if view.is_condition(at) && dice.coin() => seq![Op::Int(new_bound), Op::Num(SUB)],
        _ => seq![Op::Int(new_bound), Op::Num(new_test)],
    };
    view.replaced(end..at + 1, code)
}

/// Negates an ordering where there is no NaN, and moves a difference across a comparison with zero.
pub fn float_compare(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let Op::Num(test @ F_LT..=F_GE) = view.op(at) else { return None };
    let [left, right] = view.operands(at);
    let floats = |root: usize| view.facts().floats(root);
    if view.op(at + 1) == Op::Num(EQZ) && !floats(left).nan && !floats(right).nan {
        return view.replaced(at..at + 2, view.instr(at).with(Op::Num(num::opposite(test)?)));
    }
    let bound = view.op(at - 1).as_float()?;
    // A difference is zero only for equal operands. Equal infinities give NaN, which no strict ordering admits.
    let is_difference = bound == 0.0 && left == at - 2 && (test <= F_GT || !floats(left).nan);
    match (view.op(left - 1), view.op(left)) {
        (_, Op::Num(F_SUB)) if is_difference => view.replaced(left..at, []),
        (Op::Float(bits), Op::Num(F_ADD)) if is_difference => view.replaced(left - 1..at, Op::Float(bits ^ 1 << 31)),
        _ if floats(left).grain >= 0 && bound.abs() < 1e6 && bound.fract() == 0.0 && dice.coin() => {
            let (test, by) = match test {
                F_LT => (F_LE, -1.0),
                F_LE => (F_LT, 1.0),
                F_GT => (F_GE, 1.0),
                _ => (F_GT, -1.0),
            };
            view.replaced(at - 1..at + 1, seq![Op::float(bound + by), Op::Num(test)])
        }
        _ => None,
    }
}
