;; Filled and outlined, on and off the screen, with empty and negative sizes.
(func (export "upd")
  (loop $calls
    (call $rectangle (call $x) (call $y) (call $size) (call $size) (call $bits))
    (call $rectangleOutline (call $x) (call $y) (call $size) (call $size) (call $bits))
    (br_if $calls (call $again (i32.const 100)))))
