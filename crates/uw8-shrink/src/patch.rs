//! Builds an edited copy of a function.

use std::ops::Range;

use crate::analysis::View;
use crate::ir::{Code, Func, Instr, Label, Ty, Var};

/// Edits that do not overlap, in terms of the positions before any of them.
pub struct Patch<'a> {
    view: View<'a>,
    /// The new function, as yet without code.
    pub func: Func,
    edits: Vec<(Range<usize>, Code)>,
}

impl<'a> View<'a> {
    pub fn patch(&self) -> Patch<'a> {
        Patch { view: *self, func: self.func.without_code(), edits: Vec::new() }
    }

    /// The function with one range replaced.
    pub fn replaced(&self, range: Range<usize>, code: impl IntoIterator<Item = Instr>) -> Option<Func> {
        self.patch().replace(range, code).finish()
    }

    pub fn instr(&self, at: usize) -> Instr {
        self.func.code[at]
    }

    /// A copy of some code.
    pub fn keep(&self, range: Range<usize>) -> impl Iterator<Item = Instr> + use<'a> {
        self.func.code[range].iter().copied()
    }

    /// A copy of some code for a new place, where further moves may apply to it.
    pub fn take(&self, range: Range<usize>) -> impl Iterator<Item = Instr> + use<'a> {
        self.keep(range).map(|instr| Instr { touched: true, ..instr })
    }
}

impl Patch<'_> {
    /// Edits at the same gap take effect in the order in which they are made, insertions first.
    pub fn replace(&mut self, range: Range<usize>, code: impl IntoIterator<Item = Instr>) -> &mut Self {
        self.edits.push((range, code.into_iter().collect()));
        self
    }

    pub fn set(&mut self, at: usize, code: impl IntoIterator<Item = Instr>) -> &mut Self {
        self.replace(at..at + 1, code)
    }

    pub fn insert(&mut self, gap: usize, code: impl IntoIterator<Item = Instr>) -> &mut Self {
        self.replace(gap..gap, code)
    }

    pub fn remove(&mut self, range: Range<usize>) -> &mut Self {
        self.replace(range, [])
    }

    pub fn new_var(&mut self, ty: Ty) -> Option<Var> {
        self.func.new_var(ty)
    }

    pub fn new_label(&mut self) -> Label {
        self.func.new_label()
    }

    /// The edited function, or nothing if there are no edits or some overlap.
    pub fn finish(&mut self) -> Option<Func> {
        let old = &self.view.func.code;
        self.edits.sort_by_key(|(range, _)| (range.start, range.end));
        if self.edits.is_empty() || self.edits.windows(2).any(|pair| pair[0].0.end > pair[1].0.start) {
            return None;
        }
        let mut code = Code::with_capacity(old.len() + self.edits.iter().map(|edit| edit.1.len()).sum::<usize>());
        let mut copied = 0;
        for (range, new) in &self.edits {
            code.extend_from_slice(&old[copied..range.start]);
            if let Some(before) = code.last_mut() {
                before.touched = true;
            }
            let origin = old[range.end.max(range.start + 1) - 1].origin;
            code.extend(new.iter().map(|instr| Instr {
                origin: if instr.origin == Instr::NO_ORIGIN { origin } else { instr.origin },
                ..*instr
            }));
            copied = range.end;
        }
        code.extend_from_slice(&old[copied..]);
        let mut func = self.func.without_code();
        func.code = code;
        Some(func)
    }
}
