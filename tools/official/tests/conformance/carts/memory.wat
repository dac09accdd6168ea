;; Everything outside the screen as a cart finds it: registers, tables and the default palette.
(func (export "upd")
  (call $show_memory (i32.const 0) (i32.const 120))
  (call $show_memory (i32.const 0x12c78) (i32.const 0x14100))
  (call $show_memory (i32.const 0x3b000) (i32.const 0x40000)))
