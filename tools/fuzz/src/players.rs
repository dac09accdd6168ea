//! What the native player and the libretro core ask of a module, beyond what the console does.

use anyhow::{Result, ensure};
use wasmparser::ValType::{F32, I32};
use wasmparser::types::EntityType;
use wasmparser::{FuncType, Validator, WasmFeatures};

/// Fails unless the native player loads the module and calls all its entry points.
pub fn check_native(wasm: &[u8]) -> Result<()> {
    let features = WasmFeatures::WASM2 | WasmFeatures::TAIL_CALL | WasmFeatures::MULTI_MEMORY;
    let types = Validator::new_with_features(features).validate_all(wasm)?;
    for (name, entity) in types.as_ref().core_exports().into_iter().flatten() {
        let expected = if name == "snd" { FuncType::new([I32], [F32]) } else { FuncType::new([], []) };
        let is_called = matches!(entity, EntityType::Func(ty) if *types[ty].unwrap_func() == expected);
        ensure!(is_called, "the native player does not call its `{name}`");
    }
    Ok(())
}

/// Whether the libretro core can play a cart, going by its text.
pub fn suits_libretro(cart: &[u8]) -> Result<bool> {
    /// The core's base module ends before the types of six parameters.
    const BASE_TYPES: usize = 63;
    let module = uw8_cart::load(cart)?;
    let text = wasmprinter::print_bytes(&module)?;
    let lines = || text.lines().map(str::trim);
    let index_of = |line: &str| line.split_once("(;").and_then(|(_, rest)| Some(rest.split_once(';')?.0.to_owned()));
    let get_pixel = lines().find(|line| line.contains("\"getPixel\"")).and_then(index_of);
    let inherits_types = cart[0] != 0 && uw8_cart::sections(cart)?.first() != Some(&1);
    let type_of = |line: &str| line.split_once("(type ")?.1.split_once(')')?.0.parse::<usize>().ok();
    let is_obstacle = |line: &str| {
        line.starts_with("loop") && line.contains("(param")
            || line.strip_prefix("call ").is_some_and(|callee| Some(callee) == get_pixel.as_deref())
            || inherits_types && type_of(line).is_some_and(|index| index >= BASE_TYPES)
    };
    let features = WasmFeatures::WASM2 - WasmFeatures::SIMD;
    Ok(!lines().any(is_obstacle) && Validator::new_with_features(features).validate_all(&module).is_ok())
}
