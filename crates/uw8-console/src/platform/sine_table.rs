//! The tables behind `sine.wat`.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use libm::ldexp;

const STEPS: i32 = 256;
const STEP: f64 = TAU / STEPS as f64;
/// The binary digits of 2/π. A radian has 64 times that many steps.
const TWO_OVER_PI: [u64; 4] =
    [0xa2f9_836e_4e44_1529, 0xfc27_57d1_f534_ddc0, 0xdb62_9599_3c43_9041, 0xfe51_63ab_debb_c561];

/// The [`cubics`] of each step, from 0x4000 its [`sine`], and from 0x4800 the [`steps_in_a_radian`] of each exponent.
pub(crate) static SINE_TABLE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let cubics = (0..STEPS).flat_map(cubics).flatten();
    let numbers = cubics.chain((0..STEPS).map(sine)).chain((0..256).flat_map(steps_in_a_radian));
    numbers.flat_map(f64::to_le_bytes).collect()
});

/// The sine of a whole step, correctly rounded: Taylor's series in fixed point.
fn sine(step: i32) -> f64 {
    const POINT: i32 = 62;
    const PI: u128 = 0xc90f_daa2_2168_c235;
    let in_half = step % (STEPS / 2);
    let in_quarter = u128::from(in_half.min(STEPS / 2 - in_half).cast_unsigned());
    let square = (PI * in_quarter / 128).pow(2) >> POINT;
    let term = |rest: u128, n: u128| (1 << POINT) - ((square * rest) >> POINT) / (2 * n * (2 * n + 1));
    let sine_over_angle = (1..14).rev().fold(0, term);
    let size = ldexp((PI * sine_over_angle / 128 * in_quarter) as f64, -2 * POINT);
    if step % STEPS < STEPS / 2 { size } else { -size }
}

/// The coefficients of two cubics in the distance from a step: one just above the sine, and one just below.
///
/// They are Taylor's, economised by Chebyshev's polynomials over half a step `a`. That leaves an error of
/// a⁴/192 < 1.02·2^-33 of the sine, and one of a⁵/1920 < 2^-42.6, beside which all roundings are small.
fn cubics(step: i32) -> [[f64; 2]; 4] {
    let (sin, cos, squared) = (sine(step), sine(step + STEPS / 4), STEP * STEP);
    let (a2, a4) = (squared / 4.0, squared * squared / 16.0);
    let (constant, margin) = (sin * (1.0 - a4 / 192.0), ldexp(1.1 * sin.abs(), -33) + ldexp(1.0, -41));
    [
        [constant + margin, constant - margin],
        [cos * (1.0 - a4 / 384.0) * STEP; 2],
        [sin * (a2 / 24.0 - 1.0 / 2.0) * squared; 2],
        [cos * (a2 / 96.0 - 1.0 / 6.0) * squared * STEP; 2],
    ]
}

/// Payne and Hanek's reduction for `f32`s with this exponent field: the steps in a radian in parts of 29, 29 and 53
/// bits, without the leading ones, which would only add whole turns. A fourth number pads the row.
fn steps_in_a_radian(exponent: i32) -> [f64; 4] {
    let mut digits = (exponent - 152).max(0)..;
    [29, 29, 53, 0].map(|count| {
        let bit = |digit: i32| TWO_OVER_PI[digit as usize / 64] >> (63 - digit % 64) & 1;
        let part = digits.by_ref().take(count).fold(0, |part, digit| part << 1 | bit(digit));
        ldexp(part as f64, 6 - digits.start)
    })
}
