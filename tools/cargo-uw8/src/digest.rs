//! Digests, by which stored results know what they belong to. Files hold them, so they never change.

use sha2::{Digest, Sha256};

/// SHA-256 over each part's length and bytes, in hexadecimal.
pub fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    format!("{:x}", hash.finalize())
}

/// The first digits of a text's digest, which tell it from other texts where nobody forges one.
pub fn short_digest(text: &str) -> String {
    digest([text.as_bytes()])[..12].to_owned()
}
