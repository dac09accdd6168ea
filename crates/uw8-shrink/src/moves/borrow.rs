//! Borrows the float instructions that integers lack: `abs`, `min` and `max`.
//!
//! ```text
//! x ^ (x >> 31)        →  trunc(abs(convert(x))) + (x >> 31)
//! select(a, b, a < b)  →  trunc(min(convert(a), convert(b)))
//! ```
//!
//! The first is half of a compiler's absolute value, whose other half then cancels the sum. Both are exact, since
//! every `i32` is an `f64` and every small one an `f32`, and for the same reason the way back cannot trap.

use super::convert::is_small;
use crate::analysis::View;
use crate::dice::Dice;
use crate::ir::num::*;
use crate::ir::{Func, Instr, Op, Ty, seq};

/// The opcodes of one float type.
struct Float {
    convert: u8,
    abs: u8,
    min: u8,
    max: u8,
    trunc_signed: u8,
    trunc_unsigned: u8,
}

const SINGLE: Float =
    Float { convert: CONVERT_S, abs: F_ABS, min: F_MIN, max: F_MAX, trunc_signed: TRUNC_S, trunc_unsigned: TRUNC_U };
const DOUBLE: Float = Float {
    convert: D_CONVERT_S,
    abs: D_ABS,
    min: D_MIN,
    max: D_MAX,
    trunc_signed: D_TRUNC_S,
    trunc_unsigned: D_TRUNC_U,
};

impl Float {
    /// A type that holds the values at these roots. A cart is more likely to have the opcodes of `f32` already.
    fn holding(view: &View<'_>, roots: &[usize]) -> Self {
        if roots.iter().all(|&root| is_small(view, root)) { SINGLE } else { DOUBLE }
    }
}

fn never_trapping(opcode: u8) -> Instr {
    Instr { safe: true, ..Op::Num(opcode).into() }
}

pub fn float_abs(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let Op::Num(XOR) = view.op(at) else { return None };
    let ([left, right], values) = (view.operands(at), view.values());
    let is_sign_of = |sign: usize, value: usize| {
        // A shift takes its count modulo 32.
        let shifted = [31, -1].map(|count| values.find_with(SHR_S, values.number(value), Op::Int(count)));
        shifted.contains(&Some(values.number(sign)))
    };
    let (value, _) = [(left, right), (right, left)].into_iter().find(|&(value, sign)| is_sign_of(sign, value))?;
    let float = Float::holding(view, &[value]);
    // The absolute value of `i32::MIN` only fits without a sign.
    let trunc = if view.facts().ints(value).contains(i32::MIN) { float.trunc_unsigned } else { float.trunc_signed };
    let abs = seq![Op::Num(float.convert), Op::Num(float.abs), never_trapping(trunc)];
    view.patch().insert(value + 1, abs).set(at, Op::Num(ADD)).finish()
}

pub fn float_min_max(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let Op::Select(Ty::I32) = view.op(at) else { return None };
    let [yes, no, condition] = view.operands(at);
    let Op::Num(order @ LT_S..=GE_U) = view.op(condition) else { return None };
    let numbers = |roots: [usize; 2]| roots.map(|root| view.values().number(root));
    let compared = numbers(view.operands(condition));
    let takes_left = compared == numbers([yes, no]);
    let is_signed = matches!(order, LT_S | GT_S | LE_S | GE_S);
    let signs_agree = || is_signed || [yes, no].iter().all(|&root| view.facts().ints(root).is_natural());
    if !(takes_left || compared == numbers([no, yes])) || !signs_agree() {
        return None;
    }
    let float = Float::holding(view, &[yes, no]);
    let left_is_less = matches!(order, LT_S | LT_U | LE_S | LE_U);
    let choice = if takes_left == left_is_less { float.min } else { float.max };
    let mut patch = view.patch();
    patch.insert(yes + 1, Op::Num(float.convert)).insert(no + 1, Op::Num(float.convert));
    patch.set(at, seq![Op::Drop, Op::Num(choice), never_trapping(float.trunc_signed)]).finish()
}
