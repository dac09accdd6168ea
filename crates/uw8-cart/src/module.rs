//! A valid module, taken apart into its sections.

use std::borrow::Cow;

use wasmparser::{
    BinaryReader, Data, Element, Export, ExternalKind, FromReader, FuncType, FunctionBody, Global, Import, MemoryType,
    Parser, Payload, SectionLimited, Table,
};

use crate::imports::{self, Provided};
use crate::{Error, validate};

/// What the players look at in a module. Custom sections and exports other than functions are left out.
#[derive(Default)]
pub(crate) struct Module<'a> {
    pub types: Vec<FuncType>,
    pub imports: Vec<(Import<'a>, Provided)>,
    pub functions: Vec<Function<'a>>,
    pub tables: Vec<Table<'a>>,
    pub memories: Vec<MemoryType>,
    pub globals: Vec<Global<'a>>,
    pub exports: Vec<Export<'a>>,
    pub start: Option<u32>,
    pub elements: Vec<Element<'a>>,
    pub data: Vec<Data<'a>>,
}

/// A function that a module defines.
pub(crate) struct Function<'a> {
    pub type_index: u32,
    /// Its locals and operators.
    pub code: Cow<'a, [u8]>,
}

impl Function<'_> {
    pub fn body(&self) -> FunctionBody<'_> {
        FunctionBody::new(BinaryReader::new(&self.code, 0))
    }
}

fn items<'a, T: FromReader<'a>>(section: SectionLimited<'a, T>) -> wasmparser::Result<Vec<T>> {
    section.into_iter().collect()
}

impl<'a> Module<'a> {
    pub fn parse(wasm: &'a [u8]) -> Result<Self, Error> {
        validate(wasm)?;
        let mut module = Self::default();
        let mut function_types = Vec::new();
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::TypeSection(section) => {
                    module.types = section.into_iter_err_on_gc_types().collect::<Result<_, _>>()?;
                }
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        let import = import?;
                        module.imports.push((import, imports::resolve(&import, &module.types)?));
                    }
                }
                Payload::FunctionSection(section) => function_types = items(section)?,
                Payload::TableSection(section) => module.tables = items(section)?,
                Payload::MemorySection(section) => module.memories = items(section)?,
                Payload::GlobalSection(section) => module.globals = items(section)?,
                Payload::ExportSection(section) => module.exports = items(section)?,
                Payload::StartSection { func, .. } => module.start = Some(func),
                Payload::ElementSection(section) => module.elements = items(section)?,
                Payload::CodeSectionEntry(body) => {
                    let type_index = function_types[module.functions.len()];
                    module.functions.push(Function { type_index, code: body.as_bytes().into() });
                }
                Payload::DataSection(section) => module.data = items(section)?,
                _ => {}
            }
        }
        module.exports.retain(|export| export.kind == ExternalKind::Func);
        Ok(module)
    }

    /// The name and type of each imported function. They come first among the function indices.
    pub fn imported_functions(&self) -> impl Iterator<Item = (&'a str, &FuncType)> {
        self.imports.iter().filter_map(|(import, provided)| match provided {
            Provided::Function { ty, .. } => Some((import.name, ty)),
            _ => None,
        })
    }

    /// The type of a function, imported or defined.
    pub fn type_of(&self, function: u32) -> &FuncType {
        let defined = self.functions.iter().map(|function| &self.types[function.type_index as usize]);
        let mut all = self.imported_functions().map(|(_, ty)| ty).chain(defined);
        all.nth(function as usize).expect("a valid module has the functions that it names")
    }

    pub fn imports_memory(&self) -> bool {
        self.imports.iter().any(|(_, provided)| matches!(provided, Provided::Memory))
    }
}
