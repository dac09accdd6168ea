//! Rewrites one function: meters its blocks and resolves its platform calls.

use wasm_encoder::reencode::Reencode;
use wasm_encoder::{BlockType, BranchHint, Encode, Function, InstructionSink, ValType};
use wasmparser::{FuncType, Operator};

use super::blocks::{self, Block, Entry};
use super::{Counting, Linker, Result, counter_name, intern};

/// The work of starting a bulk operation, however short.
const BULK_CALL: i64 = 60;

/// A function under construction.
pub(super) struct Body<'l, 'a> {
    pub linker: &'l mut Linker<'a>,
    pub code: Vec<u8>,
    locals: Vec<(u32, ValType)>,
    next_local: u32,
    /// The locals that inline code has taken, by the name of their purpose.
    scratch: Vec<(String, u32)>,
    /// Where in `code` the `if`s stand that are rarely taken.
    rare: Vec<usize>,
}

pub(super) struct Finished {
    pub function: Function,
    pub hints: Vec<BranchHint>,
}

impl<'l, 'a> Body<'l, 'a> {
    fn new(linker: &'l mut Linker<'a>, function: u32) -> Self {
        let next_local = linker.cart.type_of(function).params().len() as u32;
        Self { linker, code: Vec::new(), locals: Vec::new(), next_local, scratch: Vec::new(), rare: Vec::new() }
    }

    /// Rewrites one of the cart's own functions.
    ///
    /// Fuel lives in a local, which the compiler keeps in a register, and goes through the global only at calls.
    pub fn of_function(linker: &'l mut Linker<'a>, index: u32) -> Result<Finished> {
        let (cart, tank) = (linker.cart, linker.fuel);
        let function = cart.code(index);
        let mut body = Self::new(linker, index);
        for &(count, ty) in &function.locals {
            let ty = body.linker.val_type(ty)?;
            body.add_locals(count, ty);
        }
        let fuel = body.add_locals(1, ValType::I64);
        // This block takes the function's label and its final `end`, so that every exit but `return` passes below.
        let results = body.block_type(cart.type_of(index))?;
        body.emit().global_get(tank).local_set(fuel).block(results);
        for block in blocks::split(cart, function) {
            body.meter(&block, fuel);
            for operator in &function.operators[block.operators] {
                body.operator(operator, fuel)?;
            }
        }
        body.emit().local_get(fuel).global_set(tank).end();
        Ok(body.finish())
    }

    /// Makes a function of a platform call, for tables, exports and calls that are not worth inlining.
    pub fn of_stub(linker: &'l mut Linker<'a>, import: u32) -> Result<Finished> {
        let mut body = Self::new(linker, import);
        for param in 0..body.next_local {
            body.emit().local_get(param);
        }
        body.linker.maths_sites = 0;
        body.platform_call(import)?;
        body.emit().end();
        Ok(body.finish())
    }

    pub fn emit(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.code)
    }

    /// Opens an `if` that the compiler should keep out of the way of the hot path.
    pub fn rarely(&mut self) -> InstructionSink<'_> {
        self.rare.push(self.code.len());
        self.emit().if_(BlockType::Empty);
        self.emit()
    }

    fn add_locals(&mut self, count: u32, ty: ValType) -> u32 {
        self.locals.push((count, ty));
        self.next_local += count;
        self.next_local - count
    }

    /// A local that all inline code with the same `purpose` shares. It holds anything until it is set.
    pub fn scratch(&mut self, purpose: &str, ty: ValType) -> u32 {
        if let Some(&(_, local)) = self.scratch.iter().find(|(known, _)| known == purpose) {
            return local;
        }
        let local = self.add_locals(1, ty);
        self.scratch.push((purpose.into(), local));
        local
    }

    fn block_type(&mut self, function: &FuncType) -> Result<BlockType> {
        Ok(match *function.results() {
            [] => BlockType::Empty,
            [ty] => BlockType::Result(self.linker.val_type(ty)?),
            ref types => BlockType::FunctionType(intern(&mut self.linker.types, FuncType::new([], types.to_vec()))),
        })
    }

    fn meter(&mut self, block: &Block, fuel: u32) {
        let runs = block.entry != Entry::Never && !block.operators.is_empty();
        if self.linker.counting == Counting::On {
            let counter = runs.then_some(self.linker.facts.counters);
            self.linker.facts.counter_of.extend(block.operators.clone().map(|_| counter));
            if let Some(counter) = counter {
                self.linker.facts.counters += 1;
                let global = self.linker.add_gauge(&counter_name(counter));
                self.emit().global_get(global).i64_const(1).i64_add().global_set(global);
            }
        }
        if runs && block.cost > 0 {
            self.emit().local_get(fuel).i64_const(block.cost.cast_signed()).i64_sub().local_set(fuel);
        }
        if block.entry == Entry::Repeating {
            self.emit().local_get(fuel);
            self.stop_if_negative(self.linker.fuel);
        }
    }

    /// Traps if the fuel on the stack has run out, and leaves `tank` negative to tell the host why.
    fn stop_if_negative(&mut self, tank: u32) {
        self.emit().i64_const(0).i64_lt_s();
        self.rarely().i64_const(-1).global_set(tank).unreachable().end();
    }

    fn operator(&mut self, operator: &Operator<'a>, fuel: u32) -> Result<()> {
        let (cart, tank) = (self.linker.cart, self.linker.fuel);
        match *operator {
            Operator::Call { function_index } if cart.import(function_index).is_some() => {
                return self.platform_call(function_index);
            }
            Operator::Call { .. }
            | Operator::CallIndirect { .. }
            | Operator::Return
            | Operator::ReturnCall { .. }
            | Operator::ReturnCallIndirect { .. } => {
                self.emit().local_get(fuel).global_set(tank);
            }
            Operator::MemoryFill { .. } | Operator::MemoryCopy { .. } | Operator::MemoryInit { .. } => self.bulk(1),
            Operator::TableFill { .. } | Operator::TableCopy { .. } | Operator::TableInit { .. } => self.bulk(64),
            Operator::RefFunc { function_index } => {
                let function = self.linker.function_index(function_index)?;
                intern(&mut self.linker.declared, function);
            }
            _ => {}
        }
        self.linker.instruction(operator.clone())?.encode(&mut self.code);
        if let Operator::Call { .. } | Operator::CallIndirect { .. } = operator {
            self.emit().global_get(tank).local_set(fuel);
        }
        Ok(())
    }

    /// Pays for the length on top of the stack.
    fn bulk(&mut self, cost_of_each: i64) {
        let (tank, length) = (self.linker.bulk_fuel, self.scratch("length", ValType::I32));
        self.emit().local_tee(length).global_get(tank).local_get(length).i64_extend_i32_u();
        self.emit().i64_const(cost_of_each).i64_mul().i64_const(BULK_CALL).i64_add().i64_sub().global_set(tank);
        self.emit().global_get(tank);
        self.stop_if_negative(tank);
    }

    fn finish(self) -> Finished {
        let mut function = Function::new(self.locals);
        let start = function.byte_len();
        function.raw(self.code);
        let hint = |at| BranchHint { branch_func_offset: (start + at) as u32, branch_hint_value: 0 };
        Finished { function, hints: self.rare.into_iter().map(hint).collect() }
    }
}
