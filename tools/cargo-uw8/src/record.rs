//! A search's result as it is stored, in the cache and in `kept.json`.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use uw8_console::Coverage;

use crate::digest::digest;
use crate::pipeline::Shrunk;
use crate::target::Build;

/// A cart, and what it was made from. Users commit these fields in `kept.json`, so each keeps its meaning.
#[derive(Serialize, Deserialize)]
pub struct Record {
    /// The digest of the module that was searched.
    module: String,
    /// In base64.
    cart: String,
    unsearched: usize,
    origins: Vec<Option<u32>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    coverage: Option<StoredCoverage>,
    checksum: String,
}

/// As [`Coverage`].
#[derive(Clone, Serialize, Deserialize)]
struct StoredCoverage {
    reached: usize,
    missed: Vec<Range<usize>>,
}

impl Record {
    /// The record of a cart that was made from `build`.
    pub fn new(shrunk: &Shrunk, build: &Build) -> Self {
        let record = Self {
            module: digest([&build.module[..]]),
            cart: BASE64_STANDARD.encode(&shrunk.cart),
            unsearched: shrunk.unsearched,
            origins: shrunk.origins.clone(),
            warnings: shrunk.warnings.clone(),
            coverage: shrunk.coverage.clone().map(|Coverage { reached, missed }| StoredCoverage { reached, missed }),
            checksum: String::new(),
        };
        Self { checksum: record.checksum(), ..record }
    }

    /// Whether this build is the one that was searched.
    pub fn is_of(&self, build: &Build) -> bool {
        digest([&build.module[..]]) == self.module
    }

    /// The cart, unless the record is damaged.
    pub fn cart(&self) -> Result<Vec<u8>> {
        ensure!(self.checksum == self.checksum(), "it was altered, as its checksum shows");
        let cart = BASE64_STANDARD.decode(&self.cart).context("it was altered")?;
        uw8_cart::load(&cart).context("it was altered")?;
        Ok(cart)
    }

    /// The result, given the index of its build.
    pub fn shrunk(&self, build: usize) -> Result<Shrunk> {
        let (origins, warnings) = (self.origins.clone(), self.warnings.clone());
        let coverage = self.coverage.clone().map(|StoredCoverage { reached, missed }| Coverage { reached, missed });
        Ok(Shrunk {
            cart: self.cart()?,
            build,
            origins,
            unsearched: self.unsearched,
            warnings,
            coverage,
            stopped: false,
        })
    }

    fn checksum(&self) -> String {
        let fields = (&self.module, &self.cart, self.unsearched, &self.origins);
        digest([serde_json::to_string(&fields).expect("strings and numbers are JSON").as_bytes()])
    }
}
