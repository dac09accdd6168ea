//! Questions about a module that its code answers without running.

use std::ops::Range;

use uw8_cart::api::{self, Place, memory};
use wasmparser::Operator;

use super::source::Source;

/// Whether a function, or anything that it calls, might read some of these addresses. When in doubt, yes.
pub(super) fn may_read(cart: &Source<'_>, function: u32, addresses: Range<u32>) -> bool {
    let overlaps = |start: u64, end: u64| start < addresses.end.into() && u64::from(addresses.start) < end;
    let mut reached = vec![function];
    let mut next = 0;
    while let Some(&function) = reached.get(next) {
        next += 1;
        if let Some(name) = cart.import(function) {
            let reads = api::index_of(name).map_or(&[][..], |index| api::FUNCTIONS[index as usize].reads);
            let is_among = |place: &Place| match place {
                Place::Memory(range) => overlaps(range.start.into(), range.end.into()),
                Place::Pointee(_) => true,
                Place::Random | Place::Text | Place::Log => false,
            };
            // `endFrame` is not in the table, and copies the gamepad word.
            if reads.iter().any(is_among) || name == "endFrame" {
                return true;
            }
            continue;
        }
        let code = cart.code(function);
        for (position, operator) in code.operators.iter().enumerate() {
            let reads = match (operator, load_offset(operator)) {
                (Operator::Call { function_index } | Operator::ReturnCall { function_index }, _) => {
                    super::intern(&mut reached, *function_index);
                    false
                }
                (Operator::CallIndirect { .. } | Operator::ReturnCallIndirect { .. }, _) => true,
                (Operator::MemoryCopy { .. }, _) => true,
                (_, Some(offset)) => match code.operators[position.saturating_sub(1)] {
                    Operator::I32Const { value } => {
                        let start = offset + u64::from(value.cast_unsigned());
                        overlaps(start, start + WIDEST_LOAD)
                    }
                    // Addresses are unsigned and do not wrap, so a load reads nothing below its offset.
                    _ => overlaps(offset, u64::MAX),
                },
                _ => code.opcodes[position] == SIMD_PREFIX,
            };
            if reads {
                return true;
            }
        }
    }
    false
}

const SIMD_PREFIX: u8 = 0xfd;
/// The bytes of `i64.load`.
const WIDEST_LOAD: u64 = 8;

/// Whether the code has an address in the font as a constant or as the offset of a load.
pub(super) fn mentions_font(cart: &Source<'_>) -> bool {
    let font = u64::from(memory::FONT.start)..memory::FONT.end.into();
    cart.functions.iter().flat_map(|function| &function.operators).any(|operator| match *operator {
        // The first address does not count as a constant, since a loop over the palette ends there.
        Operator::I32Const { value } => (font.start + 1..font.end).contains(&value.cast_unsigned().into()),
        _ => load_offset(operator).is_some_and(|offset| font.contains(&offset)),
    })
}

fn load_offset(operator: &Operator<'_>) -> Option<u64> {
    use Operator as Op;
    match operator {
        Op::I32Load { memarg }
        | Op::I64Load { memarg }
        | Op::F32Load { memarg }
        | Op::F64Load { memarg }
        | Op::I32Load8S { memarg }
        | Op::I32Load8U { memarg }
        | Op::I32Load16S { memarg }
        | Op::I32Load16U { memarg }
        | Op::I64Load8S { memarg }
        | Op::I64Load8U { memarg }
        | Op::I64Load16S { memarg }
        | Op::I64Load16U { memarg }
        | Op::I64Load32S { memarg }
        | Op::I64Load32U { memarg } => Some(memarg.offset),
        _ => None,
    }
}
