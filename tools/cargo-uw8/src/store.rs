//! Spares an intro its search: by the cache in `target/uw8`, and by the kept search beside its source.

use std::path::Path;

use anyhow::{Context, Result, bail};
use uw8_cart::size;
use uw8_shrink::{Limit, Options};

use crate::cache::Cache;
use crate::digest::digest;
use crate::kept::{self, Kept, Unusable};
use crate::pipeline::{self, Shrunk, Watch};
use crate::recipe::SETTINGS;
use crate::target::{Build, Intro, Program, Target};
use crate::verify::{Reference, Rejection};

/// The cache's key for the smallest cart of any search.
const BEST: &str = "best";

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
///
/// If a kept cart was made with another recipe than today's, the build that it belongs to is added to `program`.
pub fn shrink(target: &Target, program: &mut Program, request: &Request, watch: Watch<'_>) -> Result<Shrunk> {
    let options = &request.options;
    let Some(intro) = target.intro().filter(|_| options.compress) else {
        return pipeline::shrink(program, options, watch);
    };
    let cache = Cache::new(intro, options.slowdown);
    let store = Store { intro, kept_path: &intro.folder.join(kept::NAME), cache, options };
    let mut shrunk = if request.keep {
        store.search_and_keep(program, watch)?
    } else if request.prefer_kept {
        store.kept_or_search(&target.name, program, watch)?
    } else {
        store.own_search(program, watch)?
    };
    shrunk.warnings.extend(store.cache.warning());
    Ok(shrunk)
}

/// The stored results of one intro.
struct Store<'a> {
    intro: &'a Intro,
    kept_path: &'a Path,
    cache: Cache,
    options: &'a Options,
}

impl Store<'_> {
    fn kept_or_search(&self, name: &str, program: &mut Program, watch: Watch<'_>) -> Result<Shrunk> {
        let complaint = match self.kept(program) {
            Ok(Some(kept)) => return Ok(kept),
            Ok(None) => None,
            Err(Unusable::Undecided(why)) => Some(format!("{why:#}")),
            Err(Unusable::Worthless(why)) => {
                Some(format!("{why:#}; replace it with `cargo uw8 build {name} --time SECONDS --keep`, or delete it"))
            }
        };
        let mut shrunk = self.search(program, watch)?;
        if !self.is_reproducible(&shrunk) {
            shrunk = smaller(shrunk, self.best(program));
        }
        shrunk.warnings.extend(complaint.map(|why| format!("{} is not used: {why}", kept::NAME)));
        Ok(shrunk)
    }

    fn own_search(&self, program: &mut Program, watch: Watch<'_>) -> Result<Shrunk> {
        let shrunk = self.search(program, watch)?;
        if self.is_reproducible(&shrunk) {
            return Ok(shrunk);
        }
        let shrunk = smaller(shrunk, self.best(program));
        Ok(smaller(shrunk, self.kept(program).ok().flatten()))
    }

    fn search_and_keep(&self, program: &mut Program, watch: Watch<'_>) -> Result<Shrunk> {
        // Whatever stands in the way of keeping is found before the search, and not after it.
        let mut with_kept_build = program.clone();
        let kept = match self.kept(&mut with_kept_build) {
            Ok(kept) => kept,
            Err(Unusable::Worthless(_)) => None,
            Err(Unusable::Undecided(why)) => return Err(why.context(format!("{} is left as it is", kept::NAME))),
        };
        kept::FILE.check(self.kept_path)?;

        let found = smaller(self.search(program, watch)?, self.best(program));
        if let Some(kept) = kept.filter(|kept| size(&kept.cart) <= size(&found.cart)) {
            *program = with_kept_build;
            return Ok(in_place_of(found, kept));
        }
        let build = &program.builds[found.build];
        let setting = SETTINGS.iter().find(|setting| build.setting == Some(setting.name));
        Kept::new(&found, build, setting.context("its compiler setting is unknown")?.recipe())?
            .write(self.kept_path)?;
        Ok(found)
    }

    fn is_timed(&self) -> bool {
        matches!(self.options.limit, Limit::Time(_))
    }

    fn is_reproducible(&self, shrunk: &Shrunk) -> bool {
        !self.is_timed() && !shrunk.stopped
    }

    /// The result of the search that was asked for, from the cache if it is there.
    fn search(&self, program: &Program, watch: Watch<'_>) -> Result<Shrunk> {
        let builds = &program.builds;
        let mut search = || {
            let shrunk = pipeline::shrink(program, self.options, watch)?;
            if self.cache.get(builds, BEST).is_none_or(|best| size(&shrunk.cart) < size(&best.cart)) {
                self.cache.put(builds, BEST, &shrunk);
            }
            Ok(shrunk)
        };
        if self.is_timed() { search() } else { self.cache.get_or_make(builds, &format!("{:?}", self.options), search) }
    }

    /// The smallest cart of any search that is still in the cache.
    fn best(&self, program: &Program) -> Option<Shrunk> {
        self.verified(&program.builds, self.cache.get(&program.builds, BEST)?).ok()
    }

    /// The kept cart, if there is one. `program` gains a build only if the cart is good, and needs it.
    fn kept(&self, program: &mut Program) -> Result<Option<Shrunk>, Unusable> {
        if !self.kept_path.exists() {
            return Ok(None);
        }
        let kept = Kept::read(self.kept_path)?;
        let mut builds = program.builds.clone();
        let shrunk = kept.record.shrunk(kept.find_build(self.intro, &mut builds)?);
        let shrunk = shrunk.and_then(|shrunk| self.verified(&builds, shrunk)).map_err(Unusable::Worthless)?;
        program.builds = builds;
        Ok(Some(shrunk))
    }

    /// Verifies a result from elsewhere as if it had just been found.
    fn verified(&self, builds: &[Build], shrunk: Shrunk) -> Result<Shrunk> {
        let (module, slowdown) = (&builds[shrunk.build].module, self.options.slowdown);
        let key = format!("verified {}", digest([&module[..], &shrunk.cart]));
        self.cache.get_or_make(builds, &key, || {
            let reference = Reference::run(module)?;
            match reference.verify(&shrunk.cart, slowdown) {
                Ok(()) => {
                    Ok(Shrunk { warnings: reference.warnings(&shrunk.cart), coverage: reference.coverage(), ..shrunk })
                }
                Err(Rejection::Differs(how)) => bail!("it differs from the intro ({how})"),
                Err(Rejection::TooLarge) => bail!("it is too large to load"),
                Err(Rejection::TooSlow) => bail!("it does more work than a slowdown of {slowdown} allows"),
            }
        })
    }
}

/// The result of a search, with an earlier one's cart if that is smaller.
fn smaller(found: Shrunk, earlier: Option<Shrunk>) -> Shrunk {
    match earlier {
        Some(earlier) if size(&earlier.cart) < size(&found.cart) => in_place_of(found, earlier),
        _ => found,
    }
}

/// An earlier cart, with what there is to say about the search that has just ended.
fn in_place_of(found: Shrunk, earlier: Shrunk) -> Shrunk {
    Shrunk { stopped: found.stopped, warnings: found.warnings, ..earlier }
}
