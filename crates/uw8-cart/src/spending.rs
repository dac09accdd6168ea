//! What each byte of a cart's sections takes in the cart, read from its own stream.

use crate::{Error, Format, MAX_UNPACKED, sections};

/// One of the bytes that [`sections`] returns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spent {
    /// The bits that the decoder reads for it. The bytes of a match share its bits evenly.
    pub bits: f32,
    /// Whether it is part of a match.
    pub copied: bool,
}

/// The cost of each byte of [`sections`]. The format byte and the end of the stream are not among them.
pub fn spending(cart: &[u8]) -> Result<Vec<Spent>, Error> {
    let length = sections(cart)?.len();
    if Format::of(cart)? != Format::Compressed {
        return Ok(vec![Spent { bits: 8.0, copied: false }; length]);
    }
    let heatmap = upkr::create_heatmap(&cart[1..], &upkr::Config::default(), MAX_UNPACKED)
        .map_err(|error| Error::Damaged(error.to_string()))?;
    Ok((0..length).map(|at| Spent { bits: heatmap.raw_cost(at), copied: !heatmap.is_literal(at) }).collect())
}
