//! Sets of `f32` values. Rounding is monotonic, so the ends of an interval map to the ends of the result.

use uw8_cart::api;

use super::Ints;
use crate::ir::num::*;

/// The exponent of the smallest subnormal.
const FINEST: i16 = -149;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Floats {
    /// Bounds of the values other than NaN. They may be infinite.
    pub lo: f32,
    pub hi: f32,
    pub nan: bool,
    pub minus_zero: bool,
    /// Every finite value is a multiple of two to this power. It bounds how near zero a value can be.
    pub grain: i16,
}

/// The least `e` for which `magnitude < 2^e`.
fn exponent(magnitude: f32) -> i16 {
    (magnitude.to_bits() >> 23 & 0xff) as i16 - 126
}

impl Floats {
    pub const ALL: Self = Self { lo: f32::NEG_INFINITY, hi: f32::INFINITY, nan: true, minus_zero: true, grain: FINEST };

    pub fn exactly(value: f32) -> Self {
        if value.is_nan() {
            return Self::ALL;
        }
        let lowest_bit = exponent(value) - 24 + (value.to_bits() | 1 << 23).trailing_zeros() as i16;
        let grain = if value == 0.0 { 127 } else { lowest_bit.max(FINEST) };
        Self { lo: value, hi: value, nan: false, minus_zero: value == 0.0 && value.is_sign_negative(), grain }
    }

    fn between(lo: f32, hi: f32, grain: i16) -> Self {
        Self { lo, hi, nan: false, minus_zero: false, grain }
    }

    pub fn converted(ints: Ints) -> Self {
        Self::between(ints.lo as f32, ints.hi as f32, ints.divisor().trailing_zeros() as i16)
    }

    pub fn single(self) -> Option<f32> {
        (self.lo == self.hi && !self.nan && !self.minus_zero).then_some(self.lo + 0.0)
    }

    pub fn magnitude(self) -> f32 {
        self.lo.abs().max(self.hi.abs())
    }

    pub fn is_finite(self) -> bool {
        !self.nan && self.magnitude().is_finite()
    }

    pub fn has_zero(self) -> bool {
        self.lo <= 0.0 && self.hi >= 0.0
    }

    fn has_sign(self) -> bool {
        self.lo < 0.0 || self.minus_zero
    }

    /// Whether every value is a whole number that both `i32` and `f32` arithmetic hold exactly.
    pub fn is_small_whole(self) -> bool {
        self.grain >= 0 && !self.nan && self.magnitude() < 16_000_000.0
    }

    /// Whether scaling by a moderate power of two is exact for every value.
    pub fn scales_exactly(self) -> bool {
        self.grain >= -110 && self.magnitude() < 1e30
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            lo: self.lo.min(other.lo),
            hi: self.hi.max(other.hi),
            nan: self.nan || other.nan,
            minus_zero: self.minus_zero || other.minus_zero,
            grain: self.grain.min(other.grain),
        }
    }

    /// What is left once the comparison with one of `other` is known to have given `truth`.
    pub fn given(self, comparison: u8, other: Self, truth: bool) -> Option<Self> {
        let holds = if truth { comparison } else { opposite(comparison)? };
        let ordered = truth != (comparison == F_NE);
        let (lo, hi) = match holds {
            _ if other.nan && !ordered => return Some(self),
            F_LT => (self.lo, other.hi.next_down()),
            F_LE => (self.lo, other.hi),
            F_GT => (other.lo.next_up(), self.hi),
            F_GE => (other.lo, self.hi),
            F_EQ => (other.lo, other.hi),
            _ => return Some(self),
        };
        let rest = Self { lo: lo.max(self.lo), hi: hi.min(self.hi), nan: self.nan && !ordered, ..self };
        if rest.lo > rest.hi { rest.nan.then_some(self) } else { Some(rest.normalized()) }
    }

    fn normalized(self) -> Self {
        Self { minus_zero: self.minus_zero && self.has_zero(), grain: self.grain.clamp(FINEST, 127), ..self }
    }

    pub fn compare(opcode: u8, a: Self, b: Self) -> Ints {
        let can_fail = a.given(opcode, b, false).is_some();
        Ints::between((!can_fail).into(), (a.given(opcode, b, true).is_some() || !can_fail).into())
    }

    /// The results of a saturating conversion, which a trapping one shares when it does not trap.
    pub fn truncated(self, unsigned: bool) -> Ints {
        let convert = |value: f32| if unsigned { i64::from(value as u32) } else { i64::from(value as i32) };
        let ints = Ints::between(convert(self.lo), convert(self.hi));
        if self.nan { ints.join(Ints::exactly(0)) } else { ints }
    }

    /// Whether the trapping conversion never traps.
    pub fn truncates_safely(self, unsigned: bool) -> bool {
        !self.nan && self.hi < 2e9 && self.lo > if unsigned { -1.0 } else { -2e9 }
    }

    pub fn unary(opcode: u8, a: Self) -> Self {
        let whole = |round: fn(f32) -> f32| Self {
            lo: round(a.lo),
            hi: round(a.hi),
            minus_zero: a.has_sign(),
            grain: a.grain.max(0),
            ..a
        };
        match opcode {
            F_NEG => Self { lo: -a.hi, hi: -a.lo, minus_zero: true, ..a },
            F_ABS => Self { lo: a.lo.max(-a.hi).max(0.0), hi: a.magnitude(), minus_zero: false, ..a },
            F_CEIL => whole(f32::ceil),
            F_FLOOR => Self { minus_zero: a.minus_zero, ..whole(f32::floor) },
            F_TRUNC => whole(f32::trunc),
            F_NEAREST => whole(f32::round_ties_even),
            F_SQRT => {
                let (lo, hi) = (a.lo.max(0.0).sqrt(), a.hi.max(0.0).sqrt());
                Self { lo, hi, nan: a.nan || a.lo < 0.0, grain: a.grain / 2 - 25, ..a }
            }
            _ => Self::ALL,
        }
        .normalized()
    }

    pub fn square(self) -> Self {
        let size = Self::unary(F_ABS, self);
        Self { lo: size.lo * size.lo, hi: size.hi * size.hi, grain: 2 * self.grain, ..size }.normalized()
    }

    pub fn binary(opcode: u8, a: Self, b: Self) -> Self {
        let mut result = Self { minus_zero: a.has_sign() || b.has_sign(), ..a.join(b) };
        let infinite = |floats: Self| floats.magnitude().is_infinite();
        let corners = match opcode {
            F_SUB => return Self::binary(F_ADD, a, Self::unary(F_NEG, b)),
            F_ADD => {
                result.minus_zero = a.minus_zero && b.minus_zero;
                result.nan |= (a.lo + b.hi).is_nan() || (a.hi + b.lo).is_nan();
                [a.lo + b.lo, a.hi + b.hi, a.lo + b.lo, a.hi + b.hi]
            }
            F_MUL => {
                result.nan |= a.has_zero() && infinite(b) || b.has_zero() && infinite(a);
                result.grain = a.grain + b.grain;
                [a.lo * b.lo, a.lo * b.hi, a.hi * b.lo, a.hi * b.hi]
            }
            F_DIV => {
                result.nan |= a.has_zero() && b.has_zero() || infinite(a) && infinite(b);
                let by_power_of_two = b.lo == b.hi && b.lo.is_normal() && b.lo.to_bits() << 9 == 0;
                result.grain = a.grain - exponent(b.magnitude()) + if by_power_of_two { 1 } else { -24 };
                match (b.has_zero(), result.minus_zero) {
                    (true, true) => [f32::NAN; 4],
                    (true, false) => [0.0, 0.0, 0.0, f32::INFINITY],
                    (false, _) => [a.lo / b.lo, a.lo / b.hi, a.hi / b.lo, a.hi / b.hi],
                }
            }
            F_MIN | F_MAX => {
                result.minus_zero = a.minus_zero || b.minus_zero;
                let pick = if opcode == F_MIN { f32::min } else { f32::max };
                [pick(a.lo, b.lo), pick(a.hi, b.hi), pick(a.lo, b.lo), pick(a.hi, b.hi)]
            }
            _ => return Self::ALL,
        };
        (result.lo, result.hi) = if corners.iter().any(|corner| corner.is_nan()) {
            (f32::NEG_INFINITY, f32::INFINITY)
        } else {
            (corners.into_iter().fold(f32::INFINITY, f32::min), corners.into_iter().fold(f32::NEG_INFINITY, f32::max))
        };
        result.normalized()
    }

    /// The results of a platform call whose last two arguments, if it has them, are `a` and `b`.
    pub fn of_call(function: &api::Function, a: Self, b: Self) -> Self {
        let angle = |nan: bool| Self { lo: -3.2, hi: 3.2, nan, ..Self::ALL };
        match function.name {
            "time" => Self::between(-2_147_484.0, 2_147_484.0, -34),
            "randomf" => Self::between(0.0, 1f32.next_down(), -23),
            // No f32 but zero comes within 2^-32 of a multiple of a right angle.
            "sin" => Self {
                nan: !b.is_finite(),
                minus_zero: b.minus_zero,
                ..Self::between(-1.0, 1.0, (b.grain - 1).min(-32) - 24)
            },
            "cos" => Self { nan: !b.is_finite(), ..Self::between(-1.0, 1.0, -56) },
            "atan" => angle(b.nan),
            "atan2" => angle(a.nan || b.nan),
            "asin" | "acos" => angle(b.nan || b.magnitude() > 1.0),
            "exp" => Self { nan: b.nan, ..Self::between(0.0, libm::expf(b.hi) * 1.01 + 1e-30, FINEST) },
            "pow" if a.lo > 0.001 && a.hi < 1000.0 && !a.nan && b.is_finite() && b.magnitude() <= 8.0 => {
                let largest = libm::powf(a.hi.max(1.0 / a.lo), b.magnitude()) * 1.01;
                Self::between(1.0 / largest, largest, -exponent(largest) - 24)
            }
            "fmod" => {
                let whole = Self::unary(F_FLOOR, Self::binary(F_DIV, a, b));
                let rest = Self::binary(F_SUB, a, Self::binary(F_MUL, whole, b));
                let error = if b.single() == Some(1.0) { 0.0 } else { (a.magnitude() + b.hi) * 1e-6 + 1e-30 };
                if rest.is_finite() && b.lo > 0.0 { Self { lo: -error, hi: b.hi + error, ..rest } } else { rest }
            }
            _ => Self::ALL,
        }
        .normalized()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Op;

    fn holds(floats: Floats, value: f32) -> bool {
        let on_grain = || (f64::from(value) / 2f64.powi(floats.grain.into())).fract() == 0.0;
        match value {
            _ if value.is_nan() => floats.nan,
            _ if value.to_bits() == 1 << 31 && !floats.minus_zero => false,
            _ => (floats.lo..=floats.hi).contains(&value) && (value.is_infinite() || on_grain()),
        }
    }

    fn sample(rng: &mut fastrand::Rng) -> (Floats, f32) {
        const EDGES: [f32; 8] = [0.0, -0.0, 1.0, f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, 1e-45];
        let mut number = || match rng.u8(..6) {
            0 => EDGES[rng.usize(..8)],
            1 => f32::from_bits(rng.u32(..)),
            2 => rng.f32() * 20.0 - 4.0,
            _ => f32::from(rng.i8(..)) / 4.0,
        };
        let values = [number(), number(), number()];
        (values[..rng.usize(1..4)].iter().map(|&value| Floats::exactly(value)).reduce(Floats::join).unwrap(), values[0])
    }

    #[test]
    fn every_result_lies_in_the_computed_set() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..50_000 {
            let ((a, x), (b, y)) = (sample(&mut rng), sample(&mut rng));
            let context = format!("{x:e} in {a:?} and {y:e} in {b:?}");
            let result = |opcode, operands: &[Op]| fold(opcode, operands).and_then(Op::as_float).unwrap_or(f32::NAN);
            for opcode in F_ABS..=F_SQRT {
                assert!(holds(Floats::unary(opcode, a), result(opcode, &[Op::float(x)])), "{opcode:#x} of {context}");
            }
            let both = [Op::float(x), Op::float(y)];
            for opcode in F_ADD..=F_DIV {
                assert!(holds(Floats::binary(opcode, a, b), result(opcode, &both)), "{opcode:#x} of {context}");
            }
            for opcode in F_EQ..=F_GE {
                let truth = fold(opcode, &both) == Some(Op::Int(1));
                assert!(a.given(opcode, b, truth).is_some_and(|rest| holds(rest, x)), "{opcode:#x} of {context}");
            }
            assert!(holds(a.square(), x * x), "square of {context}");
            let (wide_x, wide_y) = (f64::from(x), f64::from(y));
            let calls = [
                ("sin", wide_y.sin() as f32),
                ("cos", wide_y.cos() as f32),
                ("exp", wide_y.exp() as f32),
                ("asin", wide_y.asin() as f32),
                ("atan2", wide_x.atan2(wide_y) as f32),
                ("pow", wide_x.powf(wide_y) as f32),
                ("fmod", x - (x / y).floor() * y),
            ];
            for (name, value) in calls {
                let function = &api::FUNCTIONS[api::index_of(name).unwrap() as usize];
                assert!(holds(Floats::of_call(function, a, b), value), "{name} of {context}");
            }
        }
    }
}
