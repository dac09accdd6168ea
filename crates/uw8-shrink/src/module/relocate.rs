//! Moves a table to an address that is cheaper to write: above all to the 64 bytes below the registers.

use std::sync::Arc;

use uw8_cart::api::memory;

use super::data::Footprint;
use super::edit_funcs;
use crate::dice::Dice;
use crate::ir::num::ADD;
use crate::ir::{Instr, Op, Program, Segment, Span, seq};

/// Tables this near each other move together, as they share a data segment.
const NEAR: u32 = 16;

/// The program must be annotated, and its data trimmed.
pub fn relocate(program: &Program, dice: &mut Dice) -> Option<Program> {
    let footprint = Footprint::of(program, |_| true).filter(|_| program.pinned.is_none())?;
    let spans: Vec<_> = footprint.spans().chain(program.data.iter().map(Segment::span)).collect();
    let mut table = dice.pick(spans.iter().copied().filter(|&span| span.is_private()))?;
    let margin = dice.one_of(&[0, NEAR, memory::SIZE]);
    let joins = |table: Span, span: Span| {
        span.overlaps(table)
            || table.hull(span).is_private()
                && span.overlaps(Span::of(table.start.saturating_sub(margin)..table.end + margin))
    };
    while let Some(&span) = spans.iter().find(|&&span| !table.contains(span) && joins(table, span)) {
        table = table.hull(span);
    }
    let length = table.end - table.start;
    let cheap = dice.cheap_byte() | dice.one_of(&[0, table.start >> 7 & 0x7f]) << 7 | (5 + dice.below(11) as u32) << 14;
    let start = match memory::LOW_USER.end.checked_sub(length) {
        Some(room) => dice.one_of(&[0, cheap & 0x3f, table.start & 0x3f]).min(room),
        None => dice.one_of(&[cheap, cheap & !0x7f]),
    };
    let target = Span::of(start..start + length);
    let is_free = spans.iter().all(|&span| table.contains(span) || !span.overlaps(target));
    (table.is_private() && target.is_private() && is_free && target != table).then_some(())?;

    let shift = target.start.wrapping_sub(table.start);
    let shifted = |span: Span| Span::of(span.start.wrapping_add(shift)..span.end.wrapping_add(shift));
    let mut result = program.clone();
    for segment in Arc::make_mut(&mut result.data).iter_mut().filter(|segment| table.contains(segment.span())) {
        segment.address = shifted(segment.span()).start;
    }
    let mut sound = true;
    edit_funcs(&mut result, |_, view| {
        let mut patch = view.patch();
        for at in (1..view.len()).filter(|&at| Footprint::counts(view.op(at)) && view.instr(at).reach.overlaps(table)) {
            let mut instr = Instr { reach: shifted(view.instr(at).reach), touched: true, ..view.instr(at) };
            // An access that may leave the memory would trap in other cases. A call's reach is only known inside it.
            sound &= instr.safe || matches!(instr.op, Op::Api(_)) && table.contains(view.instr(at).reach);
            let mut added = shift;
            if let Op::Load(_, offset) | Op::Store(_, offset) = &mut instr.op {
                let sum = offset.wrapping_add(shift);
                (*offset, added) = if sum as i32 >= 0 { (sum, 0) } else { (0, sum) };
            }
            let operands: Vec<_> = view.operands_backwards(at).collect();
            for &pointer in operands.iter().rev().take(if instr.op == Op::Copy { 2 } else { 1 }) {
                patch.insert(pointer + 1, seq![Op::Int(added as i32), Op::Num(ADD)]);
            }
            patch.set(at, instr);
        }
        patch.finish()
    });
    result.forget_effects();
    crate::analysis::annotate(&mut result);
    sound.then_some(result)
}
