;; As a linker leaves a module by default: its data lies past the end of the console's memory.
(module
  (import "env" "cls" (func $cls (param i32)))
  (memory (export "memory") 17)
  (data (i32.const 0x100000) "\2a")
  (func (export "upd")
    (call $cls (i32.load8_u (i32.const 0x100000)))))
