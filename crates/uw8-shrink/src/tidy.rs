//! The clean-up after each move: what is never worth keeping goes, so that moves need not remove it themselves.

use crate::analysis::{Analyses, View, last_value, outer_effects};
use crate::ir::num::{self, *};
use crate::ir::{Code, Func, Instr, Label, Op, Program, Spelling};

/// A function with its analyses.
#[derive(Clone)]
pub struct Draft {
    pub func: Func,
    pub analyses: Analyses,
}

impl Draft {
    pub fn view<'a>(&'a self, program: &'a Program) -> View<'a> {
        View::new(program, &self.func, &self.analyses)
    }
}

/// Folds constants, and removes dead code, dead assignments, needless branches and unused labels.
pub fn tidy(program: &Program, mut func: Func) -> Draft {
    if func.labels as usize > func.code.len() / 4 + 16 {
        func.compact_labels();
    }
    loop {
        func = tidy_lightly(program, func);
        let analyses = Analyses::new(program, &func);
        match without_dead(&View::new(program, &func, &analyses)) {
            Some(smaller) => func = smaller,
            None => return Draft { func, analyses },
        }
    }
}

/// The part of [`tidy`] that needs no analysis.
pub fn tidy_lightly(program: &Program, mut func: Func) -> Func {
    while peephole(program, &mut func) {}
    func.settle();
    func
}

fn without_dead(view: &View<'_>) -> Option<Func> {
    let mut patch = None;
    for at in 0..view.len() {
        let dead = |var: u8| view.live(at + 1) >> var & 1 == 0;
        let instead = match view.op(at) {
            Op::Tee(var) if dead(var) => None,
            Op::Set(var) if dead(var) => Some(Op::Drop),
            Op::Br(label) if view.height(at) == 0 && view.leads_to(at + 1, label) => None,
            Op::BrIf(label) if view.leads_to(at + 1, label) => Some(Op::Drop),
            _ => continue,
        };
        patch.get_or_insert_with(|| view.patch()).set(at, instead.map(Instr::from));
    }
    patch?.finish()
}

/// One pass over the code. Returns whether it removed a branch, which may leave a label unused.
fn peephole(program: &Program, func: &mut Func) -> bool {
    let code = std::mem::take(&mut func.code);
    let mut uses = vec![0u32; func.labels as usize];
    uses[0] = 1;
    code.iter().flat_map(|instr| func.targets(&instr.op)).for_each(|&label| uses[label as usize] += 1);
    let mut pass = Peephole { program, func, out: Code::with_capacity(code.len() + 8), again: false };
    let closer = |from: usize, label: Label| {
        let closes = |instr: &Instr| instr.op == Op::Else(label) || instr.op == Op::End(label);
        from + code[from..].iter().position(closes).expect("a construct is closed")
    };
    let mut unwrapped = vec![false; uses.len()];
    // The `if`s that have become blocks around their first arm.
    let mut always_taken = Vec::new();
    let mut at = 0;
    while let Some(&instr) = code.get(at) {
        at += 1;
        match (instr.op, pass.last()) {
            (Op::End(label), _) if unwrapped[label as usize] => {}
            (Op::Else(label), _) if always_taken.contains(&label) => at = closer(at, label),
            (op, last) if last.diverts() && !op.closes() => {
                pass.again = true;
                if let Some((label, _)) = op.opens() {
                    at += 1 + code[at..].iter().position(|instr| instr.op == Op::End(label)).unwrap_or(0);
                }
            }
            (Op::Block(label, _) | Op::Loop(label, _), _) if uses[label as usize] == 0 => {
                unwrapped[label as usize] = true
            }
            (Op::If(label, ty), Op::Int(condition)) => {
                pass.out.pop();
                pass.out.push(instr.with(Op::Block(label, ty)));
                pass.again = true;
                if condition == 0 {
                    at = closer(at, label);
                    at += usize::from(code[at].op == Op::Else(label));
                } else {
                    always_taken.push(label);
                }
            }
            _ => pass.push(instr),
        }
    }
    let Peephole { out, again, .. } = pass;
    func.code = out;
    again
}

const FMOD: Op = Op::api("fmod");

/// What the platform's `fmod` gives, unless it is a NaN.
fn fmod(a: f32, b: f32) -> Option<f32> {
    Some(a - (a / b).floor() * b).filter(|rest| !rest.is_nan())
}

struct Peephole<'a> {
    program: &'a Program,
    func: &'a Func,
    out: Code,
    again: bool,
}

impl Peephole<'_> {
    /// The operation `back` places from the end, or a neutral one.
    #[inline]
    fn recent(&self, back: usize) -> Op {
        self.out.len().checked_sub(back).map_or(Op::End(0), |at| self.out[at].op)
    }

    fn last(&self) -> Op {
        self.recent(1)
    }

    /// Replaces the last `count` instructions and `instr` by `ops`.
    fn rewrite<const N: usize>(&mut self, count: usize, instr: Instr, ops: [Op; N]) {
        self.out.truncate(self.out.len() - count);
        ops.into_iter().for_each(|op| self.push(instr.with(op)));
        if let Some(last) = self.out.last_mut() {
            last.touched = true;
        }
    }

    #[inline]
    fn push(&mut self, instr: Instr) {
        match (self.last(), instr.op) {
            (Op::Set(a), Op::Get(b)) if a == b => self.rewrite(1, self.out[self.out.len() - 1], [Op::Tee(a)]),
            (Op::Get(a), Op::Set(b)) if a == b => self.rewrite(1, instr, []),
            (Op::GlobalGet(a), Op::GlobalSet(b)) if a == b => self.rewrite(1, instr, []),
            (Op::Get(a) | Op::Tee(a), Op::Tee(b)) if a == b => {}
            (Op::Tee(a), Op::Set(b)) if a == b => self.rewrite(1, instr, [Op::Set(a)]),
            (_, Op::Num(opcode)) => self.arithmetic(instr, opcode),
            (Op::Float(b), FMOD)
                if let Some(rest) = self.recent(2).as_float().and_then(|a| fmod(a, f32::from_bits(b))) =>
            {
                self.rewrite(2, instr, [Op::float(rest)]);
            }
            (_, Op::Drop) => self.drop(instr),
            (_, Op::BrIf(_) | Op::If(..) | Op::Select(_)) => self.test(instr),
            (Op::Else(a), Op::End(b)) if a == b => self.rewrite(1, instr, [instr.op]),
            (Op::If(a, None), Op::End(b)) if a == b => self.rewrite(1, instr, [Op::Drop]),
            (Op::Br(to), Op::End(label)) if self.recent(2) == Op::If(label, None) && to != label => {
                let opener = self.out[self.out.len() - 2];
                self.rewrite(2, opener.inverted(opener.op), [Op::BrIf(to)]);
            }
            (Op::If(a, None), Op::Else(b)) if a == b => {
                let opener = self.out[self.out.len() - 1];
                self.rewrite(1, opener.inverted(opener.op), [Op::Num(EQZ), opener.op]);
            }
            _ => self.out.push(instr),
        }
    }

    fn arithmetic(&mut self, instr: Instr, opcode: u8) {
        let (third, second, last) = (self.recent(3), self.recent(2), self.last());
        let operands = num::arity(opcode).0;
        if last.is_const()
            && let Some(result) = num::fold(opcode, &[second, last][2 - operands..])
        {
            let spelling = self.spelling_of_fold(opcode, result);
            self.rewrite(operands, instr, [result]);
            let folded = self.out.last_mut().expect("the result was pushed");
            folded.spelling = spelling.unwrap_or(folded.spelling);
            return;
        }
        let offset = |opcode: u8, value: i32| if opcode == ADD { value } else { value.wrapping_neg() };
        match (third, second, last, opcode) {
            (_, _, Op::Int(0), ADD | SUB | OR | XOR | SHL | SHR_S | SHR_U)
            | (_, _, Op::Int(1), MUL | DIV_S | DIV_U)
            | (_, _, Op::Int(-1), AND)
            | (_, _, Op::Float(0x3f80_0000), F_MUL | F_DIV)
            | (_, _, Op::Float(0), F_SUB)
            | (_, _, Op::Num(F_NEG), F_NEG) => self.rewrite(1, instr, []),
            (_, Op::Int(0), Op::Get(_), ADD | OR | XOR) | (_, Op::Int(1), Op::Get(_), MUL) => {
                self.rewrite(2, instr, [last])
            }
            (_, _, Op::Num(FLOAT_BITS), FROM_BITS) | (_, _, Op::Num(FROM_BITS), FLOAT_BITS) => {
                self.rewrite(1, instr, [])
            }
            (_, _, Op::Num(F_NEG), F_ADD | F_SUB) => self.rewrite(1, instr, [Op::Num(F_ADD ^ F_SUB ^ opcode)]),
            (Op::Int(a), Op::Num(first @ (ADD | SUB)), Op::Int(b), ADD | SUB) => {
                let sum = offset(first, a).wrapping_add(offset(opcode, b));
                self.rewrite(3, instr, [Op::Int(offset(opcode, sum)), instr.op]);
            }
            (Op::Int(a), Op::Num(first @ (ADD | SUB)), Op::Int(b), EQ | NE) => {
                self.rewrite(3, instr, [Op::Int(b.wrapping_sub(offset(first, a))), instr.op]);
            }
            (Op::Int(a), Op::Num(first), Op::Int(b), MUL | AND | OR | XOR) if first == opcode => {
                self.rewrite(3, instr, [Op::Int(a), Op::Int(b), instr.op, instr.op]);
            }
            (_, _, Op::Num(test), EQZ) if num::inverse(test).is_some() => {
                self.rewrite(1, instr, [Op::Num(num::inverse(test).unwrap_or(test))]);
            }
            (_, Op::Num(test), Op::Num(EQZ), EQZ) if num::is_test(test) => self.rewrite(1, instr, []),
            _ => self.out.push(instr),
        }
    }

    /// The spelling that writes a folded float as the code that it was folded from, if there is one.
    fn spelling_of_fold(&self, opcode: u8, result: Op) -> Option<Spelling> {
        let whole = |back: usize| self.recent(back).as_float().map(|value| value as i16);
        let spelling = match opcode {
            CONVERT_S | CONVERT_U => {
                Spelling::Converted { value: self.last().as_int()?, unsigned: opcode == CONVERT_U }
            }
            F_DIV => Spelling::Ratio { numerator: whole(2)?, denominator: whole(1)? },
            F_SQRT => Spelling::Root(whole(1)?),
            _ => return None,
        };
        crate::ir::float_spelling_holds(result, spelling).then_some(spelling)
    }

    /// An instruction whose last operand is a condition.
    fn test(&mut self, instr: Instr) {
        match (self.recent(2), self.last(), instr.op) {
            (Op::Num(EQZ), Op::Num(EQZ), _) | (Op::Int(0), Op::Num(NE), _) => {
                self.out.truncate(self.out.len() - 2);
                self.again = true;
                self.out.push(instr);
            }
            (_, Op::Int(condition), Op::BrIf(label)) => {
                self.again = true;
                if condition == 0 { self.rewrite(1, instr, []) } else { self.rewrite(1, instr, [Op::Br(label)]) }
            }
            (_, Op::Int(condition), Op::Select(_)) => {
                self.out.pop();
                if condition == 0 {
                    let second = self.out.split_off(last_value(self.program, self.func, &self.out).0);
                    self.push(instr.with(Op::Drop));
                    self.out.extend(second);
                } else {
                    self.push(instr.with(Op::Drop));
                }
            }
            _ => self.out.push(instr),
        }
    }

    /// Removes as much as it can of the code whose value is dropped.
    fn drop(&mut self, instr: Instr) {
        // The drops still to be placed, and the statements that they were moved above.
        let (mut drops, mut passed) = (1, Vec::new());
        while drops > 0 {
            let last = self.out[self.out.len() - 1];
            let (operands, ty) = self.program.arity(self.func, last.op);
            let effects = outer_effects(self.program, &last, self.recent(2));
            if let Op::Tee(var) = last.op {
                self.out.pop();
                self.out.push(last.with(Op::Set(var)));
                drops -= 1;
            } else if ty.is_some() && effects.is_removable() {
                self.out.pop();
                drops = drops + operands - 1;
            } else if ty.is_none() && !last.op.is_control() {
                let start = (0..operands)
                    .fold(self.out.len() - 1, |end, _| last_value(self.program, self.func, &self.out[..end]).0);
                passed.push(self.out.split_off(start));
            } else {
                self.out.extend(std::iter::repeat_n(instr, drops));
                drops = 0;
            }
        }
        self.out.extend(passed.into_iter().rev().flatten());
    }
}
