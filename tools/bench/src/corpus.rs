//! The carts to measure, and the official runtime to measure them on.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_uw8::media::font;
use cargo_uw8::target::Target;
use uw8_console::{Console, Font, Input, Program};

#[derive(clap::Args)]
pub struct Corpus {
    /// A checkout of https://github.com/exoticorn/microw8
    #[arg(long, value_name = "DIR")]
    pub microw8: PathBuf,
    /// Carts, modules, links or intros [default: the intros of this workspace, unsearched]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
}

pub struct Cart {
    pub name: String,
    /// A cart as it was given, and anything else as a plain module.
    pub bytes: Vec<u8>,
}

impl Corpus {
    pub fn carts(&self) -> Result<Vec<Cart>> {
        let cart = |target: &Target| {
            let mut program = target.quick_program()?;
            let name = Path::new(&target.name).file_stem().context("it has no name")?.display().to_string();
            Ok(Cart { name, bytes: program.cart.unwrap_or_else(|| program.builds.swap_remove(0).module) })
        };
        Target::find_all(&self.targets)?.iter().map(cart).collect()
    }

    pub fn font(&self) -> Result<Font> {
        font::read(&self.microw8.join("platform/src/font.png"))
    }
}

impl Cart {
    /// How many frames take about this much work, judging by the second one.
    pub fn frames_for(&self, work: u64) -> Result<u32> {
        let mut console = Console::start(&Program::compile(&uw8_cart::load(&self.bytes)?)?, &Font::stand_in())?;
        console.step(Input::at(0))?;
        let before = console.work();
        console.step(Input::at(1))?;
        Ok(u32::try_from(work / (console.work() - before).max(1)).unwrap_or(u32::MAX))
    }
}
