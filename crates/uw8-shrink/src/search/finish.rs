//! Turns programs into carts, and keeps the milestones of a search.

use rayon::prelude::*;
use uw8_cart::Format;
use uw8_cart::compress::{BYTE, Compressor, Cost, rank};

use crate::ir::{Instr, Program, Writer};
use crate::{Candidate, Options};

/// The bytes that are parsed, in all, while the parse of a winning program is refined.
const REFINING: usize = 1_500_000;
/// The most milestones that are kept to fall back on.
const KEPT: usize = 8;

pub fn sections(program: &Program) -> Vec<u8> {
    let mut bytes = Vec::new();
    Writer::default().program(program, &mut bytes);
    bytes
}

fn trained_on(sections: &[u8]) -> Compressor {
    let mut compressor = Compressor::default();
    (0..2).for_each(|_| compressor.learn(sections));
    compressor
}

pub fn quick_cost(sections: &[u8], options: &Options) -> Cost {
    if options.compress { trained_on(sections).cost(sections) } else { sections.len() as Cost * BYTE }
}

/// The smaller of the program's carts of format 1 and, if `rounds` of refining are given, format 2.
fn candidate(program: &Program, rounds: Option<usize>) -> Candidate {
    let mut writer = Writer::default();
    writer.origins = Some(Vec::new());
    let mut cart = vec![Format::Sections as u8];
    writer.program(program, &mut cart);
    if let Some(rounds) = rounds.filter(|_| cart.len() > 1) {
        let stream = trained_on(&cart[1..]).compress(&cart[1..], rounds);
        if stream.len() + 1 < cart.len() {
            cart = [&[Format::Compressed as u8], &stream[..]].concat();
        }
    }
    let origins = writer.origins.into_iter().flatten().map(|origin| Some(origin).filter(|&o| o != Instr::NO_ORIGIN));
    Candidate { cart, origins: origins.collect() }
}

/// The best carts so far, each smaller than the one before.
pub struct Milestones {
    carts: Vec<Candidate>,
    best_program: Program,
    /// The cost of the last program that was glanced at.
    glanced: Cost,
    compress: bool,
}

impl Milestones {
    /// `starts` come cheapest first.
    pub fn new(starts: &[Program], options: &Options) -> Self {
        let mut milestones =
            Self { carts: Vec::new(), best_program: starts[0].clone(), glanced: Cost::MAX, compress: options.compress };
        starts.iter().rev().for_each(|start| milestones.offer(start, 0));
        milestones
    }

    fn offer(&mut self, program: &Program, rounds: usize) {
        self.keep(program, candidate(program, self.compress.then_some(rounds)));
    }

    fn keep(&mut self, program: &Program, candidate: Candidate) {
        if self.carts.last().is_none_or(|best| rank(&candidate.cart[1..]) < rank(&best.cart[1..])) {
            self.carts.push(candidate);
            self.best_program = program.clone();
        }
        // Drops the milestone that is nearest to the next in size, but never the first or the last.
        let gain = |index: usize| self.carts[index].cart.len() - self.carts[index + 1].cart.len();
        if let Some(index) = (1..self.carts.len() - 1)
            .min_by_key(|&index| gain(index - 1) + gain(index))
            .filter(|_| self.carts.len() > KEPT)
        {
            self.carts.remove(index);
        }
    }

    /// Takes note of a chain's best, if it is a byte better than the last.
    pub fn glance(&mut self, (cost, program): &(Cost, Program)) {
        if cost + BYTE <= self.glanced {
            self.glanced = *cost;
            self.offer(program, 0);
        }
    }

    /// Packs the programs that a cooling ended with, and the best two of them with care.
    pub fn finish(&mut self, programs: Vec<Program>) {
        let compress = self.compress;
        let mut packed: Vec<_> =
            programs.par_iter().map(|program| (candidate(program, compress.then_some(0)), program)).collect();
        packed.sort_by_key(|(candidate, _)| rank(&candidate.cart[1..]));
        packed.truncate(2);
        let refine = |&(_, program): &(Candidate, &Program)| {
            candidate(program, compress.then(|| (REFINING / sections(program).len().max(1)).min(4000)))
        };
        let refined: Vec<_> = packed.par_iter().map(refine).collect();
        packed.iter().zip(refined).for_each(|(packed, refined)| self.keep(packed.1, refined));
    }

    pub fn best(&self) -> &Candidate {
        &self.carts[self.carts.len() - 1]
    }

    pub fn best_program(&self) -> &Program {
        &self.best_program
    }

    pub fn into_candidates(self) -> Vec<Candidate> {
        self.carts.into_iter().rev().collect()
    }
}
