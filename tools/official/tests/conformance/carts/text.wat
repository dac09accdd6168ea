;; Random characters and control codes through every text call, in all three modes.
(func $code (result i32)
  (call $below (select (i32.const 32) (i32.const 256) (call $below (i32.const 2)))))

(func (export "upd")
  (call $scramble (i32.const 0x14000) (i32.const 0x14040))
  (loop $calls
    (block $next (block $char (block $packed (block $int (block $string (block $colors (block $cursor
      (br_table $cursor $colors $string $int $packed $char (call $below (i32.const 40))))
      (call $setCursorPosition (call $between (i32.const -4) (i32.const 60)) (call $between (i32.const -4) (i32.const 40)))
      (br $next))
      (call $setTextColor (call $bits))
      (call $setBackgroundColor (call $bits))
      (br $next))
      (call $printString (call $between (i32.const 0x14020) (i32.const 0x14041)))
      (br $next))
      (call $printInt (i32.shr_s (call $bits) (call $bits)))
      (call $logChar (call $code))
      (br $next))
      (call $printChar (i32.and (call $bits) (call $bits)))
      (br $next))
      (call $printChar (call $code)))
    (br_if $calls (call $again (i32.const 60))))
  (call $show_memory (i32.const 0x12c78) (i32.const 0x13000)))
