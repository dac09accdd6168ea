;; Pixels and rows on and off the screen, with colours beyond a byte.
(func (export "upd")
  (call $cls (call $bits))
  (loop $calls
    (call $setPixel (call $column) (call $row) (call $bits))
    (call $hline (call $column) (call $column) (call $row) (call $bits))
    (call $hline (call $bits) (call $bits) (call $row) (call $bits))
    (call $show (call $getPixel (call $column) (call $row)))
    (br_if $calls (call $again (i32.const 300)))))
