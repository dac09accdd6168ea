//! Rewrites a module in terms of the base module, leaving out what no player looks at.

use std::collections::BTreeSet;
use std::convert::Infallible;

use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{self as encoder, EntityType, ExportKind};
use wasmparser::{self as parser, ExternalKind, FuncType, Import, Operator, Parser, Payload};

use crate::imports::{self, Provided};
use crate::{Error, api, base, validate};

/// The exports that the players call.
pub const ENTRY_POINTS: [&str; 3] = ["upd", "snd", "start"];

/// Returns an equivalent module that has the base module's type and import sections where it can, and only the
/// types and imports that it uses where not.
///
/// Custom sections, a needless DataCount, unused globals, tables and memory, and exports that no player calls are
/// dropped, and every number is written in its shortest form. The defined functions keep their order and their
/// operators.
///
/// A memory that the module defines and uses stays its own. The players keep it apart from the console's, so
/// importing that in its place would put the module's data on the screen.
pub fn normalize(wasm: &[u8]) -> Result<Vec<u8>, Error> {
    let module = Module::parse(wasm)?;
    module.write(Sections::Base, &module.given_order())
}

/// Whether a normalized module keeps its data in a memory of its own, which the screen does not show.
pub fn has_own_memory(module: &[u8]) -> bool {
    Parser::new(0).parse_all(module).any(|payload| matches!(payload, Ok(Payload::MemorySection(s)) if s.count() > 0))
}

/// Which type and import sections to write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sections {
    /// The base module's where they can serve, since a cart of format 1 or 2 gets them for nothing.
    Base,
    /// Only what is used.
    Minimal,
}

/// A valid module, split into the parts that are rewritten.
#[derive(Default)]
pub(crate) struct Module<'a> {
    payloads: Vec<Payload<'a>>,
    types: Vec<FuncType>,
    imports: Vec<(Import<'a>, Provided)>,
    function_types: Vec<u32>,
    globals: Vec<parser::Global<'a>>,
    exports: Vec<parser::Export<'a>>,
    pub bodies: Vec<parser::FunctionBody<'a>>,
}

/// Maps old indices to new ones, and notes which are used. An index past its map stays as it is.
#[derive(Default)]
struct Renumber {
    types: Vec<u32>,
    functions: Vec<u32>,
    globals: Vec<u32>,
    used: Used,
}

#[derive(Default)]
struct Used {
    types: BTreeSet<u32>,
    functions: BTreeSet<u32>,
    globals: BTreeSet<u32>,
    /// Functions that `ref.func` names. An export may be what declares them.
    referenced: BTreeSet<u32>,
    memory: bool,
    table: bool,
    data_count: bool,
}

type Reencoded<T> = Result<T, reencode::Error>;

fn renumber(map: &[u32], used: &mut BTreeSet<u32>, index: u32) -> Reencoded<u32> {
    used.insert(index);
    Ok(map.get(index as usize).copied().unwrap_or(index))
}

impl Reencode for Renumber {
    type Error = Infallible;

    fn type_index(&mut self, index: u32) -> Reencoded<u32> {
        renumber(&self.types, &mut self.used.types, index)
    }

    fn function_index(&mut self, index: u32) -> Reencoded<u32> {
        renumber(&self.functions, &mut self.used.functions, index)
    }

    fn global_index(&mut self, index: u32) -> Reencoded<u32> {
        renumber(&self.globals, &mut self.used.globals, index)
    }

    fn memory_index(&mut self, index: u32) -> Reencoded<u32> {
        self.used.memory = true;
        Ok(index)
    }

    fn table_index(&mut self, index: u32) -> Reencoded<u32> {
        self.used.table = true;
        Ok(index)
    }

    fn instruction<'a>(&mut self, operator: Operator<'a>) -> Reencoded<encoder::Instruction<'a>> {
        match operator {
            Operator::RefFunc { function_index } => _ = self.used.referenced.insert(function_index),
            Operator::MemoryInit { .. } | Operator::DataDrop { .. } => self.used.data_count = true,
            _ => {}
        }
        reencode::utils::instruction(self, operator)
    }
}

impl<'a> Module<'a> {
    pub fn parse(wasm: &'a [u8]) -> Result<Self, Error> {
        validate(wasm)?;
        let mut module = Self::default();
        for payload in Parser::new(0).parse_all(wasm) {
            let payload = payload?;
            match &payload {
                Payload::TypeSection(section) => {
                    module.types = section.clone().into_iter_err_on_gc_types().collect::<Result<_, _>>()?;
                }
                Payload::ImportSection(section) => {
                    for import in section.clone().into_imports() {
                        let import = import?;
                        module.imports.push((import, imports::resolve(&import, &module.types)?));
                    }
                }
                Payload::FunctionSection(section) => {
                    module.function_types = section.clone().into_iter().collect::<Result<_, _>>()?;
                }
                Payload::GlobalSection(section) => {
                    module.globals = section.clone().into_iter().collect::<Result<_, _>>()?;
                }
                Payload::ExportSection(section) => {
                    module.exports = section.clone().into_iter().collect::<Result<_, _>>()?;
                    module.exports.retain(|export| export.kind == ExternalKind::Func);
                }
                Payload::CodeSectionEntry(body) => module.bodies.push(body.clone()),
                _ => {}
            }
            module.payloads.push(payload);
        }
        Ok(module)
    }

    /// The defined functions as they stand.
    pub fn given_order(&self) -> Vec<usize> {
        (0..self.bodies.len()).collect()
    }

    /// The defined functions with the entry points first, as the official packer orders them.
    pub fn entry_points_first(&self) -> Vec<usize> {
        let imported =
            self.imports.iter().filter(|(_, provided)| matches!(provided, Provided::Function { .. })).count();
        let is_entry = |function: usize| {
            self.exports.iter().any(|export| export.index as usize == imported + function && is_entry_point(export))
        };
        let mut order = self.given_order();
        order.sort_by_key(|&function| !is_entry(function));
        order
    }

    /// Writes the module with its defined functions in this order.
    pub fn write(&self, sections: Sections, order: &[usize]) -> Result<Vec<u8>, Error> {
        // Of two dry runs, the first finds what the code uses, the second what those things use.
        let mut used = Used::default();
        for _ in 0..2 {
            let mut survey = Renumber::default();
            self.write_definitions(&mut encoder::Module::new(), &mut survey, &used, order)?;
            used = survey.used;
        }
        let mut module = encoder::Module::new();
        let mut renumber = self.write_declarations(&mut module, sections, &used, order)?;
        self.write_definitions(&mut module, &mut renumber, &used, order)?;
        Ok(module.finish())
    }

    /// Each import with whether the module uses it.
    fn used_imports(&self, used: &Used) -> Vec<(&Import<'a>, &Provided, bool)> {
        let (mut functions, mut globals) = (0.., 0..);
        let mut is_used = |provided: &Provided| match provided {
            Provided::Function { .. } => functions.next().is_some_and(|index| used.functions.contains(&index)),
            Provided::Global { .. } => globals.next().is_some_and(|index| used.globals.contains(&index)),
            Provided::Memory => used.memory,
        };
        self.imports.iter().map(|(import, provided)| (import, provided, is_used(provided))).collect()
    }

    /// Each defined global with whether the module uses it. One that holds a reference may declare a function.
    fn used_globals(&self, used: &Used) -> impl Iterator<Item = (&parser::Global<'a>, bool)> {
        let imported = self.imports.iter().filter(|(_, provided)| matches!(provided, Provided::Global { .. })).count();
        self.globals.iter().zip(imported as u32..).map(|(global, index)| {
            (global, used.globals.contains(&index) || global.ty.content_type.is_reference_type())
        })
    }

    /// Writes the type and import sections, and returns the numbering that follows from them.
    fn write_declarations(
        &self,
        module: &mut encoder::Module,
        sections: Sections,
        used: &Used,
        order: &[usize],
    ) -> Result<Renumber, Error> {
        let imports = self.used_imports(used);
        let live = || imports.iter().filter(|(.., is_used)| *is_used).map(|(_, provided, _)| *provided);
        let import_types = live().filter_map(|provided| match provided {
            Provided::Function { ty, .. } => Some(ty),
            _ => None,
        });
        let mut needed: Vec<&FuncType> = Vec::new();
        for ty in import_types.chain(used.types.iter().map(|&index| &self.types[index as usize])) {
            if !needed.contains(&ty) {
                needed.push(ty);
            }
        }
        let base_types = sections == Sections::Base && needed.iter().all(|ty| base::type_index(ty).is_some());
        let base_imports = base_types
            && !live().any(|provided| matches!(provided, Provided::Function { base_index: None, .. }))
            && live().filter(|provided| matches!(provided, Provided::Memory)).count() == usize::from(used.memory);
        let type_index = |ty: &FuncType| {
            let own = || needed.iter().position(|&known| known == ty).map(|index| index as u32);
            if base_types { base::type_index(ty) } else { own() }.unwrap_or(UNUSED)
        };

        let mut renumber = Renumber { types: self.types.iter().map(type_index).collect(), ..Renumber::default() };
        let mut own_types = encoder::TypeSection::new();
        for &ty in &needed {
            own_types.ty().func_type(&renumber.func_type(ty.clone())?);
        }
        module.section(&if base_types { base::types() } else { own_types });

        let mut own_imports = encoder::ImportSection::new();
        let (mut functions, mut globals) = (0, 0);
        for &(import, provided, is_used) in &imports {
            let entity = match provided {
                Provided::Function { ty, base_index } => {
                    renumber.functions.push(if base_imports { base_index.unwrap_or(UNUSED) } else { functions });
                    functions += u32::from(is_used);
                    EntityType::Function(type_index(ty))
                }
                Provided::Global { base_index } => {
                    renumber.globals.push(if base_imports { *base_index } else { globals });
                    globals += u32::from(is_used);
                    base::GLOBAL.into()
                }
                Provided::Memory => base::MEMORY.into(),
            };
            if is_used {
                own_imports.import(import.module, import.name, entity);
            }
        }
        if base_imports {
            (functions, globals) = (api::FUNCTION_IMPORTS, api::GLOBAL_IMPORTS);
            module.section(&base::imports());
        } else if !own_imports.is_empty() {
            module.section(&own_imports);
        }

        let imported = renumber.functions.len();
        renumber.functions.resize(imported + order.len(), UNUSED);
        for (index, &function) in (functions..).zip(order) {
            renumber.functions[imported + function] = index;
        }
        for (_, is_used) in self.used_globals(used) {
            renumber.globals.push(globals);
            globals += u32::from(is_used);
        }
        Ok(renumber)
    }

    /// Writes every section after the imports.
    fn write_definitions(
        &self,
        module: &mut encoder::Module,
        renumber: &mut Renumber,
        used: &Used,
        order: &[usize],
    ) -> Reencoded<()> {
        macro_rules! copy {
            ($kind:ident, $parse:ident, $reader:expr) => {{
                let mut section = encoder::$kind::new();
                renumber.$parse(&mut section, $reader.clone())?;
                if !section.is_empty() {
                    module.section(&section);
                }
            }};
        }
        for payload in &self.payloads {
            match payload {
                Payload::FunctionSection(_) => {
                    let mut section = encoder::FunctionSection::new();
                    for &function in order {
                        section.function(renumber.type_index(self.function_types[function])?);
                    }
                    module.section(&section);
                }
                Payload::TableSection(reader) if used.table => copy!(TableSection, parse_table_section, reader),
                Payload::MemorySection(reader) if used.memory => copy!(MemorySection, parse_memory_section, reader),
                Payload::GlobalSection(_) => {
                    let mut section = encoder::GlobalSection::new();
                    for (global, _) in self.used_globals(used).filter(|(_, is_used)| *is_used) {
                        renumber.parse_global(&mut section, global.clone())?;
                    }
                    if !section.is_empty() {
                        module.section(&section);
                    }
                }
                Payload::ExportSection(_) => {
                    let mut section = encoder::ExportSection::new();
                    for export in &self.exports {
                        if is_entry_point(export) || used.referenced.contains(&export.index) {
                            section.export(export.name, ExportKind::Func, renumber.function_index(export.index)?);
                        }
                    }
                    module.section(&section);
                }
                Payload::StartSection { func, .. } => {
                    module.section(&encoder::StartSection { function_index: renumber.function_index(*func)? });
                }
                Payload::ElementSection(reader) => {
                    renumber.used.table = true;
                    copy!(ElementSection, parse_element_section, reader);
                }
                Payload::DataCountSection { count, .. } if used.data_count => {
                    module.section(&encoder::DataCountSection { count: *count });
                }
                Payload::CodeSectionStart { .. } => {
                    let mut section = encoder::CodeSection::new();
                    for &function in order {
                        renumber.parse_function_body(&mut section, self.bodies[function].clone())?;
                    }
                    module.section(&section);
                }
                Payload::DataSection(reader) => copy!(DataSection, parse_data_section, reader),
                _ => {}
            }
        }
        Ok(())
    }
}

/// Stands in a map for an index that nothing refers to.
const UNUSED: u32 = u32::MAX;

fn is_entry_point(export: &parser::Export<'_>) -> bool {
    ENTRY_POINTS.contains(&export.name)
}
