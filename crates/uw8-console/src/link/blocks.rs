//! Splits a function into basic blocks, and prices them.

use std::ops::Range;

use uw8_cart::api;
use uw8_cart::work::opcode_cost;
use wasmparser::Operator;

use super::source::{Function, Source};

/// Operators that run together, unless one traps.
pub(super) struct Block {
    pub operators: Range<usize>,
    pub entry: Entry,
    /// The work of one run.
    pub cost: u64,
}

/// How control arrives at a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Entry {
    /// By a call or a backward branch. Anything endless passes such a block again and again.
    Repeating,
    /// From earlier in the function.
    Forward,
    /// Not at all: it follows a jump.
    Never,
}

/// The nominal cost of a platform call, on top of the `call` instruction.
fn call_cost(name: &str) -> u64 {
    api::index_of(name).map_or(0, |index| api::FUNCTIONS[index as usize].work.into())
}

pub(super) fn split(cart: &Source<'_>, function: &Function<'_>) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut block = Block { operators: 0..0, entry: Entry::Repeating, cost: 0 };
    // For each open construct, whether its `end` can be reached by a jump.
    let mut joins = Vec::new();
    for (operator, &opcode) in function.operators.iter().zip(&function.opcodes) {
        block.operators.end += 1;
        block.cost += u64::from(opcode_cost(opcode));
        if let Operator::Call { function_index } | Operator::ReturnCall { function_index } = *operator {
            block.cost += cart.import(function_index).map_or(0, call_cost);
        }
        if let Operator::Block { .. } | Operator::If { .. } | Operator::Loop { .. } = operator {
            joins.push(!matches!(operator, Operator::Loop { .. }));
        }
        let entry = match operator {
            Operator::Loop { .. } => Entry::Repeating,
            Operator::If { .. } | Operator::Else | Operator::BrIf { .. } => Entry::Forward,
            Operator::End if joins.pop() == Some(true) => Entry::Forward,
            Operator::Br { .. }
            | Operator::BrTable { .. }
            | Operator::Return
            | Operator::ReturnCall { .. }
            | Operator::ReturnCallIndirect { .. }
            | Operator::Unreachable => Entry::Never,
            _ => continue,
        };
        let next = Block { operators: block.operators.end..block.operators.end, entry, cost: 0 };
        blocks.push(std::mem::replace(&mut block, next));
    }
    blocks.push(block);
    blocks
}
