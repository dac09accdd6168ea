//! Modules of a few effects side by side. In a large module few moves fall on any one pair of effects, and later
//! statements hide what a wrong one does.

use super::Ty::{F32, I32};
use super::{Generator, STATE, with_stack_frame};

/// Sums up the state that a trap in `snd` leaves to the next sample.
const STATE_AS_SAMPLE: &str = "(f32.convert_i32_s (i32.and (i32.const 0xffffff)
    (i32.add (i32.add (global.get $i32) (i32.load (i32.const 0x14000)))
      (i32.add (i32.load (i32.const 0x14004)) (i32.load (i32.const 0x14fe8))))))";
/// Values that mostly differ from what they replace.
const CHANGING: [&str; 3] = ["(local.get $i32_0)", "(i32.load (i32.const 64))", "(i32.const -1)"];
/// Reads pixels from memory, at places that are known to be on the screen.
const SCREEN_LOOP: &str = "(local.set $c3 (i32.const 0))
    (loop
      (call $setPixel (local.get $c3) (i32.const 2)
        (i32.load8_u offset=120
          (i32.add (local.get $c3) (i32.mul (i32.and (local.get $i32_0) (i32.const 1)) (i32.const 320)))))
      (br_if 0 (i32.lt_u (local.tee $c3 (i32.add (local.get $c3) (i32.const 1))) (i32.const 4))))";

impl Generator {
    pub fn clashing_module(&mut self) -> String {
        let upd = self.head(r#"(export "upd")"#, &[], None);
        let mut effects = self.effects(Self::picture_effect);
        // A module that traps at once could not be packed.
        if self.random.bool() {
            effects = format!("(if {} (then {effects}))", self.rare_condition());
        }
        let mut text = format!("{STATE} {upd} (local.set $i32_0 (i32.load (i32.const 68))) {effects})\n");
        if self.chance(30) {
            let snd = self.head(r#"(export "snd")"#, &[I32], Some(F32));
            let mut effects = self.effects(Self::sound_effect);
            if self.chance(40) {
                effects = with_stack_frame(&effects);
            }
            text += &format!("{snd} (local.set $f32_0 {STATE_AS_SAMPLE}) {effects} (local.get $f32_0))\n");
        }
        text
    }

    fn effects(&mut self, effect: fn(&mut Self) -> String) -> String {
        (0..2 + self.below(3)).map(|_| effect(self) + "\n").collect()
    }

    fn picture_effect(&mut self) -> String {
        match self.below(13) {
            0..=2 => self.platform_statement(0),
            3 => format!("(call $printString {})", self.string()),
            4..=6 => format!("(i32.store (i32.const {}) {})", self.shared_place(), self.one_of(&CHANGING)),
            7 => self.change_of_state(),
            8 => format!("(drop {})", self.trapping()),
            9 => self.trap_amid_a_repeat(),
            10 => self.observation(1),
            11 => {
                let value = self.one_of(&CHANGING[..2]);
                format!("(call $printInt {})", self.idiom(I32, value, 0))
            }
            _ => SCREEN_LOOP.into(),
        }
    }

    fn sound_effect(&mut self) -> String {
        match self.below(5) {
            0 | 1 => self.change_of_state(),
            2 => format!("(drop {})", self.trapping()),
            // Every fourth sample traps, so the others can show what it has left.
            3 => "(drop (i32.rem_u (i32.const 7) (i32.and (local.get $i32_0) (i32.const 3))))".into(),
            _ => self.picture_effect(),
        }
    }

    fn change_of_state(&mut self) -> String {
        let value = self.one_of(&CHANGING);
        match self.random.bool() {
            true => format!("(global.set $i32 (i32.add (global.get $i32) {value}))"),
            false => format!("(i32.store (i32.const {}) {value})", self.place()),
        }
    }

    /// An expression whose value a local holds already, so that nothing but a trap among its operands tells the two
    /// apart. Moves make such code out of any.
    pub fn trap_amid_a_repeat(&mut self) -> String {
        let (local, trap) = (self.local(I32), self.trapping());
        let (name, [a, b]) = (self.one_of(&["add", "xor", "mul"]), [(); 2].map(|()| self.one_of(&CHANGING)));
        let [value, repeat] = ["", &format!("(drop {trap})")].map(|between| format!("(i32.{name} {a} {between} {b})"));
        let first = if self.random.bool() { value.clone() } else { format!("(local.get {local})") };
        format!("(local.set {local} {value}) (call $printInt (i32.add {first} {repeat}))")
    }
}
