//! The moves: each rewrites one function, at one position, into one that does exactly the same.
//!
//! A move returns `None` where it does not apply, and leaves the clean-up to [`tidy`].

mod borrow;
mod branch;
mod compare;
mod convert;
mod count;
mod flatten;
mod merge;
mod number;
mod reorder;
mod respell;
mod rewrite;
mod scale;
mod select;
mod share;
mod simplify;
mod stack;
mod store;
mod sum;

use crate::analysis::View;
use crate::dice::Dice;
use crate::ir::{Func, Program};
use crate::tidy::{Draft, tidy};
pub use number::{pack_locals, split_webs};
pub use reorder::resink;

/// The families of moves, which can be turned off to measure what each is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// Indices of locals, declared counts, and sharing of slots.
    Locals,
    /// Other ways to write a constant or an operation.
    Spelling,
    /// Recomputing or keeping values, and the order of statements.
    Sharing,
    /// Loops and branches.
    Control,
    /// Functions, globals and data.
    Module,
    /// What value ranges and unused bits prove.
    Proved,
}

impl Group {
    /// Every group.
    pub const ALL: [Self; 6] = [Self::Locals, Self::Spelling, Self::Sharing, Self::Control, Self::Module, Self::Proved];
}

/// What has to follow a move.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Nothing: only spellings or slots changed.
    Cosmetic,
    /// [`crate::tidy::tidy_lightly`], as it leaves nothing dead.
    Light,
    /// [`tidy`].
    Plain,
    /// [`polish`] too, since the gain only shows after further moves.
    Deep,
    /// As a deep move, but it stands in the way of others, so it waits until the structure has settled.
    Late,
}

pub struct Move {
    /// Tells it from the other moves.
    pub id: u16,
    pub name: &'static str,
    pub group: Group,
    pub kind: Kind,
    /// How often it is tried at each position.
    pub weight: u16,
    /// Whether a shorter result is nearly always better, so that [`polish`] may take it unscored.
    pub shortens: bool,
    pub apply: fn(&View<'_>, usize, &mut Dice) -> Option<Func>,
}

macro_rules! moves {
    ($($group:ident $kind:ident $weight:literal $shortens:literal $module:ident::$name:ident,)*) => {
        {
        #[allow(non_camel_case_types)]
        enum Id { $($name),* }
        &[$(Move {
            id: Id::$name as u16,
            name: stringify!($name),
            group: Group::$group,
            kind: Kind::$kind,
            weight: $weight,
            shortens: $shortens,
            apply: $module::$name,
        }),*]
        }
    };
}

pub const MOVES: &[Move] = moves![
    Locals Cosmetic 12 false number::reslot,
    Locals Cosmetic 3 false number::rebase,
    Locals Cosmetic 2 false number::recount,
    Locals Light 30 false number::swap_web,
    Locals Plain 6 true number::coalesce,
    Spelling Cosmetic 20 false respell::respell,
    Spelling Light 60 false reorder::commute,
    Spelling Light 30 true sum::rearrange,
    Spelling Plain 20 false rewrite::int_identity,
    Spelling Light 30 true rewrite::float_identity,
    Spelling Light 20 true scale::rescale,
    Spelling Light 30 true store::split_address,
    Sharing Plain 60 true reorder::sink,
    Sharing Plain 60 true reorder::carry,
    Sharing Plain 4 false reorder::uncarry,
    Sharing Light 70 false reorder::shift,
    Sharing Plain 16 true share::recompute,
    Sharing Plain 8 true share::read_held,
    Sharing Plain 8 false share::reuse,
    Sharing Plain 1 false share::hoist,
    Sharing Late 6 false stack::stack_web,
    Control Plain 10 true branch::retarget,
    Control Deep 10 true branch::branch_to_if,
    Control Plain 10 false branch::if_to_branch,
    Control Deep 10 true branch::make_else,
    Control Deep 10 true branch::absorb,
    Control Light 20 true branch::move_bracket,
    Control Plain 20 true branch::swap_arms,
    Control Plain 20 true select::if_to_select,
    Control Plain 10 false select::select_to_if,
    Control Plain 10 true select::select_to_product,
    Control Plain 10 true select::assign_in_arms,
    Control Plain 20 true merge::merge_arms,
    Control Deep 10 true merge::merge_conditions,
    Control Plain 10 false merge::split_condition,
    Control Plain 10 true merge::de_morgan,
    Control Deep 10 true count::test_at_bottom,
    Control Deep 20 true count::retime,
    Control Deep 10 true count::derive,
    Control Deep 30 false count::remap,
    Control Deep 40 true flatten::wrap,
    Control Deep 20 false flatten::flatten,
    Control Deep 20 false flatten::unflatten,
    Proved Plain 0 true simplify::fold,
    Proved Plain 2 true simplify::drop_needless,
    Proved Light 15 true simplify::free_bits,
    Proved Light 8 false simplify::flip_sign,
    Proved Light 40 true compare::int_compare,
    Proved Plain 10 true compare::float_compare,
    Proved Plain 10 true convert::convert,
    Proved Deep 4 false convert::float_counter,
    Proved Deep 20 false borrow::float_abs,
    Proved Plain 10 false borrow::float_min_max,
    Proved Plain 5 true sum::remainder,
    Proved Deep 15 true store::pixel,
];

/// The bytes that a function takes uncompressed, roughly, with every constant spelled its shortest.
pub fn length(func: &Func) -> usize {
    use crate::ir::Op;
    let leb = |value: i64| (65 - (value ^ (value >> 63)).leading_zeros() as usize).div_ceil(7);
    let bytes = |op: Op| match op {
        Op::Int(value) => 1 + leb(value.into()),
        Op::Get(var) | Op::Set(var) if func.is_stacked(var) => 0,
        Op::Float(_) => 4,
        Op::Load(_, offset) | Op::Store(_, offset) => 2 + leb(i64::from(offset) / 2),
        Op::Num(crate::ir::num::TRUNC_SAT_S..) => 2,
        Op::Num(_) | Op::Select(_) | Op::Drop | Op::Else(_) | Op::End(_) | Op::Return | Op::Unreachable => 1,
        _ => 2,
    };
    func.code.iter().map(|instr| bytes(instr.op)).sum()
}

/// The moves that a search may make, and an account of the effort spent on them.
#[derive(Clone)]
pub struct Toolbox {
    pub dice: Dice,
    /// Each move in use, as often as its weight says.
    deck: std::sync::Arc<[&'static Move]>,
    shortening: std::sync::Arc<[&'static Move]>,
    /// Instructions that have been gone over. The search's clock, the same on every machine.
    pub spent: u64,
}

impl Toolbox {
    pub fn new(seed: u64, allowed: impl Fn(Group) -> bool) -> Self {
        let moves = || MOVES.iter().filter(|each| allowed(each.group));
        Self {
            dice: Dice::new(seed),
            deck: moves().flat_map(|each| std::iter::repeat_n(each, each.weight.into())).collect(),
            shortening: moves().filter(|each| each.shortens).collect(),
            spent: 0,
        }
    }

    pub fn draw(&mut self) -> Option<&'static Move> {
        self.deck.get(self.dice.below(self.deck.len())).copied()
    }

    /// The deep moves in use.
    pub fn deep(&self) -> Vec<&'static Move> {
        let mut moves: Vec<_> = self.deck.iter().copied().filter(|each| each.kind == Kind::Deep).collect();
        moves.dedup_by_key(|each| each.id);
        moves
    }

    pub fn tidy(&mut self, program: &Program, func: Func) -> Draft {
        self.spent += func.code.len() as u64;
        tidy(program, func)
    }

    /// Tries a move, and charges for the analysis that it asks for.
    pub fn apply(&mut self, each: &Move, view: &View<'_>, at: usize) -> Option<Func> {
        let before = view.effort();
        let result = (each.apply)(view, at, &mut self.dice);
        // Even a move that does not apply may look through the function first.
        self.spent += view.effort() - before + view.len() as u64 / 512;
        result
    }

    /// Makes every move that shortens the code at or just after a touched instruction, until the clock reaches
    /// `deadline`. A result must pass `acceptable`.
    pub fn polish(
        &mut self,
        program: &Program,
        mut draft: Draft,
        deadline: u64,
        acceptable: impl Fn(&Func) -> bool,
    ) -> Draft {
        let shortening = self.shortening.clone();
        let mut from = 1;
        while self.spent < deadline {
            let code = &draft.func.code;
            let Some(first) = (from..code.len()).chain(0..from.min(code.len())).find(|&at| code[at].touched) else {
                break;
            };
            let view = draft.view(program);
            let before = length(&draft.func);
            let parent = view.parent(first);
            let sites = [Some(first), parent, parent.and_then(|parent| view.parent(parent))];
            let fresh = sites.into_iter().flatten().filter(|&at| at > 0 && (at == first || !code[at].touched));
            let shorter = fresh.flat_map(|at| shortening.iter().map(move |each| (at, each))).find_map(|(at, each)| {
                let result = self.apply(each, &view, at).filter(|func| length(func) <= before + SLACK)?;
                Some(self.tidy(program, result))
                    .filter(|result| length(&result.func) < before && acceptable(&result.func))
            });
            self.spent += 4;
            match shorter {
                Some(shorter) => draft = shorter,
                None => draft.func.code[first].touched = false,
            }
            from = first;
        }
        draft
    }
}

/// A result this much longer before its clean-up is taken to be longer after it too.
const SLACK: usize = 40;
