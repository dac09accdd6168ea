//! Puts the platform's hot calls in the place of their `call` instructions.

use std::sync::LazyLock;

use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{BlockType, ConstExpr, Encode, ValType};
use wasmparser::Operator;

use super::Result;
use super::body::Body;
use super::source::Source;

/// Copies of maths routines in one module, after which calls go to shared ones to keep compiling quick.
const MAX_MATHS_SITES: usize = 96;

/// The inline calls. Those exported as `~name` are estimates, see `maths.wat`.
pub(super) static CALLS: LazyLock<Source<'static>> = LazyLock::new(|| {
    let text = concat!(include_str!("../platform/calls.wat"), include_str!("../platform/maths.wat"));
    let wasm = wat::parse_str(text).expect("the platform's text is valid");
    Source::parse(wasm.leak()).expect("the platform's module is valid")
});

impl Body<'_, '_> {
    /// Emits the call that the cart imports at this index, whose arguments are on the stack.
    pub fn platform_call(&mut self, import: u32) -> Result<()> {
        let name = self.linker.cart.imports[import as usize];
        if let Some(function) = CALLS.export(name) {
            self.splice(function)?;
        } else if let Some(estimate) = CALLS.export(&format!("~{name}")) {
            self.linker.maths_sites += 1;
            if self.linker.maths_sites <= MAX_MATHS_SITES {
                self.maths(import, estimate)?;
            } else {
                let stub = self.linker.function_index(import)?;
                self.emit().call(stub);
            }
        } else if !name.starts_with("reserved") {
            let host = self.linker.host_call(import);
            self.emit().call(host);
        }
        Ok(())
    }

    /// Emits a maths call in three tiers: the result that this very call site had last time, if the arguments are
    /// the same; else the estimate, if it leaves no doubt about the rounding; else the host's answer.
    ///
    /// The first tier does for small carts what hoisting out of loops would: they repeat `sin(time())` in every pixel.
    fn maths(&mut self, import: u32, estimate: u32) -> Result<()> {
        let arity = self.linker.cart.type_of(import).params().len();
        let arguments = ["first", "second"].map(|name| self.scratch(name, ValType::F32));
        let arguments = &arguments[..arity];
        let (result, bounds) = (self.scratch("result", ValType::F32), self.scratch("bounds", ValType::V128));
        // Every function is NaN at NaN, so the memory starts out true.
        let last_result = self.linker.add_global(ValType::F32, ConstExpr::f32_const(f32::NAN.into()));
        let nan = ConstExpr::i32_const(f32::NAN.to_bits().cast_signed());
        let last: Vec<u32> = arguments.iter().map(|_| self.linker.add_global(ValType::I32, nan.clone())).collect();

        for &argument in arguments.iter().rev() {
            self.emit().local_set(argument);
        }
        for (&argument, &last) in arguments.iter().zip(&last) {
            self.emit().local_get(argument).i32_reinterpret_f32().global_get(last).i32_xor();
        }
        if arity == 2 {
            self.emit().i32_or();
        }
        self.emit().if_(BlockType::Result(ValType::F32));
        for (&argument, &last) in arguments.iter().zip(&last) {
            self.emit().local_get(argument).i32_reinterpret_f32().global_set(last).local_get(argument);
        }
        self.splice(estimate)?;
        self.emit().f32x4_demote_f64x2_zero().local_tee(bounds).f32x4_extract_lane(0).local_tee(result);
        self.emit().local_get(bounds).f32x4_extract_lane(1).f32_ne();
        self.rarely();
        for &argument in arguments {
            self.emit().local_get(argument);
        }
        let host = self.linker.host_call(import);
        self.emit().call(host).local_set(result).end();
        self.emit().local_get(result).global_set(last_result).local_get(result);
        self.emit().else_().global_get(last_result).end();
        Ok(())
    }

    /// Emits a function of [`CALLS`], and those that it calls, in line.
    fn splice(&mut self, function: u32) -> Result<()> {
        let (params, code) = (CALLS.type_of(function).params(), CALLS.code(function));
        let declared = code.locals.iter().flat_map(|(count, ty)| std::iter::repeat_n(ty, *count as usize));
        let mut locals = Vec::new();
        for (index, &ty) in params.iter().chain(declared).enumerate() {
            locals.push(self.scratch(&format!("{function}.{index}"), RoundtripReencoder.val_type(ty)?));
        }
        for &param in locals[..params.len()].iter().rev() {
            self.emit().local_set(param);
        }
        for operator in &code.operators[..code.operators.len() - 1] {
            let mut operator = operator.clone();
            match &mut operator {
                Operator::Call { function_index } => {
                    self.splice(*function_index)?;
                    continue;
                }
                Operator::LocalGet { local_index }
                | Operator::LocalSet { local_index }
                | Operator::LocalTee { local_index } => *local_index = locals[*local_index as usize],
                Operator::GlobalGet { global_index } | Operator::GlobalSet { global_index } => {
                    *global_index += self.linker.platform_globals;
                }
                _ => {}
            }
            RoundtripReencoder.instruction(operator)?.encode(&mut self.code);
        }
        Ok(())
    }
}
