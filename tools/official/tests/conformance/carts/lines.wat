;; Long lines across the edges, short ones, straight ones and points.
(func (export "upd") (local $x f32) (local $y f32)
  (loop $calls
    (call $line (call $x) (call $y) (call $x) (call $y) (call $bits))
    (call $line (local.tee $x (call $x)) (local.tee $y (call $y))
      (f32.add (local.get $x) (call $size)) (f32.sub (local.get $y) (call $size)) (call $bits))
    (call $line (local.tee $x (call $x)) (local.tee $y (call $y))
      (f32.add (local.get $x) (call $real (i32.const -1) (i32.const 2)))
      (f32.add (local.get $y) (call $real (i32.const -1) (i32.const 2))) (call $bits))
    (call $line (f32.mul (call $x) (call $size)) (f32.mul (call $y) (call $size)) (call $x) (call $y) (call $bits))
    (br_if $calls (call $again (i32.const 100)))))
