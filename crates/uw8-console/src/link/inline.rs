//! Puts the platform's hot calls in the place of their `call` instructions.

use std::sync::LazyLock;

use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{BlockType, ConstExpr, Encode, ValType};
use wasmparser::Operator;

use super::Result;
use super::body::{Body, local_of};
use super::source::Source;

/// The copies of long routines in one module, after which calls go to a stub to keep compiling quick.
const MAX_LONG_COPIES: usize = 96;

/// The inline calls. Those exported as `~name` are estimates, and `=name` settles what one leaves in doubt.
pub(super) static CALLS: LazyLock<Source<'static>> = LazyLock::new(|| {
    let text = concat!(
        include_str!("../platform/calls.wat"),
        include_str!("../platform/line.wat"),
        include_str!("../platform/maths.wat"),
        include_str!("../platform/sine.wat")
    );
    let wasm = wat::parse_str(text).expect("the platform's text is valid");
    Source::parse(wasm.leak()).expect("the platform's module is valid")
});

impl Body<'_, '_> {
    /// Emits the call that the cart imports at this index, whose arguments are on the stack.
    pub fn platform_call(&mut self, import: u32) -> Result<()> {
        let name = self.linker.cart.imports[import as usize];
        let is_long = CALLS.export(&format!("~{name}")).is_some();
        self.linker.long_copies += usize::from(is_long);
        if name == "line" || is_long && self.linker.long_copies > MAX_LONG_COPIES {
            let stub = self.linker.function_index(import)?;
            self.emit().call(stub);
            return Ok(());
        }
        self.expand(import)
    }

    /// Emits a platform call without its stub.
    pub fn expand(&mut self, import: u32) -> Result<()> {
        let name = self.linker.cart.imports[import as usize];
        if let Some(function) = CALLS.export(name) {
            self.splice(function)?;
        } else if let Some(estimate) = CALLS.export(&format!("~{name}")) {
            self.maths(import, estimate)?;
        } else if !name.starts_with("reserved") {
            self.host_call(import);
        }
        Ok(())
    }

    /// Pays bulk fuel for the length on top of the stack, and leaves it there.
    pub fn pay_for_length(&mut self, work_of_each: i64) -> Result<()> {
        self.emit().i64_const(work_of_each);
        self.splice(CALLS.export("pay").expect("calls.wat has it"))
    }

    /// Pays bulk fuel for an instruction that leaves the compiled code, and so takes far longer than its cost says.
    pub fn pay_for_runtime_call(&mut self) -> Result<()> {
        self.emit().i32_const(1);
        self.pay_for_length(400)?;
        self.emit().drop();
        Ok(())
    }

    fn host_call(&mut self, import: u32) {
        let function = self.linker.host_call(import);
        self.emit().call(function);
    }

    /// Emits a maths call in three tiers: the result that this very call site had last time, if the arguments are
    /// the same; else the estimate, if it leaves no doubt about the rounding; else the precise routine, or the host's.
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
        match CALLS.export(&format!("={}", self.linker.cart.imports[import as usize])) {
            Some(precise) => self.splice(precise)?,
            None => self.host_call(import),
        }
        self.emit().local_set(result).end();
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
            if let Some(local) = local_of(&mut operator) {
                *local = locals[*local as usize];
            }
            match &mut operator {
                Operator::Call { function_index } => {
                    self.splice(*function_index)?;
                    continue;
                }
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
