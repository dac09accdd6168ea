//! Innocent source that compiles to expensive code.
//!
//! Most are recognised in the compiler's module, where they have a fixed shape, and priced by what the search
//! made of those operators.

use std::collections::BTreeMap;

use serde::Serialize;
use wasmparser::Operator::{self, *};

use super::code::{Body, Code};
use super::report::{Instruction, Part};
use super::sources::{Place, Sources};

/// An accident that costs less is not worth a word.
const WORTH_TELLING: f64 = 1.0;
/// A constant that costs less repeats an earlier one.
const DEAR_CONSTANT: f64 = 3.0;
/// The most operators that lead from a failed check to its trap.
const PANIC_LENGTH: usize = 24;

/// C's name for each software routine on `f64`, the Rust that links it, and what to call instead.
const ROUTINES: [(&str, &str, &str); 16] = [
    ("sin", "sin", "sin(x)"),
    ("cos", "cos", "cos(x)"),
    ("tan", "tan", "tan(x)"),
    ("asin", "asin", "asin(x)"),
    ("acos", "acos", "acos(x)"),
    ("atan", "atan", "atan(x)"),
    ("atan2", "atan2", "atan2(y, x)"),
    ("exp", "exp", "exp(x)"),
    ("exp2", "exp2", "pow(2.0, x)"),
    ("log", "ln", "log(x)"),
    ("pow", "powf", "pow(x, y)"),
    ("hypot", "hypot", "sqrt(x * x + y * y)"),
    ("round", "round", "round(x)"),
    ("fmod", "%", "fmod(x, y)"),
    ("fmin", "min", "min(a, b)"),
    ("fmax", "max", "max(a, b)"),
];

/// Something expensive that is easy to avoid.
#[derive(Debug, Serialize)]
pub struct Accident {
    /// What it is.
    pub what: String,
    /// What to write instead.
    pub cure: String,
    /// What its instructions take in the cart.
    pub cost: f64,
    /// Where it is.
    pub place: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// By its position in [`ROUTINES`].
    Routine(usize),
    BoundsCheck,
    OtherCheck,
    ClampingCast,
    /// By the constant's bits.
    LongMantissa(u32),
    Double,
    OwnTypes,
}

type Mark = Option<(Kind, Option<Place>)>;

impl Kind {
    fn describe(self) -> (String, String) {
        let plain = |what: &str, cure: &str| (what.to_owned(), cure.to_owned());
        match self {
            Self::Routine(index) => {
                let (_, rust, instead) = ROUTINES[index];
                (format!("a software `{rust}` on floats"), format!("call the SDK's `{instead}`"))
            }
            Self::BoundsCheck => plain(
                "a bounds check",
                "let the compiler see that the index fits: mask it with `&`, reduce it with `%`, or loop over the array",
            ),
            Self::OtherCheck => plain(
                "a check that can panic",
                "divide by a constant or in floats, and leave out `unwrap` and `assert!`",
            ),
            Self::ClampingCast => plain(
                "a clamping cast from a float",
                "if the value fits or may wrap, cast to `i32` first: `byte(x)`, or `x as i32 as u8`",
            ),
            Self::LongMantissa(bits) => {
                let (long, short) = (f32::from_bits(bits), f32::from_bits(bits.wrapping_add(0x8000) & !0xffff));
                let off = (((short - long) / long).abs() * 1e4).ceil() / 100.0;
                let cure = format!("{short:?} is within {off:.2}%, and has at most two bytes that are not zero");
                (format!("a constant with a long mantissa, {long:?}"), cure)
            }
            Self::OwnTypes => plain(
                "types or imports that the base module lacks",
                "pass at most seven numbers to a function, `f32` before `i32`; import only the console's memory and listed calls",
            ),
            Self::Double => plain("an eight-byte `f64` constant", "compute in `f32`"),
        }
    }
}

/// Finds the accidents of a cart, dearest first. `instructions` pairs each of its operators with its entry in the
/// report.
pub fn find<'a>(
    compiled: &Code<'_>,
    sources: &Sources,
    parts: &[Part],
    instructions: impl Iterator<Item = (&'a Operator<'a>, &'a Instruction)>,
) -> Vec<Accident> {
    let mut marks = vec![None; compiled.operators.len()];
    mark_routines(compiled, sources, &mut marks);
    mark_checks(compiled, sources, &mut marks);
    mark_casts(compiled, sources, &mut marks);

    let mut costs = BTreeMap::new();
    for (operator, instruction) in instructions {
        let own = match operator {
            _ if instruction.cost < DEAR_CONSTANT => None,
            F32Const { value } if value.bits() & 0xffff != 0 && f32::from_bits(value.bits()).abs() < 1e38 => {
                Some(Kind::LongMantissa(value.bits()))
            }
            F64Const { .. } => Some(Kind::Double),
            _ => None,
        };
        let inherited = instruction.origin.and_then(|origin| marks[origin]);
        if let Some(key) = inherited.or(own.map(|kind| (kind, instruction.place))) {
            *costs.entry(key).or_insert(0.0) += instruction.cost;
        }
    }
    let describe = |((kind, place), cost): ((Kind, _), _)| {
        let (what, cure) = kind.describe();
        Accident { what, cure, cost, place }
    };
    let is_inheritable = |part: &&Part| ["type section", "import section"].contains(&part.name.as_str());
    costs.insert((Kind::OwnTypes, None), parts.iter().filter(is_inheritable).map(|part| part.cost).sum());
    let mut accidents: Vec<_> = costs.into_iter().filter(|(_, cost)| *cost >= WORTH_TELLING).map(describe).collect();
    accidents.sort_by(|a, b| b.cost.total_cmp(&a.cost));
    accidents
}

/// The routine that a function of this name is, on `f32` or `f64`.
fn routine(name: &str) -> Option<Kind> {
    ROUTINES.iter().position(|(own, ..)| matches!(name.strip_prefix(own), Some("" | "f"))).map(Kind::Routine)
}

/// Marks each software routine, called or inlined, with all that it calls.
fn mark_routines(code: &Code<'_>, sources: &Sources, marks: &mut [Mark]) {
    let named = |body: usize| {
        let name = code.names.get(&code.bodies[body].index)?;
        // Any other path is a function of the user's, or the SDK's wrapper of an import.
        routine(if name.contains("libm") { name.rsplit("::").next()? } else { name })
    };
    for (at, mark) in marks.iter_mut().enumerate() {
        // The SDK's own `sin` is inlined too; only the names with a suffix are surely routines.
        let inlined = sources.inlined[at].iter().rev().filter(|name| name.ends_with('f')).find_map(|it| routine(it));
        let name = code.names.get(&code.bodies[code.body_of(at)].index);
        if named(code.body_of(at)).is_none() && !name.is_some_and(|name| name.contains("libm")) {
            *mark = inlined.or_else(|| named(code.callee(at)?)).map(|kind| (kind, sources.places[at]));
        }
    }
    code.spread(marks, |_| true);
}

/// Marks each branch that has a trap on one side, with its comparison and the way to the trap.
fn mark_checks(code: &Code<'_>, sources: &Sources, marks: &mut [Mark]) {
    let operators = &code.operators;
    // The trap that straight code from `start` runs into.
    let trap_from = |start: usize, body: &Body| {
        let branches = |operator: &Operator<'_>| {
            matches!(operator, Br { .. } | BrIf { .. } | BrTable { .. } | Return | If { .. } | Else | Loop { .. })
        };
        let straight = (start..body.operators.end).take(PANIC_LENGTH).take_while(|&at| !branches(&operators[at]));
        straight.into_iter().find(|&at| operators[at] == Unreachable).map(|trap| start..trap + 1)
    };
    for body in &code.bodies {
        let mut open = Vec::new();
        for at in body.operators.clone() {
            let taken = match operators[at] {
                Block { .. } | Loop { .. } | If { .. } => {
                    open.push(at);
                    None
                }
                End => open.pop().and(None),
                BrIf { relative_depth } => open.iter().rev().nth(relative_depth as usize).copied(),
                _ => None,
            };
            if !matches!(operators[at], BrIf { .. } | If { .. }) || marks[at].is_some() {
                continue;
            }
            let block = taken.filter(|&block| !matches!(operators[block], Loop { .. }));
            let Some(trap) =
                block.and_then(|block| trap_from(code.ends[&block], body)).or_else(|| trap_from(at + 1, body))
            else {
                continue;
            };
            let test = at.saturating_sub(2).max(body.operators.start)..at + 1;
            let is_bounds = operators[test.clone()].iter().any(|it| matches!(it, I32LtU | I32LeU | I32GtU | I32GeU));
            let kind = if is_bounds { Kind::BoundsCheck } else { Kind::OtherCheck };
            for part in test.chain(trap).chain(block).chain(block.map(|block| code.ends[&block])) {
                marks[part].get_or_insert((kind, sources.places[at]));
            }
        }
    }
    code.spread(marks, |body| matches!(operators[body.operators.clone()], [.., Unreachable, End]));
}

/// Marks the selects that LLVM puts after a conversion to a type narrower than `i32`.
fn mark_casts(code: &Code<'_>, sources: &Sources, marks: &mut [Mark]) {
    for (at, operator) in code.operators.iter().enumerate() {
        if matches!(operator, I32TruncSatF32U | I32TruncSatF32S | I32TruncSatF64U | I32TruncSatF64S)
            && let [I32Const { .. }, _, _, F32Ge | F64Ge, Select, _, _, F32Gt | F64Gt, Select, rest @ ..] =
                &code.operators[at + 1..]
        {
            let nan_test = if matches!(rest, [_, _, F32Ne | F64Ne, Select, ..]) { 4 } else { 0 };
            for mark in &mut marks[at + 1..code.operators.len() - rest.len() + nan_test] {
                mark.get_or_insert((Kind::ClampingCast, sources.places[at]));
            }
        }
    }
}
