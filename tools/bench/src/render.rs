//! The time of a frame on our console, on the official runtime under Node, and by the native player's method.

use anyhow::{Context, Result, anyhow};
use uw8_official::{Request, Times};

use crate::corpus::{Cart, Corpus};
use crate::native;

/// The work of a cart's timed frames, in one round.
const WORK: u64 = 1_000_000_000;
/// The first frames are not timed, since Node starts with its quick compiler.
const WARM_UP: u32 = 4;
/// A cart is heavy if a frame takes longer than this many milliseconds.
const HEAVY: f64 = 8.0;
const PEERS: [&str; 2] = ["Node", "native"];

/// Time frames beside the official runtime under Node and the native player's method
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    corpus: Corpus,
    /// How often the three take turns; each frame counts with its shortest time
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

/// Milliseconds a frame: ours, then the peers'.
struct Row {
    name: String,
    picture: [f64; 3],
    sound: [f64; 3],
}

impl Row {
    fn total(&self, runtime: usize) -> f64 {
        self.picture[runtime] + self.sound[runtime]
    }

    fn speedup(&self, peer: usize) -> f64 {
        self.total(peer + 1) / self.total(0)
    }
}

pub fn run(args: &Args) -> Result<()> {
    println!("{:24}{:>27}{:>27}{:>16}", "", "picture, ms a frame", "sound, ms a frame", "both, faster");
    let runtimes = format!("{:>9}{:>9}{:>9}", "ours", PEERS[0], PEERS[1]);
    println!("{:24}{runtimes}{runtimes}{:>8}{:>8}", "cart", PEERS[0], PEERS[1]);
    let mut rows = Vec::new();
    for cart in args.corpus.carts()? {
        let row = measure(args, &cart).with_context(|| cart.name.clone())?;
        let times: String = row.picture.iter().chain(&row.sound).map(|time| format!("{time:9.4}")).collect();
        println!("{:24}{times}{:7.2}x{:7.2}x", row.name, row.speedup(0), row.speedup(1));
        rows.push(row);
    }
    println!();
    for (peer, name) in PEERS.iter().enumerate() {
        let heavy: Vec<_> = rows.iter().filter(|row| row.total(peer + 1) > HEAVY).collect();
        if !heavy.is_empty() {
            let means = [0, 1].map(|peer| geometric_mean(heavy.iter().map(|row| row.speedup(peer))));
            print!("{} carts take over {HEAVY} ms on {name}; geometric mean ", heavy.len());
            println!("{:.2}x {}, {:.2}x {}", means[0], PEERS[0], means[1], PEERS[1]);
        }
    }
    for (peer, name) in PEERS.iter().enumerate() {
        if let Some(row) = rows.iter().min_by(|a, b| a.speedup(peer).total_cmp(&b.speedup(peer))) {
            println!("worst against {name}: {}, {:.2}x", row.name, row.speedup(peer));
        }
    }
    Ok(())
}

fn measure(Args { corpus, rounds }: &Args, cart: &Cart) -> Result<Row> {
    let (font, frames) = (corpus.font()?, WARM_UP + cart.frames_for(WORK)?.clamp(4, 300));
    let request = Request { frames: [frames - 1].into(), ..Request::first(frames) };
    let mut runs: [Vec<Times>; 3] = Default::default();
    for _ in 0..*rounds {
        runs[0].push(request.on_ours(&font, &cart.bytes)?.milliseconds);
        runs[1].push(request.on_official(&corpus.microw8, &cart.bytes)?.milliseconds);
        runs[2].push(native::time(&corpus.microw8, &cart.bytes, frames).map_err(|error| anyhow!("{error:#}"))?);
    }
    let mean = |part: fn(&Times) -> &[f64]| {
        runs.each_ref().map(|runs| {
            let shortest = |frame| runs.iter().map(|run| part(run)[frame as usize]).fold(f64::INFINITY, f64::min);
            (WARM_UP..frames).map(shortest).sum::<f64>() / f64::from(frames - WARM_UP)
        })
    };
    Ok(Row { name: cart.name.clone(), picture: mean(|times| &times.upd), sound: mean(|times| &times.snd) })
}

fn geometric_mean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}
