//! Modules of a few effects side by side. In a large module few moves fall on any one pair of effects, and later
//! statements hide what a wrong one does.

use super::Ty::{F32, I32};
use super::{Generator, STATE, with_stack_frame};

/// Sums up the state that a trap in `snd` leaves to the next sample.
const STATE_AS_SAMPLE: &str = "(f32.convert_i32_s (i32.add (i32.add (global.get $i32) (i32.load (i32.const 0x14000)))
    (i32.add (i32.load (i32.const 0x14004)) (i32.load (i32.const 0x14fe8)))))";

impl Generator {
    pub fn clashing_module(&mut self) -> String {
        let upd = self.head(r#"(export "upd")"#, &[], None);
        let mut effects = self.effects();
        // A module that traps at once could not be packed.
        if self.random.bool() {
            effects = format!("(if {} (then {effects}))", self.rare_condition());
        }
        let mut text = format!("{STATE} {upd} (local.set $i32_0 (i32.load (i32.const 68))) {effects})\n");
        if self.chance(30) {
            let (snd, mut effects) = (self.head(r#"(export "snd")"#, &[I32], Some(F32)), self.effects());
            if self.chance(40) {
                effects = with_stack_frame(&effects);
            }
            text += &format!("{snd} (local.set $f32_0 {STATE_AS_SAMPLE}) {effects} (local.get $f32_0))\n");
        }
        text
    }

    fn effects(&mut self) -> String {
        (0..2 + self.below(3)).map(|_| self.effect() + "\n").collect()
    }

    fn effect(&mut self) -> String {
        let changing = self.one_of(&["(local.get $i32_0)", "(i32.load (i32.const 64))", "(i32.const -1)"]);
        match self.below(12) {
            0..=2 => self.platform_statement(0),
            3 => format!("(call $printString {})", self.string()),
            4..=6 => format!("(i32.store (i32.const {}) {changing})", self.shared_place()),
            7 => match self.random.bool() {
                true => format!("(global.set $i32 (i32.add (global.get $i32) {changing}))"),
                false => format!("(i32.store (i32.const {}) {changing})", self.place()),
            },
            8 => format!("(drop {})", self.trapping()),
            9 => self.trap_before_reads(),
            10 => self.observation(1),
            _ => self.screen_loop(),
        }
    }

    /// The trap can end up amid a tree whose value is at hand, where nothing but the trap tells the two apart.
    pub fn trap_before_reads(&mut self) -> String {
        let (local, value, trap) = (self.local(I32), self.value(I32, 1), self.trapping());
        let [first, second] = [(); 2].map(|()| match self.below(4) {
            0 => value.clone(),
            1 => format!("(i32.and (local.get {local}) (i32.const 1))"),
            _ => format!("(local.get {local})"),
        });
        format!("(local.set {local} {value}) (drop {trap}) (call $setCursorPosition {first} {second})")
    }

    /// Pixels that are read from memory at places which are known to be on the screen.
    fn screen_loop(&mut self) -> String {
        let y = self.one_of(&[0, 1, 239]);
        format!(
            "(local.set $c3 (i32.const 0))
             (loop
               (call $setPixel (local.get $c3) (i32.const 2)
                 (i32.load8_u offset=120 (i32.add (local.get $c3) (i32.mul (i32.const {y}) (i32.const 320)))))
               (br_if 0 (i32.lt_u (local.tee $c3 (i32.add (local.get $c3) (i32.const 1))) (i32.const 4))))"
        )
    }
}
