;; Time and buttons, with numbers beyond the 32 that there are.
(func (export "upd") (local $button i32)
  (call $show_float (call $time))
  (loop $buttons
    (local.set $button (call $between (i32.const -40) (i32.const 80)))
    (call $show (call $isButtonPressed (local.get $button)))
    (call $show (call $isButtonTriggered (local.get $button)))
    (br_if $buttons (call $again (i32.const 200))))
  (call $endFrame)
  (call $show (call $isButtonTriggered (i32.const 1)))
  (i32.store (i32.const 64) (call $bits))
  (call $show_float (call $time)))
