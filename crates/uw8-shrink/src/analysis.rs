//! What is known about a function. Each analysis is worked out when a move first asks for it.

mod annotate;
mod demand;
mod effects;
mod fact;
mod facts;
mod floats;
mod ints;
mod liveness;
mod shape;
mod summarize;
mod values;

use std::cell::OnceCell;
use std::ops::{Deref, Range};

pub use annotate::annotate;
pub use effects::{Access, Effects, outer_effects};
pub use fact::Fact;
pub use facts::Facts;
pub use floats::Floats;
pub use ints::Ints;
pub use liveness::Web;
pub use shape::{Shape, last_value};
pub use summarize::summarize;
pub use values::{Number, Values};

use crate::ir::{Func, Op, Program, VarSet};

/// The analyses of one version of a function. Spellings and slots may change under them.
#[derive(Clone)]
pub struct Analyses {
    shape: Shape,
    live: OnceCell<Vec<VarSet>>,
    values: OnceCell<Values>,
    facts: OnceCell<Facts>,
}

impl Analyses {
    pub fn new(program: &Program, func: &Func) -> Self {
        Self {
            shape: Shape::new(program, func),
            live: OnceCell::new(),
            values: OnceCell::new(),
            facts: OnceCell::new(),
        }
    }
}

/// A function with its analyses.
///
/// A *position* is the index of an instruction, and the *gap* of the same number lies just before it. A *root* is
/// the position of the last instruction of an expression or statement.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub program: &'a Program,
    pub func: &'a Func,
    analyses: &'a Analyses,
}

impl Deref for View<'_> {
    type Target = Shape;

    fn deref(&self) -> &Shape {
        &self.analyses.shape
    }
}

impl<'a> View<'a> {
    pub fn new(program: &'a Program, func: &'a Func, analyses: &'a Analyses) -> Self {
        Self { program, func, analyses }
    }

    #[inline]
    pub fn op(&self, at: usize) -> Op {
        self.func.code[at].op
    }

    pub fn len(&self) -> usize {
        self.func.code.len()
    }

    pub fn ops(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = Op> + Clone + use<'a> {
        self.func.code[range].iter().map(|instr| instr.op)
    }

    /// Whether two stretches of code have the same operations.
    pub fn same_code(&self, a: Range<usize>, b: Range<usize>) -> bool {
        a.len() == b.len() && self.ops(a).eq(self.ops(b))
    }

    /// The locals whose value at this gap may be read later.
    #[inline]
    pub fn live(&self, gap: usize) -> VarSet {
        self.analyses.live.get_or_init(|| liveness::solve(self))[gap]
    }

    pub fn values(&self) -> &'a Values {
        self.analyses.values.get_or_init(|| Values::new(self))
    }

    pub fn facts(&self) -> &'a Facts {
        self.analyses.facts.get_or_init(|| Facts::new(self))
    }

    /// About how many instructions the costly analyses have gone over so far.
    pub fn effort(&self) -> u64 {
        let passes = self.analyses.facts.get().map_or(0, |_| 6) + self.analyses.values.get().map_or(0, |_| 1);
        passes * self.len() as u64
    }

    /// The roots of the operands of the instruction at `at`, last first.
    pub fn operands_backwards(&self, at: usize) -> impl Iterator<Item = usize> + use<'a> {
        let (count, shape) = (self.program.arity(self.func, self.op(at)).0, &self.analyses.shape);
        std::iter::successors(Some(at), move |&root| {
            shape.value_before(if root == at { at } else { shape.start(root) })
        })
        .skip(1)
        .take(count)
    }

    /// The roots of the last `N` operands of the instruction at `at`.
    #[inline]
    pub fn operands<const N: usize>(&self, at: usize) -> [usize; N] {
        let mut roots = [0; N];
        let mut gap = at;
        for root in roots.iter_mut().rev() {
            *root = self.value_before(gap).expect("a valid instruction has its operands");
            gap = self.start(*root);
        }
        roots
    }

    /// The code of the last `N` operands, each with the statements that follow it.
    pub fn operand_code<const N: usize>(&self, at: usize) -> [Range<usize>; N] {
        let starts = self.operands::<N>(at).map(|root| self.start(root));
        std::array::from_fn(|index| starts[index]..starts.get(index + 1).copied().unwrap_or(at))
    }

    /// Whether the value at `root` is certainly 0 or 1, by its form alone.
    pub fn is_boolean(&self, root: usize) -> bool {
        use crate::ir::num::{AND, OR, XOR, is_test};
        const PRESSED: Op = Op::api("isButtonPressed");
        const TRIGGERED: Op = Op::api("isButtonTriggered");
        match self.op(root) {
            Op::Int(0 | 1) | PRESSED | TRIGGERED => true,
            Op::Num(AND) => self.operands::<2>(root).iter().any(|&operand| self.is_boolean(operand)),
            Op::Num(OR | XOR) => self.operands::<2>(root).iter().all(|&operand| self.is_boolean(operand)),
            Op::Num(opcode) => is_test(opcode),
            Op::Tee(_) => self.is_boolean(self.operands::<1>(root)[0]),
            _ => false,
        }
    }

    /// Whether two operands within one expression have the same value, by their form alone.
    pub fn are_twins(&self, first: usize, second: usize) -> bool {
        match (self.op(first), self.op(second)) {
            (Op::Get(a) | Op::Tee(a), Op::Get(b)) => {
                a == b && self.ops(first + 1..second).all(|op| op.assigns() != Some(a))
            }
            _ => {
                self.same_code(self.tree(first), self.tree(second))
                    && self.ops(self.start(first)..second + 1).all(|op| op.assigns().is_none() && !op.is_control())
                    && self.effects(self.start(first)..second + 1).writes.is_empty()
            }
        }
    }
}
