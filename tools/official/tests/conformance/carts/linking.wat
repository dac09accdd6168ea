;; Platform calls through a table and as an export, a start section, and the ways to leave a function.
(type $unary (func (param f32) (result f32)))
(type $plot (func (param i32 i32 i32)))
(table 4 funcref)
(elem (i32.const 0) $sin $exp $setPixel)
(elem declare func $cos)
(global $booted (mut i32) (i32.const 0))
(func $boot (global.set $booted (call $random)))
(start $boot)

(func $pair (param $way i32) (result i32 f32)
  (if (i32.eq (local.get $way) (i32.const 1)) (then (return (i32.const 1) (call $time))))
  (br_if 0 (i32.const 2) (f32.const 2) (local.get $way))
  (drop) (drop) (call $random) (call $randomf))

;; The web player ignores a result, and passes NaN for a parameter.
(func (export "upd") (param $missing f32) (result i32)
  (call $show_float (local.get $missing))
  (call $show (global.get $booted))
  (table.set (i32.const 1) (ref.func $cos))
  (call $show_float (call_indirect (type $unary) (call $x) (call $below (i32.const 2))))
  (call_indirect (type $plot) (call $column) (call $row) (call $bits) (i32.const 2))
  (call $show (call $show_float (call $pair (call $below (i32.const 3)))))
  (i32.const 0))

(export "snd" (func $sin))
