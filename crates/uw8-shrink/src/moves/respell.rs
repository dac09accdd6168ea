//! Writes one instruction, or all like it, another way that means the same.

use crate::analysis::View;
use crate::dice::Dice;
use crate::ir::{Func, Instr, Op, Spelling, float_spelling_holds};

pub fn respell(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let instr = view.instr(at);
    let toggled = |other: Spelling| if instr.spelling == other { Spelling::Plain } else { other };
    let spelling = match instr.op {
        Op::Float(bits) => float_spelling(f32::from_bits(bits), view, dice)?,
        Op::Block(..) | Op::Loop(..) | Op::If(..) => toggled(Spelling::TypeIndex),
        Op::Load(..) | Op::Store(..) => {
            dice.one_of(&[Spelling::Plain, Spelling::Aligned(1), Spelling::Aligned(2), Spelling::Aligned(3)])
        }
        Op::Br(0) | Op::Return => toggled(Spelling::Long),
        Op::Tee(_) if instr.spelling == Spelling::Long || dice.chance(10) => toggled(Spelling::Long),
        _ => return None,
    };
    if spelling == instr.spelling {
        return None;
    }
    let mut func = view.func.clone();
    func.code[at].spelling = spelling;
    let reach = dice.below(3);
    for other in &mut func.code[1..] {
        if reach > 0
            && let Some(alike) = alike(instr.op, spelling, other, reach > 1)
        {
            other.spelling = alike;
        }
    }
    Some(func)
}

/// The spelling of `other` that matches the new one of `op`: for the same operation, or for any of its kind.
fn alike(op: Op, spelling: Spelling, other: &Instr, whole_kind: bool) -> Option<Spelling> {
    match (op, other.op, spelling) {
        (Op::Float(_), Op::Float(bits), Spelling::Converted { unsigned, .. }) if whole_kind && op != other.op => {
            let value = f32::from_bits(bits) as i32;
            Some(Spelling::Converted { value, unsigned }).filter(|&whole| float_spelling_holds(other.op, whole))
        }
        (Op::Float(_), Op::Float(_), Spelling::Plain) if whole_kind => Some(spelling),
        (Op::Load(..) | Op::Store(..), Op::Load(..) | Op::Store(..), _) => Some(spelling),
        (Op::Tee(_), ..) => None,
        _ => (op == other.op || op.opens().is_some() && other.op.opens().is_some()).then_some(spelling),
    }
}

fn float_spelling(value: f32, view: &View<'_>, dice: &mut Dice) -> Option<Spelling> {
    let holds = |spelling: &Spelling| float_spelling_holds(Op::float(value), *spelling);
    let over =
        |denominator: i16| Spelling::Ratio { numerator: (value * f32::from(denominator)).round() as i16, denominator };
    let spelling = match dice.below(8) {
        0..=2 => Spelling::Plain,
        _ if value.fract() == 0.0 && dice.chance(90) => {
            // Past 2^24, several integers round to the same float.
            let nearby = if value.abs() > 16e6 { dice.below(128) as i32 - 64 } else { 0 };
            Spelling::Converted { value: (value as i32).saturating_add(nearby), unsigned: dice.chance(20) }
        }
        3 => Some(Spelling::Root((value * value).round() as i16)).filter(holds)?,
        4 => {
            let whole = |op: Op| op.as_float().map(|value| value as i32).or(op.as_int());
            let known = dice.pick(view.ops(0..view.len()).filter_map(whole))? as i16;
            if dice.coin() { over(known) } else { over((f32::from(known) / value).round() as i16) }
        }
        _ => over(simplest_denominator(value)?.checked_mul(dice.one_of(&[1, 1, 1, 1, 1, -1, 2, 4]))?),
    };
    Some(spelling).filter(holds)
}

/// The first denominator, among the convergents of the continued fraction, of a ratio that rounds to `value`.
fn simplest_denominator(value: f32) -> Option<i16> {
    let (mut rest, mut denominators) = (f64::from(value.abs()), (0.0, 1.0));
    while denominators.1 < f64::from(i16::MAX) {
        let denominator = denominators.1 as f32;
        if (value * denominator).round() / denominator == value {
            return Some(denominator as i16);
        }
        rest = 1.0 / rest.fract();
        denominators = (denominators.1, rest.floor() * denominators.1 + denominators.0);
    }
    None
}
