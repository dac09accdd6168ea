;; Every function at ordinary arguments, at any bits, at special values, and at the same argument twice.
(data (i32.const 0x14000)
  "\00\00\00\00" "\00\00\80\3f" "\00\00\00\40" "\00\00\40\40"
  "\00\00\00\3f" "\00\00\80\7f" "\00\00\c0\7f" "\01\00\00\00"
  "\ff\ff\7f\7f" "\db\0f\49\40" "\db\0f\c9\3f" "\ff\ff\7f\3f"
  "\01\00\80\3f" "\01\00\00\4b" "\00\00\00\5f" "\00\00\80\00")

(func $argument (result f32)
  (block $small (block $large (block $any (block $special
    (br_table $special $any $large $small (call $below (i32.const 5))))
    (return (f32.copysign (f32.load offset=0x14000 (i32.shl (call $below (i32.const 16)) (i32.const 2))) (call $size))))
    (return (f32.reinterpret_i32 (call $bits))))
    (return (call $real (i32.const -200) (i32.const 200))))
  (f32.div (call $real (i32.const -3000) (i32.const 3000)) (f32.const 1024)))

(func (export "upd") (local $a f32) (local $b f32)
  (loop $arguments
    (if (call $below (i32.const 8)) (then (local.set $a (call $argument))))
    (if (call $below (i32.const 8)) (then (local.set $b (call $argument))))
    (call $show_float (call $sin (local.get $a)))
    (call $show_float (call $cos (local.get $a)))
    (call $show_float (call $tan (local.get $a)))
    (call $show_float (call $asin (local.get $a)))
    (call $show_float (call $acos (local.get $a)))
    (call $show_float (call $atan (local.get $a)))
    (call $show_float (call $exp (local.get $a)))
    (call $show_float (call $log (local.get $a)))
    (call $show_float (call $atan2 (local.get $a) (local.get $b)))
    (call $show_float (call $pow (local.get $a) (local.get $b)))
    (call $show_float (call $fmod (local.get $a) (local.get $b)))
    (br_if $arguments (call $again (i32.const 20000)))))
