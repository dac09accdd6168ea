//! Compresses large carts by beam search over the adaptive model itself.
//!
//! Over kilobytes the statistics drift, so no fixed prices fit, and upkr's best level takes minutes. Here each
//! position keeps its cheapest arrivals, each with the model that its own parse has trained. A step is priced
//! without a copy of that model; only one that survives until its position is reached gets its own.
//!
//! A beam sees what a token costs now, but not how it trains the model for what follows. So the data is parsed
//! several times, and each pass is also charged for that training as the pass before would have felt it.

mod finder;
mod foresight;

use std::rc::Rc;

use self::finder::{Finder, LONG};
use self::foresight::Foresight;
use super::{BIT, BYTE, IS_MATCH, LENGTH, Match, Model, NEW_OFFSET, OFFSET, literal_bits, number_bits};
use crate::compress::rans;

/// Arrivals kept at a position, in each pass.
const WIDTHS: [usize; 4] = [24, 48, 48, 96];
/// Arrivals kept that could repeat the same offset. More would crowd out the others with near copies.
const PER_OFFSET: u8 = 2;
/// The most pairs of an arrival and a match that a pass prices. It bounds the time on data with many short matches.
const PRICINGS: usize = 30_000_000;
/// How much dearer than the cheapest an arrival may be.
const MARGIN: Price = 2 * BYTE as Price;
/// How much cheaper a match is assumed to be at most for another arrival than for the cheapest.
const SPREAD: Price = 3 * BIT as Price;

/// A cost with the worth of its training, which may be negative.
type Price = i64;

/// Returns the upkr stream of `data`.
pub fn compress(data: &[u8]) -> Vec<u8> {
    let finder = Finder::new(data);
    let mut foresight = Foresight::none();
    let passes = WIDTHS.map(|width| {
        let matches = Beam::new(&finder, width, &mut foresight).parse();
        foresight = Foresight::of(data, &matches);
        rans::encode(data, &matches)
    });
    passes.into_iter().min_by_key(|stream| rans::rank(stream)).expect("there are passes")
}

/// A parse of everything before some position.
struct Arrival {
    model: Model,
    price: Price,
    /// Zero before the first match.
    last_offset: u32,
    after_match: bool,
    /// Its last match in [`Beam::nodes`].
    node: u32,
}

impl Arrival {
    /// The offset that a match may repeat without spelling it, or zero.
    fn repeatable(&self) -> u32 {
        if self.after_match { 0 } else { self.last_offset }
    }

    #[inline(always)]
    fn match_bits(&self, offset: u32, len: u32, mut put: impl FnMut(usize, bool)) {
        put(IS_MATCH, true);
        if !self.after_match {
            put(NEW_OFFSET, offset != self.last_offset);
        }
        if offset != self.repeatable() {
            number_bits(OFFSET, offset + 1, &mut put);
        }
        number_bits(LENGTH, len, &mut put);
    }

    /// No token uses a context twice, so the model need not adapt meanwhile.
    fn match_price(&self, foresight: &Foresight, offset: u32, len: u32) -> Price {
        let mut price = 0;
        self.match_bits(offset, len, |context, bit| price += foresight.price(&self.model, context, bit));
        price
    }
}

/// An arrival and one more token: a literal if the offset is zero.
struct Step {
    from: Rc<Arrival>,
    price: Price,
    offset: u32,
    len: u32,
}

/// The steps that end at one position.
struct Entrants {
    steps: Vec<Step>,
    width: usize,
    /// No step at this price can be among the survivors.
    limit: Price,
}

impl Entrants {
    fn offer(&mut self, from: &Rc<Arrival>, token: Price, offset: u32, len: u32) {
        let price = from.price + token;
        if price < self.limit {
            self.limit = self.limit.min(price + MARGIN);
            self.steps.push(Step { from: from.clone(), price, offset, len });
            if self.steps.len() >= 3 * self.width {
                self.thin();
            }
        }
    }

    /// Leaves the survivors so far, cheapest first.
    fn thin(&mut self) {
        self.steps.sort_by_key(|step| step.price);
        let mut seen = [0u8; 4096];
        self.steps.retain(|step| {
            let offset = if step.offset == 0 { step.from.last_offset } else { step.offset };
            let seen = &mut seen[offset as usize % 4096];
            *seen = seen.saturating_add(1);
            *seen <= PER_OFFSET && step.price <= self.limit
        });
        if let Some(first_dropped) = self.steps.get(self.width) {
            self.limit = first_dropped.price;
            self.steps.truncate(self.width);
        }
    }
}

/// One pass over the data.
struct Beam<'a> {
    finder: &'a Finder<'a>,
    foresight: &'a mut Foresight,
    /// For each position.
    entrants: Vec<Entrants>,
    /// Matches, each with the node of the match before it. Node 0 is the start.
    nodes: Vec<(Match, u32)>,
}

impl<'a> Beam<'a> {
    fn new(finder: &'a Finder<'a>, width: usize, foresight: &'a mut Foresight) -> Self {
        let entrants = (0..=finder.data.len()).map(|_| Entrants { steps: Vec::new(), width, limit: Price::MAX });
        Self { finder, foresight, entrants: entrants.collect(), nodes: vec![(Match::default(), 0)] }
    }

    fn parse(mut self) -> Vec<Match> {
        let start = Arrival { model: Model::new(), price: 0, last_offset: 0, after_match: false, node: 0 };
        let mut arrivals = vec![Rc::new(start)];
        for at in 0..self.finder.data.len() {
            self.foresight.advance(at);
            self.depart(at, &arrivals);
            arrivals = self.arrive(at + 1);
        }
        let path = std::iter::successors(Some(arrivals[0].node), |&node| Some(self.nodes[node as usize].1));
        let mut matches: Vec<_> = path.take_while(|&node| node != 0).map(|node| self.nodes[node as usize].0).collect();
        matches.reverse();
        matches
    }

    /// Offers each arrival's next tokens to the positions where they end.
    fn depart(&mut self, at: usize, arrivals: &[Rc<Arrival>]) {
        let Some(cheapest) = arrivals.first() else { return };
        let found = self.finder.matches(at);
        let affordable = (PRICINGS / self.entrants.len() / found.len().max(1)).max(1);
        for &(offset, len) in &found {
            let end = &mut self.entrants[at + len as usize];
            let least = cheapest.match_price(self.foresight, offset, len) - SPREAD;
            for arrival in arrivals.iter().take(affordable) {
                if arrival.price + least >= end.limit {
                    break;
                }
                if offset != arrival.repeatable() {
                    end.offer(arrival, arrival.match_price(self.foresight, offset, len), offset, len);
                }
            }
        }
        let shortest = if found.first().is_some_and(|&(_, len)| len >= LONG) { LONG } else { 1 };
        for arrival in arrivals {
            let offset = arrival.repeatable();
            let longest = if offset == 0 { 0 } else { self.finder.length(at, offset) };
            for len in longest.saturating_sub(1).max(shortest)..=longest {
                self.entrants[at + len as usize].offer(
                    arrival,
                    arrival.match_price(self.foresight, offset, len),
                    offset,
                    len,
                );
            }
            if shortest == 1 {
                let mut price = 0;
                let mut add = |context, bit| price += self.foresight.price(&arrival.model, context, bit);
                literal_bits(self.finder.data[at], &mut add);
                self.entrants[at + 1].offer(arrival, price, 0, 1);
            }
        }
    }

    /// Takes the steps that survive at a position.
    fn arrive(&mut self, end: usize) -> Vec<Rc<Arrival>> {
        self.entrants[end].thin();
        let steps = std::mem::take(&mut self.entrants[end].steps);
        let take = |Step { from, price, offset, len }| {
            let mut model = Model(from.model.0);
            let mut train = |context, bit| _ = model.step(context, bit);
            Rc::new(if offset == 0 {
                literal_bits(self.finder.data[end - 1], &mut train);
                Arrival { model, price, last_offset: from.last_offset, after_match: false, node: from.node }
            } else {
                from.match_bits(offset, len, train);
                self.nodes.push((Match { at: end as u32 - len, offset, len }, from.node));
                Arrival { model, price, last_offset: offset, after_match: true, node: self.nodes.len() as u32 - 1 }
            })
        };
        steps.into_iter().map(take).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Words from a small vocabulary, with runs and noise between them.
    fn wordy(rng: &mut fastrand::Rng, len: usize) -> Vec<u8> {
        let words: Vec<Vec<u8>> = (0..40).map(|_| (0..rng.usize(1..9)).map(|_| rng.u8(..32)).collect()).collect();
        let mut data = Vec::new();
        while data.len() < len {
            match rng.u8(..200) {
                0 => data.resize(data.len() + rng.usize(..600), rng.u8(..2)),
                1..60 => data.push(rng.u8(..)),
                _ => data.extend(&words[rng.usize(..words.len())]),
            }
        }
        data.truncate(len);
        data
    }

    #[test]
    fn upkr_unpacks_what_the_beam_packs() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in (0..20).chain([300, 1000, 2000]) {
            let data = wordy(&mut rng, len);
            assert_eq!(upkr::unpack(&compress(&data), &upkr::Config::default(), len).unwrap(), data);
        }
    }

    #[test]
    fn it_beats_upkrs_best_level_on_some_kilobytes() {
        let data = wordy(&mut fastrand::Rng::with_seed(2), 8000);
        assert!(compress(&data).len() < upkr::pack(&data, 9, &upkr::Config::default(), None).len());
    }
}
