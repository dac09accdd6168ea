//! Sets of `i32` values: an interval, walked in equal steps.

use crate::ir::num::{self, *};

/// The values `lo`, `lo + stride`, … `hi`. A single value has stride 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ints {
    pub lo: i32,
    pub hi: i32,
    pub stride: u32,
}

fn gcd(mut a: u32, mut b: u32) -> u32 {
    if a == 1 || b == 1 {
        return 1;
    }
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

impl Ints {
    pub const ALL: Self = Self { lo: i32::MIN, hi: i32::MAX, stride: 1 };
    pub const BOOL: Self = Self { lo: 0, hi: 1, stride: 1 };

    pub fn exactly(value: i32) -> Self {
        Self { lo: value, hi: value, stride: 0 }
    }

    /// Every value from `lo` to `hi`, or every `i32` if those overflow.
    pub fn between(lo: i64, hi: i64) -> Self {
        Self::stepped(lo, hi, 1)
    }

    fn stepped(lo: i64, hi: i64, stride: u32) -> Self {
        match (i32::try_from(lo), i32::try_from(hi)) {
            (Ok(lo), Ok(hi)) => Self { lo, hi, stride: if lo == hi { 0 } else { stride } },
            _ => Self::ALL,
        }
    }

    pub fn bounds(self) -> (i64, i64) {
        (self.lo.into(), self.hi.into())
    }

    pub fn single(self) -> Option<i32> {
        (self.lo == self.hi).then_some(self.lo)
    }

    pub fn is_natural(self) -> bool {
        self.lo >= 0
    }

    pub fn within(self, lo: i64, hi: i64) -> bool {
        lo <= self.lo.into() && i64::from(self.hi) <= hi
    }

    pub fn contains(self, value: i32) -> bool {
        (self.lo..=self.hi).contains(&value) && value.abs_diff(self.lo).is_multiple_of(self.stride.max(1))
    }

    /// The largest number that divides every value.
    pub fn divisor(self) -> u32 {
        gcd(self.stride, self.lo.unsigned_abs())
    }

    /// The bits that some value may have set.
    pub fn possible_bits(self) -> u32 {
        match self.single() {
            Some(value) => value as u32,
            None => {
                let high = if self.is_natural() { u32::MAX >> self.hi.leading_zeros() } else { u32::MAX };
                high & u32::MAX << self.divisor().trailing_zeros()
            }
        }
    }

    pub fn join(self, other: Self) -> Self {
        let stride = gcd(gcd(self.stride, other.stride), self.lo.abs_diff(other.lo));
        Self { lo: self.lo.min(other.lo), hi: self.hi.max(other.hi), stride }
    }

    /// The same steps, continued or cut so as to fill `lo..=hi`. Empty if none falls inside.
    pub fn refit(self, lo: i64, hi: i64) -> Option<Self> {
        let (base, stride) = (i64::from(self.lo), i64::from(self.stride.max(1)));
        let (lo, hi) = if stride == 1 {
            (lo, hi)
        } else {
            (lo + (base - lo).rem_euclid(stride), hi - (hi - base).rem_euclid(stride))
        };
        (lo <= hi).then(|| Self::stepped(lo, hi, stride as u32))
    }

    /// The values within `lo..=hi`.
    pub fn clip(self, lo: i64, hi: i64) -> Option<Self> {
        self.refit(lo.max(self.lo.into()), hi.min(self.hi.into()))
    }

    /// The values that can make the comparison with one of `other` true.
    pub fn satisfying(self, comparison: u8, other: Self) -> Option<Self> {
        let ((lo, hi), (other_lo, other_hi)) = (self.bounds(), other.bounds());
        let negative = |ints: Self| ints.hi < 0;
        match comparison {
            EQ => self.clip(other_lo, other_hi),
            NE if other.single() == Some(self.lo) => self.clip(lo + 1, hi),
            NE if other.single() == Some(self.hi) => self.clip(lo, hi - 1),
            LT_S => self.clip(lo, other_hi - 1),
            LE_S => self.clip(lo, other_hi),
            GT_S => self.clip(other_lo + 1, hi),
            GE_S => self.clip(other_lo, hi),
            LT_U | LE_U if other.is_natural() => self.clip(0, hi)?.satisfying(comparison - 1, other),
            GT_U | GE_U if negative(other) => self.clip(lo, -1)?.satisfying(comparison - 1, other),
            GT_U | GE_U if self.is_natural() && other.is_natural() => self.satisfying(comparison - 1, other),
            LT_U | LE_U if negative(self) && negative(other) => self.satisfying(comparison - 1, other),
            _ => Some(self),
        }
    }

    pub fn binary(opcode: u8, a: Self, b: Self) -> Self {
        if let (Some(a), Some(b)) = (a.single(), b.single()) {
            return num::fold_ints(opcode, a, b).map_or(Self::ALL, Self::exactly);
        }
        let ((a_lo, a_hi), (b_lo, b_hi)) = (a.bounds(), b.bounds());
        let hull = |values: [i64; 4], stride: u32| {
            Self::stepped(values.into_iter().min().unwrap_or(0), values.into_iter().max().unwrap_or(0), stride)
        };
        let shift = b.single().map(|count| count as u32 % 32);
        match opcode {
            ADD => Self::stepped(a_lo + b_lo, a_hi + b_hi, gcd(a.stride, b.stride)),
            SUB => Self::stepped(a_lo - b_hi, a_hi - b_lo, gcd(a.stride, b.stride)),
            MUL => {
                let scaled = |steps: Self, factor: Self| steps.stride.checked_mul(factor.single()?.unsigned_abs());
                hull([a_lo * b_lo, a_lo * b_hi, a_hi * b_lo, a_hi * b_hi], scaled(a, b).or(scaled(b, a)).unwrap_or(1))
            }
            SHL => shift.map_or(Self::ALL, |shift| Self::binary(MUL, a, Self::exactly(1 << shift))),
            DIV_S | DIV_U if b_lo > 0 && (opcode == DIV_S || a.is_natural()) => {
                hull([a_lo / b_lo, a_lo / b_hi, a_hi / b_lo, a_hi / b_hi], 1)
            }
            DIV_S | DIV_U if opcode == DIV_S || a.is_natural() => {
                let largest = a_hi.max(-a_lo);
                Self::between(if a.is_natural() && b.is_natural() { 0 } else { -largest }, largest)
            }
            DIV_U if b_lo > 0 => Self::between(0, i64::from(u32::MAX) / b_lo),
            REM_S | REM_U if a.within(0, b_lo - 1) => a,
            REM_S | REM_U if b.is_natural() && b_hi > 0 && a.is_natural() => {
                let stride = gcd(a.divisor(), b.divisor());
                Self::stepped(0, a_hi.min(b_hi - 1) / i64::from(stride) * i64::from(stride), stride)
            }
            REM_U if b.is_natural() && b_hi > 0 => Self::between(0, b_hi - 1),
            REM_S => {
                let largest = (b_hi.max(-b_lo) - 1).max(0);
                Self::between(a_lo.clamp(-largest, 0), a_hi.clamp(0, largest))
            }
            SHR_S | SHR_U if opcode == SHR_S || a.is_natural() => match shift {
                Some(shift) => Self::between(a_lo >> shift, a_hi >> shift),
                None => Self::between(a_lo.min(0), a_hi.max(0)),
            },
            SHR_U => shift.map_or(Self::ALL, |shift| Self::between(0, (u32::MAX >> shift).into())),
            AND if a.is_natural() || b.is_natural() => {
                let bits = a.possible_bits() & b.possible_bits();
                let limit = [a, b].into_iter().filter(|ints| ints.is_natural()).map(|ints| ints.hi).min().unwrap_or(0);
                let steps = Self::stepped(0, bits.into(), bits & bits.wrapping_neg());
                steps.clip(0, limit.into()).unwrap_or(steps)
            }
            OR | XOR if a.possible_bits() & b.possible_bits() == 0 => Self::binary(ADD, a, b),
            AND | OR | XOR => {
                let top = (a_hi.max(b_hi).max(!a_lo).max(!b_lo) as u64 + 1).next_power_of_two() as i64;
                Self::between(if a.is_natural() && b.is_natural() { 0 } else { -top }, top - 1)
            }
            EQ..=GE_U => {
                let possible = |comparison: u8| a.satisfying(comparison, b).is_some();
                let can_fail = num::inverse(opcode).is_some_and(possible);
                Self::between((!can_fail).into(), (possible(opcode) || !can_fail).into())
            }
            _ => Self::ALL,
        }
    }

    pub fn unary(opcode: u8, a: Self) -> Self {
        let signed = |limit: i64| if a.within(-limit, limit - 1) { a } else { Self::between(-limit, limit - 1) };
        match opcode {
            EQZ => Self::binary(EQ, a, Self::exactly(0)),
            EXTEND8 => signed(128),
            EXTEND16 => signed(32768),
            CLZ | CTZ | POPCNT => Self::between(0, 32),
            _ => Self::ALL,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A set, and one of its values.
    fn sample(rng: &mut fastrand::Rng) -> (Ints, i32) {
        let mut number = || match rng.u8(..5) {
            0 => [i32::MIN, i32::MAX, -1, 0][rng.usize(..4)].wrapping_add(rng.i32(-1..2)),
            1 => rng.i32(..) >> rng.u32(..32),
            2 => rng.i32(0..40) * 4,
            _ => rng.i32(-8..40),
        };
        let values = [number(), number(), number()];
        let count = rng.usize(1..4);
        (values[..count].iter().map(|&value| Ints::exactly(value)).reduce(Ints::join).unwrap(), values[0])
    }

    #[test]
    fn every_result_lies_in_the_computed_set() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let ((a, x), (b, y)) = (sample(&mut rng), sample(&mut rng));
            assert_eq!(x as u32 & !a.possible_bits(), 0, "{a:?} holds {x}");
            for opcode in (EQ..=GE_U).chain(ADD..=ROTR) {
                let Some(result) = num::fold_ints(opcode, x, y) else { continue };
                assert!(Ints::binary(opcode, a, b).contains(result), "{opcode:#x} of {x} in {a:?} and {y} in {b:?}");
                if num::is_test(opcode) && result == 1 {
                    assert!(a.satisfying(opcode, b).is_some_and(|rest| rest.contains(x)), "{opcode:#x} {a:?} {b:?}");
                }
            }
        }
    }
}
