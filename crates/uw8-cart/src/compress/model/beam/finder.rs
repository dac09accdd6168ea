//! Finds the matches that are worth trying at a position.

/// A match this long is taken without looking inside it.
pub const LONG: u32 = 256;
/// Earlier occurrences of a pair of bytes that are compared.
const DEPTH: usize = 4096;
/// Offsets that are tried for each length. A farther one may have cheaper bits, or be repeated next.
const PER_LENGTH: usize = 32;
/// Offsets that are tried for a single byte.
const SINGLES: usize = 8;
/// How much shorter than a nearer match a match may be.
const SHORTER: u32 = 3;
/// How many bytes are left off the longest match so far, in case the next token does better with them.
const TRIM: u32 = 8;

/// The data, with chains of its repeats.
pub struct Finder<'a> {
    pub data: &'a [u8],
    /// For each position, the one before it that has the same byte.
    same_byte: Vec<Option<u32>>,
    /// The same for two bytes.
    same_pair: Vec<Option<u32>>,
}

impl<'a> Finder<'a> {
    pub fn new(data: &'a [u8]) -> Self {
        let chain = |width: usize| {
            let mut latest = vec![None; 1 << (8 * width)];
            let key = |bytes: &[u8]| bytes.iter().fold(0, |key, &byte| key << 8 | usize::from(byte));
            (0..).zip(data.windows(width)).map(|(at, bytes)| latest[key(bytes)].replace(at)).chain([None]).collect()
        };
        Self { data, same_byte: chain(1), same_pair: chain(2) }
    }

    /// How many bytes from `at` repeat those `offset` before them.
    pub fn length(&self, at: usize, offset: u32) -> u32 {
        self.data[at..].iter().zip(&self.data[at - offset as usize..]).take_while(|(a, b)| a == b).count() as u32
    }

    /// Offsets with lengths: all of them [`LONG`], or none.
    pub fn matches(&self, at: usize) -> Vec<(u32, u32)> {
        let mut found: Vec<_> = offsets(&self.same_byte, at).take(SINGLES).map(|offset| (offset, 1)).collect();
        let mut counts = [0; LONG as usize];
        let (mut longest, mut wanted) = (1, 2);
        for offset in offsets(&self.same_pair, at).take(DEPTH) {
            let Some(next) = self.data.get(at..at + wanted as usize) else { break };
            let earlier = &self.data[at - offset as usize..][..next.len()];
            if next.last() != earlier.last() || next != earlier {
                continue;
            }
            let len = self.length(at, offset);
            if len >= LONG {
                found.retain(|&(_, len)| len >= LONG);
                found.push((offset, len));
                wanted = len + 1;
            } else if counts[len as usize] < PER_LENGTH {
                counts[len as usize] += 1;
                let trim = if len > longest { (len - longest - 1).clamp(2, TRIM) } else { 1 };
                found.extend((len.saturating_sub(trim).max(2)..=len).map(|len| (offset, len)));
                longest = longest.max(len);
                wanted = wanted.max(longest.saturating_sub(SHORTER));
                while counts.get(wanted as usize) == Some(&PER_LENGTH) {
                    wanted += 1;
                }
            }
        }
        found
    }
}

/// The distances back along a chain, nearest first.
fn offsets(chain: &[Option<u32>], at: usize) -> impl Iterator<Item = u32> {
    std::iter::successors(chain[at], |&source| chain[source as usize]).map(move |source| at as u32 - source)
}
