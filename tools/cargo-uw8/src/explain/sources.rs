//! The line of the user's source that each operator of a compiled module stands for, from its DWARF or
//! from the WAT that it was written in.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian};
use anyhow::Result;
use serde::Serialize;
use wasmparser::Operator::{F32Const, F64Const, I32Const, I64Const, LocalGet, Loop};
use wast::Wat;
use wast::core::{Func, FuncKind, Module, ModuleField, ModuleKind};
use wast::parser::ParseBuffer;

use super::code::Code;
use crate::files;
use crate::target::{Source, Target};
use crate::workspace::SDK;

/// Debug information can name any file, and a report is made to be shared, so only source is read.
const EXTENSIONS: [&str; 8] = ["rs", "c", "h", "cc", "cpp", "hpp", "zig", "odin"];
/// A library function of at most this many operators is a wrapper, which the search inlines wherever it is called.
const WRAPPER: usize = 8;

/// A line of source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Place {
    /// The position of its file among the report's.
    pub file: usize,
    /// Its number, from 1.
    pub line: usize,
}

/// What the debug information says about a module.
pub struct Sources {
    /// The user's files, as their paths and their lines.
    pub files: Vec<(PathBuf, Vec<String>)>,
    /// The line of each operator. Library code has the line that calls it, except for wrappers.
    pub places: Vec<Option<Place>>,
    /// For each operator, the library functions that were inlined to give it, innermost first.
    pub inlined: Vec<Vec<String>>,
}

impl Sources {
    /// Finds the source of a target's module, as far as it can be found.
    pub fn of(target: &Target, code: &Code<'_>) -> Self {
        let count = code.operators.len();
        let mut sources = Self { files: Vec::new(), places: vec![None; count], inlined: vec![Vec::new(); count] };
        match &target.source {
            Source::Intro(intro) => sources.trace(code, &intro.workspace),
            // The file may have been saved again since, and be broken now.
            Source::File(path) if files::has_extension(path, "wat") => _ = sources.read_wat(code, path),
            Source::File(_) => sources.trace(code, Path::new(".")),
            Source::Link(_) => {}
        }
        sources
    }

    fn read_wat(&mut self, code: &Code<'_>, path: &Path) -> Result<()> {
        let text = files::read_text(path)?;
        let mut buffer = ParseBuffer::new(&text)?;
        let Wat::Module(Module { kind: ModuleKind::Text(fields), .. }) =
            wast::parser::parse(buffer.track_instr_spans(true))?
        else {
            return Ok(());
        };
        let newlines: Vec<_> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let functions = fields.iter().filter_map(|field| match field {
            ModuleField::Func(Func { kind: FuncKind::Inline { expression, .. }, .. }) => {
                expression.instr_spans.as_ref()
            }
            _ => None,
        });
        for (body, spans) in code.bodies.iter().zip(functions) {
            for (at, span) in body.operators.clone().zip(spans) {
                self.places[at] =
                    Some(Place { file: 0, line: 1 + newlines.partition_point(|&end| end < span.offset()) });
            }
        }
        self.files.push((files::shown(path).into(), text.lines().map(String::from).collect()));
        Ok(())
    }

    /// Follows the debug information, if any. The user's files are those under `root` that are not the SDK's.
    fn trace(&mut self, code: &Code<'_>, root: &Path) {
        // Damaged debug information costs the lines that it hides, and nothing else.
        self.locate(code, root).ok();
        // LLVM gives no line to a constant, a local or a `loop`, and drops that of whatever it hoists from a loop.
        for (at, operator) in code.operators.iter().enumerate().rev() {
            let is_operand = matches!(
                operator,
                I32Const { .. } | I64Const { .. } | F32Const { .. } | F64Const { .. } | LocalGet { .. }
            );
            let user = if let Loop { .. } = operator { Some(code.ends[&at] - 1) } else { code.consumers[at] };
            if let Some(user) = user.filter(|_| is_operand || self.places[at].is_none()) {
                self.places[at] = self.places[user].or(self.places[at]);
                if is_operand {
                    self.inlined[at] = self.inlined[user].clone();
                }
            }
        }
        for body in &code.bodies {
            fill_gaps(self.places[body.operators.clone()].iter_mut().rev());
            fill_gaps(&mut self.places[body.operators.clone()]);
        }
        let is_wrapper = |operators: &std::ops::Range<usize>| {
            operators.len() <= WRAPPER && operators.clone().all(|at| code.callee(at).is_none())
        };
        code.spread(&mut self.places, |body| !is_wrapper(&body.operators));
    }

    fn locate(&mut self, code: &Code<'_>, root: &Path) -> Result<()> {
        let section = |name| EndianSlice::new(code.custom.get(name).copied().unwrap_or_default(), LittleEndian);
        let context = addr2line::Context::from_dwarf(Dwarf::load(|id| anyhow::Ok(section(id.name())))?)?;
        let root = root.canonicalize()?;
        let mut known: HashMap<&str, Option<usize>> = HashMap::new();
        for (at, span) in code.spans.iter().enumerate() {
            let mut frames = context.find_frames((span.start - code.start) as u64).skip_all_loads()?;
            while let Some(frame) = frames.next()? {
                let (path, line) = frame.location.map_or((None, None), |location| (location.file, location.line));
                if let Some(file) = path.and_then(|path| *known.entry(path).or_insert_with(|| self.open(path, &root))) {
                    let line = line.map(|line| line as usize);
                    let line = line.filter(|line| (1..=self.files[file].1.len()).contains(line));
                    self.places[at] = line.map(|line| Place { file, line });
                    break;
                }
                self.inlined[at].extend(frame.function.and_then(|name| Some(name.raw_name().ok()?.into_owned())));
            }
        }
        Ok(())
    }

    /// The position in [`Self::files`] of a file, if it is the user's.
    fn open(&mut self, path: &str, root: &Path) -> Option<usize> {
        let path = root.join(path).canonicalize().ok()?;
        let inside = path.strip_prefix(root).ok()?;
        let is_sdk = inside.parent()?.ends_with(Path::new(SDK).join("src"));
        if is_sdk || !path.is_file() || !EXTENSIONS.iter().any(|extension| files::has_extension(&path, extension)) {
            return None;
        }
        self.files.iter().position(|(known, _)| known == inside).or_else(|| {
            self.files.push((inside.into(), files::read_text(&path).ok()?.lines().map(String::from).collect()));
            Some(self.files.len() - 1)
        })
    }
}

/// Gives each missing place the last one before it.
pub fn fill_gaps<'a>(places: impl IntoIterator<Item = &'a mut Option<Place>>) {
    let mut last = None;
    for place in places {
        last = place.or(last);
        *place = last;
    }
}
