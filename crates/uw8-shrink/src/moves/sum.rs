//! Rewrites integer sums. Arithmetic modulo 2^32 is a ring, so terms may be reordered, merged and factored freely.

use std::ops::Range;

use crate::analysis::{Number, Values, View};
use crate::dice::Dice;
use crate::ir::num::*;
use crate::ir::{Code, Func, Op, seq};

/// The most operators of one sum that are taken apart, since its terms are compared in pairs.
const MOST_OPERATORS: usize = 24;

#[derive(Clone)]
pub struct Term {
    pub root: usize,
    /// The expression and any statements that follow it.
    pub code: Range<usize>,
    pub factor: i32,
}

#[derive(Clone, Default)]
pub struct Sum {
    /// In the order in which they run.
    pub terms: Vec<Term>,
    pub constant: i32,
}

impl Sum {
    /// Takes the expression at `root` apart for as long as `deeper` agrees.
    pub fn of(view: &View<'_>, root: usize, deeper: &mut impl FnMut() -> bool) -> Self {
        let mut sum = Self::default();
        let mut operators = 0..MOST_OPERATORS;
        sum.add(view, Term { root, code: view.tree(root), factor: 1 }, &mut || operators.next().is_some() && deeper());
        sum
    }

    fn add(&mut self, view: &View<'_>, term: Term, deeper: &mut impl FnMut() -> bool) {
        match view.op(term.root) {
            _ if term.code.end != term.root + 1 => {}
            Op::Int(value) => return self.constant = self.constant.wrapping_add(value.wrapping_mul(term.factor)),
            Op::Num(opcode @ (ADD | SUB | MUL | SHL | XOR)) if deeper() => {
                let (roots, code) = (view.operands::<2>(term.root), view.operand_code::<2>(term.root));
                let constant = |side: usize| view.op(roots[side]).as_int().filter(|_| code[side].len() == 1);
                let factors = match (opcode, constant(0), constant(1)) {
                    (ADD, ..) => [1, 1],
                    (SUB, ..) => [1, -1],
                    (MUL, _, Some(factor)) => [factor, 0],
                    (MUL, Some(factor), _) => [0, factor],
                    (SHL, _, Some(count)) => [1i32.wrapping_shl(count as u32), 0],
                    (XOR, _, Some(-1)) => [-1, 1],
                    _ => return self.terms.push(term),
                };
                for side in 0..2 {
                    let factor = term.factor.wrapping_mul(factors[side]);
                    self.add(view, Term { root: roots[side], code: code[side].clone(), factor }, deeper);
                }
                return;
            }
            _ => {}
        }
        self.terms.push(term);
    }

    /// Whether the terms may run in any order.
    pub fn is_free(&self, view: &View<'_>) -> bool {
        let effects: Vec<_> = self.terms.iter().map(|term| view.effects(term.code.clone())).collect();
        (0..effects.len()).all(|later| effects[..later].iter().all(|earlier| earlier.commutes(&effects[later])))
    }

    fn merge_twins(&mut self, view: &View<'_>) {
        for later in (1..self.terms.len()).rev() {
            let term = self.terms[later].clone();
            let twin = self.terms[..later].iter().position(|earlier| view.are_twins(earlier.root, term.root));
            if let Some(twin) = twin.filter(|_| view.is_copyable(term.code.clone())) {
                self.terms[twin].factor = self.terms[twin].factor.wrapping_add(term.factor);
                self.terms.remove(later);
            }
        }
        self.terms.retain(|term| term.factor != 0 || !view.effects(term.code.clone()).is_removable());
    }

    /// One of the ways to write the sum. The terms keep their order unless they are `free`.
    pub fn write(&self, view: &View<'_>, free: bool, dice: &mut Dice) -> Code {
        let mut parts: Vec<(Code, i32)> = Vec::new();
        let (mut terms, mut constant) = (self.terms.clone(), self.constant);
        let common = dice.pick(terms.iter().map(|term| term.factor).filter(|factor| factor.unsigned_abs() > 1));
        if let Some(common) = common.filter(|_| dice.chance(75)) {
            let (inner, outer): (Vec<_>, Vec<_>) = terms.iter().cloned().partition(|term| term.factor % common == 0);
            let inner_constant = if constant % common == 0 && dice.coin() { constant / common } else { 0 };
            if (free || outer.is_empty()) && inner.len() + usize::from(inner_constant != 0) > 1 {
                let inner = inner.into_iter().map(|term| Term { factor: term.factor / common, ..term }).collect();
                parts.push((Self { terms: inner, constant: inner_constant }.write(view, free, dice), common));
                (terms, constant) = (outer, constant.wrapping_sub(inner_constant.wrapping_mul(common)));
            }
        }
        parts.extend(terms.iter().map(|term| (seq![view.keep(term.code.clone())], term.factor)));
        if free && dice.coin() {
            dice.shuffle(&mut parts);
        }
        if let Some(positive) = parts.iter().position(|part| part.1 > 0).filter(|_| free && parts[0].1 < 0) {
            parts.swap(0, positive);
        }
        let starts_negative =
            parts.first().is_none_or(|part| part.1 == -1 || part.1 < 0 && constant != 0 && dice.coin());
        if constant != 0 || starts_negative {
            let place = if starts_negative {
                0
            } else if dice.coin() {
                parts.len()
            } else {
                dice.below(parts.len() + 1)
            };
            let sign = if place > 0 && dice.coin() { -1 } else { 1 };
            parts.insert(place, (seq![Op::Int(constant.wrapping_mul(sign))], sign));
        }
        let mut code = Code::new();
        for (index, (part, factor)) in parts.into_iter().enumerate() {
            let subtract = index > 0 && (factor == -1 || factor != 1 && (factor < 0) == dice.chance(85));
            code.extend(times(part, if subtract { factor.wrapping_neg() } else { factor }, dice));
            if index > 0 {
                code.extend(Op::Num(if subtract { SUB } else { ADD }));
            }
        }
        code
    }
}

fn times(code: Code, factor: i32, dice: &mut Dice) -> Code {
    match factor {
        1 => code,
        _ if factor.count_ones() == 1 && dice.chance(40) => {
            seq![code, Op::Int(factor.trailing_zeros() as i32), Op::Num(SHL)]
        }
        _ if dice.chance(25) => seq![Op::Int(factor), code, Op::Num(MUL)],
        _ => seq![code, Op::Int(factor), Op::Num(MUL)],
    }
}

/// Writes a sum another way.
pub fn rearrange(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let Op::Num(ADD | SUB | MUL | SHL | XOR) = view.op(at) else { return None };
    let mut is_root = true;
    let mut sum = Sum::of(view, at, &mut || std::mem::take(&mut is_root) || dice.chance(80));
    sum.terms.iter().all(|term| term.root != at).then_some(())?;
    sum.merge_twins(view);
    let code = sum.write(view, sum.is_free(view), dice);
    view.ops(view.tree(at)).ne(code.iter().map(|instr| instr.op)).then_some(())?;
    view.replaced(view.tree(at), code)
}

/// Whether `number` is `dividend` divided by `divisor`, and the remainder that goes with that division.
fn remainder_for(values: &Values, number: Number, dividend: Number, divisor: i32) -> Option<u8> {
    let is = |opcode: u8, by: i32| Some(number) == values.find_with(opcode, dividend, Op::Int(by));
    match () {
        () if is(DIV_S, divisor) => Some(REM_S),
        () if is(DIV_U, divisor) || divisor.count_ones() == 1 && is(SHR_U, divisor.trailing_zeros() as i32) => {
            Some(REM_U)
        }
        () => None,
    }
}

/// `x - x / c * c` becomes `x % c`, which LLVM takes apart when it has the quotient anyway.
pub fn remainder(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let Op::Num(ADD | SUB) = view.op(at) else { return None };
    let sum = Sum::of(view, at, &mut || true);
    sum.terms.iter().any(|term| term.factor.unsigned_abs() > 1).then_some(())?;
    let number = |term: &Term| view.values().number(term.root);
    let pairs = (0..sum.terms.len()).flat_map(|a| (0..sum.terms.len()).map(move |b| (a, b)));
    let (whole, quotient, divisor, opcode) = pairs.into_iter().find_map(|(whole, quotient)| {
        let (x, q) = (&sum.terms[whole], &sum.terms[quotient]);
        let divisor = q.factor.checked_div(x.factor.checked_neg()?).filter(|&d| d > 1 && q.factor % x.factor == 0)?;
        Some((whole, quotient, divisor, remainder_for(view.values(), number(q), number(x), divisor)?))
    })?;
    // The quotient still runs where it did, for the assignments in it. What is left of it folds away.
    let (x, q) = (sum.terms[whole].code.end, sum.terms[quotient].code.end);
    view.patch().insert(x, seq![Op::Int(divisor), Op::Num(opcode)]).insert(q, seq![Op::Drop, Op::Int(0)]).finish()
}
