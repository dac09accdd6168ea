;; Filled and outlined, on and off the screen, with tiny and negative radii.
(func (export "upd")
  (loop $calls
    (call $circle (call $x) (call $y) (f32.div (call $size) (f32.const 4)) (call $bits))
    (call $circleOutline (call $x) (call $y) (call $size) (call $bits))
    (br_if $calls (call $again (i32.const 100)))))
