//! Random calls of the platform. Only their names and types are taken from the platform table, not their effects.

use uw8_cart::api::{FUNCTIONS, Function, Type};

use super::Ty::{self, F32, I32};
use super::{Generator, result_of};

fn ty(ty: Type) -> Ty {
    if ty == Type::I32 { I32 } else { F32 }
}

/// Imports of the memory and of every call.
pub fn imports() -> String {
    let import = |Function { name, params, result, .. }: &Function| {
        let params: String = params.iter().map(|param| format!("(param {})", ty(param.ty()))).collect();
        format!(r#"(import "env" "{name}" (func ${name} {params} {}))"#, result_of(result.map(ty)))
    };
    let unlisted = r#"(import "env" "logChar" (func $logChar (param i32))) (import "env" "endFrame" (func $endFrame))
        (import "env" "random64" (func $random64 (result i64))) (import "env" "reserved40" (func $reserved))"#;
    format!(r#"(import "env" "memory" (memory 4)) {} {unlisted}"#, FUNCTIONS.iter().map(import).collect::<String>())
}

impl Generator {
    /// Any call that gives a value of this type.
    pub fn platform_value(&mut self, result: Ty, depth: usize) -> String {
        self.any_call(Some(result), depth)
    }

    /// Any call that gives nothing. Strings get more than their share, since they read the most.
    pub fn platform_statement(&mut self, depth: usize) -> String {
        if self.chance(15) { format!("(call $printString {})", self.string()) } else { self.any_call(None, depth) }
    }

    fn any_call(&mut self, result: Option<Ty>, depth: usize) -> String {
        let calls: Vec<_> = FUNCTIONS.iter().filter(|function| function.result.map(ty) == result).collect();
        let function = self.one_of(&calls);
        let argument = |(position, param): (usize, Ty)| match (function.name, position, param) {
            _ if self.chance(self.wild) => self.operand(param, depth),
            ("printString", ..) => self.string(),
            ("blitSprite" | "grabSprite", 0, _) => format!("(i32.const {})", self.one_of(&[0x14100, 0x14000, 0, 120])),
            ("blitSprite" | "grabSprite", 1, _) => format!("(i32.const {})", self.one_of(&[1, 2, 3, 0x20004])),
            ("blitSprite" | "grabSprite", 2 | 3, _) | ("playNote", 0, _) | ("setCursorPosition", ..) => {
                format!("(i32.and {} (i32.const 3))", self.leaf(I32))
            }
            ("printChar", ..) if self.random.bool() => {
                format!("(i32.const {})", self.one_of(&[4, 5, 6, 7, 10, 12, 0x41, 0x31, 0x21e, 0x90f, 0x1011f]))
            }
            // Drawing traps on a coordinate that has no integer.
            (_, _, F32) if result.is_none() => {
                format!("(f32.convert_i32_s (i32.rem_s {} (i32.const 12)))", self.operand(I32, depth))
            }
            _ => self.operand(param, depth),
        };
        let arguments: String = function.params.iter().map(|param| ty(param.ty())).enumerate().map(argument).collect();
        format!("(call ${} {arguments})", function.name)
    }

    pub fn string(&mut self) -> String {
        match self.below(6) {
            0 => format!("(i32.add (i32.const 0x14020) (i32.and {} (i32.const 7)))", self.leaf(I32)),
            _ => format!("(i32.const {})", self.one_of(&[0x14020, 0x14020, 0x14023, 0x14027, 6])),
        }
    }
}
