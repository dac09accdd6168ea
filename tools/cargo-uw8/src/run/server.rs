//! Serves the page and its three sockets on 127.0.0.1. No request ever reaches the file system.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tungstenite::protocol::{Role, WebSocketConfig};
use tungstenite::{Message, WebSocket};

use super::play::{self, Instance, Picture, Sound};
use super::state::Shared;
use crate::cli::Status;
use crate::explain::html;
use crate::inert;

/// A fixed port lets a page that is still open find the next `run`.
const USUAL_PORT: u16 = 8088;
/// The most bytes in a request's head, and in a socket's message. Other local servers' cookies come along.
const MAX_REQUEST: usize = 64 << 10;
/// How long a connection may take to send its request, and how often an idle status socket is tried.
const PATIENCE: Duration = Duration::from_secs(10);

const SCRIPT: &str = "text/javascript";
/// Everything that is served, as path, type and contents.
const FILES: [(&str, &str, &str); 9] = [
    ("/", "text/html", include_str!("../../page/index.html")),
    ("/page.css", "text/css", include_str!("../../page/page.css")),
    ("/report.css", "text/css", html::STYLE),
    ("/main.js", SCRIPT, include_str!("../../page/main.js")),
    ("/pad.js", SCRIPT, include_str!("../../page/pad.js")),
    ("/panels.js", SCRIPT, include_str!("../../page/panels.js")),
    ("/screen.js", SCRIPT, include_str!("../../page/screen.js")),
    ("/socket.js", SCRIPT, include_str!("../../page/socket.js")),
    ("/sound.js", SCRIPT, include_str!("../../page/sound.js")),
];

/// The page runs its own scripts only, talks only to us, and cannot be framed or embedded.
const POLICY: &str = "Content-Security-Policy: default-src 'none'; script-src 'self'; connect-src 'self'; \
                      style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'; frame-ancestors 'none'\r\n\
                      Cross-Origin-Resource-Policy: same-origin\r\n\
                      X-Content-Type-Options: nosniff\r\n\
                      Cache-Control: no-store\r\n";

type Socket = WebSocket<TcpStream>;

/// Takes the given port, or else the usual one, or else any.
pub fn listen(port: Option<u16>) -> Result<TcpListener> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    match port {
        Some(port) => bind(port).with_context(|| format!("cannot use port {port}; name another, or 0 for any")),
        None => bind(USUAL_PORT).or_else(|_| bind(0)).context("cannot listen on 127.0.0.1"),
    }
}

/// Answers each connection on a thread of its own, until the process ends.
pub fn serve(listener: &TcpListener, shared: &Arc<Shared>) -> Result<Status> {
    let port = listener.local_addr()?.port();
    for stream in listener.incoming().flatten() {
        let shared = shared.clone();
        // A connection that fails concerns nobody else.
        thread::Builder::new().spawn(move || answer(stream, port, &shared)).ok();
    }
    Ok(Status::Fine)
}

fn answer(mut stream: TcpStream, port: u16, shared: &Shared) -> Result<()> {
    stream.set_nodelay(true)?;
    let head = read_head(&stream)?;
    let mut headers = [httparse::EMPTY_HEADER; 100];
    let mut request = httparse::Request::new(&mut headers);
    if request.parse(&head).is_err() {
        return respond(&mut stream, "400 Bad Request", "text/plain", "This is not HTTP.\n");
    }
    let header = |name: &str| {
        let found = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
        found.map(|header| String::from_utf8_lossy(header.value))
    };
    if !is_own(header("Host").as_deref(), header("Origin").as_deref(), port) {
        let text = format!("Only the page at http://127.0.0.1:{port}/ is answered.\n");
        return respond(&mut stream, "403 Forbidden", "text/plain", &text);
    }
    let path = request.path.and_then(|path| path.split('?').next()).filter(|_| request.method == Some("GET"));
    match (path, header("Sec-WebSocket-Key")) {
        (Some("/status"), Some(key)) => tell_status(upgrade(stream, &key)?, shared),
        (Some("/picture"), Some(key)) => play::<Picture>(upgrade(stream, &key)?, shared),
        (Some("/sound"), Some(key)) => play::<Sound>(upgrade(stream, &key)?, shared),
        _ => match FILES.iter().find(|(own, ..)| Some(*own) == path) {
            Some((_, kind, contents)) => respond(&mut stream, "200 OK", kind, contents),
            None => respond(&mut stream, "404 Not Found", "text/plain", "There is only the player here.\n"),
        },
    }
}

/// Whether a request is for us by name, and comes from our page or from no page. Any site can make a browser
/// connect to 127.0.0.1, or point a name of its own there.
fn is_own(host: Option<&str>, origin: Option<&str>, port: u16) -> bool {
    let Some(host) = host else { return false };
    let (name, given) = host.split_once(':').unwrap_or((host, "80"));
    matches!(name, "127.0.0.1" | "localhost")
        && given.parse() == Ok(port)
        && origin.is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
}

/// Reads up to the blank line. Nothing follows it before we answer.
fn read_head(stream: &TcpStream) -> Result<Vec<u8>> {
    stream.set_read_timeout(Some(PATIENCE))?;
    let (mut reader, mut head) = (BufReader::new(stream.take(MAX_REQUEST as u64)), Vec::new());
    while !head.ends_with(b"\r\n\r\n") {
        ensure!(reader.read_until(b'\n', &mut head)? > 0, "the request is cut short or too long");
    }
    stream.set_read_timeout(None)?;
    Ok(head)
}

fn respond(stream: &mut TcpStream, status: &str, kind: &str, body: &str) -> Result<()> {
    let head = format!("Content-Type: {kind}; charset=utf-8\r\nContent-Length: {}\r\nConnection: close", body.len());
    Ok(stream.write_all(format!("HTTP/1.1 {status}\r\n{POLICY}{head}\r\n\r\n{body}").as_bytes())?)
}

fn upgrade(mut stream: TcpStream, key: &str) -> Result<Socket> {
    let accept = tungstenite::handshake::derive_accept_key(key.as_bytes());
    let head = format!("Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: {accept}");
    stream.write_all(format!("HTTP/1.1 101 Switching Protocols\r\n{head}\r\n\r\n").as_bytes())?;
    let limits = WebSocketConfig::default().max_message_size(Some(MAX_REQUEST)).max_frame_size(Some(MAX_REQUEST));
    Ok(WebSocket::from_raw_socket(stream, Role::Server, Some(limits)))
}

/// Sends JSON, and then the bytes that go with it.
fn send(socket: &mut Socket, json: &impl serde::Serialize, payload: Vec<u8>) -> Result<()> {
    socket.write(Message::text(inert::message(json)?))?;
    Ok(socket.send(Message::binary(payload))?)
}

/// Sends the state whenever it changes, with the report if that is new.
fn tell_status(mut socket: Socket, shared: &Shared) -> Result<()> {
    let (mut revision, mut report) = (0, Arc::from(""));
    loop {
        let state = shared.after(revision, PATIENCE);
        let news = if Arc::ptr_eq(&state.report, &report) { "" } else { &state.report };
        send(&mut socket, &state, news.into())?;
        (revision, report) = (state.revision, state.report);
    }
}

fn play<T: Instance>(mut socket: Socket, shared: &Shared) -> Result<()> {
    let mut answer = play::answerer::<T>(shared);
    loop {
        if let Message::Text(request) = socket.read()? {
            let mut reply = answer(&serde_json::from_str(&request)?);
            let payload = std::mem::take(&mut reply.payload);
            send(&mut socket, &reply, payload)?;
        }
    }
}
