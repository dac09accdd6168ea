//! The random choices of moves.

/// A seeded generator that gives the same numbers on every machine, and knows which bytes the cart uses.
#[derive(Clone)]
pub struct Dice {
    rng: fastrand::Rng,
    /// A recent version of the cart, uncompressed.
    pub bytes: std::sync::Arc<[u8]>,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { rng: fastrand::Rng::with_seed(seed), bytes: [0].into() }
    }

    pub fn seed(&mut self) -> u64 {
        self.rng.u64(..)
    }

    /// Restarts the numbers, so that a move can be repeated elsewhere with the same choices.
    pub fn reseed(&mut self, seed: u64) {
        self.rng.seed(seed);
    }

    #[inline]
    pub fn below(&mut self, limit: usize) -> usize {
        ((u64::from(self.rng.u32(..)) * limit as u64) >> 32) as usize
    }

    #[inline]
    pub fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    pub fn coin(&mut self) -> bool {
        self.rng.bool()
    }

    /// A number above 0 and up to 1.
    pub fn fraction(&mut self) -> f32 {
        1.0 - self.rng.f32()
    }

    pub fn one_of<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    pub fn pick<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        (1..).zip(items).fold(None, |chosen, (seen, item)| if self.below(seen) == 0 { Some(item) } else { chosen })
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|last| items.swap(last, self.below(last + 1)));
    }

    /// A one-byte index that is likely to be cheap: a byte of the cart, or one near it.
    pub fn cheap_byte(&mut self) -> u32 {
        let at = self.below(self.bytes.len());
        let noise = if self.chance(60) { 0 } else { self.below(4) as u32 };
        (u32::from(self.bytes[at]) ^ noise) & 0x7f
    }
}
