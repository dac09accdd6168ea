//! A report as HTML, which needs no script. Every text from outside passes through `escape`.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};

use super::report::{Instruction, Report, UNTRIED};
use super::sources::Place;
use crate::inert::html as escape;
use crate::output::{Kind, Mark};

/// The styles of a report, which the player page shares.
pub const STYLE: &str = include_str!("../../page/report.css");
/// With more instructions than this a report is large: its functions start folded, and its lines do not unfold.
const LARGE: usize = 2000;
/// The most lines of a file that the player page shows.
const LIVE_LINES: usize = 1000;
/// The most accidents that it shows.
const LIVE_ACCIDENTS: usize = 50;

/// The file that holds a [`document`].
pub const FILE: Kind = Kind { name: "a report", extension: "html", mark: Mark::Text(is_document) };

fn is_document(text: &str) -> bool {
    text.starts_with("<!doctype html>\n") && text.contains("</style>\n<body class=\"explained\">\n")
}

/// A report as a whole file, which loads nothing.
pub fn document(report: &Report) -> String {
    let (name, verdict) = (escape(&report.name), report.verdict());
    let class = if report.budget.is_some_and(|budget| report.bytes > budget) { "bad" } else { "good" };
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{name}: {verdict}</title>
<style>{STYLE}</style>
<body class="explained">
<header><h1>{name}</h1><p class="{class}">{verdict}</p></header>
<main class="report">{}</main>
</body>
</html>
"#,
        Fragment::new(report, Use::File)
    )
}

/// Displays the contents of an element of the class `report`.
pub struct Fragment<'a> {
    report: &'a Report,
    is_large: bool,
    purpose: Use,
}

/// What a report is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    /// To be read at leisure, so complete.
    File,
    /// To be replaced on every save without holding up the picture, so of a bounded size.
    Live,
}

/// The attribute that colours a row, and the cell with its cost.
fn gauge(cost: f64, heat: f64) -> String {
    format!(r#"style="--heat:{heat:.2}"><b class="cost">{cost:.2}</b>"#)
}

/// Text in which backticks mark code.
fn prose(text: &str) -> String {
    let tags = ["<code>", "</code>"].into_iter().cycle();
    let text = escape(text);
    let mut pieces = text.split('`');
    pieces.next().into_iter().chain(tags.zip(pieces).flat_map(<[&str; 2]>::from)).collect()
}

fn mark(is_untried: bool) -> String {
    if is_untried {
        format!(r#"<span class="untried" title="The trial never reached this">{UNTRIED}</span>"#)
    } else {
        String::new()
    }
}

fn anchor(place: Place) -> String {
    format!("line-{}-{}", place.file, place.line)
}

/// A row of a listing, without its closing tag.
fn instruction(f: &mut Formatter<'_>, instruction: &Instruction, depth: usize) -> fmt::Result {
    let (gauge, text) = (gauge(instruction.cost, instruction.heat()), escape(&instruction.text));
    write!(
        f,
        r#"<div class="row" {gauge}<code>{:indent$}{text}{}</code><span class="hex">"#,
        "",
        mark(instruction.untried),
        indent = depth.min(12)
    )?;
    for (byte, &copied) in instruction.code.iter().zip(&instruction.copied) {
        if copied { write!(f, "<i>{byte:02x}</i> ") } else { write!(f, "{byte:02x} ") }?;
    }
    f.write_str("</span>")
}

impl<'a> Fragment<'a> {
    /// Prepares to display a report.
    pub fn new(report: &'a Report, purpose: Use) -> Self {
        Self { report, is_large: report.instructions().count() > LARGE, purpose }
    }

    fn source(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut by_place: HashMap<_, Vec<_>> = HashMap::new();
        self.report.instructions().for_each(|it| by_place.entry(it.place).or_default().push(it));
        let heat = self.report.line_heat();
        let flags: HashMap<_, _> = self.report.accidents.iter().rev().map(|it| (it.place, it)).collect();
        for (file, source) in self.report.files.iter().enumerate() {
            let cost: f64 = source.lines.iter().map(|line| line.cost).sum();
            let path = escape(&source.path);
            writeln!(f, r#"<section class="source"><h2>{path} <small>{cost:.2} bytes"#)?;
            let mut lines: Vec<_> = source.lines.iter().zip(1..).collect();
            if self.purpose == Use::Live && lines.len() > LIVE_LINES {
                lines.sort_by(|(a, _), (b, _)| b.cost.total_cmp(&a.cost));
                lines.truncate(LIVE_LINES);
                lines.sort_by_key(|&(_, number)| number);
                write!(f, "· the dearest {LIVE_LINES} lines")?;
            }
            let hint = if self.is_large { "" } else { " · click a line for its instructions" };
            writeln!(f, "{hint}</small></h2>")?;
            for (line, number) in lines {
                let place = Place { file, line: number };
                let (code, mark) = (escape(&line.text), mark(line.untried));
                let text = format!(r#"<span class="number">{number}</span><code>{code}{mark}</code>"#);
                let Some(instructions) = by_place.get(&Some(place)) else {
                    writeln!(f, r#"<div class="row free"><b class="cost"></b>{text}</div>"#)?;
                    continue;
                };
                let (id, gauge) = (anchor(place), gauge(line.cost, heat(line)));
                write!(f, r#"<details id="{id}"><summary class="row" {gauge}{text}"#)?;
                if let Some(accident) = flags.get(&Some(place)) {
                    write!(f, r##"<a class="flag" href="#savings" title="{}">cure</a>"##, escape(&accident.what))?;
                }
                f.write_str("</summary>")?;
                for own in instructions.iter().filter(|_| !self.is_large) {
                    instruction(f, own, 0)?;
                    f.write_str("</div>")?;
                }
                writeln!(f, "</details>")?;
            }
            writeln!(f, "</section>")?;
        }
        if self.report.files.is_empty() {
            return Ok(());
        }
        let rest = self.report.beside_lines();
        writeln!(f, r#"<p class="aside">{rest:.2} bytes are on no line: headers, data and the container.</p>"#)
    }

    fn accidents(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.report.accidents.is_empty() {
            return Ok(());
        }
        writeln!(f, r#"<section class="accidents" id="savings"><h2>Easy savings</h2>"#)?;
        let most = if self.purpose == Use::Live { LIVE_ACCIDENTS } else { usize::MAX };
        for accident in self.report.accidents.iter().take(most) {
            let gauge = gauge(accident.cost, (accident.cost / 16.0).min(1.0));
            write!(f, r#"<div class="row" {gauge}<p>{}"#, prose(&accident.what))?;
            if let Some(place) = accident.place {
                write!(f, r##" at <a href="#{}">{}</a>"##, anchor(place), escape(&self.report.show(place)))?;
            }
            writeln!(f, "<br><small>{}</small></p></div>", prose(&accident.cure))?;
        }
        writeln!(f, "</section>")
    }

    fn parts(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "<section><h2>Sections <small>{} bytes</small></h2>", self.report.bytes)?;
        for part in &self.report.parts {
            let gauge = gauge(part.cost, part.cost / self.report.bytes as f64);
            let unpacked = part.unpacked.map(|bytes| format!("{bytes} unpacked")).unwrap_or_default();
            writeln!(f, r#"<div class="row" {gauge}<p>{}</p><small>{unpacked}</small></div>"#, part.name)?;
        }
        writeln!(f, "</section>")
    }

    fn listing(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let open = if self.is_large { "" } else { " open" };
        writeln!(f, r#"<section class="listing"><h2>Instructions <small>faint bytes are copied</small></h2>"#)?;
        if self.is_large && self.purpose == Use::Live {
            return writeln!(
                f,
                r#"<p class="row">Too many to show here; <code>cargo uw8 explain</code> lists them.</p></section>"#
            );
        }
        for function in &self.report.functions {
            let (name, cost) = (escape(&function.name), function.cost);
            writeln!(f, "<details{open}><summary>{name} <small>{cost:.2} bytes</small></summary>")?;
            writeln!(
                f,
                r#"<div class="row free" {}<code>length and locals</code></div>"#,
                gauge(function.header, 0.0)
            )?;
            for own in &function.instructions {
                instruction(f, own, own.depth)?;
                if let Some(place) = own.place {
                    let (id, title, line) = (anchor(place), self.report.show(place), place.line);
                    write!(f, r##"<a class="number" href="#{id}" title="{}">{line}</a>"##, escape(&title))?;
                }
                writeln!(f, "</div>")?;
            }
            writeln!(f, "</details>")?;
        }
        writeln!(f, "</section>")
    }
}

impl Display for Fragment<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("<div>")?;
        self.source(f)?;
        if let Some(note) = self.report.untried_note() {
            writeln!(f, r#"<p class="aside">{note}</p>"#)?;
        }
        self.accidents(f)?;
        self.parts(f)?;
        f.write_str("</div>")?;
        self.listing(f)
    }
}
