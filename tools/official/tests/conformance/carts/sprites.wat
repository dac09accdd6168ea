;; Square and oblong sprites, clipped, flipped and keyed, from user memory and from the screen itself.
(func $extent (result i32)
  (i32.or (call $below (i32.const 70)) (i32.shl (call $between (i32.const -2) (i32.const 50)) (i32.const 16))))

;; Few colours, so that the transparent one is common.
(func $control (result i32) (i32.and (call $bits) (i32.const 0xffffff03)))

(func (export "upd") (local $x i32) (local $y i32) (local $at i32)
  (call $noise)
  (loop $colours
    (i32.store offset=0x14000 (local.get $at) (i32.and (call $bits) (i32.const 0x03030303)))
    (br_if $colours (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 4))) (i32.const 0x2000))))
  (loop $calls
    (local.set $at (call $between (i32.const 0x14000) (i32.const 0x15000)))
    (call $blitSprite (local.get $at) (call $extent) (call $column) (call $row) (call $control))
    (call $grabSprite (local.get $at) (call $extent) (call $column) (call $row) (call $control))
    (local.set $x (call $below (i32.const 320)))
    (local.set $y (call $between (i32.const 1) (i32.const 200)))
    (local.set $at
      (i32.add (i32.mul (local.get $y) (i32.const 320))
        (i32.add (local.get $x) (call $between (i32.const 100) (i32.const 140)))))
    (call $blitSprite (local.get $at) (call $extent) (local.get $x) (local.get $y) (call $control))
    (call $grabSprite (local.get $at) (call $extent) (local.get $x) (local.get $y) (call $control))
    (br_if $calls (call $again (i32.const 30))))
  (call $show_memory (i32.const 0x14000) (i32.const 0x16000)))
