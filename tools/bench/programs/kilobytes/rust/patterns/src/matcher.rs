//! Compiles a syntax tree by Ken Thompson's construction, and runs it by backtracking. As in Russ Cox's RE2, no
//! instruction is tried twice at one position, which bounds the time.

use alloc::vec;
use alloc::vec::Vec;

use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};
use regex_syntax::is_word_byte;

const LONGEST_PROGRAM: usize = 200;
const MOST_PENDING: usize = 500;
pub const GROUPS: usize = 5;

/// Where the match, and then each group, starts and ends.
pub type Spans = [[usize; 2]; GROUPS];

enum Instruction<'a> {
    Byte(u8),
    Class(&'a Class),
    Look(Look),
    Save { group: usize, end: usize },
    Either(usize, usize),
    Accept,
}

/// Every instruction comes with the index of the next one.
pub struct Program<'a> {
    code: Vec<(Instruction<'a>, usize)>,
    entry: usize,
}

impl<'a> Program<'a> {
    /// Gives `None` for a pattern that needs too many instructions.
    pub fn new(tree: &'a Hir) -> Option<Self> {
        let mut program = Program { code: vec![(Instruction::Accept, 0)], entry: 0 };
        program.entry = program.group(0, tree, 0)?;
        Some(program)
    }

    pub fn size(&self) -> usize {
        self.code.len()
    }

    fn emit(&mut self, instruction: Instruction<'a>, next: usize) -> Option<usize> {
        self.code.push((instruction, next));
        (self.size() <= LONGEST_PROGRAM).then(|| self.size() - 1)
    }

    /// Compiles from the end backwards: `next` is what follows the tree, and the result is where it begins.
    fn compile(&mut self, tree: &'a Hir, next: usize) -> Option<usize> {
        match tree.kind() {
            HirKind::Empty => Some(next),
            HirKind::Literal(text) => text.0.iter().try_rfold(next, |next, &b| self.emit(Instruction::Byte(b), next)),
            HirKind::Class(class) => self.emit(Instruction::Class(class), next),
            HirKind::Look(look) => self.emit(Instruction::Look(*look), next),
            HirKind::Capture(capture) => self.group(capture.index as usize, &capture.sub, next),
            HirKind::Repetition(repetition) => self.repeat(repetition, next),
            HirKind::Concat(parts) => parts.iter().try_rfold(next, |next, part| self.compile(part, next)),
            HirKind::Alternation(choices) => {
                let (last, others) = choices.split_last()?;
                others.iter().try_rfold(self.compile(last, next)?, |rest, choice| {
                    let first = self.compile(choice, next)?;
                    self.emit(Instruction::Either(first, rest), 0)
                })
            }
        }
    }

    fn group(&mut self, group: usize, tree: &'a Hir, next: usize) -> Option<usize> {
        let close = self.emit(Instruction::Save { group, end: 1 }, next)?;
        let body = self.compile(tree, close)?;
        self.emit(Instruction::Save { group, end: 0 }, body)
    }

    fn repeat(&mut self, Repetition { min, max, greedy, sub }: &'a Repetition, next: usize) -> Option<usize> {
        let choice = |more| if *greedy { Instruction::Either(more, next) } else { Instruction::Either(next, more) };
        let tail = match *max {
            Some(max) => (*min..max).try_fold(next, |rest, _| {
                let more = self.compile(sub, rest)?;
                self.emit(choice(more), 0)
            })?,
            None => {
                let fork = self.emit(choice(next), 0)?;
                self.code[fork].0 = choice(self.compile(sub, fork)?);
                fork
            }
        };
        (0..*min).try_fold(tail, |rest, _| self.compile(sub, rest))
    }

    /// The leftmost match from `from` on, in a text of ASCII.
    pub fn find(&self, text: &[u8], from: usize) -> Result<Option<Spans>, &'static str> {
        let mut tried = vec![[0u8; LONGEST_PROGRAM / 8]; text.len() + 1];
        for start in from..=text.len() {
            let mut pending = vec![(self.entry, start, Spans::default())];
            while let Some((index, at, mut spans)) = pending.pop() {
                if tried[at][index / 8] & (1 << (index % 8)) != 0 {
                    continue;
                }
                tried[at][index / 8] |= 1 << (index % 8);
                let (ref instruction, next) = self.code[index];
                match *instruction {
                    Instruction::Accept => return Ok(Some(spans)),
                    Instruction::Byte(byte) if text.get(at) == Some(&byte) => pending.push((next, at + 1, spans)),
                    Instruction::Class(class) if text.get(at).is_some_and(|&byte| contains(class, byte)) => {
                        pending.push((next, at + 1, spans));
                    }
                    Instruction::Look(look) if holds(look, text, at) => pending.push((next, at, spans)),
                    Instruction::Save { group, end } => {
                        if let Some(span) = spans.get_mut(group) {
                            span[end] = at;
                        }
                        pending.push((next, at, spans));
                    }
                    Instruction::Either(..) if pending.len() > MOST_PENDING => {
                        return Err("The pattern branches too much.");
                    }
                    Instruction::Either(first, second) => pending.extend([(second, at, spans), (first, at, spans)]),
                    _ => {}
                }
            }
        }
        Ok(None)
    }
}

fn contains(class: &Class, byte: u8) -> bool {
    match class {
        Class::Bytes(class) => class.iter().any(|range| (range.start()..=range.end()).contains(&byte)),
        Class::Unicode(class) => class.iter().any(|range| (range.start()..=range.end()).contains(&byte.into())),
    }
}

fn holds(look: Look, text: &[u8], at: usize) -> bool {
    let (before, after) = (text[..at].last().copied(), text.get(at).copied());
    let (word_before, word_after) = (before.is_some_and(is_word_byte), after.is_some_and(is_word_byte));
    match look {
        Look::Start => before.is_none(),
        Look::End => after.is_none(),
        Look::StartLF | Look::StartCRLF => matches!(before, None | Some(b'\n')),
        Look::EndLF | Look::EndCRLF => matches!(after, None | Some(b'\n')),
        Look::WordAscii | Look::WordUnicode => word_before != word_after,
        Look::WordAsciiNegate | Look::WordUnicodeNegate => word_before == word_after,
        Look::WordStartAscii | Look::WordStartUnicode => !word_before && word_after,
        Look::WordEndAscii | Look::WordEndUnicode => word_before && !word_after,
        Look::WordStartHalfAscii | Look::WordStartHalfUnicode => !word_before,
        Look::WordEndHalfAscii | Look::WordEndHalfUnicode => !word_after,
    }
}
