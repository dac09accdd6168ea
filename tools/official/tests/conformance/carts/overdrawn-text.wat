;; Text after drawing past the end of the screen, over the lengths of the control codes.
(func (export "upd")
  (i32.store8 offset=0x12d00 (call $below (i32.const 32)) (call $below (i32.const 5)))
  (loop $calls
    (call $printChar (call $below (i32.const 48)))
    (br_if $calls (call $again (i32.const 100)))))
