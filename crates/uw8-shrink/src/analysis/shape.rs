//! The tree that the flat code spells: expressions, sequences and constructs.

use std::ops::Range;

use crate::ir::{Func, Instr, Label, Op, Program, Ty};

#[derive(Clone, Copy)]
struct Node {
    start: u32,
    parent: u32,
    /// Of the gap before the instruction: the position of the opener or `Else` that begins its sequence.
    sequence: u32,
    height: u32,
    ty: Option<Ty>,
}

/// Where a block, loop or `if` lies.
#[derive(Clone, Copy, Default)]
pub struct Construct {
    pub opener: usize,
    pub at_else: Option<usize>,
    pub end: usize,
    /// The gap where a branch to it arrives.
    pub landing: usize,
    /// How many branches name it.
    pub uses: u32,
}

#[derive(Clone)]
pub struct Shape {
    nodes: Vec<Node>,
    constructs: Vec<Construct>,
}

const NO_PARENT: u32 = u32::MAX;

impl Shape {
    pub fn new(program: &Program, func: &Func) -> Self {
        let mut nodes: Vec<Node> = Vec::with_capacity(func.code.len());
        let mut constructs = vec![Construct::default(); func.labels as usize];
        let mut stack: Vec<u32> = Vec::with_capacity(16);
        let (mut sequence, mut base) = (0, 0);
        let mut outer_bases = Vec::with_capacity(16);
        for (at, &Instr { op, .. }) in (0..).zip(&func.code) {
            let (operands, ty) = program.arity(func, op);
            let mut node = Node { start: at, parent: NO_PARENT, sequence, height: (stack.len() - base) as u32, ty };
            for root in stack.drain(stack.len() - operands..).rev() {
                nodes[root as usize].parent = at;
                node.start = nodes[root as usize].start;
            }
            match op {
                Op::Block(label, _) | Op::Loop(label, _) | Op::If(label, _) => {
                    constructs[label as usize].opener = at as usize;
                    outer_bases.push(std::mem::replace(&mut base, stack.len()));
                    sequence = at;
                }
                Op::Else(label) | Op::End(label) => {
                    let construct = &mut constructs[label as usize];
                    let opener = func.code[construct.opener].op;
                    if stack.len() > base && !func.code[at as usize - 1].op.diverts() {
                        nodes[stack[base] as usize].parent = at;
                    }
                    stack.truncate(base);
                    if op == Op::Else(label) {
                        construct.at_else = Some(at as usize);
                        sequence = at;
                    } else {
                        construct.end = at as usize;
                        construct.landing =
                            1 + if matches!(opener, Op::Loop(..)) { construct.opener } else { construct.end };
                        base = outer_bases.pop().unwrap_or(0);
                        sequence = nodes[construct.opener].sequence;
                        node.start = nodes[construct.opener].start;
                        node.ty = opener.opens().and_then(|opens| opens.1);
                    }
                }
                Op::Br(_) | Op::BrIf(_) | Op::BrTable(_) => {
                    func.targets(&op).iter().for_each(|&label| constructs[label as usize].uses += 1);
                }
                _ => {}
            }
            if node.ty.is_some() {
                stack.push(at);
            }
            nodes.push(node);
        }
        Self { nodes, constructs }
    }

    /// The first position of the expression or statement that ends at `root`.
    #[inline]
    pub fn start(&self, root: usize) -> usize {
        self.nodes[root].start as usize
    }

    /// The expression or statement that ends at `root`, with any statements that run in its midst.
    #[inline]
    pub fn tree(&self, root: usize) -> Range<usize> {
        self.start(root)..root + 1
    }

    /// The type of the value that `root` leaves.
    #[inline]
    pub fn ty(&self, root: usize) -> Option<Ty> {
        self.nodes[root].ty
    }

    /// The instruction that takes the value of `root`. For the result of a sequence, that is its `Else` or `End`.
    #[inline]
    pub fn parent(&self, root: usize) -> Option<usize> {
        Some(self.nodes[root].parent).filter(|&parent| parent != NO_PARENT).map(|parent| parent as usize)
    }

    /// The position of the opener or `Else` that begins the sequence of this gap.
    #[inline]
    pub fn sequence(&self, gap: usize) -> usize {
        self.nodes[gap].sequence as usize
    }

    /// How many values of its own sequence are on the stack at this gap.
    #[inline]
    pub fn height(&self, gap: usize) -> u32 {
        self.nodes[gap].height
    }

    #[inline]
    pub fn construct(&self, label: Label) -> Construct {
        self.constructs[label as usize]
    }

    /// The root of the value on top of the stack at this gap.
    #[inline]
    pub fn value_before(&self, mut gap: usize) -> Option<usize> {
        if self.height(gap) == 0 {
            return None;
        }
        while self.ty(gap - 1).is_none() {
            gap = self.start(gap - 1);
        }
        Some(gap - 1)
    }
}

impl super::View<'_> {
    /// The label of the construct that directly holds this gap.
    pub fn label_around(&self, gap: usize) -> Label {
        match self.op(self.sequence(gap)) {
            Op::Block(label, _) | Op::Loop(label, _) | Op::If(label, _) | Op::Else(label) => label,
            other => unreachable!("{other:?} begins no sequence"),
        }
    }

    /// The labels of the constructs that hold this gap, innermost first.
    pub fn labels_around(&self, gap: usize) -> impl Iterator<Item = Label> {
        let outer = |&label: &Label| (label != 0).then(|| self.label_around(self.construct(label).opener));
        std::iter::successors(Some(self.label_around(gap)), outer)
    }

    pub fn is_loop(&self, label: Label) -> bool {
        matches!(self.op(self.construct(label).opener), Op::Loop(..))
    }

    /// The last gap of the sequence of this gap.
    pub fn sequence_end(&self, gap: usize) -> usize {
        let construct = self.construct(self.label_around(gap));
        construct.at_else.filter(|&at_else| gap <= at_else).unwrap_or(construct.end)
    }

    /// The gap after the instruction or whole construct that follows `gap`, unless its sequence ends there.
    #[inline]
    pub fn next_gap(&self, gap: usize) -> Option<usize> {
        match self.op(gap) {
            Op::Else(_) | Op::End(_) => None,
            op => Some(op.opens().map_or(gap, |(label, _)| self.construct(label).end) + 1),
        }
    }

    /// The gap before the instruction or whole construct that precedes `gap`, unless its sequence begins there.
    #[inline]
    pub fn previous_gap(&self, gap: usize) -> Option<usize> {
        match self.op(gap - 1) {
            Op::End(label) => Some(self.construct(label).opener),
            _ => (self.sequence(gap) != gap - 1).then_some(gap - 1),
        }
    }

    /// The first instruction that does anything when control is at `gap`. There is none in an empty endless loop.
    pub fn destination(&self, mut gap: usize) -> Option<usize> {
        for _ in 0..64 {
            let gives_nothing = |label: Label| self.ty(self.construct(label).end).is_none();
            gap = match self.func.code.get(gap).map(|instr| instr.op) {
                Some(Op::Else(label) | Op::End(label)) if gives_nothing(label) => self.construct(label).end + 1,
                Some(Op::Block(..) | Op::Loop(..)) => gap + 1,
                Some(Op::Br(label)) => self.construct(label).landing,
                _ => return Some(gap),
            };
        }
        None
    }

    /// Whether a branch to `label` does the same as arriving at `gap`.
    pub fn leads_to(&self, gap: usize, label: Label) -> bool {
        self.destination(gap).is_some_and(|to| self.destination(self.construct(label).landing) == Some(to))
    }

    /// The positions in `range` that may branch to `label`.
    pub fn branches_to(&self, label: Label, range: Range<usize>) -> impl Iterator<Item = usize> {
        range.filter(move |&at| self.func.targets(&self.func.code[at].op).contains(&label))
    }

    /// Whether every way to the gap `later` has run the instruction at `earlier` in the same round of each loop
    /// around `earlier`.
    pub fn dominates(&self, earlier: usize, later: usize) -> bool {
        let mut gap = earlier + 1;
        while gap <= later && self.sequence_end(gap) < later {
            let label = self.label_around(gap);
            let construct = self.construct(label);
            let skips = |at: usize| {
                let mut landings = self.func.targets(&self.func.code[at].op).iter().map(|&l| self.construct(l).landing);
                landings.any(|landing| landing > earlier && landing <= later)
            };
            if matches!(self.op(construct.opener), Op::If(..)) || (construct.opener..earlier).any(skips) {
                return false;
            }
            gap = construct.end + 1;
        }
        earlier < later
    }
}

/// The first position and the type of the last value that unfinished `code` has left on the stack.
pub fn last_value(program: &Program, func: &Func, code: &[Instr]) -> (usize, Ty) {
    let (mut at, mut needed, mut found) = (code.len(), 1, None);
    loop {
        at -= 1;
        let (mut operands, mut ty) = program.arity(func, code[at].op);
        if let Op::End(label) = code[at].op {
            let opens = |instr: &Instr| instr.op.opens().filter(|opens| opens.0 == label);
            at = code[..at].iter().rposition(|instr| opens(instr).is_some()).expect("an end has an opener");
            (operands, ty) = (program.arity(func, code[at].op).0, opens(&code[at]).and_then(|opens| opens.1));
        }
        needed -= usize::from(ty.is_some());
        found = found.or(ty.filter(|_| needed == 0));
        needed += operands;
        if let (0, Some(ty)) = (needed, found) {
            return (at, ty);
        }
    }
}
