//! Plays in the official `uw8`, which reloads a file when it changes.

use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::Path;
use std::process::{Child, Command};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::state::Shared;
use crate::cli::Status;
use crate::link::MICROW8_SITE;
use crate::terminal;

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
struct Running {
    child: Child,
    /// Passes on what it prints.
    relay: Option<JoinHandle<()>>,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

/// Starts the player. It prints a cart's debug output as it comes, so what it prints goes through us.
fn start(cart: &Path) -> io::Result<Running> {
    let (reader, writer) = io::pipe()?;
    let mut command = Command::new("uw8");
    let child = command.args(["run", "--watch"]).arg(cart).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    let relay = thread::spawn(move || {
        for line in BufReader::new(reader).split(b'\n').map_while(Result::ok) {
            terminal::log(&format!("{}\n", String::from_utf8_lossy(&line)));
        }
    });
    Ok(Running { child, relay: Some(relay) })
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
                player = Some(start(&path).context("cannot run `uw8`")?);
            }
        }
        if let Some(Running { child, relay }) = &mut player
            && let Some(status) = child.try_wait()?
        {
            // Its last words may say why it ended.
            relay.take().map(JoinHandle::join);
            // Ctrl-C reaches the player too, and may end it first.
            ensure!(status.success() || interrupted.recv_timeout(PATIENCE).is_ok(), "`uw8` failed ({status})");
            break;
        }
    }
    Ok(Status::Fine)
}
