//! The results of `build` and `check`: a table, JSON, and GitHub's job summary.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anstyle::Style;
use anyhow::{Context, Result};
use serde_json::{Value, json};
use uw8_cart::Format;

use crate::cli::Status;
use crate::terminal::{self, BAD, GOOD};
use crate::{captures, files, inert};

/// What was found for one target.
pub struct Row {
    pub name: String,
    pub cart: Vec<u8>,
    /// The size in fractions of a byte.
    pub exact: f32,
    pub format: Format,
    pub budget: Option<usize>,
    /// Where the cart was written.
    pub path: Option<PathBuf>,
    pub warnings: Vec<String>,
    /// The per cent of the module's code that the trial ran.
    pub tried: Option<usize>,
    /// How the captures fared, if they were checked.
    pub captures: Option<captures::Outcome>,
}

impl Row {
    fn spare(&self) -> Option<i128> {
        self.budget.map(|budget| budget as i128 - self.cart.len() as i128)
    }

    fn is_within_budget(&self) -> bool {
        self.spare().is_none_or(|spare| spare >= 0)
    }

    fn matches_captures(&self) -> bool {
        self.captures.as_ref().is_none_or(captures::Outcome::passed)
    }

    pub fn passed(&self) -> bool {
        self.is_within_budget() && self.matches_captures()
    }

    fn to_json(&self) -> Value {
        json!({
            "name": self.name,
            "bytes": self.cart.len(),
            "fractional_bytes": (f64::from(self.exact) * 100.0).round() / 100.0,
            "budget": self.budget,
            "spare": self.spare(),
            "format": self.format as u8,
            "path": self.path,
            "warnings": self.warnings,
            "tried_percent": self.tried,
            "captures": self.captures.as_ref().map(|outcome| {
                json!({ "passed": outcome.passed(), "problems": outcome.problems, "recorded": outcome.recorded })
            }),
            "passed": self.passed(),
        })
    }
}

/// A column of the table. One that is empty in every row is left out.
struct Column {
    title: &'static str,
    is_number: bool,
    text: fn(&Row) -> Option<String>,
    /// Whether the cell passed, in a column that can fail.
    passed: Option<fn(&Row) -> bool>,
}

impl Column {
    const fn words(title: &'static str, text: fn(&Row) -> Option<String>) -> Self {
        Self { title, is_number: false, text, passed: None }
    }

    const fn number(title: &'static str, text: fn(&Row) -> Option<String>) -> Self {
        Self { is_number: true, ..Self::words(title, text) }
    }

    const fn judged(self, passed: fn(&Row) -> bool) -> Self {
        Self { passed: Some(passed), ..self }
    }

    fn cell(&self, row: &Row) -> String {
        (self.text)(row).map_or_else(|| "-".into(), |text| inert::line(&text))
    }
}

const RESULT_COLUMNS: [Column; 8] = [
    Column::words("name", |row| Some(row.name.clone())),
    Column::number("bytes", |row| Some(row.cart.len().to_string())),
    Column::number("exact", |row| Some(format!("{:.2}", row.exact))),
    Column::number("budget", |row| row.budget.map(|budget| budget.to_string())),
    Column::number("spare", |row| row.spare().map(|spare| spare.to_string())).judged(Row::is_within_budget),
    Column::words("size", |row| row.budget.map(|_| if row.is_within_budget() { "ok" } else { "over budget" }.into()))
        .judged(Row::is_within_budget),
    Column::number("tried", |row| row.tried.map(|percent| format!("{percent}%"))),
    Column::words("captures", |row| row.captures.as_ref().map(captures::Outcome::summary))
        .judged(Row::matches_captures),
];
const PATH_COLUMN: Column = Column::words("cart", |row| row.path.as_deref().map(files::shown));

fn used<'a>(columns: impl IntoIterator<Item = &'a Column>, rows: &[Row]) -> Vec<&'a Column> {
    columns.into_iter().filter(|column| rows.iter().any(|row| (column.text)(row).is_some())).collect()
}

/// Prints the table, or JSON, of a command that ends with `status`.
pub fn print(rows: &[Row], status: Status, as_json: bool) {
    if as_json {
        let carts: Vec<_> = rows.iter().map(Row::to_json).collect();
        terminal::print_json(format_args!("{:#}", json!({ "passed": status == Status::Fine, "carts": carts })));
        return;
    }
    let mut lines = vec![Vec::new(); rows.len() + 1];
    let columns = used(RESULT_COLUMNS.iter().chain([&PATH_COLUMN]), rows);
    for (index, column) in columns.iter().enumerate() {
        let style = |row| column.passed.map_or(Style::new(), |passed| if passed(row) { GOOD } else { BAD });
        let body = rows.iter().map(|row| (column.cell(row), style(row)));
        let cells: Vec<_> = [(column.title.to_owned(), Style::new().bold())].into_iter().chain(body).collect();
        let width = cells.iter().map(|(text, _)| text.chars().count()).max().unwrap_or(0);
        for (line, (text, style)) in lines.iter_mut().zip(cells) {
            line.push(match (column.is_number, index + 1 == columns.len()) {
                (true, _) => format!("{style}{text:>width$}{style:#}"),
                (false, false) => format!("{style}{text:width$}{style:#}"),
                (false, true) => format!("{style}{text}{style:#}"),
            });
        }
    }
    for line in lines {
        terminal::print_styled(line.join("  ") + "\n");
    }
}

/// Under GitHub Actions, appends the table to the job's summary.
pub fn add_to_job_summary(rows: &[Row]) -> Result<()> {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else { return Ok(()) };
    let columns = used(&RESULT_COLUMNS, rows);
    let line = |cell: &dyn Fn(&Column) -> String| {
        format!("| {} |\n", columns.iter().map(|column| cell(column)).collect::<Vec<_>>().join(" | "))
    };
    let mut table = format!("\n{}", line(&|column| column.title.into()));
    table += &line(&|column| if column.is_number { "---:" } else { "---" }.into());
    for row in rows {
        table += &line(&|column| inert::markdown(&column.cell(row)));
    }
    for problem in rows.iter().flat_map(|row| &row.captures).flat_map(|outcome| &outcome.problems) {
        table += &format!("\n- {}\n", inert::markdown(problem));
    }
    let append =
        File::options().append(true).create(true).open(&path).and_then(|mut file| file.write_all(table.as_bytes()));
    append.with_context(|| format!("cannot write the job summary to {}", path.display()))
}
