//! Which bits a parse is coded as, and what the adaptive model charges for them.

pub mod beam;

/// A size, in units of 1/[`BIT`] of a bit. Integers keep every machine's sums the same.
pub type Cost = u32;
/// The cost of one bit.
pub const BIT: Cost = 1024;
/// The cost of eight bits.
pub const BYTE: Cost = 8 * BIT;

// Contexts 1 to 255 are the nodes of the binary tree of literals.
const IS_MATCH: usize = 0;
const NEW_OFFSET: usize = 256;
const OFFSET: usize = 257;
const LENGTH: usize = OFFSET + 64;
/// A power of two above the last context, so that indexing needs no bounds check.
const CONTEXTS: usize = 512;

/// A copy of earlier bytes. Whatever no match covers is coded as literals.
#[derive(Clone, Copy, Debug, Default)]
pub struct Match {
    pub at: u32,
    pub offset: u32,
    pub len: u32,
}

/// Calls `put` with the context and value of each bit that codes `data`, the end marker included.
#[inline(always)]
pub fn for_each_bit(data: &[u8], matches: &[Match], mut put: impl FnMut(usize, bool)) {
    let end_marker = Match { at: data.len() as u32, offset: 0, len: 0 };
    let (mut position, mut last_offset) = (0, u32::MAX);
    for &Match { at, offset, len } in matches.iter().chain([&end_marker]) {
        for &byte in &data[position..at as usize] {
            literal_bits(byte, &mut put);
        }
        put(IS_MATCH, true);
        let after_match = position == at as usize && position > 0;
        if !after_match {
            put(NEW_OFFSET, offset != last_offset);
        }
        if after_match || offset != last_offset {
            number_bits(OFFSET, offset + 1, &mut put);
        }
        if len > 0 {
            number_bits(LENGTH, len, &mut put);
        }
        (position, last_offset) = ((at + len) as usize, offset);
    }
}

#[inline(always)]
fn literal_bits(byte: u8, put: &mut impl FnMut(usize, bool)) {
    put(IS_MATCH, false);
    let marked = usize::from(byte) | 256;
    for shift in (0..8).rev() {
        put(marked >> (shift + 1), marked >> shift & 1 == 1);
    }
}

#[inline(always)]
fn number_bits(mut context: usize, mut value: u32, put: &mut impl FnMut(usize, bool)) {
    while value > 1 {
        put(context, true);
        put(context + 1, value & 1 == 1);
        context += 2;
        value >>= 1;
    }
    put(context, false);
}

/// The chance of a one in each context, in 256ths.
pub struct Model([u8; CONTEXTS]);

impl Model {
    pub fn new() -> Self {
        Self([128; CONTEXTS])
    }

    /// Adapts to `bit`, and returns the chance that a one had before.
    #[inline(always)]
    pub fn step(&mut self, context: usize, bit: bool) -> u8 {
        let chance = self.0[context % CONTEXTS];
        self.0[context % CONTEXTS] = STEPS[usize::from(bit)][usize::from(chance)] as u8;
        chance
    }
}

/// For a bit and the chance of a one: the bit's cost, shifted left by eight, and the next chance.
static STEPS: [[u32; 256]; 2] = {
    let mut steps = [[0; 256]; 2];
    let mut chance = 1;
    while chance < 256 {
        steps[0][chance as usize] = (log2(256) - log2(256 - chance)) << 8 | (chance - (chance + 8) / 16);
        steps[1][chance as usize] = (log2(256) - log2(chance)) << 8 | (chance + (264 - chance) / 16);
        chance += 1;
    }
    steps
};

static SMALL_LOGS: [Cost; 256] = {
    let mut logs = [0; 256];
    let mut value = 1;
    while value < 256 {
        logs[value] = log2(value as u32);
        value += 1;
    }
    logs
};

/// The binary logarithm as a [`Cost`]. Squaring a number in 1..2 reveals one bit of its logarithm.
const fn log2(value: u32) -> Cost {
    let mut result = value.ilog2() * BIT * 2;
    let mut mantissa = (value as u64) << 31 >> value.ilog2();
    let mut weight = BIT;
    while weight > 0 {
        mantissa = (mantissa * mantissa) >> 31;
        if mantissa >= 1 << 32 {
            mantissa >>= 1;
            result += weight;
        }
        weight /= 2;
    }
    result.div_ceil(2)
}

/// The exact cost of coding `data` with these matches.
pub fn cost(data: &[u8], matches: &[Match]) -> Cost {
    let mut model = Model::new();
    let mut total: Cost = 0;
    for_each_bit(data, matches, |context, bit| {
        total += STEPS[usize::from(bit)][usize::from(model.step(context, bit))] >> 8;
    });
    total
}

/// Fixed prices for the parser: what one more of each token would add to the whole stream.
///
/// A token also trains the model for all that follows it, so its true price depends on the statistics of the whole
/// stream and hardly on its position. Parsing by these prices beats parsing by the adaptive state.
#[derive(Clone)]
pub struct Prices {
    bits: Box<[[Cost; 2]; CONTEXTS]>,
    pub literal: Box<[Cost; 256]>,
    offsets: Vec<Cost>,
    lengths: Vec<Cost>,
}

impl Default for Prices {
    fn default() -> Self {
        Self::learn(&[], &[])
    }
}

impl Prices {
    /// Pretended sightings of each bit value. It matches how slowly the model leaves its even start.
    const PRIOR: u32 = 6;

    pub fn learn(data: &[u8], matches: &[Match]) -> Self {
        let mut seen = [[Self::PRIOR; 2]; CONTEXTS];
        for_each_bit(data, matches, |context, bit| seen[context][usize::from(bit)] += 1);
        let log2 = |count: u32| SMALL_LOGS.get(count as usize).copied().unwrap_or_else(|| log2(count));
        let bits = Box::new(seen.map(|counts| counts.map(|count| log2(counts[0] + counts[1]) - log2(count))));
        let mut prices = Self { bits, literal: Box::new([0; 256]), offsets: Vec::new(), lengths: Vec::new() };
        for byte in 0..=255 {
            let mut price = 0;
            literal_bits(byte, &mut |context, bit| price += prices.bits[context][usize::from(bit)]);
            prices.literal[usize::from(byte)] = price;
        }
        prices.offsets = (1..data.len() as u32 + 64).map(|value| prices.number(OFFSET, value)).collect();
        prices.lengths = (0..64).map(|value| prices.number(LENGTH, value)).collect();
        prices
    }

    fn number(&self, context: usize, value: u32) -> Cost {
        let mut price = 0;
        number_bits(context, value, &mut |context, bit| price += self.bits[context][usize::from(bit)]);
        price
    }

    #[inline]
    pub fn offset(&self, offset: usize) -> Cost {
        self.offsets.get(offset).copied().unwrap_or_else(|| self.number(OFFSET, offset as u32 + 1))
    }

    /// The price of a match's flag and length.
    #[inline]
    pub fn length(&self, len: usize) -> Cost {
        self.bits[IS_MATCH][1] + self.lengths.get(len).copied().unwrap_or_else(|| self.number(LENGTH, len as u32))
    }

    /// The price of saying, after a literal, whether the match has a new offset.
    pub fn new_offset(&self, new: bool) -> Cost {
        self.bits[NEW_OFFSET][usize::from(new)]
    }
}
