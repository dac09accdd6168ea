//! The cheapest parse under fixed prices, by dynamic programming.
//!
//! Each position has two arrivals, by a literal and by a match, because only the first may repeat the last offset.
//! Each offset also remembers its best match, so that a repeat is found across any run of literals.

use super::model::{Match, Prices};

/// Earlier occurrences of a pair of bytes that are tried.
const CANDIDATES: usize = 16;
/// Inside a match this long, others are only looked for near its ends.
const LONG: usize = 8;
/// How many bytes into a long match a better one may still start.
const HESITATION: usize = 2;
/// A single byte is worth a new offset only this near.
const NEAR: usize = 14;
const NONE: u32 = u32::MAX;

/// A way to reach a position: what it costs, above the node of its last match. The cheaper one is the smaller.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Arrival(i64);

const NODE_BITS: u32 = 26;
const NO_ARRIVAL: Arrival = Arrival(i64::MAX / 2);

#[derive(Clone, Default)]
pub struct Parser {
    /// The data, then room to compare eight bytes at a time.
    padded: Vec<u8>,
    /// The price of everything before each position, as literals.
    literals: Vec<i64>,
    by_match: Vec<Arrival>,
    /// For each offset, its best match so far, less the literal price of the position where it ends.
    by_offset: Vec<Arrival>,
    /// Matches, each with the node of the match before it. Node 0 is the start.
    nodes: Vec<(Match, u32)>,
    latest_pair: Vec<u32>,
    earlier_pair: Vec<u32>,
}

impl Parser {
    /// Writes the parse to `matches`. `nudges`, if not empty, adds to the price of a match at each position.
    pub fn parse(&mut self, data: &[u8], prices: &Prices, nudges: &[i32], matches: &mut Vec<Match>) {
        self.reset(data, prices);
        let (new_offset, same_offset) = (i64::from(prices.new_offset(true)), i64::from(prices.new_offset(false)));
        let pair_shift = 32 - self.latest_pair.len().ilog2();
        let mut latest_byte = [NONE; 256];
        let mut by_literal = Arrival(0);
        let mut skipped = 0..0;
        for (at, &byte) in data.iter().enumerate() {
            let pair = u32::from(byte) << 8 | u32::from(self.padded[at + 1]);
            let slot = (pair.wrapping_mul(0x9e37_79b1) >> pair_shift) as usize;
            let mut source = std::mem::replace(&mut self.latest_pair[slot], at as u32);
            self.earlier_pair[at] = source;
            let same_byte = std::mem::replace(&mut latest_byte[usize::from(byte)], at as u32);
            let by_match = self.by_match[at];

            if same_byte != NONE && !skipped.contains(&at) {
                let nudge = i64::from(nudges.get(at).copied().unwrap_or(0));
                let follows_match = by_match < by_literal.plus(new_offset);
                let from = by_match.min(by_literal.plus(new_offset)).plus(nudge);
                let last_offset = self.nodes[by_literal.node()].0.offset as usize;
                if last_offset > 0 && data[at - last_offset] == byte {
                    let len = self.match_len(at, last_offset);
                    self.arrive(by_literal.plus(same_offset + nudge), at, last_offset, len, prices);
                }
                let near = at - same_byte as usize;
                if near <= NEAR && self.padded[at + 1] != self.padded[at + 1 - near] {
                    self.arrive(from.plus(prices.offset(near).into()), at, near, 1, prices);
                }
                for _ in 0..CANDIDATES {
                    if source == NONE {
                        break;
                    }
                    let (earlier, offset) = (source as usize, at - source as usize);
                    source = self.earlier_pair[earlier];
                    // A match that could have started a byte sooner is only worth starting here after another.
                    let continues = earlier > 0 && data[earlier - 1] == data[at - 1];
                    if data[earlier] != byte || continues && !follows_match {
                        continue;
                    }
                    let len = self.match_len(at, offset);
                    let mut start = from.plus(prices.offset(offset).into());
                    let repeat = self.by_offset[offset].plus(self.literals[at] + same_offset + nudge);
                    if repeat < start && self.end_of(repeat) < at {
                        start = repeat;
                    }
                    self.arrive(start, at, offset, len, prices);
                    if len >= LONG && at + len > skipped.end {
                        skipped = at + 1 + HESITATION..at + len;
                    }
                }
            }
            by_literal = by_match.min(by_literal).plus(prices.literal[usize::from(byte)].into());
        }

        let by_match = self.by_match[data.len()];
        let mut node = by_match.min(by_literal.plus(new_offset)).node();
        matches.clear();
        while node != 0 {
            matches.push(self.nodes[node].0);
            node = self.nodes[node].1 as usize;
        }
        matches.reverse();
    }

    fn reset(&mut self, data: &[u8], prices: &Prices) {
        fn refill<T: Clone>(buffer: &mut Vec<T>, len: usize, value: T) {
            buffer.clear();
            buffer.resize(len, value);
        }
        self.padded.clear();
        self.padded.extend_from_slice(data);
        self.padded.extend([0; 8]);
        let mut sum: i64 = 0;
        self.literals.clear();
        self.literals.push(0);
        self.literals.extend(data.iter().map(|&byte| {
            sum += i64::from(prices.literal[usize::from(byte)]);
            sum
        }));
        refill(&mut self.by_match, data.len() + 1, NO_ARRIVAL);
        refill(&mut self.by_offset, data.len() + 1, NO_ARRIVAL);
        refill(&mut self.nodes, 1, (Match::default(), 0));
        refill(&mut self.latest_pair, (data.len() * 4).next_power_of_two().clamp(256, 1 << 16), NONE);
        self.earlier_pair.resize(data.len(), NONE);
    }

    fn end_of(&self, arrival: Arrival) -> usize {
        let last = self.nodes[arrival.node()].0;
        (last.at + last.len) as usize
    }

    #[inline(always)]
    fn match_len(&self, at: usize, offset: usize) -> usize {
        let word = |at: usize| u64::from_le_bytes(self.padded[at..at + 8].try_into().expect("eight bytes"));
        let left = self.padded.len() - 8 - at;
        let mut len = 0;
        loop {
            let difference = word(at + len) ^ word(at + len - offset);
            len += difference.trailing_zeros() as usize / 8;
            if difference != 0 || len >= left {
                return len.min(left);
            }
        }
    }

    #[inline(always)]
    fn arrive(&mut self, from: Arrival, at: usize, offset: usize, len: usize, prices: &Prices) {
        let arrival = Arrival(from.0 - from.node() as i64 + self.nodes.len() as i64).plus(prices.length(len).into());
        self.nodes.push((Match { at: at as u32, offset: offset as u32, len: len as u32 }, from.node() as u32));
        self.by_match[at + len] = self.by_match[at + len].min(arrival);
        self.by_offset[offset] = self.by_offset[offset].min(arrival.plus(-self.literals[at + len]));
    }
}

impl Arrival {
    fn plus(self, cost: i64) -> Self {
        Self(self.0 + (cost << NODE_BITS))
    }

    fn node(self) -> usize {
        (self.0 & ((1 << NODE_BITS) - 1)) as usize
    }
}
