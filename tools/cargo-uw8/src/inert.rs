//! Makes text from outside inert: a name, a line of source or a cart's output is shown, and never obeyed.
//!
//! There is a function for each place that text goes to. All of them go by [`is_control`].

use serde::Serialize;
use serde_json::Value;

/// Whether a terminal or a browser acts on a character: the C0 and C1 codes, the line and paragraph separators,
/// and the marks that change the direction of text.
fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text that stays on one line. A tab becomes spaces, and any other control code U+FFFD.
pub fn line(text: &str) -> String {
    text.replace('\t', "    ").replace(is_control, "\u{fffd}")
}

/// Text that keeps its line breaks and tabs.
pub fn lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c| is_control(c) && c != '\n' && c != '\t', "\u{fffd}")
}

/// Like [`lines`], but the sequences that choose a colour stay.
pub fn colored(text: &str) -> String {
    let mut pieces = text.split('\x1b');
    let mut result = lines(pieces.next().unwrap_or_default());
    for piece in pieces {
        result.push(if starts_with_color(piece) { '\x1b' } else { char::REPLACEMENT_CHARACTER });
        result += &lines(piece);
    }
    result
}

/// Whether what follows an escape is an SGR sequence for a colour or a weight. The others can hide text.
fn starts_with_color(text: &str) -> bool {
    let Some((parameters, _)) = text.strip_prefix('[').and_then(|rest| rest.split_once('m')) else { return false };
    if let Some(index) = parameters.strip_prefix("38;5;") {
        return index.parse::<u8>().is_ok();
    }
    parameters.split(';').all(|parameter| matches!(parameter.parse::<u8>(), Ok(0..=2 | 31..=37 | 90..=97)))
}

/// A line for an HTML element or a quoted attribute.
pub fn html(text: &str) -> String {
    html_escape::encode_quoted_attribute(&line(text)).into_owned()
}

/// A line for Markdown, in a table's cell too.
pub fn markdown(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '|' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '~' | '$' => format!("\\{c}"),
        _ => c.into(),
    };
    line(text).chars().map(escape).collect()
}

/// JSON that means the same, with the control codes escaped that JSON itself lets stand.
pub fn json(json: &str) -> String {
    let escape = |c: char| if is_control(c) && c != '\n' { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    json.chars().map(escape).collect()
}

/// A message for a page that shows its strings, each made inert by [`lines`].
pub fn message(message: &impl Serialize) -> serde_json::Result<String> {
    fn visit(value: &mut Value) {
        match value {
            Value::String(text) => *text = lines(text),
            Value::Array(items) => items.iter_mut().for_each(visit),
            Value::Object(fields) => fields.values_mut().for_each(visit),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
    let mut value = serde_json::to_value(message)?;
    visit(&mut value);
    Ok(value.to_string())
}
