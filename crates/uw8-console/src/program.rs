//! Compiles a module together with the platform.

use std::sync::{Arc, LazyLock};

use wasmtime::{Config, Engine, Module};

use crate::LoadError;
use crate::leftovers::Leftovers;
use crate::link::{self, Facts, Tracing};

static ENGINE: LazyLock<Result<Engine, String>> = LazyLock::new(|| {
    let mut config = Config::new();
    config.wasm_branch_hinting(true).wasm_backtrace_max_frames(None).generate_address_map(false);
    Engine::new(&config).map_err(|error| error.to_string())
});

/// A module in machine code, from which any number of consoles and speakers can start. Clones are cheap.
#[derive(Clone)]
pub struct Program {
    pub(crate) module: Module,
    pub(crate) facts: Arc<Facts>,
    pub(crate) leftovers: Arc<Leftovers>,
}

impl Program {
    /// Compiles a whole module, such as [`uw8_cart::load`] returns.
    pub fn compile(wasm: &[u8]) -> Result<Self, LoadError> {
        Self::with(wasm, Tracing::Off)
    }

    pub(crate) fn with(wasm: &[u8], tracing: Tracing) -> Result<Self, LoadError> {
        uw8_cart::validate(wasm)?;
        let (linked, facts) = link::link(wasm, tracing).map_err(uw8_cart::Error::from)?;
        let engine = ENGINE.as_ref().map_err(|error| LoadError::Unsupported(error.clone()))?;
        let module =
            Module::new(engine, linked).map_err(|error| LoadError::Unsupported(error.root_cause().to_string()))?;
        Ok(Self { module, facts: Arc::new(facts), leftovers: Arc::new(Leftovers::of(wasm)) })
    }

    /// Whether the sound may depend on the registers that `upd` sets. If not, a [`crate::Speaker`] needs no console.
    pub fn sound_follows_picture(&self) -> bool {
        self.facts.sound_reads_registers
    }
}
