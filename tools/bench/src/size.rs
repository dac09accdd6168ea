//! How much smaller our carts are than those of the official tools.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use cargo_uw8::pipeline::{self, Shrunk};
use cargo_uw8::search::SearchArgs;
use cargo_uw8::settings::Settings;
use cargo_uw8::target::{Build, Program, Source, Target};
use cargo_uw8::{files, terminal};
use uw8_console::Trial;
use uw8_shrink::{Group, Options};

use crate::corpus::Cart;
use crate::exact::Extent;
use crate::sets::{self, Input, RUST_SETS};

/// What both carts run on the official runtime: about a second in all.
const EXTENT: Extent = Extent { work: 800_000_000, frames: 300 };

/// Compare our carts' sizes with the official recipe's, or with released carts
#[derive(clap::Args)]
pub struct Args {
    /// `tuned`, `held-out`, or [NAME=]PATH for a cart, a module or a folder of them, by default named as its folder
    #[arg(value_name = "SET", default_values = RUST_SETS)]
    sets: Vec<String>,
    /// Only the programs and carts of these names
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// Leave out a group of moves, to see what it contributes
    #[arg(long, value_name = "GROUP", value_parser = group)]
    without: Option<Group>,
    /// Hold each cart against its input on the runtime in this checkout of https://github.com/exoticorn/microw8
    #[arg(long, value_name = "DIR")]
    microw8: Option<PathBuf>,
    /// Keep the carts, as DIR/SET/NAME.uw8
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    search: SearchArgs,
}

fn group(text: &str) -> Result<Group> {
    let names = Group::ALL.map(|group| format!("{group:?}").to_lowercase());
    let found = names.iter().position(|name| name.eq_ignore_ascii_case(text));
    found.map(|index| Group::ALL[index]).with_context(|| format!("the groups are {}", names.join(", ")))
}

struct Row {
    baseline: usize,
    bytes: usize,
    seconds: f64,
    /// The cart's work over its input's, for whichever of picture and sound has the larger ratio.
    work: f64,
    faults: Vec<String>,
}

impl Row {
    /// In per cent of the baseline.
    fn gain(&self) -> f64 {
        100.0 * (1.0 - self.bytes as f64 / self.baseline as f64)
    }
}

pub fn run(args: &Args) -> Result<()> {
    let mut sets: Vec<Vec<Input>> = Vec::new();
    for argument in &args.sets {
        for input in sets::find(argument)? {
            match sets.iter_mut().find(|set| set[0].set == input.set) {
                _ if !args.only.is_empty() && !args.only.contains(&input.name) => {}
                Some(set) => set.push(input),
                None => sets.push(vec![input]),
            }
        }
    }
    for name in &args.only {
        ensure!(sets.iter().flatten().any(|input| input.name == *name), "these sets have no `{name}`");
    }

    let line = |title: &str, [baseline, ours, gain, seconds, work]: [String; 5]| {
        println!("| {title:32} | {baseline:>8} | {ours:>6} | {gain:>9} | {seconds:>7} | {work:>5} |");
    };
    line("input", ["baseline", "ours", "gain", "seconds", "work"].map(String::from));
    line("---", ["---:"; 5].map(String::from));
    let mut faults = Vec::new();
    for set in &sets {
        let mut gains = 0.0;
        for input in set {
            let row = measure(input, args).with_context(|| input.title())?;
            let (gain, seconds) = (format!("{:.1}%", row.gain()), format!("{:.1}", row.seconds));
            let work = format!("{:.2}", row.work);
            line(&input.title(), [row.baseline.to_string(), row.bytes.to_string(), gain, seconds, work]);
            gains += row.gain();
            faults.extend(row.faults.iter().map(|fault| format!("{}: {fault}", input.title())));
        }
        let mean = format!("**{:.1}%**", gains / set.len() as f64);
        line(&format!("**{}, mean of {}**", set[0].set, set.len()), ["", "", &mean, "", ""].map(String::from));
    }
    ensure!(faults.is_empty(), "the benchmark failed:\n{}", faults.join("\n"));
    if args.microw8.is_some() {
        println!("\nEvery cart shows and plays the same as its input on the official runtime.");
    }
    Ok(())
}

/// Shrinks a program to the end. Returns the cart, and apart from it the warnings that tell of a wrong candidate.
pub fn shrink(input: &Input, program: &Program, options: &Options) -> Result<(Shrunk, Vec<String>)> {
    let shrunk = pipeline::shrink(program, options, &mut |_| ControlFlow::Continue(()))?;
    let (bugs, others): (Vec<_>, Vec<_>) = shrunk.warnings.iter().cloned().partition(|w| w.contains(pipeline::BUG));
    others.iter().for_each(|warning| terminal::warn(format_args!("{}: {warning}", input.title())));
    Ok((shrunk, bugs))
}

fn measure(input: &Input, args: &Args) -> Result<Row> {
    let (program, baseline) = input.load()?;
    let target =
        Target { name: input.title(), source: Source::File(input.path.clone()), settings: Settings::default() };
    let options = Options { without: args.without, ..args.search.request(&target).options };
    let started = Instant::now();
    let (Shrunk { cart, build, .. }, mut faults) = shrink(input, &program, &options)?;
    let seconds = started.elapsed().as_secs_f64();

    let build = &program.builds[build];
    if let Some(out) = &args.out {
        files::write(&out.join(format!("{}.uw8", input.title())), &cart)?;
    }
    if cart.len() > baseline {
        faults.push(format!("it grew from {baseline} to {} bytes", cart.len()));
    }
    if let Some(microw8) = &args.microw8 {
        let given = Cart { name: input.title(), bytes: program.cart.clone().unwrap_or_else(|| playable(build)) };
        let difference = official_difference(microw8, &given, &cart)?;
        faults.extend(difference.map(|what| format!("on the official runtime it differs in {what}")));
    }
    Ok(Row { baseline, bytes: cart.len(), seconds, work: work_ratio(&build.module, &cart)?, faults })
}

/// The compiler's own module, unless its debug information makes it too large for the console.
fn playable(build: &Build) -> Vec<u8> {
    if build.original.len() <= uw8_cart::MAX_CART { &build.original } else { &build.module }.clone()
}

fn official_difference(microw8: &Path, given: &Cart, cart: &[u8]) -> Result<Option<String>> {
    EXTENT.difference(microw8, given, |request| request.on_official(microw8, cart)).map(|(_, difference)| difference)
}

fn work_ratio(module: &[u8], cart: &[u8]) -> Result<f64> {
    let trial = Trial::run(module)?;
    let (before, after) = (trial.work(), trial.compare(&uw8_cart::load(cart)?)?);
    let ratio = |after: u64, before: u64| after as f64 / before.max(1) as f64;
    Ok(ratio(after.picture, before.picture).max(ratio(after.sound, before.sound)))
}
