//! Writes a module's sections as a cart holds them. This alone decides which are left to the loader.

use std::sync::LazyLock;

pub use wasm_encoder::SectionId;

use crate::base;
use crate::loader::{HEADER, split};

/// The base module's sections, each with its id and length.
static INHERITED: LazyLock<Vec<&[u8]>> =
    LazyLock::new(|| split(&base::module()[HEADER.len()..]).expect("the base module is valid"));

/// Appends a number as unsigned LEB128.
#[inline]
pub fn unsigned(out: &mut Vec<u8>, mut value: u32) {
    while value > 0x7f {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Appends what `contents` writes, after its length.
pub fn sized(out: &mut Vec<u8>, contents: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    contents(out);
    let end = out.len();
    unsigned(out, (end - start) as u32);
    let length_bytes = out.len() - end;
    out[start..].rotate_right(length_bytes);
}

/// Takes a module's sections in their order, and appends those that a cart of format 1 or 2 needs.
///
/// A section that equals the base module's is left out. Where the module lacks one that the base module has, an empty
/// one is written, or the loader would supply its own.
pub struct SectionWriter<'a> {
    out: &'a mut Vec<u8>,
    /// The base module's sections whose place has not come yet.
    ahead: &'static [&'static [u8]],
}

impl<'a> SectionWriter<'a> {
    /// Starts before the first section.
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        Self { out, ahead: &INHERITED }
    }

    /// Takes the section whose contents `write` appends.
    pub fn section(&mut self, id: impl Into<u8>, write: impl FnOnce(&mut Vec<u8>)) {
        let id = id.into();
        let inherited = self.advance_to(id);
        let start = self.out.len();
        self.out.push(id);
        sized(self.out, write);
        if inherited == Some(&self.out[start..]) {
            self.out.truncate(start);
        }
    }

    /// Takes a section that lists `items`, unless there are none.
    pub fn list<T>(&mut self, id: SectionId, items: &[T], mut write: impl FnMut(&mut Vec<u8>, &T)) {
        if !items.is_empty() {
            self.section(id, |out| {
                unsigned(out, items.len() as u32);
                items.iter().for_each(|item| write(out, item));
            });
        }
    }

    /// Takes the base module's section, without the time that comparing it takes.
    pub fn inherit(&mut self, id: SectionId) {
        self.advance_to(id.into());
    }

    /// Ends the module.
    pub fn finish(mut self) {
        self.advance_to(u8::MAX);
    }

    /// Passes the base module's sections up to this id, and returns the one that has it.
    fn advance_to(&mut self, id: u8) -> Option<&'static [u8]> {
        while let Some((&inherited, rest)) = self.ahead.split_first().filter(|(next, _)| next[0] <= id) {
            self.ahead = rest;
            if inherited[0] == id {
                return Some(inherited);
            }
            let (length, count) = (1, 0);
            self.out.extend([inherited[0], length, count]);
        }
        None
    }
}
