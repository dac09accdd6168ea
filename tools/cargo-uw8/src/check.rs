//! `build` and `check`.

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use uw8_cart::{Format, fractional_size};

use crate::captures::{self, Mode};
use crate::cli::Status;
use crate::report::{self, Row};
use crate::search::{self, SearchArgs};
use crate::store::Request;
use crate::target::{Program, Target};
use crate::verify::Reference;
use crate::{kept, output, terminal};

/// Build intros into target/uw8, and show their bytes against their budgets
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo uw8 build                            every intro of the workspace
  cargo uw8 build shrine --effort 0          at once, and some bytes larger
  cargo uw8 build shrine --time 600 --keep   search for ten minutes, and keep the result")]
pub struct BuildArgs {
    /// The intros to build [default: all, or the one whose folder this is]
    #[arg(value_name = "INTRO")]
    intros: Vec<String>,
    /// Keep the smallest cart found so far beside the intro, and use it while the compiled code stays the same
    #[arg(long)]
    keep: bool,
    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    search: SearchArgs,
}

/// Build, then hold sizes against budgets and renders against the reference captures
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo uw8 check                            every intro of the workspace
  cargo uw8 check shrine --bless             record new reference captures
  cargo uw8 check release.uw8 --budget 256   a cart, measured as it is")]
pub struct CheckArgs {
    /// Intros, files or links [default: all intros, or the one whose folder this is]
    #[arg(value_name = "TARGET", value_hint = clap::ValueHint::AnyPath)]
    targets: Vec<String>,
    /// The most bytes that each cart may have, in place of its own budget
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
    /// Record the reference captures that are missing or differ
    #[arg(long)]
    bless: bool,
    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    search: SearchArgs,
}

/// Runs `build`.
pub fn build(args: &BuildArgs) -> Result<Status> {
    let targets = Target::find_all(&args.intros)?;
    for target in &targets {
        let cure = || format!("{} is not an intro; `cargo uw8 pack IN OUT` makes a cart of it", target.name);
        target.intro().with_context(cure)?;
    }
    let rows = measure_all(&targets, |target| Request { keep: args.keep, ..args.search.request(target) })?;
    // A search that Ctrl-C ended has still given its cart.
    let status = if rows.len() < targets.len() { Status::Interrupted } else { verdict(&rows) };
    report::print(&rows, status, args.json);
    if args.search.time.is_some() && !args.keep {
        terminal::note(format_args!(
            "later builds use this result once `cargo uw8 build --keep` has put it in {}",
            kept::NAME
        ));
    }
    Ok(status)
}

/// Runs `check`.
pub fn check(args: &CheckArgs) -> Result<Status> {
    let mut targets = Target::find_all(&args.targets)?;
    for target in &mut targets {
        target.settings.budget = args.budget.or(target.settings.budget);
    }
    let has_intro = targets.iter().any(|target| target.intro().is_some());
    ensure!(has_intro || !args.bless, "only an intro has captures to bless; `cargo uw8 render` takes any target");
    let mut rows = measure_all(&targets, |target| args.search.request(target))?;
    let status = check_captures(&mut rows, &targets, if args.bless { Mode::Bless } else { Mode::Compare })?;
    report::print(&rows, status, args.json);
    report::add_to_job_summary(&rows)?;
    Ok(status)
}

/// Holds each finished cart against its references, all side by side, and says how the whole check ends.
pub fn check_captures(rows: &mut [Row], targets: &[Target], mode: Mode) -> Result<Status> {
    let bar = terminal::progress("capturing", rows.len() as u64);
    let check = |(row, target): (&Row, &Target)| {
        captures::check(target, &uw8_cart::load(&row.cart)?, mode).inspect(|_| bar.inc(1))
    };
    let outcomes: Vec<_> = rows.par_iter().zip(targets).with_max_len(1).map(check).collect();
    bar.finish_and_clear();
    for (row, outcome) in rows.iter_mut().zip(outcomes) {
        row.captures = outcome?;
        row.captures.iter().for_each(|outcome| outcome.tell(&row.name));
    }
    if search::interrupted() {
        terminal::note("Ctrl-C ended the check before it was done");
        return Ok(Status::Interrupted);
    }
    Ok(verdict(rows))
}

fn verdict(rows: &[Row]) -> Status {
    if rows.iter().all(Row::passed) { Status::Fine } else { Status::Failed }
}

/// A row for each target, or for the first few after Ctrl-C.
pub fn measure_all(targets: &[Target], request: impl Fn(&Target) -> Request) -> Result<Vec<Row>> {
    // Everything is compiled first, so that an error in the last intro does not wait for the others' searches.
    let bar = terminal::progress("compiling", targets.len() as u64);
    let compile = |target: &Target| {
        terminal::caption(&bar, &target.name);
        target.program().inspect(|_| bar.inc(1))
    };
    let programs = targets.iter().map(compile).collect::<Result<Vec<_>>>();
    bar.finish_and_clear();
    let pending = targets.iter().zip(programs?).take_while(|_| !search::interrupted());
    pending.map(|(target, mut program)| measure(target, &mut program, &request(target))).collect()
}

fn measure(target: &Target, program: &mut Program, request: &Request) -> Result<Row> {
    let mut path = None;
    let (cart, warnings, coverage) = if let Some(cart) = program.playable_cart().with_context(|| target.name.clone())? {
        let reference = Reference::run(&program.builds[0].module).with_context(|| target.name.clone())?;
        let warnings = reference.warnings(cart);
        warnings.iter().for_each(|warning| terminal::warn(format_args!("{}: {warning}", target.name)));
        (cart.to_vec(), warnings, reference.coverage())
    } else {
        let shrunk = search::shrink(target, program, request)?;
        if let Some(intro) = target.intro() {
            let stem = intro.output.join(&target.name);
            // The cart took the time, so it goes first.
            output::CART.write(path.insert(stem.with_extension("uw8")), &shrunk.cart)?;
            output::MODULE.write(&stem.with_extension("wasm"), &program.builds[shrunk.build].module)?;
        }
        (shrunk.cart, shrunk.warnings, shrunk.coverage)
    };
    Ok(Row {
        name: target.name.clone(),
        exact: fractional_size(&cart),
        format: Format::of(&cart)?,
        budget: target.settings.budget,
        cart,
        path,
        warnings,
        tried: coverage.map(|coverage| coverage.percent()),
        captures: None,
    })
}
