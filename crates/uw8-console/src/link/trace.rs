//! Makes a module record what it runs: how often each basic block, and each comparison's operands and outcomes.
//!
//! The records lie in the linker's own memory, after the sine table, where the host reads them between frames.

use wasm_encoder::{Encode, Instruction, MemArg, ValType};
use wasmparser::Operator;

use super::body::Body;
use super::source::Function;
use super::{OWN_MEMORY, Result};

/// Where the first record lies.
const START: u32 = 1 << 16;
/// The most labels of a `br_table` that count as a comparison each.
const MAX_CASES: u32 = 32;

// The record of a comparison has its two last operands, and a flag for each outcome that it has had.
const LEFT: u32 = 0;
const RIGHT: u32 = 8;
const OUTCOMES: u32 = 16;
const COMPARISON_BYTES: u32 = 24;
const COUNTER_BYTES: u32 = 8;

/// Where a module's records lie.
#[derive(Default)]
pub(crate) struct Layout {
    pub blocks: Vec<TracedBlock>,
    pub comparisons: Vec<Comparison>,
    /// How many operators the code section has.
    pub operators: usize,
    bytes: u32,
}

/// A basic block that control can reach.
pub(crate) struct TracedBlock {
    /// Its positions among all the operators of the code section.
    pub operators: std::ops::Range<usize>,
    /// Whether it holds anything but brackets.
    pub does_work: bool,
    address: u32,
}

/// A comparison, or a branch that compares its operand with zero or with the number of a case.
pub(crate) struct Comparison {
    /// Whether it tests for equality, and not for order.
    pub is_equality: bool,
    ty: ValType,
    address: u32,
}

/// What a comparison has met since it was last read.
pub(crate) struct Reading {
    /// The operands of its last run.
    pub left: f64,
    pub right: f64,
    /// Whether it has been false, and whether true.
    pub outcomes: [bool; 2],
}

fn eight_bytes(memory: &[u8], address: u32) -> u64 {
    u64::from_le_bytes(*memory[address as usize..].first_chunk().expect("records lie in memory"))
}

impl Layout {
    /// The pages of the linker's memory.
    pub fn pages(&self) -> u64 {
        u64::from(START + self.bytes).div_ceil(1 << 16)
    }

    fn allocate(&mut self, bytes: u32) -> u32 {
        self.bytes += bytes;
        START + self.bytes - bytes
    }
}

impl TracedBlock {
    /// How often it has run.
    pub fn runs(&self, memory: &[u8]) -> u64 {
        eight_bytes(memory, self.address)
    }
}

impl Comparison {
    /// There is no reading if it has not run since the last one.
    pub fn take_reading(&self, memory: &mut [u8]) -> Option<Reading> {
        let flags = memory[(self.address + OUTCOMES) as usize..].first_chunk_mut::<2>()?;
        let outcomes = std::mem::take(flags).map(|flag| flag != 0);
        let operand = |offset: u32| {
            let bits = eight_bytes(memory, self.address + offset);
            match self.ty {
                ValType::I32 => f64::from(bits as i32),
                ValType::F32 => f64::from(f32::from_bits(bits as u32)),
                ValType::I64 => bits.cast_signed() as f64,
                _ => f64::from_bits(bits),
            }
        };
        outcomes.contains(&true).then(|| Reading { left: operand(LEFT), right: operand(RIGHT), outcomes })
    }
}

fn at(address: u32) -> MemArg {
    MemArg { offset: address.into(), align: 0, memory_index: OWN_MEMORY }
}

/// The type of a comparison's two operands, and whether it tests for equality.
fn comparison_of(opcode: u8) -> Option<(ValType, bool)> {
    let (ty, equal) = match opcode {
        0x46..=0x4f => (ValType::I32, 0x46),
        0x51..=0x5a => (ValType::I64, 0x51),
        0x5b..=0x60 => (ValType::F32, 0x5b),
        0x61..=0x66 => (ValType::F64, 0x61),
        _ => return None,
    };
    // `ne` follows `eq`, and the orderings follow both.
    Some((ty, opcode - equal < 2))
}

fn tests_for_zero(operator: &Operator<'_>) -> bool {
    use Operator::{BrIf, I32Eqz, If, Select, TypedSelect};
    matches!(operator, I32Eqz | If { .. } | BrIf { .. } | Select | TypedSelect { .. })
}

/// Sizecoders subtract where others would compare.
fn is_difference(operator: &Operator<'_>) -> bool {
    matches!(operator, Operator::I32Sub | Operator::I32Xor)
}

impl Body<'_, '_> {
    /// Counts the runs of the next `length` operators, unless nothing leads to them.
    pub fn trace_block(&mut self, length: usize, is_reachable: bool, does_work: bool) {
        let layout = &mut self.linker.facts.trace;
        let operators = layout.operators..layout.operators + length;
        layout.operators = operators.end;
        if is_reachable {
            let address = layout.allocate(COUNTER_BYTES);
            layout.blocks.push(TracedBlock { operators, does_work, address });
            self.emit().i32_const(0).i32_const(0).i64_load(at(address)).i64_const(1).i64_add().i64_store(at(address));
        }
    }

    /// Records the operands of the operator at this position, if it compares them, and leaves them on the stack.
    pub fn trace_operator(&mut self, function: &Function<'_>, position: usize) -> Result<()> {
        use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
        let operator = &function.operators[position];
        // A test of what a comparison gave tells nothing more.
        let follows_comparison = position.checked_sub(1).is_some_and(|before| {
            let operator = &function.operators[before];
            comparison_of(function.opcodes[before]).is_some()
                || is_difference(operator)
                || matches!(operator, Operator::I32Eqz | Operator::I64Eqz)
        });
        if let Some((ty, is_equality)) = comparison_of(function.opcodes[position]) {
            self.record(ty, &RoundtripReencoder.instruction(operator.clone())?, is_equality);
        } else if is_difference(operator) && function.operators.get(position + 1).is_some_and(tests_for_zero) {
            self.record(ValType::I32, &Instruction::I32Eq, true);
        } else if tests_for_zero(operator) && !follows_comparison {
            self.record_case(0);
        } else if let Operator::BrTable { targets } = operator {
            (0..targets.len().min(MAX_CASES)).for_each(|case| self.record_case(case));
        } else if *operator == Operator::I64Eqz {
            self.emit().i64_const(0);
            self.record(ValType::I64, &Instruction::I64Eq, true);
            self.emit().drop();
        }
        Ok(())
    }

    fn record_case(&mut self, case: u32) {
        self.emit().i32_const(case.cast_signed());
        self.record(ValType::I32, &Instruction::I32Eq, true);
        self.emit().drop();
    }

    fn record(&mut self, ty: ValType, compare: &Instruction<'_>, is_equality: bool) {
        let layout = &mut self.linker.facts.trace;
        let address = layout.allocate(COMPARISON_BYTES);
        layout.comparisons.push(Comparison { is_equality, ty, address });
        let [left, right] = ["left", "right"].map(|side| self.scratch(&format!("{side} {ty:?}"), ty));
        self.emit().local_set(right).local_set(left);
        for (operand, offset) in [(left, LEFT), (right, RIGHT)] {
            let (mut code, place) = (self.emit(), at(address + offset));
            code.i32_const(0).local_get(operand);
            match ty {
                ValType::I32 => code.i32_store(place),
                ValType::I64 => code.i64_store(place),
                ValType::F32 => code.f32_store(place),
                _ => code.f64_store(place),
            };
        }
        self.emit().local_get(left).local_get(right);
        compare.encode(&mut self.code);
        self.emit().i32_const(1).i32_store8(at(address + OUTCOMES)).local_get(left).local_get(right);
    }
}
