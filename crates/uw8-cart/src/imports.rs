//! What a module may import: the names that both official players link, with their types.

use std::ops::Range;

use wasmparser::{FuncType, Import, TypeRef, ValType};

use crate::api::{self, Type};
use crate::spelling::Hint;
use crate::{Error, base};

/// Calls that the players link but the base module lacks, so that a cart needs its own import section for them.
pub const UNLISTED: [(&str, &[ValType], &[ValType]); 3] =
    [("logChar", &[ValType::I32], &[]), ("random64", &[], &[ValType::I64]), ("endFrame", &[], &[])];

/// The numbers of the `reserved<n>` calls that both players link. They do nothing.
pub const RESERVED: Range<u32> = 10..api::FUNCTION_IMPORTS;

/// Something that the platform provides, with its index in the base module.
pub(crate) enum Provided {
    Function { ty: FuncType, base_index: Option<u32> },
    Global { base_index: u32 },
    Memory,
}

/// The type of a platform call.
pub fn signature(function: &api::Function) -> FuncType {
    let val_type = |ty| match ty {
        Type::I32 => ValType::I32,
        Type::F32 => ValType::F32,
    };
    FuncType::new(function.params.iter().map(|param| val_type(param.ty())), function.result.map(val_type))
}

fn numbered(name: &str, prefix: &str, range: Range<u32>) -> Option<u32> {
    let digits = name.strip_prefix(prefix)?;
    digits.parse().ok().filter(|number| range.contains(number) && number.to_string() == digits)
}

fn provided(name: &str) -> Option<Provided> {
    if let Some(index) = api::index_of(name) {
        Some(Provided::Function { ty: signature(&api::FUNCTIONS[index as usize]), base_index: Some(index) })
    } else if let Some((_, params, results)) = UNLISTED.iter().find(|(known, ..)| *known == name) {
        Some(Provided::Function { ty: FuncType::new(params.to_vec(), results.to_vec()), base_index: None })
    } else if let Some(number) = numbered(name, "reserved", RESERVED) {
        // The base module has given the low numbers to real calls; any reserved one does the same nothing.
        let base_index = Some(number.max(api::FUNCTIONS.len() as u32));
        Some(Provided::Function { ty: FuncType::new([], []), base_index })
    } else if let Some(base_index) = numbered(name, "g_reserved", 0..api::GLOBAL_IMPORTS) {
        Some(Provided::Global { base_index })
    } else {
        (name == "memory").then_some(Provided::Memory)
    }
}

/// Finds what an import of a valid module with these `types` refers to, and checks its type.
pub(crate) fn resolve(import: &Import<'_>, types: &[FuncType]) -> Result<Provided, Error> {
    let Some(provided) = provided(import.name).filter(|_| import.module == "env") else {
        let names = api::FUNCTIONS.iter().map(|function| function.name).chain(UNLISTED.map(|(name, ..)| name));
        let Hint(nearest) = Hint::nearest(import.name, names.chain(["memory"]));
        let hint = Hint(nearest.map(|name| format!("env.{name}")));
        return Err(Error::UnknownImport { module: import.module.into(), name: import.name.into(), hint });
    };
    let pages = base::MEMORY.minimum;
    let fits = match (&provided, import.ty) {
        (Provided::Function { ty, .. }, TypeRef::Func(index)) => *ty == types[index as usize],
        (Provided::Global { .. }, TypeRef::Global(global)) => global.content_type == ValType::I32 && !global.mutable,
        (Provided::Memory, TypeRef::Memory(memory)) => {
            memory.initial <= pages && memory.maximum.unwrap_or(pages) >= pages
        }
        _ => false,
    };
    if fits {
        return Ok(provided);
    }
    let expected = match provided {
        Provided::Function { ty, .. } => ty.to_string(),
        Provided::Global { .. } => "an immutable i32 global".into(),
        Provided::Memory => format!("a memory of {pages} pages ({} bytes)", api::memory::SIZE),
    };
    Err(Error::MistypedImport { name: import.name.into(), found: describe(import.ty, types), expected })
}

fn describe(ty: TypeRef, types: &[FuncType]) -> String {
    match ty {
        TypeRef::Func(index) | TypeRef::FuncExact(index) => types[index as usize].to_string(),
        TypeRef::Global(global) => {
            format!("{} {} global", if global.mutable { "a mutable" } else { "an immutable" }, global.content_type)
        }
        TypeRef::Memory(memory) => match memory.maximum {
            Some(maximum) => format!("a memory of {} to {maximum} pages", memory.initial),
            None => format!("a memory of at least {} pages", memory.initial),
        },
        TypeRef::Table(_) => "a table".into(),
        TypeRef::Tag(_) => "a tag".into(),
    }
}
