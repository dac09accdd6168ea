//! What is known of one value.

use super::{Floats, Ints};
use crate::ir::{Op, Ty, num};

/// A bound that leaves room for arithmetic, tried before the limits of the type.
const ROOMY: i64 = 1 << 28;

/// A set of values of one type. Those of 64 bits are not followed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fact {
    Int(Ints),
    Float(Floats),
    Other,
}

impl Fact {
    pub fn any(ty: Option<Ty>) -> Self {
        match ty {
            Some(Ty::I32) => Self::Int(Ints::ALL),
            Some(Ty::F32) => Self::Float(Floats::ALL),
            _ => Self::Other,
        }
    }

    pub fn exactly(constant: Op) -> Self {
        match constant {
            Op::Int(value) => Self::Int(Ints::exactly(value)),
            Op::Float(bits) => Self::Float(Floats::exactly(f32::from_bits(bits))),
            _ => Self::Other,
        }
    }

    pub fn ints(self) -> Ints {
        if let Self::Int(ints) = self { ints } else { Ints::ALL }
    }

    pub fn floats(self) -> Floats {
        if let Self::Float(floats) = self { floats } else { Floats::ALL }
    }

    #[inline]
    pub fn join(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Int(a), Self::Int(b)) => Self::Int(a.join(b)),
            (Self::Float(a), Self::Float(b)) => Self::Float(a.join(b)),
            _ => Self::Other,
        }
    }

    /// A set that holds whatever is in both.
    pub fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Self::Int(a.clip(b.lo.into(), b.hi.into()).unwrap_or(a)),
            (Self::Float(a), Self::Float(b)) if a.lo.max(b.lo) <= a.hi.min(b.hi) => {
                Self::Float(Floats { lo: a.lo.max(b.lo), hi: a.hi.min(b.hi), nan: a.nan && b.nan, ..a })
            }
            _ => self,
        }
    }

    /// A superset of `grown` that can only be widened a few more times.
    pub fn widen(self, grown: Self, compared_with: &[i32; 2]) -> Self {
        match (self, grown) {
            (Self::Int(old), Self::Int(new)) => {
                let ((lo, hi), step) = (new.bounds(), i64::from(new.stride));
                let near = compared_with.iter().flat_map(|&bound| [-step, 0, step].map(|by| i64::from(bound) + by));
                let stops = near.chain([-ROOMY, 0, ROOMY]).filter(|&stop| i32::try_from(stop).is_ok());
                let lo = if new.lo < old.lo {
                    stops.clone().filter(|&stop| stop <= lo).max().unwrap_or(i32::MIN.into())
                } else {
                    lo
                };
                let hi = if new.hi > old.hi {
                    stops.filter(|&stop| stop >= hi).min().unwrap_or(i32::MAX.into())
                } else {
                    hi
                };
                Self::Int(new.refit(lo, hi).unwrap_or(Ints::ALL))
            }
            (Self::Float(old), Self::Float(mut new)) => {
                let beyond = |bound: f32| if bound <= ROOMY as f32 { ROOMY as f32 } else { f32::INFINITY };
                new.lo = if new.lo < old.lo { -beyond(-new.lo) } else { new.lo };
                new.hi = if new.hi > old.hi { beyond(new.hi) } else { new.hi };
                new.grain = if new.grain < old.grain && old.lo != old.hi { Floats::ALL.grain } else { new.grain };
                Self::Float(new)
            }
            _ => grown,
        }
    }
}

/// What is left of `fact` once its comparison with `other` is known to have given `truth`.
pub fn compared(fact: Fact, comparison: u8, other: Fact, truth: bool) -> Option<Fact> {
    match fact {
        Fact::Int(ints) => {
            ints.satisfying(if truth { comparison } else { num::inverse(comparison)? }, other.ints()).map(Fact::Int)
        }
        Fact::Float(floats) => floats.given(comparison, other.floats(), truth).map(Fact::Float),
        Fact::Other => Some(fact),
    }
}
