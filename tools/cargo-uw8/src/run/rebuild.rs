//! From each save to a program that plays at once, and then to its searched cart.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use anstream::adapter::strip_str;
use anyhow::Result;

use super::state::{Phase, Shared, State};
use super::watch::Stamps;
use crate::compile::CompileError;
use crate::explain::{Report, html};
use crate::media::player::{Equipment, Player};
use crate::pipeline::{self, Progress};
use crate::search::SearchArgs;
use crate::target::Target;
use crate::{inert, link, store, terminal};

/// Keeps a [`Shared`] state up to date with a target's files.
pub struct Rebuilder {
    /// The target as it was typed. It is looked up again on each save, for its settings.
    pub argument: String,
    /// How to search.
    pub search: SearchArgs,
    /// What to play with.
    pub equipment: Equipment,
    /// Where the results go.
    pub shared: Arc<Shared>,
}

impl Rebuilder {
    /// Starts one thread that builds and one that searches. They run until the process ends.
    pub fn start(self, target: Target) -> Result<()> {
        // The search leaves a core to the picture, and the global pool to the next build.
        let threads = thread::available_parallelism()?.get().saturating_sub(1).max(1);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let (searcher, (to_search, built)) = (Arc::new(self), mpsc::channel());
        let builder = searcher.clone();
        thread::spawn(move || pool.install(move || searcher.search_each(built)));
        thread::spawn(move || builder.build_each(target, &to_search));
        Ok(())
    }

    fn build_each(&self, mut target: Target, to_search: &mpsc::Sender<(u64, Target)>) {
        let mut inputs = BTreeSet::new();
        loop {
            let save = self.shared.begin();
            let before = Stamps::of(&target, &inputs);
            match self.build(save, &mut target, &mut inputs) {
                Ok(true) => to_search.send((save, target.clone())).expect("the searcher runs for good"),
                Ok(false) => {}
                Err(error) => self.fail(save, &error),
            }
            before.with(&inputs).await_save(|| Stamps::of(&target, &inputs));
        }
    }

    /// Publishes the unsearched program, and says whether it needs a search.
    fn build(&self, save: u64, target: &mut Target, inputs: &mut BTreeSet<PathBuf>) -> Result<bool> {
        if save > 1 {
            *target = Target::find(&self.argument)?;
        }
        let program = target.quick_program()?;
        let build = &program.builds[0];
        inputs.extend(build.inputs.iter().cloned());
        terminal::compiler_messages(&build.warnings);
        let player = Player::new(target, &build.module, &self.equipment)?;
        self.shared.update(save, |state| {
            (state.player, state.version, state.budget) = (Some(player), save, target.settings.budget);
            (state.error, state.warnings) = (None, without_colors(&build.warnings));
        });
        if let Some(cart) = &program.cart {
            self.publish(save, &Report::new(target, build, cart, &[], None)?, cart, Phase::Idle);
            return Ok(false);
        }
        let packed = pipeline::quick_pack(&build.module, &self.search.request(target).options)?;
        let origins: Vec<_> = packed.origins.into_iter().map(Some).collect();
        let report = Report::new(target, build, &packed.cart, &origins, None)?;
        self.publish(save, &report, &packed.cart, Phase::Searching { done: 0.0 });
        Ok(true)
    }

    fn search_each(&self, built: Receiver<(u64, Target)>) {
        for (save, target) in built.iter().filter(|(save, _)| self.shared.read().save == *save) {
            if let Err(error) = self.search(save, &target) {
                self.fail(save, &error);
            }
        }
    }

    fn search(&self, save: u64, target: &Target) -> Result<()> {
        let mut program = target.program()?;
        let mut watch = |Progress { done, bytes }| {
            let refine = |state: &mut State| {
                state.phase = Phase::Searching { done };
                state.bytes = state.bytes.map(|known| known.min(bytes));
            };
            if self.shared.update(save, refine) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let shrunk = store::shrink(target, &mut program, &self.search.request(target), &mut watch)?;
        for warning in &shrunk.warnings {
            if self.shared.update(save, |state| state.warnings += &format!("warning: {warning}\n")) {
                terminal::warn(warning);
            }
        }
        let build = &program.builds[shrunk.build];
        let report = Report::new(target, build, &shrunk.cart, &shrunk.origins, shrunk.coverage.as_ref())?;
        self.publish(save, &report, &shrunk.cart, Phase::Idle);
        Ok(())
    }

    fn publish(&self, save: u64, report: &Report, cart: &[u8], phase: Phase) {
        let (html, link) = (html::Fragment::new(report, html::Use::Live).to_string(), link::to_player(cart));
        let is_latest = self.shared.update(save, |state| {
            (state.cart, state.bytes, state.link) = (Some(cart.into()), Some(cart.len()), Some(link));
            (state.report, state.phase) = (html.into(), phase);
        });
        if is_latest && phase == Phase::Idle {
            terminal::print(format_args!("{}: {}", report.name, report.verdict()));
        }
    }

    fn fail(&self, save: u64, error: &anyhow::Error) {
        let messages = error.downcast_ref::<CompileError>().map(|failure| without_colors(&failure.messages));
        let text = messages.unwrap_or_else(|| format!("error: {error:#}"));
        if self.shared.update(save, |state| (state.error, state.phase) = (Some(text), Phase::Idle)) {
            terminal::error(error);
        }
    }
}

/// The compiler's messages for the page. They are made inert first, or a stray escape would swallow what follows it.
fn without_colors(messages: &str) -> String {
    strip_str(&inert::colored(messages)).to_string()
}
