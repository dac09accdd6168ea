;; Estimates of `sin`, `cos` and `tan`, as in maths.wat.
;;
;; Where those of `sin` and `cos` leave doubt, `=sin` and `=cos` decide in line too. A call to the host, however
;; rare, would make the compiler keep a raymarcher's floats on the stack, which costs it a fifth of its speed.

;; The tables of sine_table.rs. A turn has 256 steps.
(memory $sines 1)

;; The sine, from the nearest entry of the table and a cubic in the rest r of the angle, in steps. The low bits of
;; $rounder move the entry on.
;;
;; The steps in a radian come in two parts, of which the first has 29 bits and so an exact product. The second is
;; scaled so that its product overflows, and the estimate declines, from |x| = 2^36, where r would lose precision.
(func $wave (param $angle f32) (param $rounder v128) (result v128)
  (local $x v128) (local $rounded v128) (local $r v128) (local $entry i32)
  (local.set $x (call $widen (local.get $angle)))
  (local.set $rounded
    (f64x2.relaxed_madd (local.get $x) (v128.const f64x2 40.74366543152521 40.74366543152521) (local.get $rounder)))
  (local.set $entry
    (i32.shl (i32.and (i32.reinterpret_f32 (f32x4.extract_lane 0 (local.get $rounded))) (i32.const 255)) (i32.const 6)))
  (local.set $r
    (f64x2.relaxed_madd
      (f64x2.mul (local.get $x) (v128.const f64x2 0x1p988 0x1p988))
      (v128.const f64x2 0x1.9391054a7f09dp-1012 0x1.9391054a7f09dp-1012)
      (f64x2.sub
        (f64x2.mul (local.get $x) (v128.const f64x2 0x1.45f306dp5 0x1.45f306dp5))
        (f64x2.sub (local.get $rounded) (local.get $rounder)))))
  (f64x2.relaxed_madd (call $square (local.get $r))
    (f64x2.relaxed_madd (v128.load $sines offset=48 (local.get $entry)) (local.get $r)
      (v128.load $sines offset=32 (local.get $entry)))
    (f64x2.relaxed_madd (v128.load $sines offset=16 (local.get $entry)) (local.get $r)
      (v128.load $sines (local.get $entry)))))

(func $sin (export "~sin") (param $angle f32) (result v128)
  (call $wave (local.get $angle) (call $rounder)))

(func $cos (export "~cos") (param $angle f32) (result v128)
  (call $wave (local.get $angle) (v128.const f64x2 0x1.8000000000040p52 0x1.8000000000040p52)))

;; Which of the four quotients of bounds are the outer ones depends on the signs, so all must round alike.
(func (export "~tan") (param $angle f32) (result v128) (local $sin v128) (local $cos v128) (local $tan v128)
  (local.set $sin (call $sin (local.get $angle)))
  (local.set $cos (call $cos (local.get $angle)))
  (v128.or (local.tee $tan (f64x2.div (local.get $sin) (local.get $cos)))
    (i64x2.extend_low_i32x4_s
      (f32x4.ne (f32x4.demote_f64x2_zero (local.get $tan))
        (f32x4.demote_f64x2_zero
          (f64x2.div (local.get $sin)
            (i8x16.shuffle 8 9 10 11 12 13 14 15 0 1 2 3 4 5 6 7 (local.get $cos) (local.get $cos))))))))

;; The sine to about the last bit of a double, which rounds as the web player's does for every f32. The angle in
;; steps is the sum of three products, of which the first two are exact.
(func $precise_wave (param $angle f32) (param $rounder f64) (result f32)
  (local $x f64) (local $row i32) (local $high f64) (local $middle f64) (local $rounded f64) (local $step i32)
  (local $r f64) (local $z f64) (local $sin f64)
  (local.set $x (f64.promote_f32 (local.get $angle)))
  (local.set $row (i32.and (i32.shr_u (i32.reinterpret_f32 (local.get $angle)) (i32.const 18)) (i32.const 0x1fe0)))
  (local.set $high (f64.mul (local.get $x) (f64.load $sines offset=0x4800 (local.get $row))))
  (local.set $middle (f64.mul (local.get $x) (f64.load $sines offset=0x4808 (local.get $row))))
  (local.set $rounded (f64.add (f64.add (local.get $high) (local.get $middle)) (local.get $rounder)))
  (local.set $step (i32.wrap_i64 (i64.reinterpret_f64 (local.get $rounded))))
  (local.set $r
    (f64.add
      (f64.add (f64.sub (local.get $high) (f64.sub (local.get $rounded) (local.get $rounder))) (local.get $middle))
      (f64.mul (local.get $x) (f64.load $sines offset=0x4810 (local.get $row)))))
  (local.set $z (f64.mul (local.get $r) (local.get $r)))
  (local.set $sin (call $sine_of_step (local.get $step)))
  ;; sin(s + r) = sin s + cos s · sin r - sin s · (1 - cos r), in an order that keeps the sign of a zero.
  (f32.demote_f64
    (f64.sub
      (f64.sub
        (f64.mul (call $sine_of_step (i32.add (local.get $step) (i32.const 64)))
          (f64.mul (local.get $r)
            (call $cubic (local.get $z) (f64.const 0.02454369260617026) (f64.const -2.4641574764489986e-06)
              (f64.const 7.421954185344935e-11) (f64.const -1.064507645268961e-15))))
        (f64.mul (local.get $sin)
          (call $cubic (local.get $z) (f64.const 0) (f64.const 0.0003011964233730883)
            (f64.const -1.5119880908790113e-08) (f64.const 3.036036034369748e-13))))
      (f64.sub (f64.const 0) (local.get $sin)))))

(func $sine_of_step (param $step i32) (result f64)
  (f64.load $sines offset=0x4000 (i32.shl (i32.and (local.get $step) (i32.const 255)) (i32.const 3))))

(func $cubic (param $z f64) (param $c0 f64) (param $c1 f64) (param $c2 f64) (param $c3 f64) (result f64)
  (f64.add (local.get $c0)
    (f64.mul (local.get $z)
      (f64.add (local.get $c1)
        (f64.mul (local.get $z) (f64.add (local.get $c2) (f64.mul (local.get $z) (local.get $c3))))))))

(func (export "=sin") (param $angle f32) (result f32)
  (call $precise_wave (local.get $angle) (f64.const 0x1.8p52)))

(func (export "=cos") (param $angle f32) (result f32)
  (call $precise_wave (local.get $angle) (f64.const 0x1.8000000000040p52)))
