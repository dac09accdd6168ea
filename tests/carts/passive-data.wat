;; memory.init needs a DataCount section, which only a plain wasm cart can hold.
(module
  (import "env" "memory" (memory 4))
  (data $pixels "\0f\1f\2f\3f")
  (func (export "upd")
    (memory.init $pixels (i32.const 1000) (i32.const 0) (i32.const 4))))
