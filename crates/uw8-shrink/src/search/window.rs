//! What is scored while one function of a large cart is searched.

use crate::ir::{Program, Writer};

/// One function of a large cart, with the bytes around it.
#[derive(Clone)]
pub struct Window {
    pub id: u32,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

pub fn windows(program: &Program, ids: &[u32]) -> Vec<Window> {
    const BEFORE: usize = 768;
    const AFTER: usize = 256;
    let (mut writer, mut bytes) = (Writer::default(), Vec::new());
    writer.number(program);
    let mut ranges = vec![0..0; program.funcs.len()];
    for (id, func) in program.live_funcs() {
        let start = bytes.len();
        writer.func(program, func, &mut bytes);
        ranges[id as usize] = start..bytes.len();
    }
    let window = |&id: &u32| {
        let range = &ranges[id as usize];
        let (before, after) =
            (range.start.saturating_sub(BEFORE)..range.start, range.end..bytes.len().min(range.end + AFTER));
        Window { id, before: bytes[before].to_vec(), after: bytes[after].to_vec() }
    };
    ids.iter().map(window).collect()
}
