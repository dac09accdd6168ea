//! Random loops, which all end after a few rounds.

use super::Generator;
use super::Ty::I32;

impl Generator {
    /// A loop over columns and rows: with a counter for each, or with one that is divided.
    pub fn grid(&mut self, depth: usize) -> String {
        let [x, y] = [0, 1].map(|index| format!("$c{}", self.counters + index));
        let (width, step, sign) = (self.one_of(&[2, 3, 4]), self.one_of(&[1, 1, 2]), self.one_of(&["s", "u"]));
        self.counters += 2;
        let (label, body) = self.labelled(|generator| generator.statements(depth, 3));
        self.counters -= 2;
        let next = |counter: &str, by: i32| format!("(i32.add (local.get {counter}) (i32.const {by}))");
        let round = if self.random.bool() {
            let part = |name: &str| format!("(i32.{name}_{sign} (local.get {y}) (i32.const {width}))");
            format!("(call $setPixel {} {} (call $random)) {body}", part("rem"), part("div"))
        } else {
            format!("{body} (br_if $again (local.tee {x} (i32.rem_{sign} {} (i32.const {width}))))", next(&x, 1))
        };
        let repeat = format!("(br_if $again (i32.lt_{sign} (local.tee {y} {}) (i32.const 6)))", next(&y, step));
        let reset = format!("(local.set {x} (i32.const 0)) (local.set {y} (i32.const 0))");
        format!("{reset} (block {label} (loop $again {round} {repeat}))")
    }

    /// A loop that tests its counter at the top or at the bottom, and may have another local that follows it.
    pub fn counted_loop(&mut self, depth: usize) -> String {
        let counter = format!("$c{}", self.counters);
        let (start, step) = (self.one_of(&[0, 0, 0, 1, 8, -3]), self.one_of(&[1, 1, 1, 2, -1]));
        let end = start + step * self.one_of(&[2, 3, 4, 6]);
        self.counters += 1;
        let (label, mut body) = self.labelled(|generator| match generator.counters < 3 && generator.chance(30) {
            true => generator.counted_loop(depth),
            false => generator.statements(depth, 3),
        });
        self.counters -= 1;
        if self.chance(30) {
            let (follower, by) = (self.local(I32), step * self.one_of(&[1, 4, -3]));
            let base = if self.chance(80) { &follower } else { &counter };
            body += &format!("(call $printInt (local.get {follower}))");
            body += &format!("(local.set {follower} (i32.add (local.get {base}) (i32.const {by})))");
        }
        let next = format!("(i32.add (local.get {counter}) (i32.const {step}))");
        let test = self.one_of(&["ne", "sub", if step > 0 { "lt_s" } else { "gt_s" }]);
        let goes_on = |value: &str| format!("(i32.{test} {value} (i32.const {end}))");
        let (read, stepped) = (format!("(local.get {counter})"), format!("(local.set {counter} {next})"));
        let round = match self.below(6) {
            0 => format!("(br_if {label} (i32.eqz {})) {body} {stepped} (br $again)", goes_on(&read)),
            1 => format!("(if {} (then {body} {stepped} (br $again)))", goes_on(&read)),
            2 => format!("{stepped} {body} (br_if $again {})", goes_on(&read)),
            _ => format!("{body} (br_if $again {})", goes_on(&format!("(local.tee {counter} {next})"))),
        };
        format!("(local.set {counter} (i32.const {start})) (block {label} (loop $again {round}))")
    }
}
