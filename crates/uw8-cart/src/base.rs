//! The base module, from which a cart of format 1 or 2 takes every section that it omits.

use std::sync::LazyLock;

use wasm_encoder::{
    CodeSection, EntityType, ExportKind, ExportSection, Function, FunctionSection, GlobalType, ImportSection,
    MemoryType, Module, TypeSection, ValType,
};

use crate::api::{self, Type};

/// The type of `env.memory`.
pub const MEMORY: MemoryType = MemoryType {
    minimum: api::memory::SIZE as u64 >> 16,
    maximum: None,
    memory64: false,
    shared: false,
    page_size_log2: None,
};

/// The type of the reserved globals.
pub const GLOBAL: GlobalType = GlobalType { val_type: ValType::I32, mutable: false, shared: false };

/// The type section.
pub fn types() -> TypeSection {
    let mut section = TypeSection::new();
    for params in 0..=api::MAX_BASE_PARAMS {
        for floats in 0..=params {
            for result in [None, Some(ValType::I32), Some(ValType::F32)] {
                section
                    .ty()
                    .function((0..params).map(|i| if i < floats { ValType::F32 } else { ValType::I32 }), result);
            }
        }
    }
    section
}

/// The index of a function type in [`types`], if it is there.
pub fn type_index(ty: &wasmparser::FuncType) -> Option<u32> {
    use wasmparser::ValType::{F32, I32};
    let floats = ty.params().iter().take_while(|&&param| param == F32).count();
    let ints = &ty.params()[floats..];
    let result = match ty.results() {
        [] => None,
        [I32] => Some(Type::I32),
        [F32] => Some(Type::F32),
        _ => return None,
    };
    api::base_type(floats, ints.len(), result).filter(|_| ints.iter().all(|&param| param == I32))
}

/// The import section.
pub fn imports() -> ImportSection {
    let mut section = ImportSection::new();
    for function in &api::FUNCTIONS {
        let ty = type_index(&crate::imports::signature(function)).expect("every platform call has a base type");
        section.import("env", function.name, EntityType::Function(ty));
    }
    for index in api::FUNCTIONS.len() as u32..api::FUNCTION_IMPORTS {
        section.import("env", &format!("reserved{index}"), EntityType::Function(0));
    }
    for index in 0..api::GLOBAL_IMPORTS {
        section.import("env", &format!("g_reserved{index}"), GLOBAL);
    }
    section.import("env", "memory", MEMORY);
    section
}

/// The whole module: types, imports, and one empty function exported as `upd`.
pub fn module() -> &'static [u8] {
    static MODULE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let mut upd = Function::new([]);
        upd.instructions().end();
        let mut module = Module::new();
        module
            .section(&types())
            .section(&imports())
            .section(FunctionSection::new().function(0))
            .section(ExportSection::new().export("upd", ExportKind::Func, api::FUNCTION_IMPORTS))
            .section(CodeSection::new().function(&upd));
        module.finish()
    });
    &MODULE
}
