//! Rewrites one function: meters its blocks, resolves its platform calls, and puts small functions in line.

use wasm_encoder::reencode::Reencode;
use wasm_encoder::{BlockType, BranchHint, Encode, InstructionSink, ValType};
use wasmparser::{FuncType, Operator};

use super::blocks::{self, Block, Entry};
use super::source::Function;
use super::{Linker, Result, Tracing, intern};

/// The largest function that is put in line, in operators and locals, and how deep that goes.
const MAX_INLINE_SIZE: usize = 200;
const MAX_NESTING: u32 = 3;

/// The place of one function's code in a [`Body`].
struct Scope {
    /// The local that stands for each of its own.
    locals: Vec<u32>,
    fuel: u32,
    /// How many calls deep it has been put in line.
    nesting: u32,
}

/// The index in an operator that uses a local.
pub(super) fn local_of<'o>(operator: &'o mut Operator<'_>) -> Option<&'o mut u32> {
    match operator {
        Operator::LocalGet { local_index }
        | Operator::LocalSet { local_index }
        | Operator::LocalTee { local_index } => Some(local_index),
        _ => None,
    }
}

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
    pub function: wasm_encoder::Function,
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
        let tank = linker.fuel;
        let mut body = Self::new(linker, index);
        let params = (0..body.next_local).collect();
        let fuel = body.add_locals(1, ValType::I64);
        body.emit().global_get(tank).local_set(fuel);
        body.code_of(index, Scope { locals: params, fuel, nesting: 0 })?;
        body.emit().local_get(fuel).global_set(tank).end();
        Ok(body.finish())
    }

    /// Emits a function's code, given the locals that hold its parameters, as a block that takes its label.
    fn code_of(&mut self, index: u32, mut scope: Scope) -> Result<()> {
        let cart = self.linker.cart;
        let function = cart.code(index);
        for &(count, ty) in &function.locals {
            let ty = self.linker.val_type(ty)?;
            let first = self.add_locals(count, ty);
            scope.locals.extend(first..first + count);
            if scope.nesting > 0 {
                (first..first + count).for_each(|local| self.clear(local, ty));
            }
        }
        let results = self.block_type(cart.type_of(index))?;
        self.emit().block(results);
        let mut depth = 0;
        for mut block in blocks::split(cart, function) {
            // Code in line repeats only as its caller does.
            if scope.nesting > 0 && block.operators.start == 0 {
                block.entry = Entry::Forward;
            }
            self.meter(&block, scope.fuel);
            for position in block.operators {
                if self.linker.tracing == Tracing::On && block.entry != Entry::Never {
                    self.trace_operator(function, position)?;
                }
                let operator = &function.operators[position];
                match operator {
                    Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } => depth += 1,
                    Operator::End => depth -= i32::from(depth > 0),
                    _ => {}
                }
                self.operator(operator.clone(), &scope, depth.cast_unsigned())?;
            }
        }
        Ok(())
    }

    fn clear(&mut self, local: u32, ty: ValType) {
        let mut code = self.emit();
        match ty {
            ValType::I32 => code.i32_const(0),
            ValType::I64 => code.i64_const(0),
            ValType::F32 => code.f32_const(0.0.into()),
            ValType::F64 => code.f64_const(0.0.into()),
            ValType::V128 => code.v128_const(0),
            ValType::Ref(reference) => code.ref_null(reference.heap_type),
        }
        .local_set(local);
    }

    /// Whether a call is replaced by the function's code. Tracing needs each operator to stand once.
    fn takes_in_line(&mut self, callee: u32, scope: &Scope) -> bool {
        let Function { operators, locals, .. } = self.linker.cart.code(callee);
        let params = self.linker.cart.type_of(callee).params().len();
        let size = operators.len() + params + locals.iter().map(|&(count, _)| count as usize).sum::<usize>();
        let is_tail_call =
            |operator: &_| matches!(operator, Operator::ReturnCall { .. } | Operator::ReturnCallIndirect { .. });
        let fits = self.linker.tracing == Tracing::Off
            && scope.nesting < MAX_NESTING
            && size <= MAX_INLINE_SIZE.min(self.linker.room_to_inline)
            && !operators.iter().any(is_tail_call);
        self.linker.room_to_inline -= if fits { size } else { 0 };
        fits
    }

    fn call_in_line(&mut self, callee: u32, scope: &Scope) -> Result<()> {
        let mut locals = Vec::new();
        for &ty in self.linker.cart.type_of(callee).params() {
            let ty = self.linker.val_type(ty)?;
            locals.push(self.add_locals(1, ty));
        }
        for &param in locals.iter().rev() {
            self.emit().local_set(param);
        }
        self.code_of(callee, Scope { locals, fuel: scope.fuel, nesting: scope.nesting + 1 })
    }

    /// Makes a function of a platform call, for tables, exports and calls that are not worth inlining.
    pub fn of_stub(linker: &'l mut Linker<'a>, import: u32) -> Result<Finished> {
        let mut body = Self::new(linker, import);
        for param in 0..body.next_local {
            body.emit().local_get(param);
        }
        body.expand(import)?;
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
        if self.linker.tracing == Tracing::On {
            self.trace_block(block.operators.len(), runs, block.cost > 0);
        }
        // Checking before paying lets the compiler merge the payments of a loop into one.
        if block.entry == Entry::Repeating {
            // The tank is left negative to tell the host why it trapped.
            let tank = self.linker.fuel;
            self.emit().local_get(fuel).i64_const(0).i64_lt_s();
            self.rarely().i64_const(-1).global_set(tank).unreachable().end();
        }
        if runs && block.cost > 0 {
            self.emit().local_get(fuel).i64_const(block.cost.cast_signed()).i64_sub().local_set(fuel);
        }
    }

    /// Emits an operator that stands `depth` blocks deep in its function.
    fn operator(&mut self, mut operator: Operator<'a>, scope: &Scope, depth: u32) -> Result<()> {
        let (cart, tank, fuel) = (self.linker.cart, self.linker.fuel, scope.fuel);
        if let Some(local) = local_of(&mut operator) {
            *local = scope.locals[*local as usize];
        }
        match operator {
            Operator::Return => operator = Operator::Br { relative_depth: depth },
            Operator::Call { function_index } if cart.import(function_index).is_some() => {
                return self.platform_call(function_index);
            }
            Operator::Call { function_index } if self.takes_in_line(function_index, scope) => {
                return self.call_in_line(function_index, scope);
            }
            Operator::Call { .. }
            | Operator::CallIndirect { .. }
            | Operator::ReturnCall { .. }
            | Operator::ReturnCallIndirect { .. } => {
                self.emit().local_get(fuel).global_set(tank);
            }
            Operator::MemoryFill { .. } | Operator::MemoryCopy { .. } | Operator::MemoryInit { .. } => {
                self.pay_for_length(1)?
            }
            Operator::TableFill { .. } | Operator::TableCopy { .. } | Operator::TableInit { .. } => {
                self.pay_for_length(64)?
            }
            Operator::MemoryGrow { .. } | Operator::TableGrow { .. } => self.pay_for_runtime_call()?,
            Operator::RefFunc { function_index } => {
                self.pay_for_runtime_call()?;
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

    fn finish(self) -> Finished {
        let mut function = wasm_encoder::Function::new(self.locals);
        let start = function.byte_len();
        function.raw(self.code);
        let hint = |at| BranchHint { branch_func_offset: (start + at) as u32, branch_hint_value: 0 };
        Finished { function, hints: self.rare.into_iter().map(hint).collect() }
    }
}
