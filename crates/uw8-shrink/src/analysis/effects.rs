//! What code reads and changes, and so what may be reordered.
//!
//! A trap keeps its place among the writes that outlast it. The native player shows a frame that trapped as far as it
//! was drawn, and after a trap in `snd` it goes on with whatever state that left. An endless loop shows nothing, so it
//! only keeps its place among traps, branches and debug output.

use std::ops::Range;

use uw8_cart::api::{self, Place, memory};

use super::View;
use crate::ir::num::{self, DIV_S, DIV_U, REM_S, REM_U};
use crate::ir::{Instr, Op, Span, VarSet};

/// The starts of the parts of memory that get a bit each.
const ZONES: [u32; 8] = [
    0,
    memory::CLOCK.start,
    memory::CLOCK.end,
    memory::SOUND_REGISTERS.start,
    memory::SCREEN.start,
    memory::SCREEN.end,
    memory::PALETTE.start,
    memory::USER.start,
];
const MEMORY: u64 = 0xff;
const RANDOM: u64 = 1 << 8;
const TEXT: u64 = 1 << 9;
const LOG: u64 = 1 << 10;
const FIRST_GLOBAL: u32 = 11;

/// Some state outside the locals. Its memory is what lies both in its zones and in its span.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    places: u64,
    span: Span,
}

impl Default for Access {
    fn default() -> Self {
        Self { places: 0, span: Span::EMPTY }
    }
}

impl Access {
    pub const ALL: Self = Self { places: u64::MAX, span: Span::ALL };
    pub const LOG: Self = Self { places: LOG, span: Span::EMPTY };

    pub fn memory(span: Span) -> Self {
        let zone = |address: u32| ZONES.iter().filter(|&&start| start <= address).count();
        if span.start >= span.end {
            return Self::default();
        }
        Self { places: (1 << zone(span.end - 1)) - (1 << (zone(span.start) - 1)), span }
    }

    pub fn global(id: u32) -> Self {
        Self { places: 1 << (FIRST_GLOBAL + id % (u64::BITS - FIRST_GLOBAL)), span: Span::EMPTY }
    }

    /// What can be seen and heard of the picture instance once it has trapped.
    fn shown() -> Self {
        Self::memory(Span::of(memory::SOUND_REGISTERS.start..memory::PALETTE.end)).union(Self::LOG)
    }

    /// The places of a platform call, whose arguments lead to `reach` at most.
    fn of_call(places: &[Place], reach: Span) -> Self {
        let only = |places: u64| Self { places, span: Span::EMPTY };
        places.iter().fold(Self::default(), |all, place| {
            all.union(match place {
                Place::Pointee(_) => Self::memory(reach),
                Place::Memory(range) => Self::memory(Span::of(range.clone())),
                Place::Random => only(RANDOM),
                Place::Text => only(TEXT),
                Place::Log => only(LOG),
            })
        })
    }

    pub fn is_empty(self) -> bool {
        self.places == 0
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { places: self.places | other.places, span: self.span.hull(other.span) }
    }

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        let shared = self.places & other.places;
        shared & !MEMORY != 0 || shared != 0 && self.span.overlaps(other.span)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Effects {
    pub gets: VarSet,
    pub sets: VarSet,
    pub reads: Access,
    pub writes: Access,
    pub traps: bool,
    /// It has a loop, which may be endless.
    pub hangs: bool,
    /// It may run in `snd`.
    pub in_sound: bool,
    /// It is only known to behave where it stands, so it must not run in cases where it did not before.
    pub guarded: bool,
    /// It may leave its sequence.
    pub exits: bool,
}

impl Effects {
    /// The effects of a call about which nothing is known.
    pub fn anything() -> Self {
        Self { reads: Access::ALL, writes: Access::ALL, traps: true, hangs: true, guarded: true, ..Self::default() }
    }

    #[inline]
    pub fn add(&mut self, other: &Self) {
        self.gets |= other.gets;
        self.sets |= other.sets;
        self.reads = self.reads.union(other.reads);
        self.writes = self.writes.union(other.writes);
        self.traps |= other.traps;
        self.hangs |= other.hangs;
        self.in_sound |= other.in_sound;
        self.guarded |= other.guarded;
        self.exits |= other.exits;
    }

    /// Whether the code, if its value is not needed, need not run.
    pub fn is_removable(&self) -> bool {
        self.is_repeatable() && !self.may_stop()
    }

    /// Whether running the code twice is the same as running it once.
    pub fn is_repeatable(&self) -> bool {
        self.sets == 0 && self.writes.is_empty() && !self.exits
    }

    /// Whether the code may run in cases where it did not, given that only the locals in `needed` matter then.
    pub fn is_speculable(&self, needed: VarSet) -> bool {
        self.sets & needed == 0 && self.writes.is_empty() && !self.exits && !self.guarded
    }

    /// Whether code with these effects may change places with code that has the effects `later` and follows it.
    #[inline]
    pub fn commutes(&self, later: &Self) -> bool {
        let disturbs = |a: &Self, b: &Self| {
            a.sets & (b.gets | b.sets) != 0
                || a.hangs && b.traps
                || !a.writes.is_empty() && (b.exits || a.writes.meets(b.reads.union(b.writes)) || b.reveals(a.writes))
        };
        !(disturbs(self, later)
            || disturbs(later, self)
            || self.exits && (later.exits || later.guarded)
            || self.may_stop() && later.exits)
    }

    /// Whether it may fail to finish.
    pub fn may_stop(&self) -> bool {
        self.traps || self.hangs
    }

    /// Whether, by stopping, it could show if these writes have been made yet.
    pub fn reveals(&self, writes: Access) -> bool {
        self.traps && writes.meets(if self.in_sound { Access::ALL } else { Access::shown() })
            || self.hangs && writes.meets(Access::LOG)
    }
}

/// The effects of `instr` outside the locals and control flow. `before` is the instruction before it.
#[inline]
pub fn outer_effects(program: &crate::ir::Program, instr: &Instr, before: Op) -> Effects {
    let none = Effects::default();
    let risky = Effects { traps: !instr.safe, guarded: true, ..none };
    match instr.op {
        Op::Num(opcode) if num::can_trap(opcode) => match (opcode, before) {
            (DIV_S, Op::Int(-1)) | (_, Op::Int(0)) => risky,
            (DIV_S | DIV_U | REM_S | REM_U, Op::Int(_)) => none,
            _ => risky,
        },
        Op::GlobalGet(id) => Effects { reads: Access::global(id), ..none },
        Op::GlobalSet(id) => Effects { writes: Access::global(id), ..none },
        Op::Load(opcode, offset) => {
            let bytes = num::access(opcode).1;
            let fixed = before.as_int().map(|address| i64::from(address as u32) + i64::from(offset));
            match fixed.filter(|address| address + i64::from(bytes) <= memory::SIZE.into()) {
                Some(address) => {
                    Effects { reads: Access::memory(Span::new(address, address + i64::from(bytes))), ..none }
                }
                None => Effects { reads: Access::memory(instr.reach), ..risky },
            }
        }
        Op::Store(..) | Op::Fill => Effects { writes: Access::memory(instr.reach), ..risky },
        Op::Copy => Effects { reads: Access::memory(instr.reach), writes: Access::memory(instr.reach), ..risky },
        Op::Api(index) => {
            let function = &api::FUNCTIONS[usize::from(index)];
            let (reads, writes) =
                (Access::of_call(function.reads, instr.reach), Access::of_call(function.writes, instr.reach));
            Effects { reads, writes, traps: function.traps, guarded: function.traps, ..none }
        }
        Op::Call(id) => program.func(id).effects,
        Op::Import(_) | Op::CallIndirect(_) => Effects::anything(),
        Op::Loop(..) => Effects { hangs: true, guarded: true, ..none },
        Op::Unreachable => Effects { traps: true, guarded: true, ..none },
        _ => none,
    }
}

impl View<'_> {
    /// The effects of the instruction at `at` outside the locals and control flow.
    #[inline]
    pub fn outer_effects(&self, at: usize) -> Effects {
        outer_effects(self.program, &self.func.code[at], self.op(at.saturating_sub(1)))
    }

    /// The effects of a range that starts and ends in the same sequence. A branch out of it reads the locals that
    /// are live where it lands.
    pub fn effects(&self, range: Range<usize>) -> Effects {
        let mut effects = Effects { in_sound: self.func.in_sound, ..Effects::default() };
        for at in range.clone() {
            match self.op(at) {
                Op::Get(var) => effects.gets |= 1 << var,
                Op::Set(var) | Op::Tee(var) => effects.sets |= 1 << var,
                Op::Int(_) | Op::Float(_) => {}
                Op::Num(opcode) if !num::can_trap(opcode) => {}
                op @ (Op::Br(_) | Op::BrIf(_) | Op::BrTable(_)) => {
                    for target in self.func.targets(&op).iter().map(|&label| self.construct(label)) {
                        if target.opener < range.start {
                            effects.exits = true;
                            effects.gets |= self.live(target.landing);
                        }
                    }
                }
                op => {
                    effects.exits |= matches!(op, Op::Return | Op::Unreachable);
                    effects.add(&self.outer_effects(at));
                }
            }
        }
        effects
    }

    /// Whether two ranges of one sequence may change places.
    pub fn commute(&self, first: Range<usize>, second: Range<usize>) -> bool {
        self.effects(first).commutes(&self.effects(second))
    }

    /// Whether the range does nothing but compute its value, so that a copy or an equal value can stand for it. A
    /// statement in its midst might trap where the value does not. Calls within the cart are left alone, since their
    /// number is part of the measure of work.
    pub fn is_copyable(&self, range: Range<usize>) -> bool {
        let is_plain = |at: usize| self.ty(at).is_some() && !matches!(self.op(at), Op::End(_) | Op::Call(_));
        range.clone().all(is_plain) && self.effects(range).is_repeatable()
    }
}
