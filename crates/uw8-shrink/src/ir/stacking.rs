//! Locals that live on the stack: as parameters of blocks and `if`s, and as results of those and of loops.
//!
//! The base module's function types serve as block types too, so a value can cross a bracket without any `set` or
//! `get`. A loop takes no parameters, since a branch to such a loop hangs the libretro core.
//!
//! To every move, a stacked local is a local like any other. Only here is it checked that each read finds
//! the value of the last assignment on top of the stack, so that neither needs an instruction.

use super::{Func, Label, Local, Op, Program, Signature, Ty, Var};

/// What writing a function with stacked locals takes.
#[derive(Default)]
pub struct Stacking {
    /// The positions after which a dead value is dropped.
    pub drops: Vec<usize>,
    /// The base type of each construct that takes or leaves a stacked local.
    pub types: Vec<(Label, u32)>,
}

/// A place on the stack: the value of a stacked local, or an operand.
type Entry = Option<Var>;

struct Frame {
    label: Label,
    opener: Op,
    base: usize,
    params: Vec<Entry>,
    results: Vec<Entry>,
    has_else: bool,
}

impl Func {
    pub fn is_stacked(&self, var: Var) -> bool {
        self.locals[usize::from(var)].slot == Local::STACKED
    }

    pub fn has_stacked(&self) -> bool {
        self.locals.iter().any(|local| local.slot == Local::STACKED)
    }

    pub fn new_stacked_var(&mut self, ty: Ty) -> Option<Var> {
        let var = self.new_var(ty)?;
        self.locals[usize::from(var)].slot = Local::STACKED;
        Some(var)
    }

    /// Nothing if some stacked local is out of reach where it is used. Such a function cannot be written.
    pub fn stacking(&self, program: &Program) -> Option<Stacking> {
        if !self.has_stacked() {
            return Some(Stacking::default());
        }
        let stacked = |at: usize| Some((at, self.code[at].op.var().filter(|&var| self.is_stacked(var))?));
        let uses = (0..self.code.len()).filter_map(stacked).collect();
        let mut run = Run { func: self, uses, stack: Vec::new(), frames: Vec::new(), stacking: Stacking::default() };
        for at in 0..self.code.len() {
            run.step(program, at)?;
        }
        Some(run.stacking).filter(|stacking| stacking.types.is_empty() || program.pinned.is_none())
    }
}

struct Run<'a> {
    func: &'a Func,
    uses: Vec<(usize, Var)>,
    stack: Vec<Entry>,
    frames: Vec<Frame>,
    stacking: Stacking,
}

impl Run<'_> {
    fn own(&mut self) -> &mut [Entry] {
        &mut self.stack[self.frames.last().map_or(0, |frame| frame.base)..]
    }

    fn is_read_next(&self, var: Var, after: usize) -> bool {
        let next = self.uses.iter().find(|&&(at, used)| at > after && used == var);
        next.is_some_and(|&(at, _)| self.func.code[at].op == Op::Get(var))
    }

    fn step(&mut self, program: &Program, at: usize) -> Option<()> {
        let op = self.func.code[at].op;
        if let Some(var) = op.var().filter(|&var| self.func.is_stacked(var)) {
            let is_held = self.stack.contains(&Some(var));
            let mut own = self.own().iter_mut().rev();
            match op {
                Op::Set(_) if !is_held => *own.next().filter(|top| top.is_none())? = Some(var),
                Op::Get(_) => *own.take_while(|entry| entry.is_some()).find(|entry| **entry == Some(var))? = None,
                _ => return None,
            }
            return Some(());
        }
        let (operands, result) = program.arity(self.func, op);
        for _ in 0..operands {
            self.own().last().filter(|top| top.is_none())?;
            self.stack.pop();
        }
        self.stack.extend(result.map(|_| None));
        let mut count = None;
        for target in self.func.targets(&op) {
            let frame = self.frames.iter().rfind(|frame| frame.label == *target)?;
            let carried = if matches!(frame.opener, Op::Loop(..)) { &frame.params } else { &frame.results };
            let agrees = *count.get_or_insert(carried.len()) == carried.len();
            (agrees && self.stack[self.frames.last()?.base..].ends_with(carried)).then_some(())?;
        }
        match op {
            Op::Block(label, ty) | Op::Loop(label, ty) | Op::If(label, ty) => self.open(program, at, label, ty)?,
            Op::Else(_) | Op::End(_) => self.close(at)?,
            Op::BrIf(_) => {}
            _ => return Some(()),
        }
        while let Some(&Some(var)) = self.own().last()
            && !self.is_read_next(var, at)
        {
            self.stack.pop();
            self.stacking.drops.push(at);
        }
        Some(())
    }

    fn open(&mut self, program: &Program, at: usize, label: Label, ty: Option<Ty>) -> Option<()> {
        let end = at + self.func.code[at..].iter().position(|instr| instr.op == Op::End(label))?;
        let inside: Vec<_> = self.uses.iter().filter(|used| (at..end).contains(&used.0)).map(|used| used.1).collect();
        let taken = self.own().iter().rev().take_while(|entry| entry.is_some_and(|var| inside.contains(&var))).count();
        let most = if matches!(self.func.code[at].op, Op::Loop(..)) { 0 } else { program.max_base_params() };
        if taken > most {
            return None;
        }
        let left = inside.iter().copied().find(|&var| self.is_read_next(var, end));
        let base = self.stack.len() - taken;
        let params = self.stack[base..].to_vec();
        let results: Vec<_> = ty.map(|_| None).into_iter().chain(left.map(Some)).collect();
        if taken > 0 || left.is_some() {
            let params = params.iter().flatten().map(|&var| self.func.ty(var)).collect();
            let signature = Signature { params, result: ty.or(left.map(|var| self.func.ty(var))) };
            self.stacking.types.push((label, signature.base_type().filter(|_| results.len() < 2)?));
        }
        self.frames.push(Frame { label, opener: self.func.code[at].op, base, params, results, has_else: false });
        Some(())
    }

    fn close(&mut self, at: usize) -> Option<()> {
        let frame = self.frames.last_mut()?;
        (self.func.code[at - 1].op.diverts() || self.stack[frame.base..] == frame.results).then_some(())?;
        self.stack.truncate(frame.base);
        if matches!(self.func.code[at].op, Op::Else(_)) {
            frame.has_else = true;
            self.stack.extend(&frame.params);
        } else {
            let passes_through = matches!(frame.opener, Op::If(..)) && !frame.has_else;
            (!passes_through || frame.params == frame.results).then_some(())?;
            frame.results.iter().all(|result| result.is_none() || !self.stack.contains(result)).then_some(())?;
            self.stack.extend(&frame.results);
            self.frames.pop();
        }
        Some(())
    }
}
