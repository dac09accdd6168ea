//! The compression of format 2, built to be asked a hundred thousand times a second what some bytes would cost.
//!
//! The stream is that of the `upkr` crate's default configuration: LZ matches and literals, coded bit by bit with
//! adaptive probabilities. [`Compressor::cost`] is the model's exact cost of a parse that it can also write.

mod model;
mod parse;
mod rans;

pub(crate) use model::beam;
pub use model::{BIT, BYTE, Cost};
use model::{Match, Prices};
use parse::Parser;
pub use rans::rank;

/// Parses and prices byte strings. It keeps its buffers, and the prices that it has learnt, between calls.
#[derive(Clone, Default)]
pub struct Compressor {
    parser: Parser,
    prices: Prices,
    matches: Vec<Match>,
}

impl Compressor {
    /// Tunes the parser to data that resembles `data`.
    pub fn learn(&mut self, data: &[u8]) {
        self.parser.parse(data, &self.prices, &[], &mut self.matches);
        self.prices = Prices::learn(data, &self.matches);
    }

    /// The cost of `data` under the parse that the current prices favour.
    pub fn cost(&mut self, data: &[u8]) -> Cost {
        self.parser.parse(data, &self.prices, &[], &mut self.matches);
        model::cost(data, &self.matches)
    }

    /// Compresses `data`, trying `rounds` variations of the parse.
    ///
    /// The parser's fixed prices only approximate the adaptive model, so each variation nudges it towards or away
    /// from a match at some position, and is kept when the exact cost does not rise.
    pub fn compress(&mut self, data: &[u8], rounds: usize) -> Vec<u8> {
        let mut best_cost = self.cost(data);
        let mut best = rans::encode(data, &self.matches);
        let mut nudges = vec![0; data.len()];
        let mut rng = fastrand::Rng::with_seed(0);
        for _ in 0..if data.is_empty() { 0 } else { rounds } {
            let at = rng.usize(..data.len());
            let before = std::mem::replace(&mut nudges[at], rng.i32(-3 * BIT as i32..=3 * BIT as i32));
            self.parser.parse(data, &self.prices, &nudges, &mut self.matches);
            let cost = model::cost(data, &self.matches);
            // The coder's rounding is worth a bit or so either way, so a slightly dearer parse may come out shorter.
            if cost != best_cost && cost < best_cost + BIT {
                best = std::cmp::min_by_key(best, rans::encode(data, &self.matches), |stream| rank(stream));
            }
            if cost <= best_cost {
                best_cost = cost;
            } else {
                nudges[at] = before;
            }
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repetitive(rng: &mut fastrand::Rng) -> Vec<u8> {
        let mut data = Vec::new();
        for _ in 0..rng.usize(0..150) {
            if data.is_empty() || rng.bool() {
                data.push(rng.u8(..) & rng.u8(..));
            } else {
                let offset = rng.usize(1..=data.len());
                let longest = if rng.u8(..20) == 0 { 400 } else { 8 };
                (0..rng.usize(1..longest)).for_each(|_| data.push(data[data.len() - offset]));
            }
        }
        data
    }

    #[test]
    fn upkr_unpacks_every_stream_and_the_cost_predicts_its_length() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let data = repetitive(&mut rng);
            let mut compressor = Compressor::default();
            compressor.learn(&data);
            let predicted = f64::from(compressor.cost(&data)) / f64::from(BYTE);
            let plain = compressor.compress(&data, 0);
            assert!((0.5..3.0).contains(&(plain.len() as f64 - predicted)), "{predicted} for {}", plain.len());
            let refined = compressor.compress(&data, 50);
            assert!(refined.len() <= plain.len());
            for stream in [plain, refined] {
                assert_eq!(upkr::unpack(&stream, &upkr::Config::default(), 1 << 20).unwrap(), data);
            }
        }
    }
}
