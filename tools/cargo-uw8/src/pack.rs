//! `pack` and `unpack`.

use std::path::PathBuf;

use anyhow::Result;
use uw8_cart::{Format, fractional_size};

use crate::cli::Status;
use crate::digest::short_digest;
use crate::files;
use crate::output::{self, CART, Kind, MODULE, Mark};
use crate::search::{self, SearchArgs};
use crate::target::Target;

/// Ends unpacked text, before the digest of all that is above it. Once that is edited it is somebody's source.
const SEAL: &str = ";; `cargo uw8 unpack` wrote this file, and may replace it while it is unedited: ";

const WAT: Kind = Kind { name: "WebAssembly text", extension: "wat", mark: Mark::Text(is_sealed) };

/// Shrink a module or a cart into the smallest cart that does exactly the same
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo uw8 pack game.wasm game.uw8
  cargo uw8 pack party.uw8 smaller.uw8 --time 600")]
pub struct PackArgs {
    /// A .wasm, .wat, .cwa or .uw8 file, a link to the web player, or an intro
    #[arg(value_name = "IN", value_hint = clap::ValueHint::FilePath)]
    input: String,
    /// The .uw8 file to write
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// Do not compress: write format 1
    #[arg(short, long)]
    uncompressed: bool,
    #[command(flatten)]
    search: SearchArgs,
}

/// Write the WebAssembly module that the loader makes of a cart
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cargo uw8 unpack party.uw8 party.wasm\n  cargo uw8 unpack party.uw8 party.wat")]
pub struct UnpackArgs {
    /// A .uw8 file or a link to the web player; any other target gives its unsearched module
    #[arg(value_name = "IN", value_hint = clap::ValueHint::FilePath)]
    input: String,
    /// The .wasm file to write, or the .wat file for text
    #[arg(value_name = "OUT")]
    output: PathBuf,
}

/// Runs `pack`.
pub fn pack(args: &PackArgs) -> Result<Status> {
    CART.check(&args.output)?;
    let target = Target::find(&args.input)?;
    let mut program = target.program()?;
    let mut request = args.search.request(&target);
    request.options.compress = !args.uncompressed;
    let shrunk = search::shrink(&target, &mut program, &request)?;
    CART.write(&args.output, &shrunk.cart)?;
    let (path, bytes, exact) = (args.output.display(), shrunk.cart.len(), fractional_size(&shrunk.cart));
    let (format, unsearched) = (Format::of(&shrunk.cart)?, shrunk.unsearched);
    let tried = shrunk.coverage.map(|coverage| format!("; the trial ran {}% of the code", coverage.percent()));
    let tried = tried.unwrap_or_default();
    let summary = format!("{path}: {bytes} bytes ({exact:.2}), {format}; {unsearched} without the search{tried}");
    output::announce(&args.output, summary);
    Ok(Status::Fine)
}

/// Runs `unpack`.
pub fn unpack(args: &UnpackArgs) -> Result<Status> {
    let target = Target::find(&args.input)?;
    let build = target.quick_program()?.builds.swap_remove(0);
    let module = if target.intro().is_some() { build.module } else { build.original };
    if files::has_extension(&args.output, "wat") {
        WAT.write(&args.output, seal(&wasmprinter::print_bytes(module)?))?;
    } else {
        MODULE.write(&args.output, module)?;
    }
    Ok(Status::Fine)
}

fn seal(text: &str) -> String {
    format!("{text}{SEAL}{}\n", short_digest(text))
}

fn is_sealed(file: &str) -> bool {
    file.rsplit_once(SEAL).is_some_and(|(text, _)| seal(text) == file)
}
