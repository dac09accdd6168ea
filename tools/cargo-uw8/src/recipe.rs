//! What cargo and rustc are told when they compile an intro.
//!
//! Change these flags freely: a kept search records its [`Recipe`], and is recognised by compiling with that.

use serde::{Deserialize, Serialize};
use uw8_cart::api::memory;

use crate::digest::short_digest;

/// Keeps code that has lost its line from seeming to belong to the line before. It changes the line table only.
const MARK_UNKNOWN_LINES: &str = "-Cllvm-args=-use-unknown-locations=Enable";

/// One of the ways in which every intro is compiled.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// Names it in reports.
    pub name: &'static str,
    /// rustc's `opt-level`.
    pub opt_level: &'static str,
    /// Further flags for rustc.
    pub flags: &'static [&'static str],
}

/// The settings that every intro is compiled with. The first serves where only one is needed, and wins ties.
pub const SETTINGS: &[Setting] = &[
    Setting { name: "s", opt_level: "s", flags: &[] },
    Setting { name: "s-no-lsr", opt_level: "s", flags: &["-Cllvm-args=-disable-lsr"] },
    Setting { name: "z", opt_level: "z", flags: &[] },
];

/// The cargo profile of intros. It sets everything that bears on the code, so a project's own profiles cannot.
const PROFILE: [&str; 9] = [
    "inherits='release'",
    "lto='fat'",
    "codegen-units=1",
    "panic='abort'",
    "overflow-checks=false",
    "debug-assertions=false",
    "debug='line-tables-only'",
    "split-debuginfo='off'",
    "strip='none'",
];

/// The same again for rustc. A `[profile.release.package.NAME]` outranks any profile, but these flags come after it.
const PROFILE_AS_FLAGS: [&str; 6] = [
    "-Ccodegen-units=1",
    "-Coverflow-checks=off",
    "-Cdebug-assertions=off",
    "-Cdebuginfo=line-tables-only",
    "-Csplit-debuginfo=off",
    "-Cstrip=none",
];

/// Everything of ours that bears on the compiler's module.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recipe {
    /// The entries of the cargo profile, in TOML.
    pub profile: Vec<String>,
    /// The flags for rustc, for every crate.
    pub rustflags: Vec<String>,
}

impl Recipe {
    /// A name that is this recipe's alone.
    pub fn id(&self) -> String {
        short_digest(&[self.profile.join("\n"), self.rustflags.join("\n")].join("\n\n"))
    }
}

impl Setting {
    /// This setting in full.
    pub fn recipe(&self) -> Recipe {
        let mut profile = PROFILE.map(String::from).to_vec();
        profile.push(format!("opt-level='{}'", self.opt_level));
        let mut rustflags = vec![
            // The linker puts statics after this much stack, where user memory starts. `layout` moves the stack.
            format!("-Clink-arg=-zstack-size={}", memory::USER.start),
            "-Clink-arg=--export=__data_end".into(),
            MARK_UNKNOWN_LINES.into(),
            format!("-Copt-level={}", self.opt_level),
        ];
        rustflags.extend(PROFILE_AS_FLAGS.iter().chain(self.flags).map(|&flag| flag.into()));
        Recipe { profile, rustflags }
    }
}
