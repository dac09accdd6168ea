;; `sndGes` called by the cart, at another address, from any state: in `upd` to show its memory, and in `snd`.
(func (export "upd")
  (i32.store (i32.const 0x12c78) (i32.const 0x20001))
  (loop $blocks
    (call $scramble (i32.const 0x20001) (i32.const 0x20061))
    (call $show_float (call $sndGes (i32.shl (call $bits) (i32.const 7))))
    (call $show_float (call $sndGes (call $bits)))
    (call $show_memory (i32.const 0x20000) (i32.const 0x20400))
    (br_if $blocks (call $again (i32.const 20)))))

(func (export "snd") (param $index i32) (result f32)
  (if (i32.eqz (i32.rem_u (local.get $index) (i32.const 9000)))
    (then (call $playNote (call $below (i32.const 4)) (call $between (i32.const 30) (i32.const 220)))))
  (call $sndGes (local.get $index)))
