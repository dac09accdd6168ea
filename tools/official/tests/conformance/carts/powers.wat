;; Whole powers of whole numbers, many of which lie exactly between two f32s.
(func (export "upd")
  (loop $arguments
    (call $show_float
      (call $pow
        (f32.convert_i32_s (i32.shr_s (call $bits) (call $between (i32.const 17) (i32.const 30))))
        (f32.div (f32.convert_i32_s (call $between (i32.const -8) (i32.const 33))) (f32.const 2))))
    (br_if $arguments (call $again (i32.const 5000)))))
