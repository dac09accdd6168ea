;; Long runs in every direction at every scale, which wrap and scroll.
(func (export "upd") (local $code i32)
  (call $printChar (i32.or (i32.shl (i32.add (call $below (i32.const 17)) (i32.const 1)) (i32.const 8)) (i32.const 30)))
  (call $setBackgroundColor (call $bits))
  (local.set $code (i32.add (i32.const 8) (i32.and (call $frame) (i32.const 3))))
  (loop $calls
    (call $printChar
      (select (local.get $code) (call $between (i32.const 32) (i32.const 256)) (call $below (i32.const 4))))
    (br_if $calls (call $again (i32.const 25)))))
