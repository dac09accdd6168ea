;; The default `snd`, while registers change at random: every wave, filter and envelope.
(func (export "upd")
  (loop $changes
    (i32.store8 offset=80 (call $below (i32.const 32)) (call $bits))
    (br_if $changes (call $again (i32.const 8)))))
