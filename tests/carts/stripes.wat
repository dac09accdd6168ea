;; Diagonal stripes that move, written as a plain compiler would.
(module
  (import "env" "memory" (memory 4))
  (import "env" "time" (func $time (result f32)))
  (func $shade (param $x i32) (param $y i32) (result i32)
    (i32.add
      (i32.add (local.get $x) (local.get $y))
      (i32.trunc_sat_f32_s (f32.mul (call $time) (f32.const 60)))))
  (func (export "upd") (local $i i32)
    (local.set $i (i32.const 0))
    (block $done
      (loop $pixels
        (br_if $done (i32.ge_u (local.get $i) (i32.const 76800)))
        (i32.store8 offset=120 (local.get $i)
          (call $shade (i32.rem_u (local.get $i) (i32.const 320)) (i32.div_u (local.get $i) (i32.const 320))))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br $pixels)))))
