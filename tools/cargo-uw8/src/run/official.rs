//! Plays in the official `uw8`, which reloads a file when it changes.

use std::io::ErrorKind;
use std::process::{Child, Command};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::state::Shared;
use crate::cli::Status;
use crate::link::MICROW8_SITE;

/// How often to look whether the player has been closed.
const PATIENCE: Duration = Duration::from_millis(100);

/// Fails before anything is built if there is no `uw8`.
pub fn check_present() -> Result<()> {
    match Command::new("uw8").arg("version").output() {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!(
            "the official `uw8` is not on PATH; get it from {MICROW8_SITE}, or leave out --uw8 to play in the browser"
        ),
        output => output.map(drop).context("cannot run `uw8`"),
    }
}

/// A player that ends with us.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

/// Hands each new cart to the player, until that is closed or Ctrl-C is pressed.
pub fn play(shared: &Shared) -> Result<Status> {
    let (interrupt, interrupted) = mpsc::channel();
    ctrlc::set_handler(move || _ = interrupt.send(()))?;
    // `uw8` quits when a file appears beside its cart and is gone again, so each cart is written a folder above.
    let folder = tempfile::tempdir()?;
    let (draft, watched) = (folder.path().join("next"), folder.path().join("watched"));
    std::fs::create_dir(&watched)?;
    let path = watched.join("cart.uw8");

    let (mut revision, mut handed, mut player) = (0, None, None);
    while interrupted.try_recv().is_err() {
        let state = shared.after(revision, PATIENCE);
        revision = state.revision;
        if let Some(cart) = state.cart.filter(|cart| handed.as_ref() != Some(cart)) {
            std::fs::write(&draft, &cart)
                .and_then(|()| std::fs::rename(&draft, &path))
                .context("cannot write the cart")?;
            handed = Some(cart);
            if player.is_none() {
                let child = Command::new("uw8").args(["run", "--watch"]).arg(&path).spawn();
                player = Some(Running(child.context("cannot run `uw8`")?));
            }
        }
        if let Some(Running(child)) = &mut player
            && let Some(status) = child.try_wait()?
        {
            // Ctrl-C reaches the player too, and may end it first.
            ensure!(status.success() || interrupted.recv_timeout(PATIENCE).is_ok(), "`uw8` failed ({status})");
            break;
        }
    }
    Ok(Status::Fine)
}
