;; The platform calls that are small and hot enough to go in line.
;;
;; The linker copies a function into its caller, so none may use `return`, branch to its own label, recurse, give a
;; block more than one result, or count on a local starting at zero.

(memory 4)

;; What may still be spent on instructions and calls whose work grows with an argument.
(global $bulk_fuel (mut i64) (i64.const 0))

;; Returns its count, or traps with the fuel left negative.
(func $pay (export "pay") (param $count i32) (param $work_of_each i64) (result i32)
  (global.set $bulk_fuel
    (i64.sub (global.get $bulk_fuel)
      (i64.add (i64.mul (i64.extend_i32_u (local.get $count)) (local.get $work_of_each)) (i64.const 60))))
  (if (i64.lt_s (global.get $bulk_fuel) (i64.const 0)) (then unreachable))
  (local.get $count))

;; Time and input

(func (export "time") (result f32)
  (f32.div (f32.convert_i32_s (i32.load (i32.const 0x40))) (f32.const 1000)))

(func $bit (param $word i32) (param $index i32) (result i32)
  (i32.and (i32.shr_u (local.get $word) (local.get $index)) (i32.const 1)))

(func (export "isButtonPressed") (param $button i32) (result i32)
  (call $bit (i32.load (i32.const 0x44)) (local.get $button)))

;; The word at 0x48 is meant to be the last frame's buttons, but the players put the frame counter there.
(func (export "isButtonTriggered") (param $button i32) (result i32)
  (call $bit
    (i32.and (i32.load (i32.const 0x44)) (i32.xor (i32.load (i32.const 0x48)) (i32.const -1)))
    (local.get $button)))

;; Random numbers: Vigna's xorshift64*

(global $random (mut i64) (i64.const 0xf528df50c81ccdc5))

(func $xorshift_right (param $state i64) (param $by i64) (result i64)
  (i64.xor (local.get $state) (i64.shr_u (local.get $state) (local.get $by))))

(func $random64 (export "random64") (result i64) (local $state i64)
  (local.set $state (call $xorshift_right (global.get $random) (i64.const 12)))
  (local.set $state (i64.xor (local.get $state) (i64.shl (local.get $state) (i64.const 25))))
  (global.set $random (local.tee $state (call $xorshift_right (local.get $state) (i64.const 27))))
  (i64.mul (local.get $state) (i64.const 0x2545f4914f6cdd1d)))

(func (export "random") (result i32)
  (i32.wrap_i64 (i64.shr_u (call $random64) (i64.const 32))))

;; The top 23 bits, as a fraction.
(func (export "randomf") (result f32)
  (f32.mul (f32.convert_i32_s (i32.wrap_i64 (i64.shr_u (call $random64) (i64.const 41)))) (f32.const 0x1p-23)))

(func (export "randomSeed") (param $seed i32)
  (global.set $random
    (i64.xor
      (i64.shl (i64.extend_i32_u (local.get $seed)) (i64.const 32))
      (i64.extend_i32_s (i32.sub (i32.const 63) (local.get $seed)))))
  (global.set $random (call $random64))
  (global.set $random (call $random64)))

;; The remainder that has the divisor's sign, with each step rounded.
(func (export "fmod") (param $a f32) (param $b f32) (result f32)
  (f32.sub (local.get $a) (f32.mul (f32.floor (f32.div (local.get $a) (local.get $b))) (local.get $b))))

;; Pixels

(func $pixel (param $x i32) (param $y i32) (result i32)
  (i32.add (i32.mul (local.get $y) (i32.const 320)) (local.get $x)))

(func $setPixel (export "setPixel") (param $x i32) (param $y i32) (param $color i32)
  (block $off_screen
    (br_if $off_screen (i32.ge_u (local.get $x) (i32.const 320)))
    (br_if $off_screen (i32.ge_u (local.get $y) (i32.const 240)))
    (i32.store8 offset=0x78 (call $pixel (local.get $x) (local.get $y)) (local.get $color))))

(func (export "getPixel") (param $x i32) (param $y i32) (result i32)
  (block $done (result i32)
    (br_if $done (i32.const 0) (i32.ge_u (local.get $x) (i32.const 320)))
    (br_if $done (i32.ge_u (local.get $y) (i32.const 240)))
    (drop)
    (i32.load8_u offset=0x78 (call $pixel (local.get $x) (local.get $y)))))
