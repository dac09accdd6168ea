//! Writes random programs in the shapes that compilers and sizecoders produce, with the values that break
//! optimisers: NaN, −0, overflow, aliasing memory, traps, and calls with effects.

use std::fmt::Write;

use crate::dice::Dice;

const INTS: [i32; 20] = [0, 0, 1, 1, 2, 3, 4, 7, 8, 15, 16, 31, 120, 255, 256, 320, -1, -40, i32::MIN, i32::MAX];
const FLOATS: [&str; 18] = [
    "0", "-0", "1", "1", "-1", "2", "4", "0.5", "0.75", "-0.25", "3", "0.2", "160", "1e30", "1e-40", "inf", "nan",
    "16777216",
];
/// Few addresses, so that accesses meet: user memory, the clock, the screen and statics.
const ADDRESSES: [u32; 12] = [0, 4, 8, 64, 120, 121, 124, 0x14000, 0x14000, 0x14004, 0x14008, 0x14010];
/// Name, parameters and result of the helpers. Each may call those before it.
const HELPERS: [(&str, &[&str], &str); 4] = [
    ("$h0", &["i32", "f32"], "f32"),
    ("$h1", &["i32", "i32"], "i32"),
    ("$h2", &["f32", "i64", "i32"], ""),
    ("$h3", &[], ""),
];

pub fn program(seed: u64) -> String {
    let mut dice = Dice::new(seed);
    let helpers = dice.one_of(&[0, 0, 1, 2, 4]);
    let mut writer = Generator {
        wild: dice.one_of(&[0, 0, 3, 15]),
        dice,
        labels: Vec::new(),
        counters: 0,
        helpers: 0,
        result: "",
        seen: Vec::new(),
    };
    let mut text = String::from(
        r#"(global $sp (mut i32) (i32.const 0x15000)) (global $i32 (mut i32) (i32.const 5)) (global $f32 (mut f32) (f32.const 0.5))
           (data (i32.const 0x14000) "\00\00\80\3f\07\00\00\00\00\00\00\00\09") (data (i32.const 6) "\01\00\02")"#,
    );
    for (name, params, result) in &HELPERS[..helpers] {
        text += &writer.function(name, params, result);
        writer.helpers += 1;
    }
    text += &writer.function(r#"(export "upd")"#, &[], "");
    match writer.dice.below(8) {
        0 => text + &writer.function(r#"(export "snd")"#, &["i32"], "f32"),
        1 => text + &writer.function(r#"(export "start")"#, &[], ""),
        2 if helpers > 1 => {
            text + r#"(table funcref (elem $h1)) (func (export "start") (call $printInt (call_indirect (param i32 i32) (result i32) (i32.const 1) (i32.const 2) (i32.const 0))))"#
        }
        _ => text,
    }
}

struct Generator {
    dice: Dice,
    /// The percentage of choices that may trap or touch any address.
    wild: usize,
    /// The labels that can be left from here, and the type that each takes.
    labels: Vec<(String, &'static str)>,
    /// The loop counters in use.
    counters: usize,
    helpers: usize,
    result: &'static str,
    /// Expressions so far, by type, to be repeated.
    seen: Vec<(&'static str, String)>,
}

impl Generator {
    fn function(&mut self, name: &str, params: &[&'static str], result: &'static str) -> String {
        (self.result, self.seen) = (result, Vec::new());
        let mut text = format!("(func {name} (param {}) (result {result})", params.join(" "));
        text += "(local $i32_0 i32) (local $f32_0 f32) (local $i32_1 i32) (local $f32_1 f32) (local $i32_2 i32) (local $f32_2 f32)";
        text += "(local $c0 i32) (local $c1 i32) (local $c2 i32) (local $c3 i32) (local $frame i32)";
        for (index, &ty) in params.iter().enumerate() {
            let wrap = if ty == "i64" { "i32.wrap_i64" } else { "" };
            write!(text, "local.get {index} {wrap} local.set ${}_{} ", if ty == "i64" { "i32" } else { ty }, index % 3)
                .unwrap();
        }
        let body = self.statements(3, 4);
        if self.dice.chance(20) {
            text += "(global.set $sp (local.tee $frame (i32.sub (global.get $sp) (i32.const 16))))";
            write!(text, "(i64.store (local.get $frame) (i64.const 0x3f80000000000003)) {body}").unwrap();
            text += "(i64.store offset=8 (local.get $frame) (i64.load (local.get $frame))) (call $printInt (i32.load offset=8 (local.get $frame)))";
            text += "(global.set $sp (i32.add (local.get $frame) (i32.const 16)))";
        } else {
            text += &body;
        }
        let end = if result.is_empty() { self.observe(1) } else { self.value(result, 2) };
        text + &end + ")\n"
    }

    fn local(&mut self, ty: &str) -> String {
        format!("${ty}_{}", self.dice.below(3))
    }

    fn leaf(&mut self, ty: &'static str) -> String {
        match (self.dice.below(10), ty) {
            (0..=2, "i32") if self.counters > 0 => format!("(local.get $c{})", self.dice.below(self.counters)),
            (0..=1, "f32") if self.counters > 0 => format!("(f32.convert_i32_s {})", self.leaf("i32")),
            (0..=4, _) => format!("(local.get {})", self.local(ty)),
            (5, _) => format!("(global.get ${ty})"),
            (6, "f32") => format!("(call {})", self.dice.one_of(&["$time", "$time", "$randomf"])),
            (6, _) => self.dice.one_of(&["(call $random)", "(call $isButtonPressed (i32.const 33))"]).into(),
            _ => self.constant(ty),
        }
    }

    fn constant(&mut self, ty: &str) -> String {
        if ty == "i32" {
            format!("(i32.const {})", self.dice.one_of(&INTS))
        } else {
            format!("(f32.const {})", self.dice.one_of(&FLOATS))
        }
    }

    /// The offset and address of an access.
    fn address(&mut self) -> String {
        let address = self.dice.one_of(&ADDRESSES);
        match self.dice.below(6) {
            _ if self.dice.chance(self.wild) => format!("offset={address} {}", self.value("i32", 1)),
            0 => format!("offset={address} (i32.and {} (i32.const 7))", self.value("i32", 1)),
            1 if self.counters > 0 => format!("(i32.add (i32.const {}) (local.get $c0))", address + 120),
            2 if self.counters > 1 => {
                "offset=120 (i32.add (local.get $c1) (i32.mul (local.get $c0) (i32.const 320)))".into()
            }
            3 => format!("offset={address} (i32.const 0)"),
            _ => format!("(i32.const {address})"),
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        let ty = self.dice.one_of(&["i32", "f32"]);
        let tests: &[_] = if ty == "i32" {
            &["eq", "ne", "lt_s", "lt_u", "gt_s", "gt_u", "le_s", "le_u", "ge_s", "ge_u"]
        } else {
            &["eq", "ne", "lt", "gt", "le", "ge"]
        };
        match self.dice.below(10) {
            0 => self.value("i32", depth),
            1 => format!("(i32.eqz {})", self.condition(depth)),
            2 if depth > 0 => format!(
                "(i32.{} {} {})",
                self.dice.one_of(&["and", "or"]),
                self.condition(depth - 1),
                self.condition(depth - 1)
            ),
            _ => format!("({ty}.{} {} {})", self.dice.one_of(tests), self.value(ty, depth), self.operand(ty, depth)),
        }
    }

    fn operand(&mut self, ty: &'static str, depth: usize) -> String {
        if self.dice.coin() { self.constant(ty) } else { self.value(ty, depth) }
    }

    fn value(&mut self, ty: &'static str, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1).filter(|_| self.dice.chance(85)) else { return self.leaf(ty) };
        let repeat = self.dice.pick(self.seen.iter().filter(|seen| seen.0 == ty)).map(|seen| seen.1.clone());
        let text = match (self.dice.below(20), repeat) {
            (0..=2, Some(repeat)) => return repeat,
            (3 | 4, _) => format!("(local.tee {} {})", self.local(ty), self.value(ty, depth)),
            (5, _) => {
                format!("(select {} {} {})", self.value(ty, depth), self.operand(ty, depth), self.condition(depth))
            }
            (6, _) => format!(
                "(if (result {ty}) {} (then {}) (else {}))",
                self.condition(depth),
                self.value(ty, depth),
                self.value(ty, depth)
            ),
            (7, _) if self.dice.coin() => {
                let label = format!("$l{}", self.labels.len());
                self.labels.push((label.clone(), ty));
                let text =
                    format!("(block {label} (result {ty}) {} {})", self.value(ty, depth), self.statements(depth, 2));
                self.labels.pop();
                return text;
            }
            (8, _) if self.helpers > 1 => self.call(usize::from(ty == "i32"), depth),
            (9, _) => {
                let widths: &[_] = if ty == "i32" { &["", "8_u", "8_s", "16_u"] } else { &[""] };
                format!("({ty}.load{} {})", self.dice.one_of(widths), self.address())
            }
            _ if ty == "i32" => self.int(depth),
            _ => self.float(depth),
        };
        if text.len() < 200 && !text.contains("$l") && !text.contains("return") {
            self.seen.push((ty, text.clone()));
        }
        text
    }

    fn int(&mut self, depth: usize) -> String {
        let a = self.value("i32", depth);
        match self.dice.below(14) {
            0 => self.condition(depth),
            1 | 2 => {
                let name = if self.dice.chance(self.wild) { "trunc" } else { "trunc_sat" };
                format!("(i32.{name}_f32_{} {})", self.dice.one_of(&["s", "s", "u"]), self.value("f32", depth + 1))
            }
            3 | 4 => {
                let divisor = if self.dice.chance(self.wild) {
                    self.value("i32", depth)
                } else {
                    format!("(i32.const {})", self.dice.one_of(&[2, 3, 4, 8, 320, -4]))
                };
                format!("(i32.{} {a} {divisor})", self.dice.one_of(&["div_s", "div_u", "rem_s", "rem_u"]))
            }
            5 => match self.dice.below(4) {
                0 => format!("(i32.{} {a})", self.dice.one_of(&["extend8_s", "extend16_s", "popcnt"])),
                1 => format!("(call $getPixel {a} {})", self.leaf("i32")),
                _ => format!(
                    "(i32.sub {a} (i32.mul (i32.div_{} {a} (i32.const 3)) (i32.const 3)))",
                    self.dice.one_of(&["s", "u"])
                ),
            },
            _ => {
                let name = self.dice.one_of(&[
                    "add", "add", "add", "sub", "sub", "mul", "mul", "and", "and", "or", "xor", "shl", "shr_s", "shr_u",
                ]);
                format!("(i32.{name} {a} {})", self.operand("i32", depth))
            }
        }
    }

    fn float(&mut self, depth: usize) -> String {
        let (a, b) = (self.value("f32", depth), self.operand("f32", depth));
        match self.dice.below(14) {
            0..=2 => {
                format!("(f32.convert_i32_{} {})", self.dice.one_of(&["s", "s", "u"]), self.value("i32", depth + 1))
            }
            3 | 4 => format!(
                "(f32.{} {a})",
                self.dice.one_of(&["neg", "neg", "abs", "floor", "ceil", "trunc", "nearest", "sqrt"])
            ),
            5 => format!("(call ${} {a})", self.dice.one_of(&["sin", "cos", "exp"])),
            6 => match self.dice.below(4) {
                0 => format!("(f32.sub {a} (f32.floor {a}))"),
                1 => format!("(select {a} {b} (f32.{} {a} {b}))", self.dice.one_of(&["lt", "gt", "le"])),
                _ => format!("(call ${} {a} {b})", self.dice.one_of(&["fmod", "fmod", "pow", "atan2"])),
            },
            _ => format!(
                "(f32.{} {a} {b})",
                self.dice.one_of(&["add", "add", "sub", "sub", "mul", "mul", "mul", "div", "div", "min", "max"])
            ),
        }
    }

    fn call(&mut self, helper: usize, depth: usize) -> String {
        let argument = |&ty: &&'static str| {
            if ty == "i64" { format!("(i64.extend_i32_s {})", self.leaf("i32")) } else { self.operand(ty, depth) }
        };
        format!("(call {} {})", HELPERS[helper].0, HELPERS[helper].1.iter().map(argument).collect::<String>())
    }

    /// A statement that shows something.
    fn observe(&mut self, depth: usize) -> String {
        match self.dice.below(9) {
            0 | 1 => format!("(call $printInt {})", self.value("i32", depth)),
            2 => format!("(call $setPixel {} {} {})", self.leaf("i32"), self.leaf("i32"), self.value("i32", depth)),
            3 if self.counters > 0 => format!(
                "(call $setPixel (i32.rem_u (local.get $c0) (i32.const 320)) (i32.div_u (local.get $c0) (i32.const 320)) {})",
                self.value("i32", depth)
            ),
            4 => format!(
                "(call $circle {} (f32.const 1) {} {})",
                self.value("f32", depth),
                self.leaf("f32"),
                self.leaf("i32")
            ),
            5 => {
                // The bits of a NaN are not specified, so none is stored.
                let local = self.local("f32");
                let value = format!(
                    "(local.tee {local} {}) (f32.const 9) (f32.eq (local.get {local}) (local.get {local}))",
                    self.value("f32", depth)
                );
                format!("(f32.store {} (select {value}))", self.address())
            }
            6 => format!(
                "(call $line {} {} {} {} {})",
                self.value("f32", depth),
                self.leaf("f32"),
                self.leaf("f32"),
                self.leaf("f32"),
                self.leaf("i32")
            ),
            _ => format!(
                "(i32.store{} {} {})",
                self.dice.one_of(&["", "8", "8", "16"]),
                self.address(),
                self.value("i32", depth)
            ),
        }
    }

    fn statements(&mut self, depth: usize, most: usize) -> String {
        (0..=self.dice.below(most)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn jump(&mut self, conditional: bool) -> String {
        let Some((label, ty)) = self.dice.pick(self.labels.clone()).filter(|_| self.dice.chance(90)) else {
            let value = if self.result.is_empty() { String::new() } else { self.leaf(self.result) };
            let way_out =
                if self.dice.chance(self.wild) { "(unreachable)".into() } else { format!("(return {value})") };
            return format!("(if {} (then {way_out}))", self.condition(1));
        };
        match (ty, conditional) {
            ("", true) => format!("(br_if {label} {})", self.condition(2)),
            ("", false) => format!("(br {label})"),
            (_, true) => format!("(drop (br_if {label} {} {}))", self.leaf(ty), self.condition(1)),
            (_, false) => format!("(br {label} {})", self.leaf(ty)),
        }
    }

    fn inside(&mut self, depth: usize) -> (String, String) {
        let body = self.statements_in_block(depth);
        let jump = if self.dice.chance(25) { self.jump(false) } else { String::new() };
        (format!("$l{}", self.labels.len()), body + &jump)
    }

    fn statement(&mut self, depth: usize) -> String {
        let ty = self.dice.one_of(&["i32", "f32"]);
        let (Some(inner), choice @ 0..=7) = (depth.checked_sub(1), self.dice.below(16)) else {
            return match self.dice.below(12) {
                0..=3 => format!("(local.set {} {})", self.local(ty), self.value(ty, depth.max(1))),
                4 => format!("(global.set ${ty} {})", self.value(ty, depth)),
                5 if self.helpers == 4 => format!("{} {}", self.call(2, 1), self.call(3, 1)),
                5 => format!("(call $randomSeed {})", self.leaf("i32")),
                6 | 7 => self.jump(true),
                _ => self.observe(depth.max(2)),
            };
        };
        match choice {
            0 if self.counters < 3 && self.dice.coin() => self.grid(inner),
            0..=2 if self.counters < 4 => self.counted_loop(inner),
            3 => {
                let (label, body) = self.inside(inner);
                format!("(block {label} {body})")
            }
            4 => {
                let (shared, local) = (self.observe(1), self.local(ty));
                let arms = [(); 2].map(|()| format!("{shared} (local.set {local} {})", self.value(ty, inner)));
                format!("(if {} (then {}) (else {}))", self.condition(inner), arms[0], arms[1])
            }
            5 if self.dice.chance(30) => {
                let (index, first) = (self.leaf("i32"), self.observe(1));
                format!(
                    "(block $t0 (block $t1 (block $t2 (br_table $t1 $t2 $t0 $t1 {index})) {first}) {})",
                    self.observe(1)
                )
            }
            _ => {
                let (condition, (label, yes)) = (self.condition(inner), self.inside(inner));
                let no = if self.dice.chance(40) { format!("(else {})", self.inside(inner).1) } else { String::new() };
                format!("(if {label} {condition} (then {yes}) {no})")
            }
        }
    }

    /// A loop over columns and rows: with a counter for each, or with one that is divided.
    fn grid(&mut self, depth: usize) -> String {
        let [x, y] = [0, 1].map(|index| format!("$c{}", self.counters + index));
        let (width, step, sign) =
            (self.dice.one_of(&[2, 3, 4]), self.dice.one_of(&[1, 1, 2]), self.dice.one_of(&["s", "u"]));
        self.counters += 2;
        let (label, body) = (format!("$l{}", self.labels.len()), self.statements_in_block(depth));
        self.counters -= 2;
        let next = |counter: &str, by: i32| format!("(i32.add (local.get {counter}) (i32.const {by}))");
        let rounds = if self.dice.coin() {
            let part = |name: &str| format!("(i32.{name}_{sign} (local.get {y}) (i32.const {width}))");
            format!("(call $setPixel {} {} (call $random)) {body}", part("rem"), part("div"))
        } else {
            format!("{body} (br_if $again (local.tee {x} (i32.rem_{sign} {} (i32.const {width}))))", next(&x, 1))
        };
        let repeat = format!("(br_if $again (i32.lt_{sign} (local.tee {y} {}) (i32.const 6)))", next(&y, step));
        format!(
            "(local.set {x} (i32.const 0)) (local.set {y} (i32.const 0)) (block {label} (loop $again {rounds} {repeat}))"
        )
    }

    /// Statements that may leave the block with the next label.
    fn statements_in_block(&mut self, depth: usize) -> String {
        self.labels.push((format!("$l{}", self.labels.len()), ""));
        let body = self.statements(depth, 3);
        self.labels.pop();
        body
    }

    fn counted_loop(&mut self, depth: usize) -> String {
        let counter = format!("$c{}", self.counters);
        let (start, step, rounds) = (
            self.dice.one_of(&[0, 0, 0, 1, 8, -3]),
            self.dice.one_of(&[1, 1, 1, 2, -1]),
            self.dice.one_of(&[2, 3, 4, 6]),
        );
        let end = start + step * rounds;
        self.counters += 1;
        let label = format!("$l{}", self.labels.len());
        self.labels.push((label.clone(), ""));
        let mut body = if self.counters < 3 && self.dice.chance(30) {
            self.counted_loop(depth)
        } else {
            self.statements(depth, 3)
        };
        self.labels.pop();
        self.counters -= 1;
        if self.dice.chance(30) {
            let (follower, by) = (self.local("i32"), step * self.dice.one_of(&[1, 4, -3]));
            let base = if self.dice.chance(80) { &follower } else { &counter };
            write!(body, "(call $printInt (local.get {follower})) (local.set {follower} (i32.add (local.get {base}) (i32.const {by})))").unwrap();
        }
        let next = format!("(i32.add (local.get {counter}) (i32.const {step}))");
        let test = self.dice.one_of(&["ne", "sub", if step > 0 { "lt_s" } else { "gt_s" }]);
        let goes_on = |value: &str| format!("(i32.{test} {value} (i32.const {end}))");
        let (read, stepped) = (format!("(local.get {counter})"), format!("(local.set {counter} {next})"));
        let rounds = match self.dice.below(6) {
            0 => format!("(br_if {label} (i32.eqz {})) {body} {stepped} (br $again)", goes_on(&read)),
            1 => format!("(if {} (then {body} {stepped} (br $again)))", goes_on(&read)),
            2 => format!("{stepped} {body} (br_if $again {})", goes_on(&read)),
            _ => format!("{body} (br_if $again {})", goes_on(&format!("(local.tee {counter} {next})"))),
        };
        format!("(local.set {counter} (i32.const {start})) (block {label} (loop $again {rounds}))")
    }
}
