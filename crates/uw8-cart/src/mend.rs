//! Makes a module play the same on the web player and the native one, however it is packed.

use std::fmt;

use wasm_encoder::{Encode, InstructionSink};
use wasmparser::{
    BinaryReader, ConstExpr, Data, DataKind, FuncType, Import, MemoryType, Operator, Parser, Payload, TypeRef, ValType,
    Validator, WasmFeatures,
};

use crate::api::memory;
use crate::imports::Provided;
use crate::module::{Function, Module};
use crate::{Error, FEATURES, MAX_CART, base};

/// Something that one official player cannot load or would ignore, and that [`mend`] removes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// An entry point that only the web player calls.
    EntryType {
        /// The export's name.
        name: String,
        /// Its type.
        found: FuncType,
        /// The type that the native player looks for.
        expected: FuncType,
    },
    /// Arithmetic in the first value of a global or in the place of a segment.
    ExtendedConstant,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::EntryType { name, found, expected } => {
                write!(f, "the native player never calls its `{name}`, which is {found} and not {expected}")
            }
            Self::ExtendedConstant => write!(f, "the native player refuses its extended constant expressions"),
        }
    }
}

/// A module that both official players play as the web player plays its source.
#[derive(Clone, Debug)]
pub struct Mended {
    /// The module, as [`crate::normalize`] leaves it. Any new functions follow those of the source.
    pub module: Vec<u8>,
    /// What was wrong with the source.
    pub flaws: Vec<Flaw>,
}

/// Normalizes a module, removes its flaws, and makes sure that colour 0 starts with this much `red`.
///
/// The platform never sets that byte, and the loader builds the module over it, so in a module of more than 77,824
/// bytes it would change with every packing. [`red_of_colour_zero`] tells what it is in a given module.
pub fn mend(wasm: &[u8], red: u8) -> Result<Mended, Error> {
    let mut module = Module::parse(wasm)?;
    let mut flaws = Vec::new();
    for export in 0..module.exports.len() {
        flaws.extend(adapt_entry_point(&mut module, export)?);
    }
    // Normalizing works them out.
    if Validator::new_with_features(FEATURES - WasmFeatures::EXTENDED_CONST).validate_all(wasm).is_err() {
        flaws.push(Flaw::ExtendedConstant);
    }
    let mut module = module.normalized()?;
    if red != 0 || covers_colour_zero(&module) {
        module = with_colour_zero(&module, red)?;
    }
    Ok(Mended { module, flaws })
}

/// Whether the loader leaves a byte of this module in colour 0.
pub fn covers_colour_zero(module: &[u8]) -> bool {
    module.len() > memory::PALETTE.start as usize
}

/// The red that the players leave in colour 0 when they load this module.
///
/// A module that is too large to load, or that has debug information, is not one that players are given. It is meant
/// to have the default palette.
pub fn red_of_colour_zero(module: &[u8]) -> u8 {
    let is_debug_information =
        |payload| matches!(payload, Ok(Payload::CustomSection(section)) if section.name().starts_with(".debug_"));
    if module.len() > MAX_CART || Parser::new(0).parse_all(module).any(is_debug_information) {
        return 0;
    }
    module.get(memory::PALETTE.start as usize).copied().unwrap_or(0)
}

/// A normalized module with one more data segment, unless one of its own sets colour 0.
fn with_colour_zero(normalized: &[u8], red: u8) -> Result<Vec<u8>, Error> {
    let (red, mut address) = ([red], Vec::new());
    InstructionSink::new(&mut address).i32_const(memory::PALETTE.start as i32).end();
    let mut module = Module::parse(normalized)?;
    if !module.imports_memory() {
        if !module.memories.is_empty() {
            return Err(Error::ColourZeroOutOfReach);
        }
        let ty = MemoryType {
            initial: base::MEMORY.minimum,
            maximum: None,
            memory64: false,
            shared: false,
            page_size_log2: None,
        };
        module.imports.push((Import { module: "env", name: "memory", ty: TypeRef::Memory(ty) }, Provided::Memory));
    }
    if !module.data.iter().any(sets_colour_zero) {
        let kind = DataKind::Active { memory_index: 0, offset_expr: ConstExpr::new(BinaryReader::new(&address, 0)) };
        module.data.push(Data { kind, data: &red, range: 0..0 });
    }
    module.normalized()
}

fn sets_colour_zero(segment: &Data<'_>) -> bool {
    let DataKind::Active { memory_index: 0, offset_expr } = &segment.kind else { return false };
    // The only other address is an imported global, and they are all zero.
    let start = match offset_expr.get_operators_reader().read() {
        Ok(Operator::I32Const { value }) => value.cast_unsigned() as usize,
        _ => 0,
    };
    (start..start + segment.data.len()).contains(&(memory::PALETTE.start as usize))
}

/// If an export is an entry point of another type, exports in its place a function that calls it as JavaScript does.
fn adapt_entry_point(module: &mut Module<'_>, export: usize) -> Result<Option<Flaw>, Error> {
    let (name, callee) = (module.exports[export].name, module.exports[export].index);
    let expected = match name {
        "upd" | "start" => FuncType::new([], []),
        "snd" => FuncType::new([ValType::I32], [ValType::F32]),
        _ => return Ok(None),
    };
    let found = module.type_of(callee).clone();
    if found == expected {
        return Ok(None);
    }
    let Some(code) = adapter(callee, &found, &expected) else {
        return Err(Error::EntryType { name: name.into(), found: found.to_string(), expected: expected.to_string() });
    };
    module.exports[export].index = (module.imported_functions().count() + module.functions.len()) as u32;
    module.functions.push(Function { type_index: module.types.len() as u32, code: code.into() });
    module.types.push(expected.clone());
    Ok(Some(Flaw::EntryType { name: name.into(), found, expected }))
}

/// The body of a function of the `expected` type that calls one of the `found` type. There is none where JavaScript
/// throws a `TypeError`, or deals in anything but numbers.
///
/// A missing argument or result is `undefined`, which is 0 as an integer and NaN as a float.
fn adapter(callee: u32, found: &FuncType, expected: &FuncType) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    let groups_of_locals = 0u32;
    groups_of_locals.encode(&mut body);
    let mut code = InstructionSink::new(&mut body);
    for (position, param) in found.params().iter().enumerate() {
        let is_given = position < expected.params().len();
        match (param, is_given) {
            (ValType::I32, true) => code.local_get(0),
            (ValType::F32, true) => code.local_get(0).f32_convert_i32_s(),
            (ValType::F64, true) => code.local_get(0).f64_convert_i32_s(),
            (ValType::I32, false) => code.i32_const(0),
            (ValType::F32, false) => code.f32_const(f32::NAN.into()),
            (ValType::F64, false) => code.f64_const(f64::NAN.into()),
            _ => return None,
        };
    }
    code.call(callee);
    match (expected.results(), found.results()) {
        (_, results) if results.contains(&ValType::V128) => return None,
        ([], results) => results.iter().for_each(|_| _ = code.drop()),
        (_, []) => _ = code.f32_const(f32::NAN.into()),
        (_, [ValType::I32]) => _ = code.f32_convert_i32_s(),
        (_, [ValType::F32]) => {}
        (_, [ValType::F64]) => _ = code.f32_demote_f64(),
        _ => return None,
    }
    code.end();
    Some(body)
}
