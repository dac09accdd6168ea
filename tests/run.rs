//! `run`, without a browser. The page's own tests are in `tools/cargo-uw8/page`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tungstenite::client::IntoClientRequest;
use tungstenite::{Message, WebSocket};

use crate::support::{Run, Sandbox};

const PATIENCE: Duration = Duration::from_secs(120);

/// A cart that clears the screen to a colour.
fn clearing(color: &str) -> String {
    format!(
        r#"(import "env" "cls" (func $cls (param i32))) (import "env" "memory" (memory 4))
           (global $count (mut i32) (i32.const 0))
           (func (export "upd")
             (global.set $count (i32.add (global.get $count) (i32.const 1)))
             (call $cls {color}))"#
    )
}

struct Server {
    child: Child,
    host: String,
}

impl Server {
    fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        let mut command = sandbox.command(&format!("run --port 0 {arguments}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let host = lines.find_map(|line| Some(line.split_once("http://")?.1.split_once('/')?.0.to_owned())).unwrap();
        Self { child, host }
    }

    fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// The status code for a request with these headers.
    fn get(&self, path: &str, headers: &str) -> u16 {
        let (mut stream, mut response) = (self.connect(), String::new());
        write!(stream, "GET {path} HTTP/1.1\r\n{headers}\r\n\r\n").unwrap();
        stream.read_to_string(&mut response).unwrap();
        response.split(' ').nth(1).unwrap().parse().unwrap()
    }

    fn socket(&self, path: &str) -> Socket {
        let request = format!("ws://{}{path}", self.host).into_client_request().unwrap();
        Socket(tungstenite::client(request, self.connect()).unwrap().0)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

struct Socket(WebSocket<TcpStream>);

impl Socket {
    fn reply(&mut self) -> (Value, Vec<u8>) {
        let json = serde_json::from_slice(&self.0.read().unwrap().into_data()).unwrap();
        (json, self.0.read().unwrap().into_data().into())
    }

    fn frame(&mut self, frame: u32) -> (Value, Vec<u8>) {
        self.0.send(Message::text(json!({ "frame": frame }).to_string())).unwrap();
        self.reply()
    }

    /// The first status that is wanted.
    fn until(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        let start = std::time::Instant::now();
        let statuses = std::iter::repeat_with(|| self.reply().0);
        statuses.take_while(|_| start.elapsed() < PATIENCE).find(wanted).expect("the status never came")
    }

    fn until_version(&mut self, version: u64) -> u64 {
        self.until(|status| status["version"].as_u64() >= Some(version))["version"].as_u64().unwrap()
    }
}

#[test]
fn only_its_own_page_is_answered_and_no_file_is_served() {
    let sandbox = Sandbox::with_carts(&["stripes.wat"]);
    let server = Server::start(&sandbox, "stripes.wat --effort 0");
    let (address, port) = server.host.split_once(':').unwrap();
    assert_eq!(address, "127.0.0.1");
    let own = format!("Host: {}", server.host);
    assert_eq!(server.get("/", &own), 200);
    assert_eq!(server.get("/main.js", &format!("host: localhost:{port}\r\norigin: http://localhost:{port}")), 200);
    for host in [format!("Host: other.example:{port}"), "Host: 127.0.0.1:1".into(), "Accept: */*".into()] {
        assert_eq!(server.get("/", &host), 403, "{host}");
    }
    for origin in ["http://other.example", "http://127.0.0.1:1", "null"] {
        let headers = format!("{own}\r\nOrigin: {origin}\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==");
        assert_eq!(server.get("/status", &headers), 403, "{origin}");
    }
    for path in ["/stripes.wat", "/../stripes.wat", "/package.json"] {
        assert_eq!(server.get(path, &own), 404, "{path}");
    }
    sandbox.run(&format!("run stripes.wat --port {port}")).exits(2).says("name another");
}

#[test]
fn a_file_is_reloaded_through_errors_and_traps() {
    let sandbox = Sandbox::empty();
    sandbox.write("a.wat", "(func");
    let server = Server::start(&sandbox, "a.wat --effort 0");
    let (mut status, mut picture) = (server.socket("/status"), server.socket("/picture"));
    status.until(|status| status["error"].as_str().is_some_and(|error| error.contains("a.wat:1:6")));

    sandbox.write("a.wat", clearing("(i32.div_u (i32.const 1) (i32.const 0))"));
    let version = status.until_version(1);
    assert_eq!(picture.frame(0).0["fault"], "`upd` failed in frame 0: it divided an integer by zero");

    // As editors save: the file is gone for a moment.
    std::fs::remove_file(sandbox.path("a.wat")).unwrap();
    status.until(|status| status["error"].as_str().is_some_and(|error| error.contains("no file a.wat")));
    sandbox.write("a.wat", clearing("(i32.load (i32.const 0x48))"));
    status.until_version(version + 1);
    assert_eq!([5, 200, 3].map(|frame| picture.frame(frame).1[0]), [5, 200, 3]);
}

#[test]
fn no_control_code_reaches_the_page() {
    let sandbox = Sandbox::empty();
    let name = "a\u{202e}\x1b.wat";
    // It writes an escape and a line break to the debug console.
    let cart = r#"(import "env" "printChar" (func $print (param i32)))
                  (func (export "upd") (call $print (i32.const 0x0a1b4106)))"#;
    sandbox.write(name, cart);
    let server = Server::start(&sandbox, &format!("{name} --effort 0"));
    let mut status = server.socket("/status");
    assert_eq!(status.until(|status| status["version"] == 1)["name"], "a\u{fffd}\u{fffd}.wat");
    assert_eq!(server.socket("/picture").frame(0).0["log"], "A\u{fffd}\n");
    sandbox.write(name, r#"(import "env" "\1b]0;\c2\9b" (func))"#);
    let error = status.until(|status| status["error"].is_string())["error"].to_string();
    assert!(error.contains("env.\u{fffd}]0;\u{fffd}"), "{error}");
}

#[test]
fn a_step_runs_one_frame_and_going_back_starts_afresh() {
    let sandbox = Sandbox::empty();
    sandbox.write("a.wat", clearing("(global.get $count)"));
    let server = Server::start(&sandbox, "a.wat --effort 0");
    server.socket("/status").until_version(1);
    let mut picture = server.socket("/picture");
    assert_eq!([0, 1, 1, 2, 0].map(|frame| picture.frame(frame).1[0]), [1, 2, 2, 3, 1]);
}

#[test]
fn a_save_cancels_the_search_and_new_modules_and_settings_are_noticed() {
    let sandbox = Sandbox::project();
    let server = Server::start(&sandbox, "--time 100000");
    let (mut status, mut picture) = (server.socket("/status"), server.socket("/picture"));
    status.until(|status| status["phase"]["done"].as_f64() > Some(0.0));

    sandbox
        .write("src/lib.rs", "#![no_std]\nmod color;\nmicrow8::intro!(upd);\nfn upd() { microw8::cls(color::BACK) }");
    status.until(|status| status["error"].as_str().is_some_and(|error| error.contains("not found for module")));
    sandbox.write("shared data/back.txt", "41");
    sandbox.write("src/color.rs", r#"pub const BACK: i32 = include!("../shared data/back.txt");"#);
    let second = status.until(|status| status["error"].is_null() && status["phase"]["done"].as_f64() > Some(0.0));
    assert_eq!(picture.frame(0).1[0], 41);

    sandbox.write("shared data/back.txt", "142");
    status.until_version(second["version"].as_u64().unwrap() + 1);
    assert_eq!(picture.frame(0).1[0], 142);
    sandbox.replace("Cargo.toml", "budget = 256", "budget = 64");
    status.until(|status| status["budget"] == 64);
}

#[test]
fn the_report_on_a_large_cart_stays_small() {
    let sandbox = Sandbox::empty();
    let lines: String = (0..5000).map(|line| format!("(drop (f32.const {line}.1))\n")).collect();
    sandbox.write("a.wat", format!(r#"(func (export "upd") {lines})"#));
    let server = Server::start(&sandbox, "a.wat --effort 0");
    let mut status = server.socket("/status");
    let report = std::iter::repeat_with(|| status.reply().1).find(|report| !report.is_empty()).unwrap();
    assert!(report.len() < 400_000 && String::from_utf8(report).unwrap().contains("the dearest 1000 lines"));
}

#[test]
fn a_broken_cart_is_refused() {
    let sandbox = Sandbox::empty();
    sandbox.write("cut.uw8", [2, 77]);
    sandbox.run("run cut.uw8 --port 0").exits(2).says("cannot load cut.uw8");
}

#[test]
fn without_the_official_player_it_says_where_to_get_it() {
    let sandbox = Sandbox::with_carts(&["stripes.wat"]);
    let run = Run::of(sandbox.command("run stripes.wat --uw8").env("PATH", sandbox.path("")));
    run.exits(2).says("not on PATH; get it from https://exoticorn.github.io/microw8/");
}

#[cfg(unix)]
#[test]
fn the_official_player_gets_each_save_and_ends_the_run() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::empty();
    let cart = |color| {
        let wasm = wat::parse_str(clearing(color)).unwrap();
        uw8_cart::pack(&wasm, uw8_cart::Compression::Fast).unwrap().cart
    };
    sandbox.write("a.uw8", cart("(i32.const 1)"));
    sandbox.write("next.uw8", cart("(i32.const 200)"));
    // It saves the next version itself, and waits for that to arrive.
    let player = r#"#!/bin/sh
        [ "$1 $2" = "run --watch" ] || exit 0
        cmp "$3" a.uw8 && cp next.uw8 a.uw8 || exit 1
        for try in $(seq 600); do cmp -s "$3" next.uw8 && printf 'reloaded\033\n' && exit 0; sleep 0.1; done
        exit 1"#;
    sandbox.write("bin/uw8", player);
    std::fs::set_permissions(sandbox.path("bin/uw8"), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    Run::of(sandbox.command("run a.uw8 --uw8").env("PATH", path)).succeeds().says("reloaded\u{fffd}");
}
