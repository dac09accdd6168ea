//! Divides a cart's bytes among its sections, its instructions and the lines of its source.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use anyhow::Result;
use serde::Serialize;
use uw8_cart::{Format, Spent, fractional_size};
use uw8_console::Coverage;
use wasmparser::{BinaryReader, Operator};

use super::accidents::{self, Accident};
use super::code::{Code, called, opens_block};
use super::sources::{Place, Sources, fill_gaps};
use crate::target::{Build, Target};

/// Marks a line or an instruction that the trial never ran.
pub const UNTRIED: char = '?';

const CODE_SECTION: u8 = 10;
/// The sections by id.
const SECTIONS: [&str; 13] = [
    "custom",
    "type",
    "import",
    "function",
    "table",
    "memory",
    "global",
    "export",
    "start",
    "element",
    "code",
    "data",
    "data count",
];

/// Where the bytes of a cart go. Every cost is in bytes of the cart.
#[derive(Debug, Serialize)]
pub struct Report {
    /// The target's name.
    pub name: String,
    /// The cart's length, which is the sum of [`Self::parts`].
    pub bytes: usize,
    /// The same without the unused bits of its last byte.
    pub fractional_bytes: f32,
    /// The most bytes that it may have.
    pub budget: Option<usize>,
    /// The per cent of the module's code that the trial ran, if there was one.
    pub tried_percent: Option<usize>,
    /// The cart from end to end.
    pub parts: Vec<Part>,
    /// The code section, but for its id, length and count.
    pub functions: Vec<Function>,
    /// The user's source, if the module has debug information.
    pub files: Vec<File>,
    /// What is easy to save, dearest first.
    pub accidents: Vec<Accident>,
}

/// A section, or a piece of the container.
#[derive(Debug, Serialize)]
pub struct Part {
    /// What it is.
    pub name: String,
    /// A section's length once unpacked.
    pub unpacked: Option<usize>,
    /// What it takes in the cart.
    pub cost: f64,
}

/// A function of the cart.
#[derive(Debug, Serialize)]
pub struct Function {
    /// Its name as exported or in the source, or else its index.
    pub name: String,
    /// The cost of its header and instructions.
    pub cost: f64,
    /// The cost of its length and locals.
    pub header: f64,
    /// Its instructions, with the final `end`.
    pub instructions: Vec<Instruction>,
}

/// An instruction of the cart.
#[derive(Debug, Serialize)]
pub struct Instruction {
    /// As in WAT, with functions by name and floats in decimal.
    pub text: String,
    /// The blocks around it.
    pub depth: usize,
    /// Its bytes.
    pub code: Vec<u8>,
    /// For each of them, whether the stream copies it from earlier.
    pub copied: Vec<bool>,
    /// What they take in the cart.
    pub cost: f64,
    /// The line that it was made from.
    pub place: Option<Place>,
    /// Whether the trial never ran the code that it was made from.
    pub untried: bool,
    /// The operator of the compiler's module that it was made from.
    #[serde(skip)]
    pub origin: Option<usize>,
}

/// A source file.
#[derive(Debug, Serialize)]
pub struct File {
    /// Its path from the root of the workspace.
    pub path: String,
    /// All its lines.
    pub lines: Vec<Line>,
}

/// A line of source.
#[derive(Debug, Serialize)]
pub struct Line {
    /// As it was written.
    pub text: String,
    /// The cost of the instructions made from it.
    pub cost: f64,
    /// Whether it has code, and the trial never ran any of that.
    pub untried: bool,
}

impl Report {
    /// Explains a cart that was made from `build`, as `origins` says. A cart as it was given needs no origins.
    /// `coverage` is that of a trial of the build.
    pub fn new(
        target: &Target,
        build: &Build,
        cart: &[u8],
        origins: &[Option<u32>],
        coverage: Option<&Coverage>,
    ) -> Result<Self> {
        let spent = uw8_cart::spending(cart)?;
        let (parts, code_start) = parts(cart, &spent)?;
        let module = uw8_cart::load(cart)?;
        let (mut code, compiled) = (Code::read(&module)?, Code::read(&build.original)?);
        let sources = Sources::of(target, &compiled);
        let origin = |at: usize| match origins {
            [] => Some(at),
            _ => origins.get(at).copied().flatten().map(|at| at as usize).filter(|&at| at < compiled.operators.len()),
        };
        let origins: Vec<_> = (0..code.operators.len()).map(origin).collect();
        name_functions(&mut code, &compiled, &origins);

        let mut untried = vec![false; compiled.operators.len()];
        for at in coverage.iter().flat_map(|coverage| coverage.missed.iter().cloned().flatten()) {
            // The module ends with functions of our own, which the compiler's lacks.
            untried.get_mut(at).into_iter().for_each(|untried| *untried = true);
        }

        let spent_on_code = &spent[code_start..];
        let listing =
            Listing { code: &code, module: &module, spent: spent_on_code, origins: &origins, untried: &untried };
        let functions = listing.functions(&sources)?;
        let instructions = || functions.iter().flat_map(|function| &function.instructions);
        let accidents = accidents::find(&compiled, &sources, &parts, code.operators.iter().zip(instructions()));
        let file = |(path, lines): (std::path::PathBuf, Vec<String>)| File {
            path: path.display().to_string(),
            lines: lines.into_iter().map(|text| Line { text, cost: 0.0, untried: false }).collect(),
        };
        let mut files: Vec<_> = sources.files.into_iter().map(file).collect();
        for Place { file, line } in untried_lines(&compiled, &sources.places, &untried) {
            files[file].lines[line - 1].untried = true;
        }
        for instruction in instructions() {
            if let Some(Place { file, line }) = instruction.place {
                files[file].lines[line - 1].cost += instruction.cost;
            }
        }
        let (name, budget) = (target.name.clone(), target.settings.budget);
        let (bytes, fractional_bytes) = (cart.len(), fractional_size(cart));
        let tried_percent = coverage.map(Coverage::percent);
        Ok(Self { name, bytes, fractional_bytes, budget, tried_percent, parts, functions, files, accidents })
    }

    /// Every instruction in turn.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.functions.iter().flat_map(|function| &function.instructions)
    }

    /// The bytes that belong to no line: headers, data and the container.
    pub fn beside_lines(&self) -> f64 {
        self.bytes as f64 - self.lines().map(|line| line.cost).sum::<f64>()
    }

    /// How dear a line is beside the dearest, from 0 to 1.
    pub fn line_heat(&self) -> impl Fn(&Line) -> f64 {
        let dearest = self.lines().map(|line| line.cost).fold(1.0, f64::max);
        move |line| line.cost / dearest
    }

    fn lines(&self) -> impl Iterator<Item = &Line> {
        self.files.iter().flat_map(|file| &file.lines)
    }

    /// What the trial has left out, in words, if anything.
    pub fn untried_note(&self) -> Option<String> {
        let percent = self.tried_percent.filter(|&percent| percent < 100)?;
        Some(format!("The trial ran {percent}% of the code. What it never reached is marked {UNTRIED}."))
    }

    /// A place as editors and terminals follow it.
    pub fn show(&self, place: Place) -> String {
        format!("{}:{}", self.files[place.file].path, place.line)
    }

    /// The size against the budget, in words.
    pub fn verdict(&self) -> String {
        let size = format!("{} bytes ({:.2})", self.bytes, self.fractional_bytes);
        match self.budget {
            None => size,
            Some(budget) if self.bytes <= budget => format!("{size}, {} under {budget}", budget - self.bytes),
            Some(budget) => format!("{size}, {} over {budget}", self.bytes - budget),
        }
    }
}

impl Instruction {
    /// How dear it is, from 0 to 1. Few instructions cost more than a new float constant.
    pub fn heat(&self) -> f64 {
        (self.cost / 4.0).min(1.0)
    }
}

/// The lines whose operators are all `untried`. Brackets are left aside, since they take a neighbour's line.
fn untried_lines(compiled: &Code<'_>, places: &[Option<Place>], untried: &[bool]) -> Vec<Place> {
    let mut lines = HashMap::new();
    for ((operator, place), &untried) in compiled.operators.iter().zip(places).zip(untried) {
        let is_bracket =
            matches!(operator, Operator::Block { .. } | Operator::Loop { .. } | Operator::Else | Operator::End);
        if let Some(place) = place.filter(|_| !is_bracket) {
            *lines.entry(place).or_insert(true) &= untried;
        }
    }
    lines.into_iter().filter_map(|(place, untried)| untried.then_some(place)).collect()
}

fn cost(spent: &[Spent]) -> f64 {
    spent.iter().map(|byte| f64::from(byte.bits)).sum::<f64>() / 8.0
}

/// The parts of a cart, and where the contents of its code section start among its sections.
fn parts(cart: &[u8], spent: &[Spent]) -> Result<(Vec<Part>, usize)> {
    let container = |name: &str, cost| Part { name: name.into(), unpacked: None, cost };
    let (format, sections) = (Format::of(cart)?, uw8_cart::sections(cart)?);
    let mut parts = vec![match format {
        Format::Wasm => container("module header", (cart.len() - sections.len()) as f64),
        _ => container("format byte", 1.0),
    }];
    let (mut reader, mut code_start) = (BinaryReader::new(&sections, 0), 0);
    while !reader.eof() {
        let (start, id) = (reader.current_position(), reader.read_u8()?);
        let contents = reader.read_reader()?;
        if id == CODE_SECTION {
            code_start = contents.original_position();
        }
        let section = &spent[start..reader.current_position()];
        let name = format!("{} section", SECTIONS.get(usize::from(id)).unwrap_or(&"other"));
        parts.push(Part { name, unpacked: Some(section.len()), cost: cost(section) });
    }
    if format == Format::Compressed {
        let exact = f64::from(fractional_size(cart));
        parts.push(container("end of the stream", exact - 1.0 - cost(spent)));
        parts.push(container("unused bits", cart.len() as f64 - exact));
    }
    Ok((parts, code_start))
}

/// Names each function that is not exported after the compiled one that gave it most of its operators.
fn name_functions(code: &mut Code<'_>, compiled: &Code<'_>, origins: &[Option<usize>]) {
    let mut taken: HashSet<_> = code.names.values().cloned().collect();
    for body in &code.bodies {
        let mut shares = BTreeMap::new();
        for &origin in origins[body.operators.clone()].iter().flatten() {
            *shares.entry(compiled.bodies[compiled.body_of(origin)].index).or_insert(0) += 1;
        }
        let most = shares.into_iter().max_by_key(|&(_, share)| share).and_then(|(it, _)| compiled.names.get(&it));
        // Two segments of a path are enough to know a function by.
        let short = most.map(|name| name.split("::<").next().unwrap_or(name));
        let short = short.map(|name| name.rmatch_indices("::").nth(1).map_or(name, |(at, _)| &name[at + 2..]));
        let fresh = short.map(String::from).filter(|name| taken.insert(name.clone()));
        code.names.entry(body.index).or_insert(fresh.unwrap_or_else(|| format!("func{}", body.index)));
    }
}

/// What the listing of a cart's code is made from.
struct Listing<'a> {
    code: &'a Code<'a>,
    module: &'a [u8],
    /// From the start of the code section's contents.
    spent: &'a [Spent],
    origins: &'a [Option<usize>],
    /// For each operator of the compiler's module.
    untried: &'a [bool],
}

impl Listing<'_> {
    fn spent(&self, span: &Range<usize>) -> &[Spent] {
        &self.spent[span.start - self.code.start..span.end - self.code.start]
    }

    fn functions(&self, sources: &Sources) -> Result<Vec<Function>> {
        let mut storage = String::new();
        let printed = wasmprinter::Config::new().offsets_and_lines(self.module, &mut storage)?;
        let printed: HashMap<_, _> = printed.filter_map(|(offset, line)| Some((offset?, line))).collect();
        let function = |body: &super::code::Body| {
            let mut depth = 0usize;
            let instruction = |at: usize| {
                let (operator, span, origin) = (&self.code.operators[at], &self.code.spans[at], self.origins[at]);
                let closes = matches!(operator, Operator::End | Operator::Else);
                let own_depth = depth.saturating_sub(closes.into());
                depth = own_depth + usize::from(opens_block(operator) || *operator == Operator::Else);
                Instruction {
                    text: self.text(operator, printed.get(&span.start).unwrap_or(&"")),
                    depth: own_depth,
                    code: self.module[span.clone()].to_vec(),
                    copied: self.spent(span).iter().map(|byte| byte.copied).collect(),
                    cost: cost(self.spent(span)),
                    place: origin.and_then(|origin| sources.places[origin]),
                    untried: origin.is_some_and(|origin| self.untried[origin]),
                    origin,
                }
            };
            let mut instructions: Vec<_> = body.operators.clone().map(instruction).collect();
            // What the search added, or inlined from a wrapper, works on the values before it.
            fill_gaps(instructions.iter_mut().map(|instruction| &mut instruction.place));
            fill_gaps(instructions.iter_mut().rev().map(|instruction| &mut instruction.place));
            let header = cost(self.spent(&body.header));
            let cost = header + instructions.iter().map(|instruction| instruction.cost).sum::<f64>();
            Function { name: self.code.names[&body.index].clone(), cost, header, instructions }
        };
        Ok(self.code.bodies.iter().map(function).collect())
    }

    /// An operator's text, given its line in the printed module.
    fn text(&self, operator: &Operator<'_>, printed: &str) -> String {
        let mnemonic = printed.split_whitespace().next().unwrap_or_default();
        match (operator, called(operator)) {
            (_, Some(function)) => format!("{mnemonic} {}", self.code.names[&function]),
            (Operator::End, _) => "end".into(),
            (Operator::F32Const { value }, _) => format!("{mnemonic} {:?}", f32::from(*value)),
            (Operator::F64Const { value }, _) => format!("{mnemonic} {:?}", f64::from(*value)),
            _ => {
                let words = printed.split_whitespace().take_while(|word| *word != ";;");
                words.filter(|word| !word.starts_with("(;")).collect::<Vec<_>>().join(" ")
            }
        }
    }
}
