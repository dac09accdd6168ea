//! Suggests the name that a mistyped one was meant to be.

use std::fmt;

/// Jaro-Winkler similarity from which two names look alike.
const ALIKE: f64 = 0.75;

/// The end of an error message: "; did you mean `x`?", or nothing when no name is close.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint(pub Option<String>);

impl Hint {
    /// Finds the known name most like `typed`, whatever the letter case.
    pub fn nearest(typed: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let typed = typed.to_lowercase();
        let scored = known.into_iter().map(|name| (strsim::jaro_winkler(&typed, &name.as_ref().to_lowercase()), name));
        let best = scored.filter(|(score, _)| *score >= ALIKE).max_by(|a, b| a.0.total_cmp(&b.0));
        Self(best.map(|(_, name)| name.as_ref().to_owned()))
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().map_or(Ok(()), |name| write!(f, "; did you mean `{name}`?"))
    }
}
