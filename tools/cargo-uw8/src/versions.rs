//! How the other versions of the official player differ from the one that we follow.

use anyhow::{Result, bail};

/// The version that the console follows, as the player's address spells it.
pub const CURRENT: &str = "v0.4.1";

/// Looks at the version in a player's address. It is an error if its carts are another program on the current player,
/// and gives a note if only some of them look or sound different there.
pub fn check(player: &str) -> Result<Option<String>> {
    let Some(version) = version_in(player) else { return Ok(None) };
    let refuse = |reason: &str| {
        bail!(
            "the link is for MicroW8 {version}, whose carts do not run on {CURRENT}: {reason}; \
             play it in a browser, or port its source to {CURRENT} and name that"
        )
    };
    let changes = match version {
        // These two have the same loader and platform.
        CURRENT | "v0.4.0" => return Ok(None),
        "v0.1pre1" | "v0.1pre2" => return refuse("their entry point is `tic(time)`, and not `upd()`"),
        "v0.1pre3" => return refuse("they number the platform's calls, and are compressed, in another way"),
        "v0.1pre4" => return refuse("they are compressed in another way, and their text has no control characters"),
        "v0.1pre5" | "v0.1.0" | "v0.1.1" | "v0.1.2" => {
            "memory at 0x48-0x70 holds the frame counter and the sound registers, and the control characters 4-7 and \
             30 have changed"
        }
        "v0.2.0-rc1" | "v0.2.0-rc2" | "v0.2.0-rc3" | "v0.2.0" | "v0.2.1" => {
            "the frame counter at 0x48 disturbs `isButtonTriggered`, control character 30 scales text, and an exported \
             `start` is called"
        }
        "v0.2.2" => "the frame counter at 0x48 disturbs `isButtonTriggered`, and control character 30 scales text",
        "v0.3.0" => "the frame counter at 0x48 disturbs `isButtonTriggered`",
        _ => "it may not do the same",
    };
    Ok(Some(format!("the link is for MicroW8 {version}, and its cart is taken as one for {CURRENT}, where {changes}")))
}

/// The folder that holds the player, if it is named like a version.
fn version_in(player: &str) -> Option<&str> {
    let path = player.split_once('?').map_or(player, |(path, _query)| path);
    let folder = path.trim_end_matches("index.html").trim_end_matches('/').rsplit('/').next()?;
    let is_version = folder.strip_prefix('v')?.starts_with(|c: char| c.is_ascii_digit()) && folder.contains('.');
    is_version.then_some(folder)
}
