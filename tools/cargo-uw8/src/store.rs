//! Spares an intro its search: the cache in `target/uw8`, and the kept search beside its source.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use uw8_cart::size;
use uw8_shrink::{Limit, Options};

use crate::digest::digest;
use crate::files;
use crate::pipeline::{self, Shrunk, Watch};
use crate::target::{Program, Target};
use crate::verify::{Reference, Rejection};

/// The file of a kept search, in the intro's folder.
pub const KEPT: &str = "kept.json";

/// How to come by a cart.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// How to search.
    pub options: Options,
    /// Whether a kept search takes the place of a new one.
    pub prefer_kept: bool,
    /// Whether to keep the smallest cart ever found for this code.
    pub keep: bool,
}

/// Like [`pipeline::shrink`], but an intro is not searched again for what is known already.
///
/// A search of fixed effort gives its own result. One that is timed, stopped or to be kept is not reproducible
/// anyway, and gives the smallest cart of any search of the same code.
pub fn shrink(target: &Target, program: &Program, request: &Request, watch: Watch<'_>) -> Result<Shrunk> {
    let options = &request.options;
    let Some(intro) = target.intro().filter(|_| options.compress) else {
        return pipeline::shrink(program, options, watch);
    };
    let store = Store { folder: intro.output.join("cache"), program, slowdown: options.slowdown };
    let kept_path = intro.folder.join(KEPT);
    let timed = matches!(options.limit, Limit::Time(_));

    let mut warnings = Vec::new();
    if request.prefer_kept && !request.keep && kept_path.exists() {
        match store.restore(&kept_path) {
            Ok(kept) => return Ok(kept),
            Err(why) => warnings.push(format!(
                "{KEPT} is not used: {why:#}; replace it with `cargo uw8 build {} --time SECONDS --keep`, or delete it",
                target.name
            )),
        }
    }

    let best_path = store.path(&[b"best"]);
    let mut search = || {
        let shrunk = pipeline::shrink(program, options, watch)?;
        if !store.read(&best_path).is_ok_and(|best| size(&best.cart) <= size(&shrunk.cart)) {
            store.write(&best_path, &shrunk)?;
        }
        Ok(shrunk)
    };
    let mut shrunk = if timed { search()? } else { store.cached(format!("{options:?}").as_bytes(), search)? };
    if timed || shrunk.stopped || request.keep {
        for path in [&best_path, &kept_path] {
            if store.read(path).is_ok_and(|earlier| size(&earlier.cart) < size(&shrunk.cart))
                && let Ok(earlier) = store.restore(path)
            {
                shrunk = Shrunk { stopped: shrunk.stopped, warnings: shrunk.warnings, ..earlier };
            }
        }
    }
    if request.keep {
        store.write(&kept_path, &Shrunk { warnings: Vec::new(), ..shrunk.clone() })?;
    }
    shrunk.warnings.extend(warnings);
    Ok(shrunk)
}

/// A search's result as it is stored.
#[derive(Serialize, Deserialize)]
struct Record {
    /// The digest of the module that was searched.
    module: String,
    /// In base64.
    cart: String,
    unsearched: usize,
    origins: Vec<Option<u32>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    checksum: String,
}

impl Record {
    fn checksum(&self) -> Result<String> {
        Ok(digest([serde_json::to_string(&(&self.module, &self.cart, self.unsearched, &self.origins))?.as_bytes()]))
    }
}

/// The stored results of one program.
struct Store<'a> {
    folder: PathBuf,
    program: &'a Program,
    slowdown: f32,
}

impl Store<'_> {
    fn path(&self, key: &[&[u8]]) -> PathBuf {
        let modules = self.program.builds.iter().map(|build| &build.module[..]);
        let slowdown = self.slowdown.to_le_bytes();
        self.folder.join(digest(modules.chain([&slowdown[..]]).chain(key.iter().copied()))).with_extension("json")
    }

    /// What this build of the tool has made for `key` before, or else what `make` makes now.
    fn cached(&self, key: &[u8], make: impl FnOnce() -> Result<Shrunk>) -> Result<Shrunk> {
        let path = self.path(&[tool_digest()?.as_bytes(), key]);
        self.read(&path).or_else(|_| {
            let shrunk = make()?;
            if !shrunk.stopped {
                self.write(&path, &shrunk)?;
            }
            Ok(shrunk)
        })
    }

    /// Reads a result from elsewhere, and verifies it as if it had just been found.
    fn restore(&self, path: &Path) -> Result<Shrunk> {
        self.cached(&files::read(path)?, || {
            let shrunk = self.read(path)?;
            let reference = Reference::run(&self.program.builds[shrunk.build].module)?;
            match reference.verify(&shrunk.cart, self.slowdown) {
                Ok(()) => Ok(Shrunk { warnings: reference.warnings(), ..shrunk }),
                Err(Rejection::Differs(how)) => bail!("it was altered, and differs from the intro ({how})"),
                Err(Rejection::TooLarge) => bail!("it was altered, and is too large to load"),
                Err(Rejection::TooSlow) => bail!("it does more work than a slowdown of {} allows", self.slowdown),
            }
        })
    }

    fn read(&self, path: &Path) -> Result<Shrunk> {
        let record: Record = serde_json::from_str(&files::read_text(path)?).context("it was altered")?;
        ensure!(record.checksum == record.checksum()?, "it was altered, as its checksum shows");
        let build = self.program.builds.iter().position(|build| digest([&build.module[..]]) == record.module);
        let build = build.context("it is stale, as the compiled code has changed since")?;
        let cart = BASE64_STANDARD.decode(&record.cart).context("it was altered")?;
        uw8_cart::load(&cart).context("it was altered")?;
        let Record { origins, unsearched, warnings, .. } = record;
        Ok(Shrunk { cart, build, origins, unsearched, warnings, stopped: false })
    }

    fn write(&self, path: &Path, shrunk: &Shrunk) -> Result<()> {
        let mut record = Record {
            module: digest([&self.program.builds[shrunk.build].module[..]]),
            cart: BASE64_STANDARD.encode(&shrunk.cart),
            unsearched: shrunk.unsearched,
            origins: shrunk.origins.clone(),
            warnings: shrunk.warnings.clone(),
            checksum: String::new(),
        };
        record.checksum = record.checksum()?;
        files::write(path, serde_json::to_string(&record)? + "\n")
    }
}

/// Tells this build of the tool from any other, whose search may differ.
fn tool_digest() -> Result<&'static str> {
    static DIGEST: OnceLock<std::io::Result<String>> = OnceLock::new();
    let result = DIGEST.get_or_init(|| Ok(digest([&std::fs::read(std::env::current_exe()?)?[..]])));
    result.as_deref().map_err(|error| anyhow!("cannot read cargo-uw8's own program file: {error}"))
}
