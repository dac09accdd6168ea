//! Writes a module as the smallest cart that the official loader can load, without changing its code.

use wasmparser::Parser;

use crate::compress::beam;
use crate::module::Module;
use crate::normalize::Sections;
use crate::writer::SectionWriter;
use crate::{Error, Format, covers_colour_zero, fractional_size, load, sections};

/// The bytes of code and data up to which two orders of the functions are compressed. Past it that takes seconds.
const BOTH_ORDERS_UP_TO: usize = 2048;

/// The bytes of code and data up to which upkr's level 9 is run beside the beam. It takes up to 2 ms a byte. Past this
/// size the beam wins, unless the data hardly compresses: then the two are level to about a byte in 10,000.
const LEVEL_9_UP_TO: usize = 24_000;

/// How hard to compress.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// Not at all: format 1 at best.
    None,
    /// upkr level 1, for a size at once.
    Fast,
    /// A beam search, and for all but large carts also upkr level 9, the official packer's best.
    Best,
}

/// A cart made from a module.
#[derive(Clone, Debug)]
pub struct Packed {
    /// The cart, which [`load`] accepts.
    pub cart: Vec<u8>,
    /// For each operator of the cart's code section, its position among the module's operators, counted as in
    /// [`crate::work::Counts`]. Packing may reorder functions.
    pub origins: Vec<u32>,
}

/// Packs a module that MicroW8 can run.
///
/// The result is plain wasm only when the loader can take nothing else: when the module needs a DataCount
/// section, or is too large to be unpacked.
pub fn pack(wasm: &[u8], compression: Compression) -> Result<Packed, Error> {
    let module = Module::parse(wasm)?;
    let mut orders = vec![module.entry_points_first(), module.given_order()];
    // Other indices make a module a little longer, which must not be what takes it as far as colour 0.
    let covers = |order: &[usize]| module.write(Sections::Base, order).map(|wasm| covers_colour_zero(&wasm));
    if orders[0] == orders[1] || covers(&orders[0])? != covers(&orders[1])? {
        orders.remove(0);
    }
    if without_base(&module.write(Sections::Base, &orders[0])?)?.len() > BOTH_ORDERS_UP_TO {
        orders.truncate(1);
    }
    let mut carts = Vec::new();
    for order in &orders {
        let plain = without_base(&module.write(Sections::Base, order)?)?;
        if load(&plain).is_ok() {
            let loadable = compress(&plain, compression)
                .into_iter()
                .filter(|cart| sections(cart).is_ok_and(|own| own == &plain[1..]));
            carts.extend(loadable.map(|cart| (cart, order)));
            carts.push((plain, order));
        }
    }
    let (cart, order) = match carts.into_iter().min_by_key(|(cart, _)| size(cart)) {
        Some(smallest) => smallest,
        None => (load(&module.write(Sections::Minimal, &orders[0])?)?, &orders[0]),
    };
    Ok(Packed { cart, origins: origins(&module, order)? })
}

/// The format 1 cart of a normalized module.
fn without_base(module: &[u8]) -> Result<Vec<u8>, Error> {
    let mut cart = vec![Format::Sections as u8];
    let mut writer = SectionWriter::new(&mut cart);
    for payload in Parser::new(0).parse_all(module) {
        if let Some((id, contents)) = payload?.as_section() {
            writer.section(id, |out| out.extend_from_slice(&module[contents]));
        }
    }
    writer.finish();
    Ok(cart)
}

/// The format 2 carts of a format 1 cart.
fn compress(plain: &[u8], compression: Compression) -> Vec<Vec<u8>> {
    let sections = &plain[1..];
    let upkr = |level| upkr::pack(sections, level, &upkr::Config::default(), None);
    let streams = match compression {
        _ if sections.is_empty() => vec![],
        Compression::None => vec![],
        Compression::Fast => vec![upkr(1)],
        Compression::Best if sections.len() > LEVEL_9_UP_TO => vec![beam::compress(sections)],
        Compression::Best => vec![beam::compress(sections), upkr(9)],
    };
    streams.iter().map(|stream| compressed_cart(stream)).collect()
}

fn compressed_cart(stream: &[u8]) -> Vec<u8> {
    [&[Format::Compressed as u8], stream].concat()
}

/// Returns a compressed cart of the same sections with a better parse, or else the cart as it is.
pub fn recompress(cart: Vec<u8>) -> Vec<u8> {
    let sections = sections(&cart).ok().filter(|_| matches!(Format::of(&cart), Ok(Format::Compressed)));
    let again = sections.map(|sections| compressed_cart(&beam::compress(&sections)));
    again.filter(|again| size(again) < size(&cart)).unwrap_or(cart)
}

/// Orders valid carts by size, to a fraction of a byte.
pub fn size(cart: &[u8]) -> (usize, u32) {
    (cart.len(), fractional_size(cart).to_bits())
}

fn origins(module: &Module<'_>, order: &[usize]) -> Result<Vec<u32>, Error> {
    let mut ranges = Vec::new();
    let mut start = 0;
    for function in &module.functions {
        let end = start + function.body().get_operators_reader()?.into_iter().count() as u32;
        ranges.push(start..end);
        start = end;
    }
    Ok(order.iter().flat_map(|&function| ranges[function].clone()).collect())
}
