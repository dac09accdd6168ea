//! What can be wrong with a cart or a module.

use crate::loader::{MAX_CART, MAX_UNPACKED};
use crate::spelling::Hint;

/// Why MicroW8 cannot load or run something.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There are no bytes at all.
    #[error("it is empty; a cart has at least its format byte")]
    Empty,
    /// The first byte names no format.
    #[error("it is not a MicroW8 cart or a WebAssembly module: it starts with byte {0:#04x}, and they with 0, 1 or 2")]
    Foreign(u8),
    /// The cart does not fit below the base module.
    #[error("it is {0} bytes, and the web player loads at most {MAX_CART}; leave out some code or data")]
    TooLarge(usize),
    /// The official loader would overwrite the cart while it unpacks it.
    #[error(
        "it unpacks to more than the official loader has room for (under {MAX_UNPACKED} bytes); \
         only plain wasm (format 0) can be this large"
    )]
    NoRoomToUnpack,
    /// The compressed stream ends early or makes no sense.
    #[error("its compressed data is cut short or damaged ({0}); copy or pack the cart again")]
    Damaged(String),
    /// A section runs past the end.
    #[error("it is cut short in the section with id {id} at byte {offset}; copy or pack the cart again")]
    Truncated {
        /// The section's id.
        id: u8,
        /// Where the section starts among the unpacked sections.
        offset: usize,
    },
    /// The module does not validate.
    #[error("it is not valid WebAssembly for MicroW8: {0}")]
    Invalid(String),
    /// The module imports something that the platform lacks.
    #[error("it imports `{module}.{name}`, which MicroW8 does not provide{hint}")]
    UnknownImport {
        /// The import's module name.
        module: String,
        /// The import's name.
        name: String,
        /// The nearest import that exists.
        hint: Hint,
    },
    /// The module imports something with the wrong type.
    #[error("it imports `env.{name}` as {found}, but MicroW8 provides {expected}; change the declaration")]
    MistypedImport {
        /// The import's name.
        name: String,
        /// The type in the module.
        found: String,
        /// The type in the platform.
        expected: String,
    },
    /// An entry point has a type that no official player can call.
    #[error(
        "the native player never calls its `{name}`, which is {found}, and the web player has no plain number to give \
         it or take from it; declare it as {expected}"
    )]
    EntryType {
        /// The export's name.
        name: String,
        /// Its type.
        found: String,
        /// The type that the players look for.
        expected: String,
    },
    /// No data segment can undo what the loader leaves in the palette.
    #[error(
        "the players leave one of its bytes in colour 0, as it is over {} bytes, and it cannot set that colour from a \
         memory of its own; import `env.memory` instead (wasm-ld: --import-memory)",
        crate::api::memory::PALETTE.start
    )]
    ColourZeroOutOfReach,
}

impl From<wasmparser::BinaryReaderError> for Error {
    fn from(error: wasmparser::BinaryReaderError) -> Self {
        Self::Invalid(error.to_string())
    }
}

impl From<wasm_encoder::reencode::Error> for Error {
    fn from(error: wasm_encoder::reencode::Error) -> Self {
        Self::Invalid(error.to_string())
    }
}
