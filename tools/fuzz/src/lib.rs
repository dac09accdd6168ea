//! Fuzzes the way from a module to its cart, with the console as the judge.
//!
//! Each seed gives one module, which goes on a walk of random moves. Some also go through the whole pipeline, as
//! `pack` runs it. Whatever comes out must do what the module does, and play wherever that plays.

mod generate;
mod judge;
mod players;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use cargo_uw8::pipeline::{self, BUG, Shrunk};
use cargo_uw8::target::Program;
use uw8_cart::Compression;
use uw8_console::Fault;
use uw8_shrink::{Limit, Options, Stop};

use self::judge::Behaviour;

/// The moves that are tried on a walk, and how many are made between two programs that are played. A wrong move
/// leaves all that follows it wrong.
const ATTEMPTS: usize = 400;
const STRIDE: usize = 16;
/// One seed in so many goes through the pipeline with a search, and one in so many without.
const SEARCHED: u64 = 16;
const TIDIED: u64 = 4;
/// A seed that takes this long counts as endless. Most take a fraction of a second.
const PATIENCE: Duration = Duration::from_secs(120);

/// What has been checked.
#[derive(Debug, Default)]
pub struct Tally {
    /// Random modules.
    pub modules: u64,
    /// Carts that the whole pipeline made.
    pub carts: u64,
    /// How often each move was made on a walk.
    pub moves: BTreeMap<&'static str, u64>,
}

impl Tally {
    /// Counts another's in.
    pub fn add(&mut self, other: Self) {
        self.modules += other.modules;
        self.carts += other.carts;
        other.moves.into_iter().for_each(|(name, count)| *self.moves.entry(name).or_default() += count);
    }
}

/// The module of a seed, as WebAssembly text.
pub fn module_text(seed: u64) -> String {
    generate::module(seed).text
}

/// Checks the module of a seed. A panic and an endless run are failures like any other.
pub fn check(seed: u64) -> Result<Tally> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(check_unguarded(seed)).is_ok());
    match receiver.recv_timeout(PATIENCE) {
        Ok(result) => result,
        Err(RecvTimeoutError::Timeout) => Err(anyhow::anyhow!("it does not end")),
        Err(RecvTimeoutError::Disconnected) => Err(anyhow::anyhow!("it panicked")),
    }
    .with_context(|| format!("seed {seed}"))
}

/// A module, and all that its carts are held against.
struct Subject {
    program: Program,
    behaviour: Behaviour,
    suits_libretro: bool,
}

fn check_unguarded(seed: u64) -> Result<Tally> {
    let module = generate::module(seed);
    let wasm = wat::parse_str(&module.text)?;
    let behaviour = Behaviour::of(&wasm)?;
    let program = Program::of_module(wasm)?;
    let unsearched = uw8_cart::pack(&program.builds[0].module, Compression::None)?.cart;
    let subject = Subject { program, behaviour, suits_libretro: players::suits_libretro(&unsearched)? };
    subject.check_cart(&unsearched).context("without any search")?;

    let mut tally = Tally { modules: 1, ..Tally::default() };
    // A walk has no profile, so it cannot know that a `start` is slow.
    if !module.needs_pipeline {
        let stops = uw8_shrink::wander(&subject.program.builds[0].module, seed, ATTEMPTS)?;
        subject.check_walk(&stops)?;
        stops.iter().filter_map(|stop| stop.last_move).for_each(|name| *tally.moves.entry(name).or_default() += 1);
    }
    let is_searched = module.needs_pipeline || seed.is_multiple_of(SEARCHED);
    if (is_searched || seed.is_multiple_of(TIDIED)) && subject.behaviour.is_playable() {
        let mut random = fastrand::Rng::with_seed(seed);
        let options = Options {
            limit: Limit::Effort(is_searched.into()),
            seed,
            slowdown: [1.0, 1.25, 1.25, 3.0, f32::INFINITY][random.usize(..5)],
            compress: !module.is_large && random.u8(..8) > 0,
            ..Options::default()
        };
        tally.carts += u64::from(subject.check_pipeline(&options).with_context(|| format!("{options:?}"))?);
    }
    Ok(tally)
}

impl Subject {
    fn check_cart(&self, cart: &[u8]) -> Result<Behaviour> {
        let module = uw8_cart::load(cart)?;
        players::check_native(&module)?;
        ensure!(!self.suits_libretro || players::suits_libretro(cart)?, "the libretro core cannot play it");
        self.behaviour.check(&module)
    }

    fn check_walk(&self, stops: &[Stop]) -> Result<()> {
        let mut last_good = 0;
        for (index, stop) in stops.iter().enumerate() {
            if stop.last_move.is_some() && !index.is_multiple_of(STRIDE) && index + 1 < stops.len() {
                continue;
            }
            if self.check_cart(&stop.cart).is_err() {
                return (last_good..=index).try_for_each(|index| self.check_stop(stops, index));
            }
            last_good = index;
        }
        Ok(())
    }

    /// An error shows the programs before and after the move.
    fn check_stop(&self, stops: &[Stop], index: usize) -> Result<()> {
        let Err(error) = self.check_cart(&stops[index].cart) else { return Ok(()) };
        let after = listing(&stops[index].cart);
        match stops[index].last_move {
            Some(name) => bail!("after {name}: {error:#}\nbefore:\n{}after:\n{after}", listing(&stops[index - 1].cart)),
            None => bail!("a start of the search: {error:#}\n{after}"),
        }
    }

    /// Returns whether there was a cart. A module that fails at once is refused.
    fn check_pipeline(&self, options: &Options) -> Result<bool> {
        let shrink = |options: &Options| pipeline::shrink(&self.program, options, &mut |_| ControlFlow::Continue(()));
        let Shrunk { cart, warnings, unsearched, .. } = match shrink(options) {
            Err(error) if error.is::<Fault>() => return Ok(false),
            result => result?,
        };
        ensure!(!warnings.iter().any(|warning| warning.contains(BUG)), "{}", warnings.join("\n"));
        ensure!(cart.len() <= unsearched, "the search made it larger");
        let behaviour = self.check_cart(&cart).with_context(|| listing(&cart))?;
        let most_loading = self.behaviour.loading as f32 * options.slowdown + uw8_cart::work::FRAME as f32;
        ensure!(options.slowdown.is_infinite() || behaviour.loading as f32 <= most_loading, "it loads too slowly");
        if options.slowdown.is_infinite() {
            let bounded = shrink(&Options { slowdown: 1e6, ..*options })?.cart;
            ensure!(cart == bounded, "no limit gives {} bytes, and a far one {}", cart.len(), bounded.len());
        }
        Ok(true)
    }
}

/// A cart as text, without what it takes from the base module.
fn listing(cart: &[u8]) -> String {
    let text = uw8_cart::load(cart).map_err(anyhow::Error::from).and_then(wasmprinter::print_bytes);
    let text = text.unwrap_or_else(|error| error.to_string());
    let own = text.lines().filter(|line| !line.contains("(type (;") && !line.contains("(import"));
    own.map(|line| format!("{line:.200}\n")).collect()
}
