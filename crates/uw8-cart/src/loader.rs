//! Turns a cart into a module as the official loader does, and refuses what that loader cannot do.

use std::borrow::Cow;
use std::fmt;

use wasmparser::{BinaryReader, Parser, Payload, Validator, WasmFeatures};

use crate::{Error, base, imports};

/// The largest cart. The web player copies a larger one over the base module, which it needs for the platform.
pub const MAX_CART: usize = BASE_AT;
/// The most bytes that a compressed cart may unpack to. No single section may be much over 120,000.
pub const MAX_UNPACKED: usize = CONTEXTS_AT - SECTIONS_AT;

/// The WebAssembly proposals that a cart may use.
pub const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .union(WasmFeatures::TAIL_CALL)
    .union(WasmFeatures::EXTENDED_CONST)
    .union(WasmFeatures::MULTI_MEMORY)
    .union(WasmFeatures::RELAXED_SIMD);

// The loader works inside the console's memory. It builds the module from address 0, and keeps the cart's
// sections, the decompressor's contexts and the base module at these addresses.
const SECTIONS_AT: usize = 0x1e001;
const CONTEXTS_AT: usize = 0x3c000;
const BASE_AT: usize = 0x3c200;

/// The magic number and version that open a module.
pub(crate) const HEADER: [u8; 8] = wasm_encoder::Module::HEADER;

/// A cart's format, which its first byte gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A whole WebAssembly module.
    Wasm = 0,
    /// The sections that differ from the base module's.
    Sections = 1,
    /// The same, compressed with upkr.
    Compressed = 2,
}

impl Format {
    /// Reads the format byte.
    pub fn of(cart: &[u8]) -> Result<Self, Error> {
        match cart.first() {
            None => Err(Error::Empty),
            Some(0) => Ok(Self::Wasm),
            Some(1) => Ok(Self::Sections),
            Some(2) => Ok(Self::Compressed),
            Some(&other) => Err(Error::Foreign(other)),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Wasm => "format 0, plain wasm",
            Self::Sections => "format 1, uncompressed",
            Self::Compressed => "format 2, compressed",
        })
    }
}

/// Returns the valid module that the official loader makes of a cart, byte for byte.
pub fn load(cart: &[u8]) -> Result<Vec<u8>, Error> {
    let format = Format::of(cart)?;
    if cart.len() > MAX_CART {
        return Err(Error::TooLarge(cart.len()));
    }
    let module = if format == Format::Wasm { cart.to_vec() } else { merge(&sections(cart)?)? };
    validate(&module)?;
    Ok(module)
}

/// Returns the sections that a cart itself holds, decompressed, without its format byte or module header.
pub fn sections(cart: &[u8]) -> Result<Cow<'_, [u8]>, Error> {
    match Format::of(cart)? {
        Format::Wasm => Ok(cart.get(HEADER.len()..).unwrap_or_default().into()),
        Format::Sections if cart.len() - 1 > BASE_AT - SECTIONS_AT => Err(Error::NoRoomToUnpack),
        Format::Sections => Ok(cart[1..].into()),
        Format::Compressed if cart.len() > SECTIONS_AT => Err(Error::NoRoomToUnpack),
        Format::Compressed => match upkr::unpack(&cart[1..], &upkr::Config::default(), MAX_UNPACKED) {
            Ok(sections) => Ok(sections.into()),
            Err(upkr::UnpackError::OverSize { .. }) => Err(Error::NoRoomToUnpack),
            Err(error) => Err(Error::Damaged(error.to_string().to_lowercase())),
        },
    }
}

/// The size of a cart that [`load`] accepts, counting only the used part of a compressed cart's last byte.
pub fn fractional_size(cart: &[u8]) -> f32 {
    match Format::of(cart) {
        Ok(Format::Compressed) => 1.0 + upkr::compressed_size(&cart[1..]),
        _ => cart.len() as f32,
    }
}

/// Checks that a module of any size is valid, and imports only what MicroW8 provides.
pub fn validate(module: &[u8]) -> Result<(), Error> {
    if !module.starts_with(&HEADER) {
        return Err(Error::Invalid("it does not start with the 8-byte header of a module".into()));
    }
    Validator::new_with_features(FEATURES).validate_all(module)?;
    let mut types = Vec::new();
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::TypeSection(section) => types = section.into_iter_err_on_gc_types().collect::<Result<_, _>>()?,
            Payload::ImportSection(section) => {
                return section.into_imports().try_for_each(|import| imports::resolve(&import?, &types).map(drop));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Splits bytes into sections, each with its id and length.
pub(crate) fn split(bytes: &[u8]) -> Result<Vec<&[u8]>, Error> {
    let mut reader = BinaryReader::new(bytes, 0);
    let mut sections = Vec::new();
    while !reader.eof() {
        let offset = reader.current_position();
        let id = reader.read_u8()?;
        reader.read_reader().map_err(|_| Error::Truncated { id, offset })?;
        sections.push(&bytes[offset..reader.current_position()]);
    }
    Ok(sections)
}

/// Interleaves a cart's sections with the base module's by comparing their raw ids.
fn merge(own: &[u8]) -> Result<Vec<u8>, Error> {
    let mut module = HEADER.to_vec();
    let mut inherited = split(&base::module()[HEADER.len()..])?.into_iter().peekable();
    let mut source = SECTIONS_AT;
    for section in split(own)? {
        while let Some(earlier) = inherited.next_if(|base| base[0] < section[0]) {
            module.extend(earlier);
        }
        inherited.next_if(|base| base[0] == section[0]);
        module.extend(section);
        // The loader copies backwards, which garbles a section whose two places overlap.
        if module.len() > source {
            return Err(Error::NoRoomToUnpack);
        }
        source += section.len();
    }
    module.extend(inherited.flatten());
    Ok(module)
}
