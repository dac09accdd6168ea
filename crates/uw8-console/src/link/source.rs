//! A valid module, taken apart.

use wasmparser::{ExternalKind, FuncType, FunctionBody, Global, Operator, Parser, Payload, Result, TypeRef, ValType};

#[derive(Default)]
pub(super) struct Source<'a> {
    pub types: Vec<FuncType>,
    /// The names of the imported functions.
    pub imports: Vec<&'a str>,
    pub global_imports: Vec<&'a str>,
    pub memory_imports: u32,
    /// The type of every function, imported or not.
    pub function_types: Vec<u32>,
    /// The functions that are not imported.
    pub functions: Vec<Function<'a>>,
    pub globals: Vec<Global<'a>>,
    pub exports: Vec<(&'a str, u32)>,
    pub start: Option<u32>,
    pub other_sections: Vec<Payload<'a>>,
}

pub(super) struct Function<'a> {
    pub locals: Vec<(u32, ValType)>,
    pub operators: Vec<Operator<'a>>,
    /// The first byte of each operator.
    pub opcodes: Vec<u8>,
}

impl<'a> Source<'a> {
    pub fn parse(wasm: &'a [u8]) -> Result<Self> {
        let mut source = Self::default();
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::TypeSection(types) => {
                    source.types = types.into_iter_err_on_gc_types().collect::<Result<_>>()?
                }
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        source.add_import(import?);
                    }
                }
                Payload::FunctionSection(types) => {
                    source.function_types.extend(types.into_iter().collect::<Result<Vec<_>>>()?);
                }
                Payload::GlobalSection(globals) => source.globals = globals.into_iter().collect::<Result<_>>()?,
                Payload::ExportSection(exports) => {
                    for export in exports {
                        let export = export?;
                        source
                            .exports
                            .extend((export.kind == ExternalKind::Func).then_some((export.name, export.index)));
                    }
                }
                Payload::StartSection { func, .. } => source.start = Some(func),
                Payload::CodeSectionEntry(body) => source.functions.push(Function::parse(&body, wasm)?),
                other => source.other_sections.push(other),
            }
        }
        Ok(source)
    }

    fn add_import(&mut self, import: wasmparser::Import<'a>) {
        match import.ty {
            TypeRef::Func(ty) => {
                self.imports.push(import.name);
                self.function_types.push(ty);
            }
            TypeRef::Global(_) => self.global_imports.push(import.name),
            _ => self.memory_imports += 1,
        }
    }

    pub fn export(&self, name: &str) -> Option<u32> {
        self.exports.iter().find(|(exported, _)| *exported == name).map(|&(_, function)| function)
    }

    pub fn type_of(&self, function: u32) -> &FuncType {
        &self.types[self.function_types[function as usize] as usize]
    }

    /// The name of a function that is imported.
    pub fn import(&self, function: u32) -> Option<&'a str> {
        self.imports.get(function as usize).copied()
    }

    /// The code of a function that is not imported.
    pub fn code(&self, function: u32) -> &Function<'a> {
        &self.functions[function as usize - self.imports.len()]
    }
}

impl<'a> Function<'a> {
    fn parse(body: &FunctionBody<'a>, wasm: &[u8]) -> Result<Self> {
        let locals = body.get_locals_reader()?.into_iter().collect::<Result<_>>()?;
        let operators = body.get_operators_reader()?.into_iter_with_offsets();
        let (operators, opcodes) = operators.map(|item| item.map(|(op, at)| (op, wasm[at]))).collect::<Result<_>>()?;
        Ok(Self { locals, operators, opcodes })
    }
}
