//! From a program to its smallest cart that is known to do the same.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use uw8_cart::work::Profile;
use uw8_cart::{Compression, Format, Packed, sections, size};
use uw8_console::Coverage;
use uw8_shrink::{Candidate, Limit, Options};

use crate::target::{Build, Program};
use crate::verify::{Reference, Rejection};

/// How long a compression is awaited before the watcher is asked, and past the end of a timed search. A small cart's
/// is done by then.
const GRACE: Duration = Duration::from_millis(300);
/// About how long a thorough compression takes for each byte of a module.
const COMPRESSING_A_BYTE: Duration = Duration::from_micros(100);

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
    /// How much of the module the trial ran, unless the console cannot run it.
    pub coverage: Option<Coverage>,
    /// Whether the watcher ended the search.
    pub stopped: bool,
}

/// Searches the program's most promising build, and returns the smallest cart that runs as that build does and
/// keeps to the slowdown limit. It is never larger than the unsearched cart, or than one that was given.
pub fn shrink(program: &Program, options: &Options, watch: Watch<'_>) -> Result<Shrunk> {
    let mut supervisor = Supervisor::new(watch, options);
    let build = most_promising(program, options, &mut supervisor)?;
    let Build { module, flaws, .. } = &program.builds[build];
    // A module that is too large for any cart may yet be searched down to one.
    let quick = quick_pack(module, options);
    let thorough = (options.compress && quick.is_ok()).then(|| {
        let module = module.clone();
        in_background(move || uw8_cart::pack(&module, Compression::Best))
    });
    let quick_bytes = quick.as_ref().map_or(module.len(), |packed| packed.cart.len());

    let reference = Reference::run(module)?;
    let mut warnings: Vec<_> = flaws.iter().map(|flaw| format!("{flaw}; the cart is mended")).collect();
    let candidates = match reference.profile() {
        Some(profile) => {
            search(module, Some(profile), &supervisor.time_left(options, module), &mut warnings, &mut |now| {
                supervisor.tell(Progress { done: now.done, bytes: now.best.cart.len().min(quick_bytes) })
            })?
        }
        None => Vec::new(),
    };
    let found = first_verified(candidates, &reference, options, &mut warnings);

    let progress = Progress { done: 1.0, bytes: found.as_ref().map_or(quick_bytes, |found| found.cart.len()) };
    let found = found.map(|found| recompressed(found, &mut supervisor, progress));
    let thorough = thorough.and_then(|result| supervisor.wait(&result, progress)).transpose()?;
    let packed = match quick {
        Ok(quick) => thorough.into_iter().chain([quick]).min_by_key(|packed| size(&packed.cart)),
        Err(_) if found.is_some() => None,
        Err(error) => return Err(error),
    };
    let unsearched = packed.as_ref().map_or(module.len(), |packed| packed.cart.len());
    let operators = packed.as_ref().map_or(0, |packed| packed.origins.len());
    let may_stay =
        |cart: &&Vec<u8>| flaws.is_empty() && (options.compress || !matches!(Format::of(cart), Ok(Format::Compressed)));
    let given = program.cart.as_ref().filter(may_stay);
    let given = given.map(|cart| Candidate { cart: cart.clone(), origins: (0..).map(Some).take(operators).collect() });
    let packed = packed.map(|it| Candidate { cart: it.cart, origins: it.origins.into_iter().map(Some).collect() });
    let best = [given, packed, found].into_iter().flatten().min_by_key(|candidate| size(&candidate.cart));
    let Candidate { cart, origins } = best.expect("there is the unsearched cart or a searched one");
    warnings.extend(reference.warnings(&cart));
    if Format::of(&cart)? == Format::Wasm {
        warnings.push(PLAIN_WASM.into());
    }
    let (coverage, stopped) = (reference.coverage(), supervisor.stopped);
    Ok(Shrunk { cart, build, origins, unsearched, warnings, coverage, stopped })
}

/// Decides how long each step may take: by the watcher, and by the time that a timed search was given.
struct Supervisor<'a> {
    watch: Watch<'a>,
    stopped: bool,
    deadline: Option<Instant>,
}

impl<'a> Supervisor<'a> {
    fn new(watch: Watch<'a>, options: &Options) -> Self {
        let deadline = if let Limit::Time(time) = options.limit { Some(Instant::now() + time) } else { None };
        Self { watch, stopped: false, deadline }
    }

    fn tell(&mut self, progress: Progress) -> ControlFlow<()> {
        self.stopped = self.stopped || (self.watch)(progress).is_break();
        if self.stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// The options for the search itself, which leaves time for a thorough compression if that takes at most half.
    fn time_left(&self, options: &Options, module: &[u8]) -> Options {
        let Some(deadline) = self.deadline else { return *options };
        let left = deadline.saturating_duration_since(Instant::now());
        let compressing = Some(COMPRESSING_A_BYTE * module.len() as u32).filter(|&time| time <= left / 2);
        Options { limit: Limit::Time(left - compressing.unwrap_or_default()), ..*options }
    }

    /// Waits for a result, unless the watcher objects or the time is up.
    fn wait<T>(&mut self, result: &Receiver<T>, progress: Progress) -> Option<T> {
        loop {
            let is_late = |deadline: Instant| Instant::now() > deadline + GRACE;
            match result.recv_timeout(if self.deadline.is_some_and(is_late) { Duration::ZERO } else { GRACE }) {
                Err(RecvTimeoutError::Timeout) if self.deadline.is_some_and(is_late) => return None,
                Err(RecvTimeoutError::Timeout) if self.tell(progress).is_continue() => {}
                outcome => return outcome.ok(),
            }
        }
    }
}

/// The same sections with the best compression that there is time for.
fn recompressed(found: Candidate, supervisor: &mut Supervisor<'_>, progress: Progress) -> Candidate {
    let cart = found.cart.clone();
    match supervisor.wait(&in_background(|| uw8_cart::recompress(cart)), progress) {
        Some(cart) if sections(&cart).ok() == sections(&found.cart).ok() => Candidate { cart, ..found },
        _ => found,
    }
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
fn most_promising(program: &Program, options: &Options, supervisor: &mut Supervisor<'_>) -> Result<usize> {
    if program.builds.len() == 1 {
        return Ok(0);
    }
    let brief = Options { limit: Limit::Effort(0), ..*options };
    let mut sizes = Vec::new();
    for build in &program.builds {
        let mut watch = |progress: uw8_shrink::Progress<'_>| {
            supervisor.tell(Progress { done: 0.0, bytes: progress.best.cart.len() })
        };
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
