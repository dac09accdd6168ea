//! The search: several annealing chains from different starting programs, thinned out as they cool.
//!
//! Chains run in rounds of a fixed amount of work, and only meet between rounds, so the result does not depend on
//! how many cores there are.

mod chain;
mod finish;
mod limit;
mod propose;
mod starts;
mod wander;
mod window;

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use uw8_cart::compress::BYTE;

use crate::ir::{Program, Writer};
use crate::moves::Toolbox;
use crate::{Candidate, Limit, Options, Progress};
use chain::Chain;
use finish::Milestones;
use limit::WorkLimit;
pub use wander::{Stop, move_names, wander};

/// The work, on [`Toolbox::spent`]'s clock, that one unit of effort buys a small cart.
const EFFORT_UNIT: u64 = 25_000_000;
/// The work of a chain between meetings.
const ROUND: u64 = 1_000_000;
/// A cart with more bytes of code and more packed bytes than these gets more work, up to [`MOST_SCALE`] times.
const SMALL_CODE: f32 = 900.0;
const SMALL_CART: f32 = 300.0;
const MOST_SCALE: f32 = 3.0;
/// Uncompressed bytes past which functions are searched one by one, each with only its surroundings scored.
const LARGE: usize = 5000;
/// A large cart gets less than the most work, since compressing it at the end takes long too.
const LARGE_SCALE: f32 = 1.2;
/// Instructions that are prepared as starts, for each unit of effort.
const VARIETY: usize = 250;
/// Temperatures, in bytes. The structure of a program settles between the first two, and its details below.
const HOT: f32 = 0.5;
const WARM: f32 = 0.17;
const COLD: f32 = 0.035;
/// The share of a cooling that is spent above [`WARM`].
const WARM_AT: f32 = 0.85;
/// The share of a cooling after which chains are first thinned out, and the share between one time and the next.
const FIRST_CULL: f32 = 0.12;
const CULL_EVERY: f32 = 0.06;
/// Estimates of work drift as code moves, so the search stays this share of the way inside the limit.
const CAUTION: f32 = 0.92;
/// A larger slowdown counts as this. No move gains from more, and limits have to stay finite to be shared out.
const MOST_SLOWDOWN: f32 = 1000.0;

type Watch<'a> = &'a mut dyn FnMut(Progress<'_>) -> ControlFlow<()>;

pub fn search(program: Program, options: &Options, watch: Watch<'_>) -> Vec<Candidate> {
    let begun = Instant::now();
    let options = &Options { slowdown: options.slowdown.min(MOST_SLOWDOWN), ..*options };
    let mut tools = Toolbox::new(options.seed, |group| options.without != Some(group));
    let work = Writer::default().program(&program, &mut Vec::new());
    let limit = WorkLimit(work.map(|work| work * (1.0 + (options.slowdown - 1.0) * CAUTION)));
    let instructions: usize = program.live_funcs().map(|(_, func)| func.code.len()).sum();
    let effort = if let Limit::Effort(effort) = options.limit { effort } else { crate::DEFAULT_EFFORT };
    let variety = ((effort as usize + 2) * VARIETY / instructions.max(1)).clamp(1, 16);
    let starts = starts::starts(program, work, variety, options, &mut tools);
    let size = starts.iter().map(|start| finish::sections(start).len()).min().unwrap_or(0);
    let is_searchable = starts[0].live_funcs().any(|(_, func)| func.opaque.is_none() && func.code.len() > 2);
    let mut search = Search {
        options,
        tools,
        limit,
        size,
        milestones: Milestones::new(&starts, options),
        starts,
        watch,
        told: begun,
    };

    let _ = match options.limit {
        _ if !is_searchable => ControlFlow::Continue(()),
        Limit::Effort(0) => ControlFlow::Continue(()),
        Limit::Effort(effort) => {
            let code: usize = search.starts[0].live_funcs().map(|(_, func)| crate::moves::length(func)).sum();
            let packed = search.milestones.best().cart.len();
            let largeness = (code as f32 / SMALL_CODE).min(packed as f32 / SMALL_CART);
            // A tiny cart has nothing more to find long before a full effort is spent.
            let scale =
                largeness.clamp(1.0, if size > LARGE { LARGE_SCALE } else { MOST_SCALE }).min(code as f32 / 120.0);
            let budget = (effort as f32 * EFFORT_UNIT as f32 * scale) as u64;
            search.cool(Clock::Work(budget), &|done| done)
        }
        Limit::Time(time) => search.cool_repeatedly(begun, time),
    };
    search.milestones.into_candidates()
}

/// What measures one cooling.
#[derive(Clone, Copy)]
enum Clock {
    Work(u64),
    Time(Instant, Duration),
}

impl Clock {
    fn done(self, spent: u64) -> f32 {
        match self {
            Self::Work(budget) => spent as f32 / budget.max(1) as f32,
            Self::Time(from, length) => from.elapsed().div_duration_f32(length.max(Duration::from_millis(1))),
        }
    }

    /// About how much work there is time for.
    fn work(self) -> u64 {
        match self {
            Self::Work(budget) => budget,
            Self::Time(_, length) => (length.as_secs_f32() * 1.5 * EFFORT_UNIT as f32) as u64,
        }
    }
}

struct Search<'a> {
    options: &'a Options,
    tools: Toolbox,
    limit: WorkLimit,
    /// The uncompressed size of the shortest start.
    size: usize,
    starts: Vec<Program>,
    milestones: Milestones,
    watch: Watch<'a>,
    told: Instant,
}

impl Search<'_> {
    /// Cools again and again, each time for longer, so that there is a good cart whenever the user stops.
    fn cool_repeatedly(&mut self, begun: Instant, time: Duration) -> ControlFlow<()> {
        let mut length = Duration::from_secs(6);
        while let Some(left) = time.checked_sub(begun.elapsed()) {
            let clock = Clock::Time(Instant::now(), if left < length * 3 { left } else { length });
            self.cool(clock, &|_| begun.elapsed().div_duration_f32(time))?;
            self.starts.insert(0, self.milestones.best_program().clone());
            length *= 3;
        }
        ControlFlow::Continue(())
    }

    fn cool(&mut self, clock: Clock, overall: &dyn Fn(f32) -> f32) -> ControlFlow<()> {
        if self.size > LARGE { self.cool_by_function(clock, overall) } else { self.cool_whole(clock, overall) }
    }

    fn fork(&mut self) -> Toolbox {
        let mut tools = self.tools.clone();
        tools.dice.reseed(self.tools.dice.seed());
        tools.spent = 0;
        tools
    }

    /// The rise in cost that is accepted about one time in three. With little work for its size, a cart has no time
    /// to come back from far, so it starts cooler.
    fn temperature(&self, done: f32, work: u64) -> f32 {
        let steps_each = work as f32 / (self.size * self.size) as f32;
        let scale = (steps_each / 400.0).min(1.0).sqrt().sqrt();
        let between = |from: f32, to: f32, part: f32| from * libm::powf(to / from, part);
        let bytes = if done < WARM_AT {
            between(HOT, WARM, done / WARM_AT)
        } else {
            between(WARM, COLD, (done - WARM_AT) / (1.0 - WARM_AT))
        };
        scale * bytes * BYTE as f32
    }

    fn tell(&mut self, done: f32) -> ControlFlow<()> {
        if self.told.elapsed() < Duration::from_millis(100) {
            return ControlFlow::Continue(());
        }
        self.told = Instant::now();
        (self.watch)(Progress { done: done.min(1.0), best: self.milestones.best() })
    }

    fn cool_whole(&mut self, clock: Clock, overall: &dyn Fn(f32) -> f32) -> ControlFlow<()> {
        let affordable = (clock.work() as f32 / (self.size * self.size) as f32 / 100.0).sqrt() as usize;
        let population = (affordable.max(self.starts.len()).next_multiple_of(2)).min(64);
        let mut chains: Vec<_> = (0..population)
            .map(|index| {
                Chain::new(self.starts[index % self.starts.len()].clone(), None, self.limit, self.options, self.fork())
            })
            .collect();
        let round = (clock.work() / 100).clamp(1, ROUND);
        let (mut spent, mut flow) = (0, ControlFlow::Continue(()));
        let mut next_cull = FIRST_CULL;
        while clock.done(spent) < 1.0 && flow.is_continue() {
            let done = clock.done(spent);
            let temperature = self.temperature(done, clock.work());
            chains.par_iter_mut().for_each(|chain| chain.run(round, temperature));
            spent += round * chains.len() as u64;
            if done >= next_cull {
                next_cull += CULL_EVERY;
                chains.sort_by_key(Chain::standing);
                if chains.len() > 2 {
                    chains.truncate((chains.len() * 2 / 3).next_multiple_of(2).min(chains.len() - 2));
                } else {
                    let tools = self.fork();
                    chains[1] = chains[0].fork(tools);
                }
            }
            self.milestones.glance(chains.iter().map(Chain::best).min_by_key(|best| best.0).expect("there are chains"));
            flow = self.tell(overall(done));
        }
        self.milestones.finish(chains.iter().flat_map(Chain::finalists).collect());
        flow
    }

    /// Anneals all functions side by side, and puts them together again after each round.
    fn cool_by_function(&mut self, clock: Clock, overall: &dyn Fn(f32) -> f32) -> ControlFlow<()> {
        let mut program = self.milestones.best_program().clone();
        let ids: Vec<_> = program.live_funcs().filter(|(_, func)| func.opaque.is_none()).map(|(id, _)| id).collect();
        let lengths: Vec<_> = ids.iter().map(|&id| program.func(id).code.len() as u64).collect();
        let limits = self.limit.shares(&program, &ids);
        let total: u64 = lengths.iter().sum::<u64>().max(1);
        let round = (clock.work() / 8).min(40 * ROUND);
        let (mut spent, mut flow) = (0, ControlFlow::Continue(()));
        while clock.done(spent) < 1.0 && flow.is_continue() {
            let done = clock.done(spent);
            let temperature = self.temperature(done, clock.work());
            let windows = window::windows(&program, &ids);
            let jobs: Vec<_> = windows.into_iter().zip(&limits).zip(&lengths).map(|job| (job, self.fork())).collect();
            let options = self.options;
            let funcs: Vec<_> = jobs
                .into_par_iter()
                .map(|(((window, &limit), &length), tools)| {
                    let id = window.id;
                    let mut chain = Chain::new(program.clone(), Some(window), limit, options, tools);
                    chain.run(round * length / total, temperature);
                    (id, chain.program().unwrap_or(&program).funcs[id as usize].clone())
                })
                .collect();
            funcs.into_iter().for_each(|(id, func)| program.funcs[id as usize] = func);
            spent += round.max(1);
            flow = self.tell(overall(done));
        }
        self.milestones.finish(vec![program]);
        flow
    }
}
