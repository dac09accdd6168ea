;; SIMD, a typed select, several results and leftover exports.
(module
  (import "env" "memory" (memory 4))
  (global (export "__heap_base") i32 (i32.const 0x14000))
  (func $pair (export "pair") (param i32) (result i32 i32)
    (i32.add (local.get 0) (i32.const 120))
    (select (result i32) (i32.const 40) (i32.const 100) (i32.and (local.get 0) (i32.const 16))))
  (func (export "upd") (local $i i32)
    (loop $pixels
      (call $pair (local.get $i))
      (v128.store (i8x16.splat))
      (br_if $pixels (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 16))) (i32.const 76800))))))
