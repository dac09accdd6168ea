;; What every conformance cart starts with. The carts show their results as pixels.
(import "env" "memory" (memory 4))

;; The tests' own random numbers, so that a fault in `random` shows in one cart only.
(global $seed (mut i32) (i32.const 1))
(func $bits (result i32) (local $x i32)
  (global.set $seed (i32.add (global.get $seed) (i32.const 0x9e3779b9)))
  (local.set $x (i32.xor (global.get $seed) (i32.shr_u (global.get $seed) (i32.const 16))))
  (local.set $x (i32.mul (local.get $x) (i32.const 0x21f0aaad)))
  (local.set $x (i32.mul (i32.xor (local.get $x) (i32.shr_u (local.get $x) (i32.const 15))) (i32.const 0x735a2d97)))
  (i32.xor (local.get $x) (i32.shr_u (local.get $x) (i32.const 15))))

(func $below (param $end i32) (result i32)
  (i32.rem_u (call $bits) (local.get $end)))

(func $between (param $from i32) (param $to i32) (result i32)
  (i32.add (local.get $from) (call $below (i32.sub (local.get $to) (local.get $from)))))

;; A number in a range: as often whole, in halves, in quarters, or fine, so that rounding meets its ties.
(func $real (param $from i32) (param $to i32) (result f32) (local $steps i32)
  (local.set $steps (call $below (i32.const 4)))
  (local.set $steps
    (select (i32.const 9973) (i32.shl (i32.const 1) (local.get $steps)) (i32.eq (local.get $steps) (i32.const 3))))
  (f32.div
    (f32.convert_i32_s
      (call $between (i32.mul (local.get $from) (local.get $steps)) (i32.mul (local.get $to) (local.get $steps))))
    (f32.convert_i32_s (local.get $steps))))

;; Places on and around the screen, and sizes, some negative.
(func $x (result f32) (call $real (i32.const -80) (i32.const 400)))
(func $y (result f32) (call $real (i32.const -80) (i32.const 320)))
(func $size (result f32) (call $real (i32.const -3) (i32.shl (i32.const 2) (call $below (i32.const 8)))))
(func $column (result i32) (call $between (i32.const -40) (i32.const 360)))
(func $row (result i32) (call $between (i32.const -40) (i32.const 280)))

;; Mixes a word into the next four pixels.
(global $shown (mut i32) (i32.const 0))
(func $show (param $word i32)
  (global.set $shown (i32.rem_u (i32.add (global.get $shown) (i32.const 4)) (i32.const 76800)))
  (i32.store offset=120 (global.get $shown)
    (i32.add (i32.mul (i32.load offset=120 (global.get $shown)) (i32.const 31)) (local.get $word))))

;; WebAssembly leaves the bits of a NaN open.
(func $float_bits (param $x f32) (result i32)
  (select (i32.reinterpret_f32 (local.get $x)) (i32.const -1) (f32.eq (local.get $x) (local.get $x))))

(func $show_float (param $x f32)
  (call $show (call $float_bits (local.get $x))))

(func $show_memory (param $from i32) (param $to i32)
  (loop $words
    (call $show (i32.load (local.get $from)))
    (br_if $words (i32.lt_u (local.tee $from (i32.add (local.get $from) (i32.const 4))) (local.get $to)))))

(func $scramble (param $from i32) (param $to i32)
  (loop $bytes
    (i32.store8 (local.get $from) (call $bits))
    (br_if $bytes (i32.lt_u (local.tee $from (i32.add (local.get $from) (i32.const 1))) (local.get $to)))))

;; Fills the screen and a stretch of user memory.
(func $noise
  (call $scramble (i32.const 120) (i32.const 76920))
  (call $scramble (i32.const 0x14000) (i32.const 0x28000)))

(global $turns (mut i32) (i32.const 0))
;; True, except on every `count`th call: the condition of a loop that runs so many times.
(func $again (param $count i32) (result i32)
  (global.set $turns (i32.rem_u (i32.add (global.get $turns) (i32.const 1)) (local.get $count)))
  (global.get $turns))

(func $frame (result i32) (i32.load (i32.const 72)))

;; The fonts differ, so every cart brings its own.
(func (export "start")
  (call $scramble (i32.const 0x13400) (i32.const 0x13c00)))
