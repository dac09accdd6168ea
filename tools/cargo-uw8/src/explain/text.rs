//! A report for the terminal. What matters most comes last, where it stays in view.

use std::fmt::{self, Display, Formatter};

use anstyle::{Ansi256Color, Style};

use super::report::{Function, Report, UNTRIED};
use crate::inert;
use crate::terminal::{BAD, GOOD};

const HEADING: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
/// From cheap to dear: teal, green, olive, orange, red. Each can be read on black and on white.
const HEAT: [u8; 5] = [37, 71, 142, 208, 196];
const BAR_WIDTH: usize = 8;
/// The deepest indentation of the listing.
const MAX_DEPTH: usize = 8;

/// Displays a report with ANSI colours.
pub struct Text<'a>(pub &'a Report);

fn heat_style(heat: f64) -> Style {
    Ansi256Color(HEAT[((heat * HEAT.len() as f64) as usize).min(HEAT.len() - 1)]).on_default()
}

/// A cost and a bar, both in the colour of their heat.
fn gauge(cost: f64, heat: f64) -> String {
    let (style, eighths) = (heat_style(heat), (heat * BAR_WIDTH as f64 * 8.0).round() as usize);
    let bar = "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
    format!("{style}{cost:9.2} {bar:BAR_WIDTH$}{style:#}")
}

fn mark(is_untried: bool) -> char {
    if is_untried { UNTRIED } else { ' ' }
}

impl Text<'_> {
    fn function(&self, f: &mut Formatter<'_>, function: &Function) -> fmt::Result {
        writeln!(f, "{HEADING}{:9.2} {}{HEADING:#}", function.cost, inert::line(&function.name))?;
        writeln!(f, "{FAINT}{:9.2} {:BAR_WIDTH$} length and locals{FAINT:#}", function.header, "")?;
        let mut last = None;
        for instruction in &function.instructions {
            let text = "  ".repeat(instruction.depth.min(MAX_DEPTH)) + &inert::line(&instruction.text);
            write!(f, "{}{}{text:40}", gauge(instruction.cost, instruction.heat()), mark(instruction.untried))?;
            for (byte, &copied) in instruction.code.iter().zip(&instruction.copied) {
                let style = if copied { FAINT } else { Style::new() };
                write!(f, " {style}{byte:02x}{style:#}")?;
            }
            if let Some(place) = instruction.place.filter(|&place| last.replace(place) != Some(place)) {
                let gap = 3 * 5usize.saturating_sub(instruction.code.len());
                write!(f, "{:gap$}  {FAINT}{}{FAINT:#}", "", inert::line(&self.0.show(place)))?;
            }
            writeln!(f)?;
        }
        writeln!(f)
    }

    fn source(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let heat = self.0.line_heat();
        for file in &self.0.files {
            let cost: f64 = file.lines.iter().map(|line| line.cost).sum();
            writeln!(f, "{HEADING}{cost:9.2} {}{HEADING:#}", inert::line(&file.path))?;
            for (line, number) in file.lines.iter().zip(1..) {
                let (gauge, style) = match line.cost {
                    0.0 => (" ".repeat(10 + BAR_WIDTH), FAINT),
                    cost => (gauge(cost, heat(line)), Style::new()),
                };
                let (mark, text) = (mark(line.untried), inert::line(&line.text));
                writeln!(f, "{gauge}{FAINT}{number:4}{FAINT:#}{mark} {style}{text}{style:#}")?;
            }
            writeln!(f)?;
        }
        if self.0.files.is_empty() {
            return Ok(());
        }
        writeln!(f, "{:9.2} on no line: headers, data and the container\n", self.0.beside_lines())
    }
}

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let report = self.0;
        report.functions.iter().try_for_each(|function| self.function(f, function))?;
        self.source(f)?;
        if let Some(note) = report.untried_note() {
            writeln!(f, "{:9} {note}\n", "")?;
        }
        if !report.accidents.is_empty() {
            writeln!(f, "{HEADING}{:9} Easy savings{HEADING:#}", "")?;
            for accident in &report.accidents {
                let place = accident.place.map(|place| format!(" at {}", inert::line(&report.show(place))));
                let (style, place) = (heat_style(accident.cost / 16.0), place.unwrap_or_default());
                writeln!(f, "{style}{:9.2}{style:#} {}{place}", accident.cost, inert::line(&accident.what))?;
                writeln!(f, "{:9} {FAINT}cure:{FAINT:#} {}", "", inert::line(&accident.cure))?;
            }
            writeln!(f)?;
        }
        for part in &report.parts {
            let unpacked = part.unpacked.map(|bytes| format!(" {FAINT}({bytes} unpacked){FAINT:#}"));
            let gauge = gauge(part.cost, part.cost / report.bytes as f64);
            writeln!(f, "{gauge} {}{}", part.name, unpacked.unwrap_or_default())?;
        }
        let style = if report.budget.is_some_and(|budget| report.bytes > budget) { BAD } else { GOOD };
        let (total, name) = (report.bytes as f64, inert::line(&report.name));
        writeln!(f, "{HEADING}{total:9.2} {name}:{HEADING:#} {style}{}{style:#}", report.verdict())
    }
}
