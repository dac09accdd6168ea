//! Links a cart's module with the platform, so that the compiler sees both as one program.
//!
//! Hot calls become inline code from `platform/*.wat`, and the others stay imports. Every basic block pays its
//! work from a fuel counter, which both measures the cart and stops an endless loop at the same point on every
//! machine. Unused types and imports go, because the compiler writes a trampoline for each.
//!
//! The linked module's memories are the console's, ours, and then any of the cart's own. Its functions are
//! the host calls, the cart's own, and then a stub for each platform call that is needed as a function. Its globals
//! are the cart's, then ours.

mod blocks;
mod body;
mod inline;
mod source;
mod survey;
mod trace;

use uw8_cart::api::memory;
use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{self as encoder, ConstExpr, ExportKind};
use wasmparser::{FuncType, Payload};

use self::body::Body;
use self::source::Source;
pub(crate) use self::trace::{Comparison, Layout, Reading};
use crate::platform::{PAGES, SINE_TABLE};

/// The exported global that the cart's instructions pay from.
pub(crate) const FUEL: &str = "fuel";
/// The exported global that bulk operations and lines pay for their length from: the first of `calls.wat`.
pub(crate) const BULK_FUEL: &str = "bulk fuel";
/// The export that takes the place of the start section, so that the host can meter it.
pub(crate) const SETUP: &str = "setup";
/// The export of the linker's own memory.
pub(crate) const TRACE: &str = "trace";

/// The memory that holds the sine table, and then the records of a trace.
const OWN_MEMORY: u32 = 1;
/// The operators that putting the cart's own functions in line may add to a module.
const ROOM_TO_INLINE: usize = 4000;

type Result<T> = std::result::Result<T, reencode::Error>;

/// Whether the module records what it runs: see [`trace`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tracing {
    Off,
    On,
}

/// What linking finds out about a module. It says that code reads something whenever that is in doubt.
#[derive(Default)]
pub(crate) struct Facts {
    pub sound_reads_registers: bool,
    /// The clock, the gamepad or the frame counter.
    pub start_reads_registers: bool,
    pub upd_reads_gamepad: bool,
    pub mentions_font: bool,
    pub trace: Layout,
}

/// Links a valid module.
pub(crate) fn link(wasm: &[u8], tracing: Tracing) -> Result<(Vec<u8>, Facts)> {
    let cart = Source::parse(wasm)?;
    // Function indices depend on the number of host calls, which only a first pass finds.
    let mut rehearsal = Linker::new(&cart, tracing, Vec::new());
    rehearsal.module()?;
    let mut linker = Linker::new(&cart, tracing, rehearsal.host_calls);
    let module = linker.module()?;
    let reads = |entry: Option<u32>, addresses| entry.is_some_and(|entry| survey::may_read(&cart, entry, addresses));
    let registers = || memory::CLOCK.start..memory::SOUND_REGISTERS.start;
    let facts = Facts {
        sound_reads_registers: cart.export("snd").is_none() || reads(cart.export("snd"), memory::SOUND_REGISTERS),
        start_reads_registers: reads(cart.export("start"), registers()) || reads(cart.start, registers()),
        upd_reads_gamepad: reads(cart.export("upd"), memory::GAMEPAD),
        mentions_font: survey::mentions_font(&cart),
        trace: linker.facts.trace,
    };
    Ok((module, facts))
}

struct Linker<'a> {
    cart: &'a Source<'a>,
    tracing: Tracing,
    types: Vec<FuncType>,
    host_calls: Vec<(&'a str, FuncType)>,
    /// The cart's imports that have a stub.
    stubs: Vec<u32>,
    /// The functions that `ref.func` names in code, which a module has to declare.
    declared: Vec<u32>,
    globals: Vec<(encoder::ValType, ConstExpr)>,
    exports: encoder::ExportSection,
    fuel: u32,
    /// The first of the globals of the inline calls.
    platform_globals: u32,
    /// The copies of long inline calls so far.
    long_copies: usize,
    room_to_inline: usize,
    facts: Facts,
}

/// The index of `item` in `list`, to which it is added if it is new.
fn intern<T: PartialEq>(list: &mut Vec<T>, item: T) -> u32 {
    let index = list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    });
    index as u32
}

fn fixed_memory(pages: u64) -> encoder::MemoryType {
    encoder::MemoryType { minimum: pages, maximum: Some(pages), memory64: false, shared: false, page_size_log2: None }
}

impl<'a> Linker<'a> {
    fn new(cart: &'a Source<'a>, tracing: Tracing, host_calls: Vec<(&'a str, FuncType)>) -> Self {
        Self {
            cart,
            tracing,
            host_calls,
            types: Vec::new(),
            stubs: Vec::new(),
            declared: Vec::new(),
            globals: Vec::new(),
            exports: encoder::ExportSection::new(),
            fuel: 0,
            platform_globals: 0,
            long_copies: 0,
            room_to_inline: ROOM_TO_INLINE,
            facts: Facts::default(),
        }
    }

    fn next_global(&self) -> u32 {
        (self.cart.global_imports.len() + self.cart.globals.len() + self.globals.len()) as u32
    }

    fn add_global(&mut self, ty: encoder::ValType, value: ConstExpr) -> u32 {
        let index = self.next_global();
        self.globals.push((ty, value));
        index
    }

    fn host_call(&mut self, import: u32) -> u32 {
        intern(&mut self.host_calls, (self.cart.imports[import as usize], self.cart.type_of(import).clone()))
    }

    fn module(&mut self) -> Result<Vec<u8>> {
        let cart = self.cart;
        self.fuel = self.add_global(encoder::ValType::I64, ConstExpr::i64_const(0));
        self.exports.export(FUEL, ExportKind::Global, self.fuel);
        self.platform_globals = self.next_global();
        self.exports.export(BULK_FUEL, ExportKind::Global, self.platform_globals);
        for global in &inline::CALLS.globals {
            let (ty, value) = (self.val_type(global.ty.content_type)?, self.const_expr(global.init_expr.clone())?);
            self.add_global(ty, value);
        }
        let entries = ["start", "upd", "snd"].map(|name| (name, cart.export(name)));
        for (name, function) in entries.into_iter().chain([(SETUP, cart.start)]) {
            if let Some(function) = function {
                let index = self.function_index(function)?;
                self.exports.export(name, ExportKind::Func, index);
            }
        }

        let mut sections = Sections::default();
        for global in &cart.globals {
            self.parse_global(&mut sections.globals, global.clone())?;
        }
        for function in cart.imports.len()..cart.function_types.len() {
            let body = Body::of_function(self, function as u32)?;
            self.add_function(function as u32, body, &mut sections);
        }
        sections.memories.memory(fixed_memory(self.facts.trace.pages()));
        self.exports.export(TRACE, ExportKind::Memory, OWN_MEMORY);
        for payload in &cart.other_sections {
            self.copy_section(payload, &mut sections)?;
        }
        sections.data.active(OWN_MEMORY, &ConstExpr::i32_const(0), SINE_TABLE.iter().copied());
        for import in self.stubs.clone() {
            let body = Body::of_stub(self, import)?;
            self.add_function(import, body, &mut sections);
        }
        self.assemble(sections)
    }

    fn copy_section(&mut self, payload: &Payload<'_>, sections: &mut Sections) -> Result<()> {
        match payload {
            Payload::TableSection(section) => self.parse_table_section(&mut sections.tables, section.clone()),
            Payload::MemorySection(section) => self.parse_memory_section(&mut sections.memories, section.clone()),
            Payload::ElementSection(section) => self.parse_element_section(&mut sections.elements, section.clone()),
            Payload::DataSection(section) => self.parse_data_section(&mut sections.data, section.clone()),
            _ => Ok(()),
        }
    }

    fn add_function(&mut self, original: u32, body: body::Finished, sections: &mut Sections) {
        let index = self.host_calls.len() as u32 + sections.functions.len();
        sections.functions.function(intern(&mut self.types, self.cart.type_of(original).clone()));
        sections.hints.function_hints(index, body.hints);
        sections.code.function(&body.function);
    }

    fn assemble(&mut self, mut sections: Sections) -> Result<Vec<u8>> {
        let mut imports = encoder::ImportSection::new();
        imports.import("env", "memory", fixed_memory(PAGES.into()));
        for (name, ty) in &self.host_calls {
            imports.import("env", name, encoder::EntityType::Function(intern(&mut self.types, ty.clone())));
        }
        for name in &self.cart.global_imports {
            let ty = encoder::GlobalType { val_type: encoder::ValType::I32, mutable: false, shared: false };
            imports.import("env", name, ty);
        }
        let mut types = encoder::TypeSection::new();
        for ty in self.types.clone() {
            types.ty().func_type(&self.func_type(ty)?);
        }
        for (val_type, value) in &self.globals {
            sections.globals.global(encoder::GlobalType { val_type: *val_type, mutable: true, shared: false }, value);
        }
        if !self.declared.is_empty() {
            sections.elements.declared(encoder::Elements::Functions(self.declared.as_slice().into()));
        }

        let mut module = encoder::Module::new();
        module.section(&types).section(&imports).section(&sections.functions).section(&sections.tables);
        module.section(&sections.memories).section(&sections.globals).section(&self.exports);
        module.section(&sections.elements).section(&encoder::DataCountSection { count: sections.data.len() });
        module.section(&sections.hints).section(&sections.code).section(&sections.data);
        Ok(module.finish())
    }
}

#[derive(Default)]
struct Sections {
    functions: encoder::FunctionSection,
    tables: encoder::TableSection,
    memories: encoder::MemorySection,
    globals: encoder::GlobalSection,
    elements: encoder::ElementSection,
    hints: encoder::BranchHints,
    code: encoder::CodeSection,
    data: encoder::DataSection,
}

impl Reencode for Linker<'_> {
    type Error = std::convert::Infallible;

    fn type_index(&mut self, ty: u32) -> Result<u32> {
        Ok(intern(&mut self.types, self.cart.types[ty as usize].clone()))
    }

    fn function_index(&mut self, function: u32) -> Result<u32> {
        let position = match function.checked_sub(self.cart.imports.len() as u32) {
            Some(own) => own,
            None => self.cart.functions.len() as u32 + intern(&mut self.stubs, function),
        };
        Ok(self.host_calls.len() as u32 + position)
    }

    fn memory_index(&mut self, memory: u32) -> Result<u32> {
        Ok(memory.checked_sub(self.cart.memory_imports).map_or(0, |own| OWN_MEMORY + 1 + own))
    }
}
