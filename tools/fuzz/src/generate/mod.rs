//! Writes random modules in the shapes that compilers and sizecoders produce, with what breaks optimisers: NaN, −0,
//! overflow, aliasing memory, traps, endless loops, and every call of the platform.
//!
//! No module shows the bits of a NaN, which WebAssembly leaves open.

mod clashes;
mod expression;
mod loops;
mod oddities;
mod platform;
mod statement;

use std::fmt;

use self::Ty::{F32, F64, I32, I64};

/// Bytes of data that make the search work function by function, and that make a module cover colour 0.
const LARGE_DATA: usize = 5500;
const HUGE_DATA: usize = 80_000;

/// The parameters and result of the helpers, which are named by their index. Each may call those before it.
const HELPERS: [(&[Ty], Option<Ty>); 7] = [
    (&[I32, F32], Some(F32)),
    (&[I32, I32], Some(I32)),
    (&[F32, I64, I32], None),
    (&[], None),
    (&[F64], Some(I64)),
    (&[F32, I32, I32, I32, I32, I32], Some(I32)),
    (&[I32, F32, I32, F32, I32, I32, F64, I32, I32], Some(F64)),
];

/// Globals, with a stack pointer as LLVM has it, and data: numbers, strings and a sprite.
const STATE: &str = r#"
    (global $sp (mut i32) (i32.const 0x15000))
    (global $i32 (mut i32) (i32.const 5)) (global $f32 (mut f32) (f32.const 0.5))
    (global $i64 (mut i64) (i64.const -3)) (global $f64 (mut f64) (f64.const 2.5))
    (data (i32.const 0x14000) "\00\00\80\3f\07\00\00\00\00\00\00\00\09")
    (data (i32.const 6) "\01\00\02")
    (data (i32.const 0x14020) "A1\00\0f\07A\00\05A\04\00")
    (data (i32.const 0x14100) "\01\02\03\00\05\06\07\08\09")"#;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ty {
    I32,
    F32,
    I64,
    F64,
}

impl Ty {
    const ALL: [Self; 4] = [I32, F32, I64, F64];

    fn is_float(self) -> bool {
        matches!(self, F32 | F64)
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["i32", "f32", "i64", "f64"][*self as usize])
    }
}

fn result_of(ty: Option<Ty>) -> String {
    ty.map(|ty| format!("(result {ty})")).unwrap_or_default()
}

/// A random module.
pub struct Module {
    /// As WebAssembly text.
    pub text: String,
    /// Whether it takes seconds to compress.
    pub is_large: bool,
    /// Whether its shape bears on steps that only the whole pipeline takes.
    pub needs_pipeline: bool,
}

/// The module of this seed.
pub fn module(seed: u64) -> Module {
    let mut generator = Generator::new(seed);
    let (fields, is_large, needs_pipeline) = match generator.below(100) {
        0..=4 => (generator.bare_module(), false, true),
        5 => (generator.huge_module(HUGE_DATA), true, true),
        6 | 7 => (generator.slow_start(), false, true),
        8 => (generator.ordinary_module() + &generator.table_of(LARGE_DATA), true, true),
        9..=44 => (generator.ordinary_module(), false, false),
        _ => (generator.clashing_module(), false, false),
    };
    Module { text: format!("(module {}\n{fields})", platform::imports()), is_large, needs_pipeline }
}

struct Generator {
    random: fastrand::Rng,
    /// The percentage of choices that may trap or touch any address.
    wild: usize,
    /// The percentage of values that have 64 bits.
    wide: usize,
    /// The percentage of statements that are any call of the platform.
    calls: usize,
    /// The labels that can be left from here, and the type that each takes.
    labels: Vec<(String, Option<Ty>)>,
    /// How many loop counters are in use.
    counters: usize,
    /// How many helpers can be called.
    helpers: usize,
    result: Option<Ty>,
    /// Expressions so far, to be repeated.
    seen: Vec<(Ty, String)>,
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut one_of = |choices: [usize; 4]| choices[random.usize(..4)];
        let (wild, wide, calls) = (one_of([0, 0, 3, 12]), one_of([0, 0, 5, 30]), one_of([0, 5, 20, 60]));
        Self { random, wild, wide, calls, labels: Vec::new(), counters: 0, helpers: 0, result: None, seen: Vec::new() }
    }

    fn below(&mut self, limit: usize) -> usize {
        self.random.usize(..limit)
    }

    fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    fn one_of<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn any_type(&mut self) -> Ty {
        if self.chance(self.wide) { self.one_of(&[I64, F64]) } else { self.one_of(&[I32, F32]) }
    }

    fn ordinary_module(&mut self) -> String {
        let mut text = STATE.to_owned();
        for (index, (params, result)) in HELPERS.iter().enumerate().take(self.one_of(&[0, 0, 0, 1, 2, 4, 5, 7])) {
            text += &self.function(&format!("$h{index}"), params, *result, 2, "");
            self.helpers += 1;
        }
        // The debug console loses nothing, while the screen shows the font and the text's state.
        let to_log = if self.chance(70 - self.calls) { "(call $printChar (i32.const 6))" } else { "" };
        let (oddity, its_call) = self.oddity();
        let (params, result) = self.entry_type(&[], None);
        text += &self.function(r#"(export "upd")"#, &params, result, 3, &format!("{to_log} {its_call}"));
        if self.chance(25) {
            let (params, result) = self.entry_type(&[I32], Some(F32));
            text += &self.function(r#"(export "snd")"#, &params, result, 1, "(call $printChar (i32.const 6))");
        }
        if self.chance(25) {
            text += &self.start();
        }
        if self.chance(5) {
            text += &(self.function("$boot", &[], None, 1, "") + "(start $boot)");
        }
        text + &oddity
    }

    /// A function that runs `prologue`, and then statements of at most this depth.
    fn function(&mut self, name: &str, params: &[Ty], result: Option<Ty>, depth: usize, prologue: &str) -> String {
        let head = self.head(name, params, result);
        let mut body = self.statements(depth, depth + 1);
        if self.chance(20) {
            body = with_stack_frame(&body);
        }
        let end = match result {
            Some(ty) => self.value(ty, 2),
            None => self.observation(1),
        };
        format!("{head} {prologue}\n{body} {end})\n")
    }

    /// The start of a function, up to where its parameters are in the locals that expressions use.
    fn head(&mut self, name: &str, params: &[Ty], result: Option<Ty>) -> String {
        (self.result, self.seen) = (result, Vec::new());
        let declared: String = params.iter().map(|ty| format!("(param {ty})")).collect();
        let locals: String = (0..3).flat_map(|index| Ty::ALL.map(|ty| format!("(local ${ty}_{index} {ty})"))).collect();
        let counters = "(local $c0 i32) (local $c1 i32) (local $c2 i32) (local $c3 i32) (local $frame i32)";
        let copy = |(index, ty)| format!("(local.set ${ty}_{} (local.get {index}))", index % 3);
        let copies: String = params.iter().enumerate().map(copy).collect();
        format!("(func {name} {declared} {} {locals} {counters}\n{copies}", result_of(result))
    }
}

/// Statements between a prologue and an epilogue as LLVM writes them.
fn with_stack_frame(body: &str) -> String {
    format!(
        "(global.set $sp (local.tee $frame (i32.sub (global.get $sp) (i32.const 16))))
         (call $printInt (i32.load offset=4 (local.get $frame)))
         (i64.store (local.get $frame) (i64.const 0x3f80000000000003))
         {body}
         (i64.store offset=8 (local.get $frame) (i64.load (local.get $frame)))
         (call $printInt (i32.load offset=8 (local.get $frame)))
         (global.set $sp (i32.add (local.get $frame) (i32.const 16)))"
    )
}
