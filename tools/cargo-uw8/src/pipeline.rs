//! From a program to its smallest cart that is known to do the same.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result};
use uw8_cart::work::Profile;
use uw8_cart::{Compression, Format, Packed, sections, size};
use uw8_shrink::{Candidate, Limit, Options};

use crate::target::Program;
use crate::verify::{Reference, Rejection};

/// How often the watcher is asked while a compression is awaited.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);

/// Marks the warning that the search failed, or made a cart that differs from its input.
pub const BUG: &str = "This is a bug in cargo-uw8";

/// How far a shrink has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The part that is done, from 0 to 1.
    pub done: f32,
    /// The size of the smallest cart so far, which is not verified yet.
    pub bytes: usize,
}

/// Hears of progress a few times a second, and can end the search early.
pub type Watch<'a> = &'a mut dyn FnMut(Progress) -> ControlFlow<()>;

/// A finished cart.
#[derive(Clone, Debug)]
pub struct Shrunk {
    /// The cart.
    pub cart: Vec<u8>,
    /// The index in [`Program::builds`] of the module that it was made from.
    pub build: usize,
    /// For each operator of the cart, the position of the one in that module that it came from.
    pub origins: Vec<Option<u32>>,
    /// The bytes that the module packs to without the search.
    pub unsearched: usize,
    /// What the user should know.
    pub warnings: Vec<String>,
    /// Whether the watcher ended the search.
    pub stopped: bool,
}

/// Searches the program's most promising build, and returns the smallest cart that runs as that build does and
/// keeps to the slowdown limit. It is never larger than the unsearched cart, or than one that was given.
pub fn shrink(program: &Program, options: &Options, watch: Watch<'_>) -> Result<Shrunk> {
    let mut stopped = false;
    let mut watch = |progress| {
        stopped = stopped || watch(progress).is_break();
        if stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let build = most_promising(program, options, &mut watch)?;
    let module = &program.builds[build].module;
    let quick = quick_pack(module, options)?;
    let thorough = options.compress.then(|| {
        let module = module.clone();
        in_background(move || uw8_cart::pack(&module, Compression::Best))
    });

    let reference = Reference::run(module)?;
    let mut warnings = reference.warnings();
    let candidates = match reference.profile() {
        Some(profile) => search(module, Some(profile), options, &mut warnings, &mut |progress| {
            watch(Progress { done: progress.done, bytes: progress.best.cart.len().min(quick.cart.len()) })
        })?,
        None => Vec::new(),
    };
    let mut found = first_verified(candidates, &reference, options, &mut warnings);

    let progress = Progress { done: 1.0, bytes: found.as_ref().map_or(quick.cart.len(), |found| found.cart.len()) };
    if let Some(found) = &mut found {
        let cart = found.cart.clone();
        let better = wait(&in_background(|| uw8_cart::recompress(cart)), || watch(progress));
        if let Some(better) = better.filter(|better| sections(better).ok() == sections(&found.cart).ok()) {
            found.cart = better;
        }
    }
    let thorough = thorough.and_then(|result| wait(&result, || watch(progress))).transpose()?;
    let packed = thorough.into_iter().chain([quick]).min_by_key(|packed| size(&packed.cart)).expect("there is one");
    let unsearched = packed.cart.len();
    let given =
        program.cart.iter().filter(|cart| options.compress || !matches!(Format::of(cart), Ok(Format::Compressed)));
    let given = given
        .map(|cart| Candidate { cart: cart.clone(), origins: (0..).map(Some).take(packed.origins.len()).collect() });
    let given: Vec<_> = given.collect();
    let packed = Candidate { cart: packed.cart, origins: packed.origins.into_iter().map(Some).collect() };
    let best = given.into_iter().chain([packed]).chain(found).min_by_key(|candidate| size(&candidate.cart));
    let Candidate { cart, origins } = best.expect("there is the unsearched cart");
    if Format::of(&cart)? == Format::Wasm {
        warnings.push(PLAIN_WASM.into());
    }
    Ok(Shrunk { cart, build, origins, unsearched, warnings, stopped })
}

const PLAIN_WASM: &str = "the cart is plain wasm (format 0): the official loader cannot unpack a module that has a \
                          section of over 120,000 bytes, or that uses memory.init or data.drop";

/// The search's candidates. If it fails on a fault of its own there are none, and the user still gets a cart.
fn search(
    module: &[u8],
    profile: Option<&Profile>,
    options: &Options,
    warnings: &mut Vec<String>,
    watch: &mut dyn FnMut(uw8_shrink::Progress<'_>) -> ControlFlow<()>,
) -> Result<Vec<Candidate>, uw8_shrink::Error> {
    catch_unwind(AssertUnwindSafe(|| uw8_shrink::shrink(module, profile, options, watch))).unwrap_or_else(|_| {
        warnings.push(format!("the search failed. {BUG}; please report it with the input. The cart is unsearched"));
        Ok(Vec::new())
    })
}

/// The unsearched cart, in a few milliseconds.
pub fn quick_pack(module: &[u8], options: &Options) -> Result<Packed> {
    let compression = if options.compress { Compression::Fast } else { Compression::None };
    uw8_cart::pack(module, compression).context("cannot make a cart of it")
}

/// Ranks the builds by how small each is before any annealing, which would only add noise in so short a time.
fn most_promising(program: &Program, options: &Options, watch: Watch<'_>) -> Result<usize> {
    if program.builds.len() == 1 {
        return Ok(0);
    }
    let brief = Options { limit: Limit::Effort(0), ..*options };
    let mut sizes = Vec::new();
    for build in &program.builds {
        let mut watch =
            |progress: uw8_shrink::Progress<'_>| watch(Progress { done: 0.0, bytes: progress.best.cart.len() });
        let candidates = search(&build.module, None, &brief, &mut Vec::new(), &mut watch)?;
        let unsearched = quick_pack(&build.module, options).ok().map(|packed| packed.cart);
        let carts = candidates.into_iter().take(1).map(|candidate| candidate.cart).chain(unsearched);
        sizes.push(carts.map(|cart| size(&cart)).min());
    }
    Ok((0..sizes.len()).filter(|&build| sizes[build].is_some()).min_by_key(|&build| sizes[build]).unwrap_or(0))
}

/// Starts a thorough compression, which takes many seconds on the largest carts and cannot be stopped.
fn in_background<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(job()).is_ok());
    receiver
}

/// Waits for a result unless the watcher objects.
fn wait<T>(result: &Receiver<T>, mut watch: impl FnMut() -> ControlFlow<()>) -> Option<T> {
    loop {
        match result.recv_timeout(WATCH_INTERVAL) {
            Err(RecvTimeoutError::Timeout) if watch().is_continue() => {}
            outcome => return outcome.ok(),
        }
    }
}

/// The smallest candidate that passes. One that differs from the reference is a bug in the search.
fn first_verified(
    candidates: Vec<Candidate>,
    reference: &Reference,
    options: &Options,
    warnings: &mut Vec<String>,
) -> Option<Candidate> {
    let mut bug = None;
    let found = candidates.into_iter().find(|candidate| match reference.verify(&candidate.cart, options.slowdown) {
        Ok(()) => true,
        Err(Rejection::TooSlow | Rejection::TooLarge) => false,
        Err(Rejection::Differs(how)) => {
            bug.get_or_insert((candidate.cart.len(), how));
            false
        }
    });
    warnings.extend(bug.map(|(bytes, how)| {
        format!(
            "the search made a {bytes}-byte cart that differs from the original ({how}). {BUG}; \
             please report it with the input. The last form that agrees is used instead"
        )
    }));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A cart that paints one pixel and plays one level, each after some idle arithmetic.
    fn cart(color: u8, level: f32, idle: [usize; 2]) -> Vec<u8> {
        let [upd, snd] = idle.map(|steps| "(drop (i32.div_u (i32.const 1) (i32.const 1)))".repeat(steps));
        let wasm = wat::parse_str(format!(
            r#"(import "env" "memory" (memory 4))
               (func (export "upd") {upd} (i32.store8 (i32.const 500) (i32.const {color})))
               (func (export "snd") (param i32) (result f32) {snd} (f32.const {level}))"#
        ));
        uw8_cart::pack(&wasm.unwrap(), Compression::None).unwrap().cart
    }

    fn choose(carts: &[&Vec<u8>]) -> (Option<Vec<u8>>, Vec<String>) {
        let reference = Reference::run(&uw8_cart::load(&cart(7, 0.5, [4, 4])).unwrap()).unwrap();
        let candidates = carts.iter().map(|&cart| Candidate { cart: cart.clone(), origins: Vec::new() }).collect();
        let mut warnings = Vec::new();
        let found = first_verified(candidates, &reference, &Options::default(), &mut warnings);
        (found.map(|found| found.cart), warnings)
    }

    #[test]
    fn a_slow_candidate_is_passed_over_in_silence() {
        let good = cart(7, 0.5, [5, 0]);
        assert_eq!(choose(&[&cart(7, 0.5, [6, 0]), &cart(7, 0.5, [0, 6]), &good]), (Some(good), Vec::new()));
    }

    #[test]
    fn a_different_candidate_is_passed_over_and_reported() {
        let good = cart(7, 0.5, [0, 0]);
        for wrong in [cart(8, 0.5, [0, 0]), cart(7, 0.25, [0, 0]), vec![1, 10, 1]] {
            let (found, warnings) = choose(&[&wrong, &good]);
            assert_eq!(found.as_ref(), Some(&good));
            assert!(warnings[0].contains("a bug in cargo-uw8"));
            assert_eq!(choose(&[&wrong]).0, None);
        }
    }
}
