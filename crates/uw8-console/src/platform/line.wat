;; `line`. Carts draw thousands of short ones, for which the way to the host would take longer than the drawing.

;; How far the other coordinate moves while this one goes from $end to $edge.
(func $slide (param $end f32) (param $edge f32) (param $run f32) (param $rise f32) (result f32)
  (f32.div (f32.mul (local.get $rise) (f32.sub (local.get $edge) (local.get $end))) (local.get $run)))

(func $crosses (param $low f32) (param $high f32) (param $edge f32) (result i32)
  (if (result i32) (f32.lt (local.get $low) (local.get $edge))
    (then (f32.ge (local.get $high) (local.get $edge)))
    (else (i32.const 0))))

;; Orders two ends (u, v) by u, and moves each to the edge of 0..$size that the line crosses, if any. Returns them
;; as (v, u), so that a second call clips the other axis.
(func $clip (param $u1 f32) (param $v1 f32) (param $u2 f32) (param $v2 f32) (param $size f32) (result f32 f32 f32 f32)
  (if (f32.gt (local.get $u1) (local.get $u2))
    (then
      (local.get $u1) (local.get $v1) (local.get $u2) (local.get $v2)
      (local.set $v1) (local.set $u1) (local.set $v2) (local.set $u2)))
  (if (call $crosses (local.get $u1) (local.get $u2) (f32.const 0))
    (then
      (local.set $v1
        (f32.add (local.get $v1)
          (call $slide (local.get $u1) (f32.const 0)
            (f32.sub (local.get $u2) (local.get $u1)) (f32.sub (local.get $v2) (local.get $v1)))))
      (local.set $u1 (f32.const 0))))
  (if (call $crosses (local.get $u1) (local.get $u2) (local.get $size))
    (then
      (local.set $v2
        (f32.add (local.get $v2)
          (call $slide (local.get $u2) (local.get $size)
            (f32.sub (local.get $u2) (local.get $u1)) (f32.sub (local.get $v2) (local.get $v1)))))
      (local.set $u2 (local.get $size))))
  (local.get $v1) (local.get $u1) (local.get $v2) (local.get $u2))

;; A point is the first two lanes of a vector.
(func $point (param $x f32) (param $y f32) (result v128)
  (f32x4.replace_lane 1 (f32x4.splat (local.get $x)) (local.get $y)))

(func $along (param $point v128) (param $step v128) (param $distance f32) (result v128)
  (f32x4.add (local.get $point) (f32x4.mul (f32x4.splat (local.get $distance)) (local.get $step))))

(func $plot (param $point v128) (param $color i32)
  (call $setPixel
    (i32.trunc_sat_f32_s (f32x4.extract_lane 0 (local.get $point)))
    (i32.trunc_sat_f32_s (f32x4.extract_lane 1 (local.get $point)))
    (local.get $color)))

;; One pixel for each column or row along the longer axis, where the line crosses its middle. The first and the last
;; stop short at the line's ends. On that axis, the line runs from $start by $advance, which is not zero.
(func $walk (param $from v128) (param $delta v128) (param $start f32) (param $advance f32) (param $color i32)
  (local $length f32) (local $step v128) (local $crossings i32) (local $to_middle f32)
  (local.set $step (f32x4.div (local.get $delta) (f32x4.splat (local.tee $length (f32.abs (local.get $advance))))))
  (local.set $crossings
    (i32.sub
      (i32.trunc_f32_s (f32.floor (f32.add (local.get $start) (local.get $advance))))
      (i32.trunc_f32_s (f32.floor (local.get $start)))))
  (local.set $to_middle (f32.sub (f32.add (f32.floor (local.get $start)) (f32.const 0.5)) (local.get $start)))
  (if (f32.lt (local.get $advance) (f32.const 0))
    (then
      (local.set $crossings (i32.sub (i32.const 0) (local.get $crossings)))
      (local.set $to_middle (f32.neg (local.get $to_middle)))))
  (call $plot
    (call $along (local.get $from) (local.get $step)
      (call $least (local.get $length) (f32.neg (call $least (f32.const 0) (f32.neg (local.get $to_middle))))))
    (local.get $color))
  (if (call $pay (local.get $crossings) (i64.const 20))
    (then
      (local.set $from (call $along (local.get $from) (local.get $step) (f32.add (f32.const 1) (local.get $to_middle))))
      (local.set $to_middle (f32.add (local.get $to_middle) (f32.convert_i32_s (local.get $crossings))))
      (loop $between
        (if (local.tee $crossings (i32.sub (local.get $crossings) (i32.const 1)))
          (then
            (call $plot (local.get $from) (local.get $color))
            (local.set $from (f32x4.add (local.get $from) (local.get $step)))
            (br $between))))
      (call $plot
        (call $along (local.get $from) (local.get $step)
          (f32.sub (call $least (local.get $length) (local.get $to_middle)) (local.get $to_middle)))
        (local.get $color)))))

;; The smaller of two numbers that are not NaN, in one instruction.
(func $least (param $a f32) (param $b f32) (result f32)
  (f32x4.extract_lane 0 (f32x4.pmin (f32x4.splat (local.get $a)) (f32x4.splat (local.get $b)))))

(func (export "line") (param $x f32) (param $y f32) (param $to_x f32) (param $to_y f32) (param $color i32)
  (local $start f32) (local $advance f32) (local $across f32) (local $down f32)
  (call $clip
    (call $clip (local.get $x) (local.get $y) (local.get $to_x) (local.get $to_y) (f32.const 320))
    (f32.const 240))
  (local.set $to_y) (local.set $to_x) (local.set $y) (local.set $x)
  (local.set $across (f32.sub (local.get $to_x) (local.get $x)))
  (local.set $down (f32.sub (local.get $to_y) (local.get $y)))
  (if (f32.ge (f32.abs (local.get $across)) (local.get $down))
    (then (local.set $start (local.get $x)) (local.set $advance (local.get $across)))
    (else (local.set $start (local.get $y)) (local.set $advance (local.get $down))))
  (if (f32.eq (local.get $advance) (f32.const 0))
    (then (call $setPixel (i32.trunc_f32_s (local.get $x)) (i32.trunc_f32_s (local.get $y)) (local.get $color)))
    (else
      (call $walk (call $point (local.get $x) (local.get $y)) (call $point (local.get $across) (local.get $down))
        (local.get $start) (local.get $advance) (local.get $color)))))
