//! Random expressions.

use super::Ty::{self, F32, F64, I32, I64};
use super::{Generator, HELPERS};

const INTS: [i32; 20] = [0, 0, 1, 1, 2, 3, 4, 7, 8, 15, 16, 31, 120, 255, 256, 320, -1, -40, i32::MIN, i32::MAX];
const FLOATS: [&str; 18] = [
    "0", "-0", "1", "1", "-1", "2", "4", "0.5", "0.75", "-0.25", "3", "0.2", "160", "1e30", "1e-40", "inf", "nan",
    "16777216",
];
/// Few addresses, so that accesses meet: user memory, the clock, the screen and statics.
const ADDRESSES: [u32; 12] = [0, 4, 8, 64, 120, 121, 124, 0x14000, 0x14000, 0x14004, 0x14008, 0x14010];
/// Where the platform looks: sound registers, the lengths of control codes, the palette, the glyphs of `0`, `1` and
/// `A`, and our strings and sprite.
const SHARED_ADDRESSES: [u32; 12] =
    [0x50, 0x53, 0x56, 0x12d0e, 0x13000, 0x1303c, 0x13580, 0x13588, 0x13608, 0x13608, 0x14020, 0x14100];

impl Generator {
    pub fn local(&mut self, ty: Ty) -> String {
        format!("${ty}_{}", self.below(3))
    }

    pub fn leaf(&mut self, ty: Ty) -> String {
        match (self.below(10), ty) {
            (0..=2, I32) if self.counters > 0 => format!("(local.get $c{})", self.below(self.counters)),
            (0..=1, F32) if self.counters > 0 => format!("(f32.convert_i32_s {})", self.leaf(I32)),
            (0..=4, _) => format!("(local.get {})", self.local(ty)),
            (5, _) => format!("(global.get ${ty})"),
            (6, F32) => format!("(call {})", self.one_of(&["$time", "$time", "$randomf"])),
            (6, I32) => self.one_of(&["(call $random)", "(call $isButtonPressed (i32.const 33))"]).into(),
            _ => self.constant(ty),
        }
    }

    pub fn constant(&mut self, ty: Ty) -> String {
        match ty {
            I32 => format!("(i32.const {})", self.one_of(&INTS)),
            I64 => format!("(i64.const {})", i64::from(self.one_of(&INTS)) << self.one_of(&[0, 0, 32])),
            F32 | F64 => format!("({ty}.const {})", self.one_of(&FLOATS)),
        }
    }

    pub fn place(&mut self) -> u32 {
        if self.chance(self.calls) { self.shared_place() } else { self.one_of(&ADDRESSES) }
    }

    pub fn shared_place(&mut self) -> u32 {
        self.one_of(&SHARED_ADDRESSES)
    }

    /// The offset and address of an access.
    pub fn address(&mut self) -> String {
        let place = self.place();
        match self.below(6) {
            _ if self.chance(self.wild) => format!("offset={place} {}", self.value(I32, 1)),
            0 => format!("offset={place} (i32.and {} (i32.const 7))", self.value(I32, 1)),
            1 if self.counters > 0 => format!("(i32.add (i32.const {}) (local.get $c0))", place + 120),
            2 if self.counters > 1 => {
                "offset=120 (i32.add (local.get $c1) (i32.mul (local.get $c0) (i32.const 320)))".into()
            }
            3 => format!("offset={place} (i32.const 0)"),
            _ => format!("(i32.const {place})"),
        }
    }

    pub fn condition(&mut self, depth: usize) -> String {
        let ty = self.any_type();
        let tests: &[_] = match ty {
            F32 | F64 => &["eq", "ne", "lt", "gt", "le", "ge"],
            I32 | I64 => &["eq", "ne", "lt_s", "lt_u", "gt_s", "gt_u", "le_s", "le_u", "ge_s", "ge_u"],
        };
        match self.below(10) {
            0 => self.value(I32, depth),
            1 => format!("(i32.eqz {})", self.condition(depth)),
            2 if depth > 0 => {
                let (name, [a, b]) = (self.one_of(&["and", "or"]), [(); 2].map(|()| self.condition(depth - 1)));
                format!("(i32.{name} {a} {b})")
            }
            _ => format!("({ty}.{} {} {})", self.one_of(tests), self.value(ty, depth), self.operand(ty, depth)),
        }
    }

    /// A condition that holds for one of the judge's inputs, and in none of the trial's regular frames.
    pub fn rare_condition(&mut self) -> &'static str {
        self.one_of(&[
            "(i32.eq (i32.load (i32.const 72)) (i32.const 7777))",
            "(i32.eq (i32.load (i32.const 64)) (i32.const 1500))",
            "(i32.eq (i32.load (i32.const 68)) (i32.const 0x35))",
        ])
    }

    pub fn operand(&mut self, ty: Ty, depth: usize) -> String {
        if self.random.bool() { self.constant(ty) } else { self.value(ty, depth) }
    }

    /// A value that is not NaN, so that its bits may show.
    pub fn number(&mut self, ty: Ty, depth: usize) -> String {
        let (value, local) = (self.value(ty, depth), self.local(ty));
        if !ty.is_float() {
            return value;
        }
        format!("(select (local.tee {local} {value}) ({ty}.const 9) ({ty}.eq (local.get {local}) (local.get {local})))")
    }

    pub fn value(&mut self, ty: Ty, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1).filter(|_| self.chance(85)) else { return self.leaf(ty) };
        let earlier: Vec<_> = self.seen.iter().filter(|seen| seen.0 == ty).collect();
        let repeat = self.random.choice(earlier).map(|seen| seen.1.clone());
        let helper = self.random.choice((0..self.helpers).filter(|&it| HELPERS[it].1 == Some(ty)).collect::<Vec<_>>());
        let text = match (self.below(20), repeat, helper) {
            (0..=2, Some(repeat), _) => return repeat,
            (3 | 4, ..) => format!("(local.tee {} {})", self.local(ty), self.value(ty, depth)),
            (5, ..) => {
                format!("(select {} {} {})", self.value(ty, depth), self.operand(ty, depth), self.condition(depth))
            }
            (6, ..) => {
                let (condition, [yes, no]) = (self.condition(depth), [(); 2].map(|()| self.value(ty, depth)));
                format!("(if (result {ty}) {condition} (then {yes}) (else {no}))")
            }
            (7, ..) if self.random.bool() => return self.block_with_value(ty, depth),
            (8, _, Some(helper)) => self.helper_call(helper, depth),
            (9, ..) => {
                let widths: &[_] = if ty.is_float() { &[""] } else { &["", "8_u", "8_s", "16_u", "16_s"] };
                format!("({ty}.load{} {})", self.one_of(widths), self.address())
            }
            (10, ..) if self.chance(10 + 2 * self.wide) => self.conversion(ty, depth),
            (11, ..) if self.chance(self.calls) && matches!(ty, I32 | F32) => self.platform_value(ty, depth),
            _ if ty.is_float() => self.float(ty, depth),
            _ => self.integer(ty, depth),
        };
        let has_branch = text.contains("$l") || text.contains("return");
        if text.len() < 200 && !has_branch {
            self.seen.push((ty, text.clone()));
        }
        text
    }

    /// A value that waits on the stack while statements run.
    fn block_with_value(&mut self, ty: Ty, depth: usize) -> String {
        let label = format!("$l{}", self.labels.len());
        self.labels.push((label.clone(), Some(ty)));
        let text = format!("(block {label} (result {ty}) {} {})", self.value(ty, depth), self.statements(depth, 2));
        self.labels.pop();
        text
    }

    /// A value from one of another width, or from the bits of another type.
    fn conversion(&mut self, ty: Ty, depth: usize) -> String {
        let sign = self.one_of(&["s", "u"]);
        match (ty, self.random.bool()) {
            (I32, true) => format!("(i32.wrap_i64 {})", self.value(I64, depth + 1)),
            (I64, true) => format!("(i64.extend_i32_{sign} {})", self.value(I32, depth)),
            (F32, true) => format!("(f32.demote_f64 {})", self.value(F64, depth + 1)),
            (F64, true) => format!("(f64.promote_f32 {})", self.value(F32, depth)),
            (I32, false) => format!("(i32.reinterpret_f32 {})", self.number(F32, depth)),
            (I64, false) => format!("(i64.reinterpret_f64 {})", self.number(F64, depth)),
            (F32, false) => format!("(f32.reinterpret_i32 {})", self.value(I32, depth)),
            (F64, false) => format!("(f64.reinterpret_i64 {})", self.value(I64, depth)),
        }
    }

    fn integer(&mut self, ty: Ty, depth: usize) -> String {
        let (a, sign) = (self.value(ty, depth), self.one_of(&["s", "s", "u"]));
        match self.below(14) {
            0 if ty == I32 => self.condition(depth),
            1 | 2 => {
                let name = if self.chance(self.wild) { "trunc" } else { "trunc_sat" };
                let from = if self.chance(self.wide) { F64 } else { F32 };
                format!("({ty}.{name}_{from}_{sign} {})", self.value(from, depth + 1))
            }
            3 | 4 => {
                let divisor = match self.chance(self.wild) {
                    true => self.value(ty, depth),
                    false => format!("({ty}.const {})", self.one_of(&[2, 3, 4, 8, 320, -4])),
                };
                format!("({ty}.{}_{sign} {a} {divisor})", self.one_of(&["div", "rem"]))
            }
            5 => match self.below(6) {
                0 => format!("({ty}.{} {a})", self.one_of(&["extend8_s", "extend16_s", "popcnt", "clz", "ctz"])),
                1 if ty == I32 && self.calls > 0 => format!("(call $getPixel {a} {})", self.leaf(I32)),
                2 | 3 => self.idiom(ty, &a, depth),
                _ => format!("({ty}.sub {a} ({ty}.mul ({ty}.div_{sign} {a} ({ty}.const 3)) ({ty}.const 3)))"),
            },
            _ => {
                let name = self.one_of(&[
                    "add", "add", "add", "sub", "sub", "mul", "mul", "and", "and", "or", "xor", "shl", "shr_s",
                    "shr_u", "rotl",
                ]);
                format!("({ty}.{name} {a} {})", self.operand(ty, depth))
            }
        }
    }

    /// An absolute value, a minimum or a maximum as compilers write them for integers, or a near miss.
    pub fn idiom(&mut self, ty: Ty, a: &str, depth: usize) -> String {
        if self.random.bool() {
            let sign = format!("({ty}.shr_s {a} ({ty}.const {}))", self.one_of(&[31, 31, 31, 30]));
            let flipped = format!("({ty}.xor {a} {sign})");
            return if self.random.bool() { flipped } else { format!("({ty}.sub {flipped} {sign})") };
        }
        let (b, order) = (self.operand(ty, depth), self.one_of(&["lt", "gt", "le", "ge"]));
        let [left, right] = if self.random.bool() { [a, &b] } else { [&b, a] };
        format!("(select {a} {b} ({ty}.{order}_{} {left} {right}))", self.one_of(&["s", "s", "u"]))
    }

    fn float(&mut self, ty: Ty, depth: usize) -> String {
        let (a, b) = (self.value(ty, depth), self.operand(ty, depth));
        match self.below(14) {
            0..=2 => {
                let from = if self.chance(self.wide) { I64 } else { I32 };
                format!("({ty}.convert_{from}_{} {})", self.one_of(&["s", "s", "u"]), self.value(from, depth + 1))
            }
            3 | 4 => {
                format!(
                    "({ty}.{} {a})",
                    self.one_of(&["neg", "neg", "abs", "floor", "ceil", "trunc", "nearest", "sqrt"])
                )
            }
            5 if ty == F32 => format!("(call ${} {a})", self.one_of(&["sin", "cos", "exp"])),
            6 => match self.below(5) {
                0 => format!("({ty}.sub {a} ({ty}.floor {a}))"),
                1 => format!("(select {a} {b} ({ty}.{} {a} {b}))", self.one_of(&["lt", "gt", "le"])),
                2..=3 if ty == F32 => format!("(call ${} {a} {b})", self.one_of(&["fmod", "fmod", "pow", "atan2"])),
                _ => format!("({ty}.copysign {a} {})", self.number(ty, depth)),
            },
            _ => {
                let name = self.one_of(&["add", "add", "sub", "sub", "mul", "mul", "mul", "div", "div", "min", "max"]);
                format!("({ty}.{name} {a} {b})")
            }
        }
    }

    pub fn helper_call(&mut self, helper: usize, depth: usize) -> String {
        let arguments: String = HELPERS[helper].0.iter().map(|&ty| self.operand(ty, depth)).collect();
        format!("(call $h{helper} {arguments})")
    }

    /// An expression that traps for some of the judge's inputs.
    pub fn trapping(&mut self) -> String {
        match self.below(5) {
            0 => "(i32.load offset=260000 (i32.load (i32.const 72)))".into(),
            1 => format!("(i32.trunc_f32_u {})", self.operand(F32, 1)),
            2 => format!(
                "(i32.div_u (i32.const 7) {})",
                self.one_of(&["(i32.load (i32.const 68))", "(global.get $i32)"])
            ),
            3 => format!("(i32.load {})", self.leaf(I32)),
            _ => format!("(i32.rem_s {} {})", self.leaf(I32), self.leaf(I32)),
        }
    }
}
