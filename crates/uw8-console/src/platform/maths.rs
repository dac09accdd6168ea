//! The ten maths calls as the web player has them: JavaScript's `Math` in double precision, rounded to `f32`.
//!
//! V8 and the `libm` crate both descend from fdlibm, and neither depends on the system's library.

macro_rules! rounded {
    ($($name:ident),*) => {$(
        pub(super) fn $name(x: f32) -> f32 {
            libm::$name(x.into()) as f32
        }
    )*};
}

rounded!(sin, cos, tan, atan, exp);

/// The NaN that V8 gives outside a function's domain. Unlike a processor's own NaN, it is positive everywhere.
const UNDEFINED: f32 = f32::from_bits(0x7fe0_0000);

pub(super) fn asin(x: f32) -> f32 {
    if x.abs() > 1.0 { UNDEFINED } else { libm::asin(x.into()) as f32 }
}

pub(super) fn acos(x: f32) -> f32 {
    if x.abs() > 1.0 { UNDEFINED } else { libm::acos(x.into()) as f32 }
}

pub(super) fn log(x: f32) -> f32 {
    if x < 0.0 { UNDEFINED } else { libm::log(x.into()) as f32 }
}

pub(super) fn atan2(y: f32, x: f32) -> f32 {
    libm::atan2(y.into(), x.into()) as f32
}

pub(super) fn pow(base: f32, power: f32) -> f32 {
    // C has 1 for the first two, and JavaScript NaN.
    if power.is_nan() || base.abs() == 1.0 && power.is_infinite() {
        f32::NAN
    } else if base < 0.0 && base.is_finite() && power.is_finite() && power.fract() != 0.0 {
        UNDEFINED
    } else {
        libm::pow(base.into(), power.into()) as f32
    }
}
