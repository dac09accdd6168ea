//! Runs the fuzzer for as long as it is told.

use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use clap::Parser;
use uw8_fuzz::Tally;

/// Fuzzes the way from a module to its cart, with the console as the judge.
#[derive(Parser)]
struct Args {
    /// The first seed
    #[arg(long, default_value_t = 1000)]
    seed: u64,
    /// How long to go on; 0 checks the first seed alone
    #[arg(long, default_value_t = 60)]
    seconds: u64,
    /// Seeds that are checked side by side [default: one for each core]
    #[arg(long)]
    jobs: Option<usize>,
    /// End after this many failures
    #[arg(long, default_value_t = 1)]
    failures: usize,
    /// Print the first seed's module, and check nothing
    #[arg(long)]
    print: bool,
}

fn main() -> ExitCode {
    let args = Args::parse();
    if args.print {
        println!("{}", uw8_fuzz::module_text(args.seed));
        return ExitCode::SUCCESS;
    }
    let (begun, next_seed) = (Instant::now(), AtomicU64::new(args.seed));
    let results = Mutex::new((Tally::default(), Vec::new()));
    let lock = || results.lock().expect("nothing panics under the lock");
    let work = || {
        while lock().1.len() < args.failures {
            let seed = next_seed.fetch_add(1, Ordering::Relaxed);
            if seed > args.seed && begun.elapsed() >= Duration::from_secs(args.seconds) {
                break;
            }
            match uw8_fuzz::check(seed) {
                Ok(tally) => lock().0.add(tally),
                Err(error) => {
                    println!("FAILED {error:#}\n");
                    lock().1.push(seed);
                }
            }
        }
    };
    let jobs = args.jobs.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));
    thread::scope(|scope| (0..jobs).for_each(|_| _ = scope.spawn(work)));

    let (Tally { modules, carts, moves }, failed) = &*lock();
    let (seconds, made) = (begun.elapsed().as_secs(), moves.values().sum::<u64>());
    println!("{moves:?}\nIn {seconds} s: {modules} modules, {made} moves, {carts} carts; failed seeds: {failed:?}");
    if failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
