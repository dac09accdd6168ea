//! The program that the search edits.
//!
//! A function is a flat list of instructions, as in wasm, so a copy is cheap, an expression is a range, and a value
//! may wait on the stack while statements run. Unlike wasm, branches name labels and carry no values, locals have
//! an identity apart from their index, and the ways to write one constant are a [`Spelling`] of one instruction.

mod flow;
mod function;
mod instr;
mod lower;
pub mod num;
mod read;
mod slots;
mod stacking;
mod write;

use std::sync::Arc;

use uw8_cart::{api, libretro};

pub use function::{Func, Lane, Local, Signature, VarSet};
pub(crate) use instr::seq;
pub use instr::{Code, Instr, Label, Op, Span, Spelling, Ty, Var};
pub use read::read;
pub use write::{Writer, float_spelling_holds};

/// A whole cart. Functions and globals keep their number here whatever index they are written with.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub funcs: Vec<Arc<Func>>,
    /// The functions that are written, in order.
    pub func_order: Vec<u32>,
    pub globals: Vec<Global>,
    /// The globals that are written, in order.
    pub global_order: Vec<u32>,
    pub exports: Vec<(Entry, u32)>,
    /// The function of the start section, which both instances run.
    pub start: Option<u32>,
    pub data: Arc<Vec<Segment>>,
    /// Present while something that the search does not understand depends on the input's indices.
    pub pinned: Option<Arc<Pinned>>,
    /// Whether the input plays on the libretro core, and so must not gain what that lacks.
    pub suits_libretro: bool,
}

/// A function that the player calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Upd,
    Snd,
    Start,
}

impl Entry {
    pub const ALL: [Self; 3] = [Self::Upd, Self::Snd, Self::Start];

    pub fn name(self) -> &'static str {
        match self {
            Self::Upd => "upd",
            Self::Snd => "snd",
            Self::Start => "start",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Global {
    pub mutable: bool,
    /// A constant.
    pub init: Op,
    /// All that it ever holds.
    pub values: crate::analysis::Fact,
}

impl Global {
    pub fn new(init: Op) -> Self {
        Self { mutable: true, init, values: crate::analysis::Fact::any(init.const_ty()) }
    }
}

/// Bytes that are put in memory before the cart runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    pub address: u32,
    pub bytes: Vec<u8>,
}

impl Segment {
    pub fn span(&self) -> Span {
        Span::new(self.address.into(), i64::from(self.address) + self.bytes.len() as i64)
    }
}

/// The parts of the input that pass through as they are, and the indices that they fix.
#[derive(Debug, Default)]
pub struct Pinned {
    /// The contents of the type, import, table and element sections, by id.
    pub sections: Vec<(u8, Vec<u8>)>,
    /// Each type, if the search understands it.
    pub types: Vec<Option<Signature>>,
    /// For each imported function, the call and its type.
    pub imports: Vec<(Op, u32)>,
    pub global_imports: u32,
    pub func_types: Vec<u32>,
    /// Functions that a table may hold.
    pub in_table: Vec<u32>,
}

impl Program {
    pub fn func(&self, id: u32) -> &Func {
        &self.funcs[id as usize]
    }

    pub fn set_func(&mut self, id: u32, func: Func) {
        self.funcs[id as usize] = Arc::new(func);
    }

    /// The functions that are written, with their numbers.
    pub fn live_funcs(&self) -> impl Iterator<Item = (u32, &Func)> {
        self.func_order.iter().map(|&id| (id, self.func(id)))
    }

    /// Makes every call count as able to do anything, until the program is annotated again.
    pub fn forget_effects(&mut self) {
        self.funcs.iter_mut().for_each(|func| Arc::make_mut(func).effects = crate::analysis::Effects::anything());
    }

    /// The functions that are written, each after those that it calls, as far as cycles allow.
    pub fn callees_first(&self) -> Vec<u32> {
        let (mut order, mut visited) = (Vec::new(), vec![false; self.funcs.len()]);
        let mut pending: Vec<_> = self.func_order.iter().map(|&id| (id, false)).collect();
        while let Some((id, callees_done)) = pending.pop() {
            if callees_done {
                order.push(id);
            } else if !std::mem::replace(&mut visited[id as usize], true) {
                pending.push((id, true));
                pending.extend(self.func(id).callees().map(|callee| (callee, false)));
            }
        }
        order
    }

    /// For each function, whether direct calls lead to it from `pending`.
    pub fn reachable(&self, mut pending: Vec<u32>) -> Vec<bool> {
        let mut reached = vec![false; self.funcs.len()];
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut reached[id as usize], true) {
                pending.extend(self.func(id).callees());
            }
        }
        reached
    }

    pub fn export(&self, entry: Entry) -> Option<u32> {
        self.exports.iter().find(|export| export.0 == entry).map(|export| export.1)
    }

    /// Whether anything but a direct call can run this function.
    pub fn is_root(&self, id: u32) -> bool {
        self.start == Some(id)
            || self.exports.iter().any(|export| export.1 == id)
            || self.pinned.as_ref().is_some_and(|pinned| pinned.in_table.contains(&id))
    }

    /// Whether every function's code is understood.
    pub fn is_transparent(&self) -> bool {
        self.live_funcs().all(|(_, func)| func.opaque.is_none())
    }

    /// Whether a move may bring in this platform call.
    pub fn can_call(&self, api: Op) -> bool {
        let is_imported = self.pinned.as_ref().is_none_or(|pinned| pinned.imports.iter().any(|import| import.0 == api));
        is_imported && !(self.suits_libretro && api == const { Op::api(libretro::MISSING_CALL) })
    }

    /// The most parameters of a base type that a move may bring in.
    pub fn max_base_params(&self) -> usize {
        if self.suits_libretro { libretro::MAX_BASE_PARAMS } else { api::MAX_BASE_PARAMS }
    }

    /// The type of what `op` calls, unless that is the platform.
    fn callee_signature(&self, op: Op) -> &Signature {
        let pinned = || self.pinned.as_deref().expect("only pinned programs call by index");
        let ty = match op {
            Op::Call(id) => return &self.func(id).signature,
            Op::Import(index) => pinned().imports[index as usize].1,
            Op::CallIndirect(ty) => ty,
            _ => unreachable!("{op:?} is not a call"),
        };
        pinned().types[ty as usize].as_ref().expect("callers of other types are opaque")
    }

    /// How many values `op` takes, and what it leaves. A construct leaves its value at its `End`, which this omits.
    #[inline(always)]
    pub fn arity(&self, func: &Func, op: Op) -> (usize, Option<Ty>) {
        match op {
            Op::Int(_) | Op::Float(_) | Op::Long(_) | Op::Double(_) => (0, op.const_ty()),
            Op::Get(var) => (0, Some(func.ty(var))),
            Op::Tee(var) => (1, Some(func.ty(var))),
            Op::GlobalGet(id) => (0, self.globals[id as usize].init.const_ty()),
            Op::Set(_) | Op::GlobalSet(_) | Op::Drop | Op::If(..) | Op::BrIf(_) | Op::BrTable(_) | Op::Return => {
                (1, None)
            }
            Op::Num(opcode) => num::arity(opcode),
            Op::Load(opcode, _) => (1, Some(num::access(opcode).0)),
            Op::Store(..) => (2, None),
            Op::Select(ty) => (3, Some(ty)),
            Op::Fill | Op::Copy => (3, None),
            Op::Api(index) => {
                let function = &api::FUNCTIONS[usize::from(index)];
                (function.params.len(), function.result.map(Ty::from))
            }
            Op::Call(_) | Op::Import(_) | Op::CallIndirect(_) => {
                let signature = self.callee_signature(op);
                (signature.params.len() + usize::from(matches!(op, Op::CallIndirect(_))), signature.result)
            }
            Op::Block(..) | Op::Loop(..) | Op::Else(_) | Op::End(_) | Op::Br(_) | Op::Unreachable => (0, None),
        }
    }
}
