;; The default instruments, held, released and struck, and the bell.
(func (export "upd")
  (if (i32.eqz (call $below (i32.const 3)))
    (then (call $playNote (call $below (i32.const 4)) (call $between (i32.const -20) (i32.const 280)))))
  (if (i32.eqz (call $below (i32.const 6))) (then (call $playNote (call $below (i32.const 4)) (i32.const 0))))
  (if (i32.eqz (call $below (i32.const 30))) (then (call $printChar (i32.const 7))))
  (call $show_memory (i32.const 80) (i32.const 112)))
