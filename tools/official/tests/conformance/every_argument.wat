;; Each of 512 frames shows checksums of `$tested` over 2^23 arguments.
(func (export "upd") (local $bits i32) (local $sum i32)
  (local.set $bits (i32.shl (call $frame) (i32.const 23)))
  (loop $arguments
    (local.set $sum
      (i32.add (i32.mul (i32.rotl (local.get $sum) (i32.const 5)) (i32.const 0x9e3779b1))
        (call $float_bits (call $tested (f32.reinterpret_i32 (local.get $bits))))))
    (br_if $arguments (i32.and (local.tee $bits (i32.add (local.get $bits) (i32.const 1))) (i32.const 0xffff)))
    (call $show (local.get $sum))
    (br_if $arguments (i32.and (local.get $bits) (i32.const 0x7fffff)))))
