//! What few modules have: code that cannot be searched, entry points of other types, and unusual sizes.

use super::Ty::{self, F32, F64, I32};
use super::{Generator, STATE};

/// Fields of a module, with a function `$odd` that gives an `i32`.
const ODDITIES: [&str; 9] = [
    "(func $odd (result i32)
       (v128.store (i32.const 120) (i8x16.add (v128.load (i32.const 0x14000)) (i8x16.splat (global.get $i32))))
       (i32.load (i32.const 124)))",
    "(func $pair (result i32 i32) (call $random) (global.get $i32)) (func $odd (result i32) (i32.sub (call $pair)))",
    "(func $odd (result i32) (i32.add (memory.grow (i32.const 1)) (memory.size)))",
    "(func $odd (result i32) (global.set $i32 (i32.const 9)) (return_call $random))",
    "(table funcref (elem $first $second))
     (func $first (param i32) (result i32) (global.set $i32 (local.get 0)) (i32.const 1))
     (func $second (param i32) (result i32) (i32.store (i32.const 0x14004) (local.get 0)) (i32.const 2))
     (func $odd (result i32)
       (call_indirect (param i32) (result i32) (call $random) (i32.and (i32.load (i32.const 72)) (i32.const 1))))",
    "(func $odd (result i32) (call $logChar (i32.const 65)) (call $reserved) (i32.wrap_i64 (call $random64)))",
    "(func $odd (result i32) (call $endFrame) (i32.load (i32.const 72)))",
    "(func $sum (param i32) (result i32)
       (if (result i32) (local.get 0)
         (then (i32.add (call $sum (i32.sub (local.get 0) (i32.const 1))) (i32.load (i32.const 0x14004))))
         (else (call $random))))
     (func $odd (result i32) (call $sum (i32.const 3)))",
    "(global $sum (mut i32) (i32.mul (i32.const 3) (i32.sub (i32.const 1) (i32.const 8))))
     (data (offset (i32.add (i32.const 100) (i32.const 50))) \"ab\")
     (func $odd (result i32) (global.get $sum))",
];

/// Modules with nothing for the search to work on, or nothing to import.
const BARE_MODULES: [&str; 6] = [
    "",
    r#"(data (i32.const 500) "hello")"#,
    r#"(func (export "upd"))"#,
    r#"(func (export "upd") (v128.store (i32.const 500) (i8x16.splat (i32.load (i32.const 72)))))"#,
    r#"(func (export "snd") (param i32) (result f32) (f32.convert_i32_s (memory.size)))"#,
    r#"(func $pair (result i32 i32) (i32.const 1) (i32.const 2))
       (func (export "upd") (local i32) (local.set 0 (i32.const 3)) (drop (drop (call $pair))))
       (func (export "snd") (param i32) (result f32) (f32.convert_i32_s (i32.add (call $pair))))"#,
];

impl Generator {
    /// Sometimes the fields of an oddity, and a statement that uses it.
    pub fn oddity(&mut self) -> (String, &'static str) {
        if self.chance(12) {
            (self.one_of(&ODDITIES).into(), "(call $printInt (call $odd))")
        } else {
            Default::default()
        }
    }

    /// The type of an entry point: sometimes another than the right one, which the web player calls all the same.
    pub fn entry_type(&mut self, params: &[Ty], result: Option<Ty>) -> (Vec<Ty>, Option<Ty>) {
        if !self.chance(10) {
            return (params.to_vec(), result);
        }
        let params = (0..self.below(3)).map(|_| self.one_of(&[I32, F32, F64])).collect();
        (params, self.one_of(&[None, Some(I32), Some(F32), Some(F64)]))
    }

    /// A `start`. It is often quiet, so that the start section can take it, and may divide by the clock, which is zero
    /// in the sound instance alone.
    pub fn start(&mut self) -> String {
        let (params, result) = self.entry_type(&[], None);
        if self.random.bool() {
            return self.function(r#"(export "start")"#, &params, result, 2, "");
        }
        let head = self.head(r#"(export "start")"#, &[], None);
        let statement = |_| match self.below(5) {
            0 => "(global.set $i32 (i32.div_u (i32.const -1) (i32.load (i32.const 64))))".into(),
            1 => format!("(global.set $f32 {})", self.constant(F32)),
            2 => "(call $cls (i32.const 0))".into(),
            3 => "(memory.fill (i32.const 0x14010) (i32.const 0) (i32.const 8))".into(),
            _ => format!("(i32.store (i32.const {}) {})", self.place(), self.leaf(I32)),
        };
        format!("{head} {})\n", (0..3).map(statement).collect::<String>())
    }

    pub fn bare_module(&mut self) -> String {
        self.one_of(&BARE_MODULES).into()
    }

    /// A module whose `start` takes a few frames' time.
    pub fn slow_start(&mut self) -> String {
        let rounds = self.one_of(&[1000, 20_000_000, 20_000_000]);
        format!(
            r#"(func (export "start") (local $i i32) (local $sum i32)
                 (loop
                   (local.set $sum (i32.add (i32.mul (local.get $sum) (i32.const 31)) (local.get $i)))
                   (br_if 0 (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const {rounds}))))
                 (i32.store (i32.const 0x14000) (local.get $sum)))
               (func (export "upd") (call $cls (i32.load (i32.const 0x14000))))"#
        )
    }

    /// A module of much data, which may reach the palette when it is loaded. It reads no other leftovers.
    pub fn huge_module(&mut self, bytes: usize) -> String {
        let bytes = bytes - self.below(4000);
        let data = self.noise(bytes);
        let index = self.one_of(&["(i32.load (i32.const 72))", "(i32.const 7)"]);
        format!(
            r#"{STATE} (data (i32.const 0x20000) "{data}")
               (func (export "upd") (call $setPixel (i32.const 1) (i32.const 1) (i32.load8_u offset=0x20000 {index})))"#
        )
    }

    /// A picture, which no search can drop.
    pub fn table_of(&mut self, bytes: usize) -> String {
        format!(r#"(data (i32.const 40000) "{}")"#, self.noise(bytes))
    }

    fn noise(&mut self, bytes: usize) -> String {
        (0..bytes).map(|_| self.random.alphanumeric()).collect()
    }
}
