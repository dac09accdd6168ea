//! An intro's `[package.metadata.uw8]`.

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};
use uw8_cart::spelling::Hint;

use crate::{captures, search};

/// Every setting's name.
const KEYS: [&str; 10] =
    ["budget", "effort", "seed", "slowdown", "frames", "jump", "sound", "tolerance", "font", "pad"];

/// What an intro asks for. A file or link has the defaults.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The most bytes that the cart may have.
    pub budget: Option<usize>,
    /// The amount of search.
    pub effort: Option<u32>,
    /// The seed of the search.
    pub seed: Option<u64>,
    /// The most work that the cart may do, as a multiple of the unsearched module's.
    pub slowdown: Option<f32>,
    /// What the captures hold.
    #[serde(flatten)]
    pub captures: captures::Settings,
}

impl Settings {
    /// Reads the table, as cargo reports it.
    pub fn parse(table: &Value) -> Result<Self> {
        // One key at a time, so that an error can name it.
        for (key, value) in table.as_object().context("it must be a table")? {
            if !KEYS.contains(&key.as_str()) {
                match Hint::nearest(key, KEYS) {
                    Hint(None) => bail!("there is no setting `{key}`; the settings are {}", KEYS.join(", ")),
                    hint => bail!("there is no setting `{key}`{hint}"),
                }
            }
            Self::checked(json!({ key: value })).with_context(|| format!("`{key} = {value}`"))?;
        }
        Self::checked(table.clone())
    }

    fn checked(table: Value) -> Result<Self> {
        let settings: Self = serde_json::from_value(table)?;
        settings.effort.map(search::valid_effort).transpose()?;
        settings.slowdown.map(search::valid_slowdown).transpose()?;
        Ok(settings)
    }
}
