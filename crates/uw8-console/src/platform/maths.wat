;; Quick estimates of the maths calls, for the linker to put in line (see calls.wat for its rules).
;;
;; The web player computes in double precision and rounds to f32. Each `~name` here returns two doubles, one just
;; above and one just below the true value. If both round to the same f32, so does the player's result. If not,
;; which happens a few times in 1,000, a slower way decides. An estimate declines an argument by returning NaN.
;;
;; Both bounds come for the price of one, as the two lanes of a vector. The margins hold whether or not the
;; processor fuses `relaxed_madd`, so results do not depend on it. The polynomials are Chebyshev fits, evaluated
;; by Estrin's scheme, because a raymarcher waits for each result before it can go on.

(func $widen (param $x f32) (result v128)
  (f64x2.promote_low_f32x4 (f32x4.splat (local.get $x))))

(func $square (param $x v128) (result v128)
  (f64x2.mul (local.get $x) (local.get $x)))

;; 1 ± 2^-34: covers a relative error of 2^-35 and the roundings on the way.
(func $margin (result v128)
  (v128.const f64x2 0x1.000000004p0 0x0.ffffffffcp0))

;; 1 ± 2^-33
(func $wide_margin (result v128)
  (v128.const f64x2 0x1.000000008p0 0x0.ffffffff8p0))

;; Adding this leaves the nearest integer in the lowest bits of a double.
(func $rounder (result v128)
  (v128.const f64x2 0x1.8p52 0x1.8p52))

;; Angles

;; atan(q) for q in [0, 1], within 2^-36.
(func $octant (param $q v128) (result v128) (local $z v128) (local $z2 v128) (local $z4 v128)
  (local.set $z4 (call $square (local.tee $z2 (call $square (local.tee $z (call $square (local.get $q)))))))
  (f64x2.mul (local.get $q)
    (f64x2.relaxed_madd (call $square (local.get $z4))
      (f64x2.relaxed_madd (local.get $z4)
        (v128.const f64x2 0.00041922786011272897 0.00041922786011272897)
        (f64x2.relaxed_madd (local.get $z2)
          (f64x2.relaxed_madd (local.get $z)
            (v128.const f64x2 -0.0031954252407363944 -0.0031954252407363944)
            (v128.const f64x2 0.011427633277375594 0.011427633277375594))
          (f64x2.relaxed_madd (local.get $z)
            (v128.const f64x2 -0.02600599597760862 -0.02600599597760862)
            (v128.const f64x2 0.04364658944281667 0.04364658944281667))))
      (f64x2.relaxed_madd (local.get $z4)
        (f64x2.relaxed_madd (local.get $z2)
          (f64x2.relaxed_madd (local.get $z)
            (v128.const f64x2 -0.06022196387937433 -0.06022196387937433)
            (v128.const f64x2 0.07495262378099696 0.07495262378099696))
          (f64x2.relaxed_madd (local.get $z)
            (v128.const f64x2 -0.09049179093720577 -0.09049179093720577)
            (v128.const f64x2 0.11105306732424464 0.11105306732424464)))
        (f64x2.relaxed_madd (local.get $z2)
          (f64x2.relaxed_madd (local.get $z)
            (v128.const f64x2 -0.1428522560816021 -0.1428522560816021)
            (v128.const f64x2 0.19999978336217084 0.19999978336217084))
          (f64x2.relaxed_madd (local.get $z)
            (v128.const f64x2 -0.3333333295165722 -0.3333333295165722)
            (v128.const f64x2 0.9999999999887381 0.9999999999887381)))))))

(func $sign (param $x v128) (result v128)
  (v128.and (local.get $x) (v128.const f64x2 -0 -0)))

;; `$axis - $angle` where $mask is set, else $angle.
(func $mirror (param $angle v128) (param $axis v128) (param $mask v128) (result v128)
  (f64x2.abs (f64x2.sub (v128.and (local.get $axis) (local.get $mask)) (local.get $angle))))

;; 0/0 and ∞/∞ decline by themselves. The order of operands lets a NaN through `pmin` or `pmax`.
(func $angle (param $y v128) (param $x v128) (result v128) (local $up v128) (local $across v128)
  (local.set $up (f64x2.abs (local.get $y)))
  (local.set $across (f64x2.abs (local.get $x)))
  (f64x2.mul
    (call $mirror
      (call $mirror
        (call $octant
          (f64x2.div
            (f64x2.pmin (local.get $up) (local.get $across))
            (f64x2.pmax (local.get $across) (local.get $up))))
        (v128.const f64x2 1.5707963267948966 1.5707963267948966)
        (f64x2.gt (local.get $up) (local.get $across)))
      (v128.const f64x2 3.141592653589793 3.141592653589793)
      (f64x2.lt (local.get $x) (v128.const f64x2 0 0)))
    (v128.xor (call $margin) (call $sign (local.get $y)))))

(func (export "~atan2") (param $y f32) (param $x f32) (result v128)
  (call $angle (call $widen (local.get $y)) (call $widen (local.get $x))))

(func (export "~atan") (param $slope f32) (result v128)
  (call $angle (call $widen (local.get $slope)) (v128.const f64x2 1 1)))

;; √(1 - x²). The square of an f32 is exact.
(func $other_leg (param $x f32) (result v128)
  (f64x2.sqrt (f64x2.sub (v128.const f64x2 1 1) (call $square (call $widen (local.get $x))))))

(func (export "~asin") (param $y f32) (result v128)
  (call $angle (call $widen (local.get $y)) (call $other_leg (local.get $y))))

(func (export "~acos") (param $x f32) (result v128)
  (call $angle (call $other_leg (local.get $x)) (call $widen (local.get $x))))

;; Powers

;; Bounds of 2^x, from a polynomial within 2^-34. Beyond ±200, an f32 is zero or infinite anyway.
(func $exp2 (param $x v128) (result v128) (local $rounded v128) (local $z v128) (local $z2 v128)
  (local.set $x (f64x2.pmin (f64x2.pmax (local.get $x) (v128.const f64x2 -200 -200)) (v128.const f64x2 200 200)))
  (local.set $rounded (f64x2.add (local.get $x) (call $rounder)))
  (local.set $z (f64x2.sub (local.get $x) (f64x2.sub (local.get $rounded) (call $rounder))))
  (local.set $z2 (call $square (local.get $z)))
  (f64x2.mul
    (f64x2.relaxed_madd (call $square (local.get $z2))
      (f64x2.relaxed_madd (local.get $z2)
        (f64x2.relaxed_madd (local.get $z)
          (v128.const f64x2 1.5303700711365693e-05 1.5303700711365693e-05)
          (v128.const f64x2 0.00015469729214118296 0.00015469729214118296))
        (f64x2.relaxed_madd (local.get $z)
          (v128.const f64x2 0.0013333478473685416 0.0013333478473685416)
          (v128.const f64x2 0.009618025613318034 0.009618025613318034)))
      (f64x2.relaxed_madd (local.get $z2)
        (f64x2.relaxed_madd (local.get $z)
          (v128.const f64x2 0.055504109063258665 0.055504109063258665)
          (v128.const f64x2 0.24022651213498092 0.24022651213498092))
        (f64x2.relaxed_madd (local.get $z)
          (v128.const f64x2 0.6931471805568324 0.6931471805568324)
          (v128.const f64x2 0.9999999999595618 0.9999999999595618))))
    (i64x2.add (call $wide_margin) (i64x2.shl (local.get $rounded) (i32.const 52)))))

;; log2(x) within 2^-45, for a finite positive x: x = m·2^e with m in [√½, √2), and log m = 2·atanh((m-1)/(m+1)).
;; Zero, infinity and NaN decline.
(func $log2 (param $x v128) (result v128)
  (local $e v128) (local $m v128) (local $s v128) (local $z v128) (local $z2 v128)
  ;; The exponent of x·√2, still with its bias of 1023.
  (local.set $e
    (i64x2.shr_u (f64x2.mul (local.get $x) (v128.const f64x2 1.4142135623730951 1.4142135623730951)) (i32.const 52)))
  (local.set $m
    (i64x2.sub (i64x2.add (local.get $x) (v128.const f64x2 1 1)) (i64x2.shl (local.get $e) (i32.const 52))))
  (local.set $s
    (f64x2.div (f64x2.sub (local.get $m) (v128.const f64x2 1 1)) (f64x2.add (local.get $m) (v128.const f64x2 1 1))))
  (local.set $z2 (call $square (local.tee $z (call $square (local.get $s)))))
  (f64x2.relaxed_madd (local.get $s)
    (f64x2.relaxed_madd (call $square (local.get $z2))
      (f64x2.relaxed_madd (local.get $z)
        (v128.const f64x2 0.2828870394156083 0.2828870394156083)
        (v128.const f64x2 0.3199066703689245 0.3199066703689245))
      (f64x2.relaxed_madd (local.get $z2)
        (f64x2.relaxed_madd (local.get $z)
          (v128.const f64x2 0.4122092271136529 0.4122092271136529)
          (v128.const f64x2 0.5770779426322548 0.5770779426322548))
        (f64x2.relaxed_madd (local.get $z)
          (v128.const f64x2 0.9617966941123531 0.9617966941123531)
          (v128.const f64x2 2.8853900817778504 2.8853900817778504))))
    (f64x2.add
      (f64x2.sub (v128.or (local.get $e) (v128.const f64x2 0x1p52 0x1p52))
        (v128.const f64x2 0x100000000003ff 0x100000000003ff))
      (call $zero_if_ordinary (local.get $x)))))

;; 0 for a finite positive number, else NaN.
(func $zero_if_ordinary (param $x v128) (result v128)
  (v128.or (f64x2.sub (local.get $x) (local.get $x)) (f64x2.le (local.get $x) (v128.const f64x2 0 0))))

(func (export "~exp") (param $x f32) (result v128)
  (call $exp2 (f64x2.mul (call $widen (local.get $x)) (v128.const f64x2 1.4426950408889634 1.4426950408889634))))

(func (export "~log") (param $x f32) (result v128)
  (f64x2.mul (call $log2 (call $widen (local.get $x)))
    (f64x2.mul (call $margin) (v128.const f64x2 0.6931471805599453 0.6931471805599453))))

;; A square is exact in double precision. A negative base needs a whole power, whose parity gives the sign.
(func (export "~pow") (param $base f32) (param $power f32) (result v128)
  (local $x v128) (local $y v128) (local $rounded v128)
  (local.set $x (call $widen (local.get $base)))
  (local.set $y (call $widen (local.get $power)))
  (if (result v128) (f32.eq (local.get $power) (f32.const 2))
    (then (call $square (local.get $x)))
    (else
      (local.set $rounded (f64x2.add (f64x2.abs (local.get $y)) (v128.const f64x2 0x1p52 0x1p52)))
      (v128.or
        (call $exp2 (f64x2.mul (local.get $y) (call $log2 (f64x2.abs (local.get $x)))))
        (v128.and (f64x2.lt (local.get $x) (v128.const f64x2 0 0))
          (v128.or
            (i64x2.shl (local.get $rounded) (i32.const 63))
            (f64x2.ne
              (f64x2.sub (f64x2.pmin (local.get $rounded) (v128.const f64x2 0x1.8p52 0x1.8p52))
                (v128.const f64x2 0x1p52 0x1p52))
              (f64x2.abs (local.get $y)))))))))
