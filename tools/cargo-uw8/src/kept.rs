//! `kept.json`: a search that is committed beside an intro, and how its code is recognised.
//!
//! A kept cart stands for one compiled module, whole. A trial cannot show that the code is still the same, since it
//! does not reach every branch. So where today's recipes give another module, the intro is compiled once more with the
//! recipe of the record: the same module then means the same code.
//!
//! Every version of the file must open for ever; `tests/released` holds the proof.
//!
//! | Version | Holds |
//! | --- | --- |
//! | 1 | A [`Record`], with no `version` |
//! | 2 | Also `version` and `compiled` |

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use wasmparser::{Parser, Payload};

use crate::compile;
use crate::digest::digest;
use crate::files;
use crate::output::{Kind, Mark};
use crate::pipeline::Shrunk;
use crate::recipe::Recipe;
use crate::record::Record;
use crate::target::{Build, Intro};

/// The file's name, in the intro's folder.
pub const NAME: &str = "kept.json";
/// The file's kind. A damaged one may be replaced, as after a merge conflict.
pub const FILE: Kind = Kind {
    name: "a kept search",
    extension: "json",
    mark: Mark::Text(|text| text.contains("\"module\"") && text.contains("\"cart\"")),
};

/// The version that is written, and the newest that is read.
const VERSION: u64 = 2;

/// Why a kept search is not used.
#[derive(Debug)]
pub enum Unusable {
    /// It is damaged, or is of other code. Nothing is lost by replacing it.
    Worthless(anyhow::Error),
    /// It may be good, so it must not be replaced. The error names the cure.
    Undecided(anyhow::Error),
}

/// The contents of the file.
#[derive(Serialize, Deserialize)]
pub struct Kept {
    #[serde(flatten)]
    version: Version,
    /// The search's result.
    #[serde(flatten)]
    pub record: Record,
    compiled: Option<Compiled>,
}

/// The one field that every version to come will have.
#[derive(Serialize, Deserialize)]
struct Version {
    version: Option<u64>,
}

/// How the module that was searched came about.
#[derive(Serialize, Deserialize)]
struct Compiled {
    recipe: Recipe,
    /// The [`code_digest`] of the compiler's module. Unlike the record's own, no later step of ours bears on it.
    code: String,
}

impl Kept {
    /// A cart to keep, which was made from a build by this recipe.
    pub fn new(shrunk: &Shrunk, build: &Build, recipe: Recipe) -> Result<Self> {
        Ok(Self {
            version: Version { version: Some(VERSION) },
            // The warnings and the coverage are found again when the cart is verified.
            record: Record::new(&Shrunk { warnings: Vec::new(), coverage: None, ..shrunk.clone() }, build),
            compiled: Some(Compiled { recipe, code: code_digest(&build.original)? }),
        })
    }

    /// Reads a file of this or any earlier version.
    pub fn read(path: &Path) -> Result<Self, Unusable> {
        let bytes = files::read(path).map_err(Unusable::Undecided)?;
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}');
        if let Ok(Version { version: Some(version) }) = serde_json::from_str(text)
            && version > VERSION
        {
            return Err(Unusable::Undecided(anyhow!(
                "a newer cargo-uw8 wrote it (version {version} of the file, and this one reads up to {VERSION}); \
                 install that cargo-uw8, or delete the file"
            )));
        }
        let kept: Self = serde_json::from_str(text).context("it was altered").map_err(Unusable::Worthless)?;
        kept.record.cart().map_err(Unusable::Worthless)?;
        Ok(kept)
    }

    /// Writes the file.
    pub fn write(&self, path: &Path) -> Result<()> {
        FILE.write(path, serde_json::to_string(self)? + "\n")
    }

    /// The index of the build that was searched. If only the record's own recipe gives it, it is added to `builds`.
    pub fn find_build(&self, intro: &Intro, builds: &mut Vec<Build>) -> Result<usize, Unusable> {
        if let Some(index) = builds.iter().position(|build| self.is_of(build)) {
            return Ok(index);
        }
        for recipe in self.recipes() {
            let compiled = compile::run_cargo(intro, &recipe).map_err(|error| {
                let cure = format!("the intro cannot be compiled as it was then ({error:#}); try again, or delete it");
                Unusable::Undecided(anyhow!(cure))
            })?;
            // The module that was searched did fit the console, so one that does not is another.
            if let Some(build) = compiled.into_build(None).ok().filter(|build| self.is_of(build)) {
                builds.push(build);
                return Ok(builds.len() - 1);
            }
        }
        Err(Unusable::Worthless(anyhow!("it is stale, as the compiled code has changed since")))
    }

    fn is_of(&self, build: &Build) -> bool {
        let has_code = |compiled: &Compiled| code_digest(&build.original).is_ok_and(|code| code == compiled.code);
        self.record.is_of(build) || self.compiled.as_ref().is_some_and(has_code)
    }

    fn recipes(&self) -> Vec<Recipe> {
        self.compiled.as_ref().map_or_else(recipes_of_version_1, |compiled| vec![compiled.recipe.clone()])
    }
}

/// The digest of a module without its names and debug information, which change with every comment.
fn code_digest(wasm: &[u8]) -> Result<String> {
    let mut sections = Vec::new();
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload?;
        if !matches!(payload, Payload::CustomSection(_)) {
            sections.extend(payload.as_section().map(|(_, range)| &wasm[range]));
        }
    }
    Ok(digest(sections))
}

/// A file of version 1 was made with one of these, and does not say which. They are part of its format.
fn recipes_of_version_1() -> Vec<Recipe> {
    let recipe = |opt_level: &str, flags: &str| {
        let profile = format!(
            "inherits='release' lto='fat' codegen-units=1 panic='abort' overflow-checks=false debug-assertions=false \
             debug='line-tables-only' split-debuginfo='off' strip='none' opt-level='{opt_level}'"
        );
        let rustflags = format!(
            "-Clink-arg=-zstack-size=81920 -Clink-arg=--export=__data_end -Cllvm-args=-use-unknown-locations=Enable \
             {flags}"
        );
        let words = |text: String| text.split_whitespace().map(String::from).collect();
        Recipe { profile: words(profile), rustflags: words(rustflags) }
    };
    vec![recipe("s", ""), recipe("s", "-Cllvm-args=-disable-lsr"), recipe("z", "")]
}
