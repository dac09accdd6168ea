;; The sequence from the start, and after seeds of every kind.
(func (export "upd")
  (loop $numbers
    (call $show (call $random))
    (call $show_float (call $randomf))
    (call $show (i32.wrap_i64 (call $random64)))
    (br_if $numbers (call $again (i32.const 100))))
  (call $randomSeed (i32.shr_s (call $bits) (call $frame))))

;; The sound instance has a generator of its own.
(func (export "snd") (param i32) (result f32)
  (f32.add (call $randomf) (call $time)))
