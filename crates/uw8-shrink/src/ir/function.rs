//! A function: its code, its locals and how often it runs.

use std::sync::Arc;

use uw8_cart::api;

use super::{Code, Label, Op, Ty, Var};
use crate::analysis::{Effects, Fact};

/// A set of locals, one bit each.
pub type VarSet = u128;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub params: Vec<Ty>,
    pub result: Option<Ty>,
}

impl Signature {
    /// The index of this type in the base module.
    pub fn base_type(&self) -> Option<u32> {
        let floats = self.params.iter().take_while(|&&ty| ty == Ty::F32).count();
        let ints = self.params[floats..].iter().take_while(|&&ty| ty == Ty::I32).count();
        let result = match self.result {
            Some(ty) => Some(ty.base()?),
            None => None,
        };
        api::base_type(floats, ints, result).filter(|_| floats + ints == self.params.len())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Local {
    pub ty: Ty,
    /// The index that it is written with.
    pub slot: u32,
}

impl Local {
    /// The slot of a local that nothing uses.
    pub const FREE: u32 = u32::MAX;
    /// The slot of a new local, until [`Func::settle`] finds it one.
    pub const NEW: u32 = u32::MAX - 1;
    /// The slot of a local that lives on the stack.
    pub const STACKED: u32 = u32::MAX - 2;

    pub fn has_slot(&self) -> bool {
        self.slot < Self::STACKED
    }
}

/// Work that is held to the slowdown limit by itself.
#[derive(Clone, Copy, Debug)]
pub enum Lane {
    Picture,
    Sound,
    Setup,
}

impl Lane {
    /// In the order of every array that has an entry for each.
    pub const ALL: [Self; 3] = [Self::Picture, Self::Sound, Self::Setup];
}

#[derive(Clone, Debug, Default)]
pub struct Func {
    pub signature: Arc<Signature>,
    /// `Block(0)`, the body, `End(0)`. Nothing but the end of its sequence follows an instruction that diverts.
    pub code: Code,
    /// Parameters first.
    pub locals: Vec<Local>,
    /// For each type, the number of locals to declare, as far as the slots in use allow.
    pub declared: [u8; 4],
    /// The labels of each `BrTable`, the default last.
    pub tables: Vec<Vec<Label>>,
    /// One more than the highest label.
    pub labels: Label,
    /// What a call may do. Moves only ever shrink it, so it stays true until it is worked out again.
    pub effects: Effects,
    /// What its callers pass for each parameter, if they are all known.
    pub given: Arc<[Fact]>,
    /// Whether `snd` may run it.
    pub in_sound: bool,
    /// Calls in the trial run, for each [`Lane`].
    pub calls: [f32; 3],
    /// The body as it was read, if the search does not understand it. `code` then only lists its calls.
    pub opaque: Option<Arc<Opaque>>,
}

#[derive(Debug)]
pub struct Opaque {
    pub body: Vec<u8>,
    /// The positions of its operators in the input.
    pub origins: std::ops::Range<u32>,
}

impl Func {
    pub const MAX_LOCALS: usize = VarSet::BITS as usize;

    pub fn params(&self) -> usize {
        self.signature.params.len()
    }

    pub fn ty(&self, var: Var) -> Ty {
        self.locals[usize::from(var)].ty
    }

    /// The locals in use that can be read anywhere, parameters included.
    pub fn vars(&self) -> impl Iterator<Item = Var> {
        (0..self.locals.len())
            .filter(|&var| !matches!(self.locals[var].slot, Local::FREE | Local::STACKED))
            .map(|var| var as Var)
    }

    pub fn new_label(&mut self) -> Label {
        self.labels += 1;
        self.labels - 1
    }

    /// A local that nothing uses yet, and which therefore starts at zero.
    pub fn new_var(&mut self, ty: Ty) -> Option<Var> {
        let local = Local { ty, slot: Local::NEW };
        let var = self.locals.iter().position(|local| local.slot == Local::FREE).unwrap_or(self.locals.len());
        match self.locals.get_mut(var) {
            Some(free) => *free = local,
            None if var < Self::MAX_LOCALS => self.locals.push(local),
            None => return None,
        }
        Some(var as Var)
    }

    /// The labels that `op` may branch to.
    pub fn targets<'a>(&'a self, op: &'a Op) -> &'a [Label] {
        match op {
            Op::Br(label) | Op::BrIf(label) => std::slice::from_ref(label),
            Op::BrTable(table) => &self.tables[*table as usize],
            _ => &[],
        }
    }

    pub fn forget_touches(&mut self) {
        self.code.iter_mut().for_each(|instr| instr.touched = false);
    }

    pub fn callees(&self) -> impl Iterator<Item = u32> {
        self.code.iter().filter_map(|instr| if let Op::Call(id) = instr.op { Some(id) } else { None })
    }

    /// A copy of everything but the code.
    pub fn without_code(&self) -> Self {
        Self {
            signature: self.signature.clone(),
            code: Code::new(),
            locals: self.locals.clone(),
            tables: self.tables.clone(),
            given: self.given.clone(),
            opaque: None,
            ..*self
        }
    }

    /// Numbers the labels from zero again, so that tables indexed by them stay short.
    pub fn compact_labels(&mut self) {
        let mut renamed = vec![0; self.labels as usize];
        self.labels = 0;
        for instr in &mut self.code {
            if let Some((label, _)) = instr.op.opens() {
                renamed[label as usize] = self.labels;
                self.labels += 1;
            }
            if let Some(label) = instr.op.label_mut() {
                *label = renamed[*label as usize];
            }
        }
        self.tables.iter_mut().flatten().for_each(|label| *label = renamed[*label as usize]);
    }
}
