//! What keeps a cart from playing on the libretro core, which has the base module of MicroW8 0.3 and runs on wasm3.

use std::fmt;

use wasmparser::{BlockType, Operator, Validator, WasmFeatures};

use crate::module::Module;
use crate::{Error, base};

/// The most parameters that a type of the core's base module has.
pub const MAX_BASE_PARAMS: usize = 5;
/// The one call that the core does not link: it misspells the name.
pub const MISSING_CALL: &str = "getPixel";

/// Why the core does not play a cart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// A proposal that wasm3 lacks.
    Feature,
    /// A call to [`MISSING_CALL`].
    MissingCall,
    /// A branch to a loop with parameters hangs wasm3, or brings the wrong values.
    LoopParameters,
    /// A base type with more than [`MAX_BASE_PARAMS`].
    WideType,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Feature => write!(f, "it uses SIMD, tail calls or several memories"),
            Self::MissingCall => write!(f, "it calls `{MISSING_CALL}`"),
            Self::LoopParameters => write!(f, "it has a loop with parameters"),
            Self::WideType => write!(f, "it has a function with more than {MAX_BASE_PARAMS} parameters"),
        }
    }
}

/// The first obstacle in a module that is packed as it stands, taking the base module's types if it has those.
pub fn obstacle(wasm: &[u8]) -> Result<Option<Obstacle>, Error> {
    let module = Module::parse(wasm)?;
    if Validator::new_with_features(WasmFeatures::WASM2 - WasmFeatures::SIMD).validate_all(wasm).is_err() {
        return Ok(Some(Obstacle::Feature));
    }
    let params = |ty: u32| module.types[ty as usize].params().len();
    let has_base_types = module.types.iter().map(base::type_index).eq((0..base::types().len()).map(Some));
    let is_wide = |ty: u32| has_base_types && params(ty) > MAX_BASE_PARAMS;
    let missing_call = module.imported_functions().position(|(name, _)| name == MISSING_CALL);
    for function in &module.functions {
        if is_wide(function.type_index) {
            return Ok(Some(Obstacle::WideType));
        }
        for operator in function.body().get_operators_reader()? {
            return Ok(Some(match operator? {
                Operator::Call { function_index } if Some(function_index as usize) == missing_call => {
                    Obstacle::MissingCall
                }
                Operator::Loop { blockty: BlockType::FuncType(ty) } if params(ty) > 0 => Obstacle::LoopParameters,
                Operator::Block { blockty: BlockType::FuncType(ty) }
                | Operator::If { blockty: BlockType::FuncType(ty) }
                | Operator::CallIndirect { type_index: ty, .. }
                    if is_wide(ty) =>
                {
                    Obstacle::WideType
                }
                _ => continue,
            }));
        }
    }
    Ok(None)
}
