//! Questions about a module that its code answers without running.

use std::ops::Range;

use uw8_cart::api::{self, Place, memory};
use wasmparser::Operator;

use super::source::Source;

/// Whether anything that the sound instance runs might read the sound registers. When in doubt, yes.
pub(super) fn sound_reads_registers(cart: &Source<'_>) -> bool {
    let Some(snd) = cart.export("snd") else { return true };
    let mut reached = vec![snd];
    let mut next = 0;
    while let Some(&function) = reached.get(next) {
        next += 1;
        if let Some(name) = cart.import(function) {
            let reads = api::index_of(name).map_or(&[][..], |index| api::FUNCTIONS[index as usize].reads);
            if reads.iter().any(|place| matches!(place, Place::Memory(range) if overlaps_registers(range))) {
                return true;
            }
            continue;
        }
        let code = cart.code(function);
        for (operator, opcode) in code.operators.iter().zip(&code.opcodes) {
            match *operator {
                Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                    super::intern(&mut reached, function_index);
                }
                Operator::CallIndirect { .. } | Operator::ReturnCallIndirect { .. } | Operator::MemoryCopy { .. } => {
                    return true;
                }
                // Addresses are unsigned and do not wrap, so a load reads nothing below its offset.
                _ if load_offset(operator).is_some_and(|offset| offset < memory::SOUND_REGISTERS.end.into()) => {
                    return true;
                }
                _ if *opcode == SIMD_PREFIX => return true,
                _ => {}
            }
        }
    }
    false
}

const SIMD_PREFIX: u8 = 0xfd;

fn overlaps_registers(range: &Range<u32>) -> bool {
    range.start < memory::SOUND_REGISTERS.end && memory::SOUND_REGISTERS.start < range.end
}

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
