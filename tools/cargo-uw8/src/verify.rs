//! Holds a cart against a trial run of the module that it was made from.

use anyhow::Result;
use uw8_cart::work::Profile;

/// Why a cart cannot stand in for its module.
#[derive(Debug)]
pub enum Rejection {
    /// It does something else, or does not load.
    Differs(String),
    /// It does too much work.
    TooSlow,
    /// The official loader has no room for it.
    TooLarge,
}

/// An unsearched module. The console cannot run it yet, so there is no profile and no other cart passes.
pub struct Reference;

impl Reference {
    /// Takes a module.
    pub fn run(_module: &[u8]) -> Result<Self> {
        Ok(Self)
    }

    /// What ran.
    pub fn profile(&self) -> Option<&Profile> {
        None
    }

    /// What the user should know.
    pub fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    /// Refuses every cart.
    pub fn verify(&self, _cart: &[u8], _slowdown: f32) -> Result<(), Rejection> {
        Err(Rejection::Differs("it cannot be run".into()))
    }
}
