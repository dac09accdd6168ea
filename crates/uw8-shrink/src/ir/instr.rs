//! Instructions, and what the search remembers about each.

use std::ops::Range;

use uw8_cart::api;

/// A local's identity within its function.
pub type Var = u8;
/// A block's, loop's or `if`'s identity within its function. Label 0 is the body.
pub type Label = u32;
pub type Code = Vec<Instr>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    I32,
    I64,
    F32,
    F64,
}

impl Ty {
    pub fn byte(self) -> u8 {
        0x7f - self as u8
    }

    pub fn zero(self) -> Op {
        self.constant(0)
    }

    /// The constant of this type that has these bits.
    pub fn constant(self, bits: u64) -> Op {
        match self {
            Self::I32 => Op::Int(bits as i32),
            Self::I64 => Op::Long(bits as i64),
            Self::F32 => Op::Float(bits as u32),
            Self::F64 => Op::Double(bits),
        }
    }

    /// The type as the base module knows it.
    pub fn base(self) -> Option<api::Type> {
        match self {
            Self::I32 => Some(api::Type::I32),
            Self::F32 => Some(api::Type::F32),
            Self::I64 | Self::F64 => None,
        }
    }
}

impl From<api::Type> for Ty {
    fn from(ty: api::Type) -> Self {
        match ty {
            api::Type::I32 => Self::I32,
            api::Type::F32 => Self::F32,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Int(i32),
    Long(i64),
    /// An `f32` as its bits.
    Float(u32),
    /// An `f64` as its bits.
    Double(u64),
    Get(Var),
    Set(Var),
    Tee(Var),
    GlobalGet(u32),
    GlobalSet(u32),
    /// Arithmetic, by an opcode of [`super::num`].
    Num(u8),
    /// Opcode and offset.
    Load(u8, u32),
    /// Opcode and offset.
    Store(u8, u32),
    Fill,
    Copy,
    Select(Ty),
    Drop,
    /// A call to an entry of the platform table.
    Api(u8),
    /// A call to any other import.
    Import(u32),
    Call(u32),
    /// A call through the table, by type index.
    CallIndirect(u32),
    Block(Label, Option<Ty>),
    Loop(Label, Option<Ty>),
    If(Label, Option<Ty>),
    Else(Label),
    End(Label),
    Br(Label),
    BrIf(Label),
    /// An index into the function's tables.
    BrTable(u32),
    /// Returns a value. Without one, a return is `Br(0)`.
    Return,
    Unreachable,
}

impl Op {
    pub fn float(value: f32) -> Self {
        Self::Float(value.to_bits())
    }

    /// The call to the platform function of this name.
    pub const fn api(name: &str) -> Self {
        Self::Api(api::index_of(name).expect("a name in the platform table") as u8)
    }

    pub fn const_ty(self) -> Option<Ty> {
        match self {
            Self::Int(_) => Some(Ty::I32),
            Self::Long(_) => Some(Ty::I64),
            Self::Float(_) => Some(Ty::F32),
            Self::Double(_) => Some(Ty::F64),
            _ => None,
        }
    }

    pub fn is_const(self) -> bool {
        self.const_ty().is_some()
    }

    pub fn as_int(self) -> Option<i32> {
        if let Self::Int(value) = self { Some(value) } else { None }
    }

    pub fn as_float(self) -> Option<f32> {
        if let Self::Float(bits) = self { Some(f32::from_bits(bits)) } else { None }
    }

    /// The local that this reads or writes.
    pub fn var(self) -> Option<Var> {
        if let Self::Get(var) | Self::Set(var) | Self::Tee(var) = self { Some(var) } else { None }
    }

    /// The local that this writes.
    pub fn assigns(self) -> Option<Var> {
        if let Self::Set(var) | Self::Tee(var) = self { Some(var) } else { None }
    }

    pub fn var_mut(&mut self) -> Option<&mut Var> {
        if let Self::Get(var) | Self::Set(var) | Self::Tee(var) = self { Some(var) } else { None }
    }

    /// The label and result of the construct that this opens.
    pub fn opens(self) -> Option<(Label, Option<Ty>)> {
        match self {
            Self::Block(label, ty) | Self::Loop(label, ty) | Self::If(label, ty) => Some((label, ty)),
            _ => None,
        }
    }

    /// The same opener with another result.
    pub fn with_result(self, ty: Option<Ty>) -> Self {
        match self {
            Self::Block(label, _) => Self::Block(label, ty),
            Self::Loop(label, _) => Self::Loop(label, ty),
            Self::If(label, _) => Self::If(label, ty),
            _ => unreachable!("{self:?} opens nothing"),
        }
    }

    pub fn label_mut(&mut self) -> Option<&mut Label> {
        match self {
            Self::Block(label, _) | Self::Loop(label, _) | Self::If(label, _) => Some(label),
            Self::Else(label) | Self::End(label) | Self::Br(label) | Self::BrIf(label) => Some(label),
            _ => None,
        }
    }

    /// Whether this ends a sequence of instructions.
    pub fn closes(self) -> bool {
        matches!(self, Self::Else(_) | Self::End(_))
    }

    /// Whether the next instruction never follows this one.
    pub fn diverts(self) -> bool {
        matches!(self, Self::Br(_) | Self::BrTable(_) | Self::Return | Self::Unreachable)
    }

    pub fn is_control(self) -> bool {
        self.opens().is_some() || self.closes() || self.diverts() || matches!(self, Self::BrIf(_))
    }
}

/// How an instruction is written, among ways that mean the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spelling {
    #[default]
    Plain,
    /// An `f32` as this integer, converted.
    Converted { value: i32, unsigned: bool },
    /// An `f32` as the quotient of two converted integers.
    Ratio { numerator: i16, denominator: i16 },
    /// An `f32` as the square root of a converted integer.
    Root(i16),
    /// A block's result as an index of the base types.
    TypeIndex,
    /// An alignment hint other than zero.
    Aligned(u8),
    /// A `tee` as `set` and `get`, or a return as a branch.
    Long,
}

/// A range of addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const ALL: Self = Self::of(api::memory::ALL);
    pub const EMPTY: Self = Self { start: u32::MAX, end: 0 };

    pub const fn of(range: Range<u32>) -> Self {
        Self { start: range.start, end: range.end }
    }

    /// The part of `start..end` that lies in memory.
    pub fn new(start: i64, end: i64) -> Self {
        let clamp = |address: i64| address.clamp(0, api::memory::SIZE.into()) as u32;
        Self { start: clamp(start), end: clamp(end) }
    }

    /// Whether only the cart's own code looks at this memory.
    pub fn is_private(self) -> bool {
        self.start < self.end
            && [api::memory::LOW_USER, api::memory::USER].into_iter().any(|user| Self::of(user).contains(self))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start.max(other.start) < self.end.min(other.end)
    }

    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn hull(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    pub fn intersect(self, other: Self) -> Self {
        Self { start: self.start.max(other.start), end: self.end.min(other.end) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Instr {
    pub op: Op,
    pub spelling: Spelling,
    /// Proved not to trap where it stands.
    pub safe: bool,
    /// Written or moved by the move that is being made.
    pub touched: bool,
    /// The memory that it can touch through its operands, where it stands.
    pub reach: Span,
    /// How often it jumps for each time that it goes on. An `if` or `select` jumps when its condition is false.
    pub odds: f32,
    /// The input operator that it came from.
    pub origin: u32,
}

impl Instr {
    pub const NO_ORIGIN: u32 = u32::MAX;

    /// The same instruction with another operation, spelled the likeliest way.
    pub fn with(self, op: Op) -> Self {
        let keeps = op.opens().is_some() && self.op.opens().is_some();
        Self { op, spelling: if keeps { self.spelling } else { Self::from(op).spelling }, touched: true, ..self }
    }

    /// The same decision, made by `op` with the opposite sense of jumping.
    pub fn inverted(self, op: Op) -> Self {
        Self { odds: 1.0 / self.odds, ..self.with(op) }
    }

    /// The same decision with other odds, kept away from certainty.
    pub fn with_odds(self, odds: f32) -> Self {
        Self { odds: odds.clamp(1e-9, 1e9), touched: true, ..self }
    }

    /// Makes this instruction stand for `twin` as well.
    pub fn absorb(&mut self, twin: &Self) {
        self.safe &= twin.safe;
        self.reach = self.reach.hull(twin.reach);
    }
}

impl From<Op> for Instr {
    fn from(op: Op) -> Self {
        let whole = op.as_float().map(|value| Spelling::Converted { value: value as i32, unsigned: false });
        let spelling = whole.filter(|&whole| super::float_spelling_holds(op, whole)).unwrap_or_default();
        Self { op, spelling, safe: false, touched: true, reach: Span::ALL, odds: 1.0, origin: Self::NO_ORIGIN }
    }
}

impl IntoIterator for Op {
    type Item = Instr;
    type IntoIter = std::iter::Once<Instr>;

    fn into_iter(self) -> Self::IntoIter {
        std::iter::once(self.into())
    }
}

impl IntoIterator for Instr {
    type Item = Self;
    type IntoIter = std::iter::Once<Self>;

    fn into_iter(self) -> Self::IntoIter {
        std::iter::once(self)
    }
}

/// Joins operations, instructions and code into code.
macro_rules! seq {
    ($($part:expr),* $(,)?) => {{
        let mut code = $crate::ir::Code::with_capacity(16);
        $(code.extend($part);)*
        code
    }};
}
pub(crate) use seq;
