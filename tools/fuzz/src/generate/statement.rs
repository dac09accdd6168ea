//! Random statements.

use super::Ty::{F32, F64, I32, I64};
use super::{Generator, HELPERS};

impl Generator {
    pub fn statements(&mut self, depth: usize, most: usize) -> String {
        (0..=self.below(most)).map(|_| self.statement(depth) + "\n").collect()
    }

    /// Statements that may leave the block with the returned label.
    pub fn labelled(&mut self, write: impl FnOnce(&mut Self) -> String) -> (String, String) {
        let label = format!("$l{}", self.labels.len());
        self.labels.push((label.clone(), None));
        let body = write(self);
        self.labels.pop();
        (label, body)
    }

    /// A statement that shows something.
    pub fn observation(&mut self, depth: usize) -> String {
        if self.chance(self.calls) {
            return self.platform_statement(depth);
        }
        let ty = self.any_type();
        match self.below(10) {
            0..=3 => {
                let value = self.number(ty, depth);
                let folded = |bits: String| format!("(i32.wrap_i64 (i64.rem_u {bits} (i64.const 0xfffffffb)))");
                let bits = match ty {
                    I32 => value,
                    F32 => format!("(i32.reinterpret_f32 {value})"),
                    I64 => folded(value),
                    F64 => folded(format!("(i64.reinterpret_f64 {value})")),
                };
                format!("(call $printInt {bits})")
            }
            4 => format!("(call $setPixel {} {} {})", self.leaf(I32), self.leaf(I32), self.value(I32, depth)),
            5 if self.counters > 0 => {
                let [x, y] = ["rem", "div"].map(|part| format!("(i32.{part}_u (local.get $c0) (i32.const 320))"));
                format!("(call $setPixel {x} {y} {})", self.value(I32, depth))
            }
            6 if self.chance(40) => self.bulk_operation(),
            _ => {
                let widths: &[_] = if ty.is_float() { &[""] } else { &["", "8", "8", "16"] };
                format!("({ty}.store{} {} {})", self.one_of(widths), self.address(), self.number(ty, depth))
            }
        }
    }

    fn bulk_operation(&mut self) -> String {
        let [to, from] = [(); 2].map(|()| match self.chance(self.wild) {
            true => self.leaf(I32),
            false => format!("(i32.const {})", self.place()),
        });
        let length = match self.random.bool() {
            true => format!("(i32.const {})", self.one_of(&[0, 1, 4, 8, 12])),
            false => format!("(i32.and {} (i32.const 7))", self.leaf(I32)),
        };
        match self.random.bool() {
            true => format!("(memory.copy {to} {from} {length})"),
            false => format!("(memory.fill {to} {} {length})", self.operand(I32, 1)),
        }
    }

    fn jump(&mut self, is_conditional: bool) -> String {
        let Some((label, ty)) = self.random.choice(self.labels.clone()).filter(|_| self.chance(90)) else {
            let value = self.result.map(|ty| self.leaf(ty)).unwrap_or_default();
            return format!("(if {} (then (return {value})))", self.condition(1));
        };
        match (ty, is_conditional) {
            (None, true) => format!("(br_if {label} {})", self.condition(2)),
            (None, false) => format!("(br {label})"),
            (Some(ty), true) => format!("(drop (br_if {label} {} {}))", self.leaf(ty), self.condition(1)),
            (Some(ty), false) => format!("(br {label} {})", self.leaf(ty)),
        }
    }

    /// The label and statements of a block or an arm, which may end in a jump.
    fn arm(&mut self, depth: usize) -> (String, String) {
        let (label, body) = self.labelled(|generator| generator.statements(depth, 3));
        let jump = if self.chance(25) { self.jump(false) } else { String::new() };
        (label, body + &jump)
    }

    fn statement(&mut self, depth: usize) -> String {
        if self.chance(self.wild) {
            return self.failure();
        }
        let (Some(inner), choice @ 0..=7) = (depth.checked_sub(1), self.below(16)) else {
            return self.simple_statement(depth);
        };
        match choice {
            0 if self.counters < 3 && self.random.bool() => self.grid(inner),
            0..=2 if self.counters < 4 => self.counted_loop(inner),
            3 => {
                let (label, body) = self.arm(inner);
                format!("(block {label} {body})")
            }
            4 => {
                let ty = self.any_type();
                let (shared, local) = (self.observation(1), self.local(ty));
                let [yes, no] = [(); 2].map(|()| format!("{shared} (local.set {local} {})", self.value(ty, inner)));
                format!("(if {} (then {yes}) (else {no}))", self.condition(inner))
            }
            5 if self.chance(30) => {
                let (index, [first, second]) = (self.leaf(I32), [(); 2].map(|()| self.observation(1)));
                format!("(block $t0 (block $t1 (block $t2 (br_table $t1 $t2 $t0 $t1 {index})) {first}) {second})")
            }
            _ => {
                let condition = if self.chance(15) { self.rare_condition().into() } else { self.condition(inner) };
                let (label, yes) = self.arm(inner);
                let no = if self.chance(40) { format!("(else {})", self.arm(inner).1) } else { String::new() };
                format!("(if {label} {condition} (then {yes}) {no})")
            }
        }
    }

    fn simple_statement(&mut self, depth: usize) -> String {
        let ty = self.any_type();
        match self.below(12) {
            0..=3 => format!("(local.set {} {})", self.local(ty), self.value(ty, depth.max(1))),
            4 => format!("(global.set ${ty} {})", self.value(ty, depth)),
            5 if self.helpers > 0 => {
                let helper = self.below(self.helpers);
                let call = self.helper_call(helper, 1);
                if HELPERS[helper].1.is_some() { format!("(drop {call})") } else { call }
            }
            5 => format!("(call $randomSeed {})", self.leaf(I32)),
            6 | 7 => self.jump(true),
            _ => self.observation(depth.max(2)),
        }
    }

    /// Statements that may trap or hang among others, mostly under a rare input so that the module can be packed.
    fn failure(&mut self) -> String {
        let ending = match self.below(8) {
            0 => "(unreachable)".into(),
            1 => format!("(loop (br_if 0 (i32.load (i32.const 72)))) {}", self.one_of(&["", "(unreachable)"])),
            2 => format!("(local.set {} {})", self.local(I32), self.trapping()),
            3 | 4 => self.trap_amid_a_repeat(),
            _ => format!("(drop {})", self.trapping()),
        };
        let before = self.simple_statement(1);
        let condition = if self.chance(85) { self.rare_condition().into() } else { self.condition(1) };
        format!("(if {condition} (then {before} {ending} {}))", self.observation(1))
    }
}
