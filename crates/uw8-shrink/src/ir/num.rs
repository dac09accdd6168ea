//! Numeric and memory opcodes: their names, types and results on constants.
//!
//! Names without a prefix are `i32` operations, `F_` ones are `f32`, and `D_` ones `f64`. The saturating conversions,
//! which wasm writes after the prefix `0xfc`, are numbered from [`TRUNC_SAT_S`].

use super::{Op, Ty};

pub const EQZ: u8 = 0x45;
pub const EQ: u8 = 0x46;
pub const NE: u8 = 0x47;
pub const LT_S: u8 = 0x48;
pub const LT_U: u8 = 0x49;
pub const GT_S: u8 = 0x4a;
pub const GT_U: u8 = 0x4b;
pub const LE_S: u8 = 0x4c;
pub const LE_U: u8 = 0x4d;
pub const GE_S: u8 = 0x4e;
pub const GE_U: u8 = 0x4f;
pub const F_EQ: u8 = 0x5b;
pub const F_NE: u8 = 0x5c;
pub const F_LT: u8 = 0x5d;
pub const F_GT: u8 = 0x5e;
pub const F_LE: u8 = 0x5f;
pub const F_GE: u8 = 0x60;
pub const CLZ: u8 = 0x67;
pub const CTZ: u8 = 0x68;
pub const POPCNT: u8 = 0x69;
pub const ADD: u8 = 0x6a;
pub const SUB: u8 = 0x6b;
pub const MUL: u8 = 0x6c;
pub const DIV_S: u8 = 0x6d;
pub const DIV_U: u8 = 0x6e;
pub const REM_S: u8 = 0x6f;
pub const REM_U: u8 = 0x70;
pub const AND: u8 = 0x71;
pub const OR: u8 = 0x72;
pub const XOR: u8 = 0x73;
pub const SHL: u8 = 0x74;
pub const SHR_S: u8 = 0x75;
pub const SHR_U: u8 = 0x76;
pub const ROTL: u8 = 0x77;
pub const ROTR: u8 = 0x78;
pub const F_ABS: u8 = 0x8b;
pub const F_NEG: u8 = 0x8c;
pub const F_CEIL: u8 = 0x8d;
pub const F_FLOOR: u8 = 0x8e;
pub const F_TRUNC: u8 = 0x8f;
pub const F_NEAREST: u8 = 0x90;
pub const F_SQRT: u8 = 0x91;
pub const F_ADD: u8 = 0x92;
pub const F_SUB: u8 = 0x93;
pub const F_MUL: u8 = 0x94;
pub const F_DIV: u8 = 0x95;
pub const F_MIN: u8 = 0x96;
pub const F_MAX: u8 = 0x97;
pub const D_ABS: u8 = 0x99;
pub const D_MIN: u8 = 0xa4;
pub const D_MAX: u8 = 0xa5;
pub const TRUNC_S: u8 = 0xa8;
pub const TRUNC_U: u8 = 0xa9;
pub const D_TRUNC_S: u8 = 0xaa;
pub const D_TRUNC_U: u8 = 0xab;
pub const CONVERT_S: u8 = 0xb2;
pub const CONVERT_U: u8 = 0xb3;
pub const D_CONVERT_S: u8 = 0xb7;
pub const FLOAT_BITS: u8 = 0xbc;
pub const FROM_BITS: u8 = 0xbe;
pub const EXTEND8: u8 = 0xc0;
pub const EXTEND16: u8 = 0xc1;
pub const TRUNC_SAT_S: u8 = 0xe0;
pub const TRUNC_SAT_U: u8 = 0xe1;
pub const LOAD: u8 = 0x28;
pub const LOAD_I64: u8 = 0x29;
pub const LOAD8_S: u8 = 0x2c;
pub const LOAD8_U: u8 = 0x2d;
pub const LOAD16_S: u8 = 0x2e;
pub const LOAD16_U: u8 = 0x2f;
pub const STORE: u8 = 0x36;
pub const STORE_I64: u8 = 0x37;
pub const STORE8: u8 = 0x3a;
pub const STORE16: u8 = 0x3b;

/// How many operands it takes, and its result.
#[inline]
pub fn arity(opcode: u8) -> (usize, Option<Ty>) {
    const fn of(opcode: u8) -> (u8, Ty) {
        match opcode {
            0x46..=0x4f | 0x51..=0x66 | 0x6a..=0x78 => (2, Ty::I32),
            0x7c..=0x8a => (2, Ty::I64),
            0x92..=0x98 => (2, Ty::F32),
            0xa0..=0xa6 => (2, Ty::F64),
            0x79..=0x7b | 0xac..=0xb1 | 0xbd | 0xc2..=0xc4 | 0xe4..=0xe7 => (1, Ty::I64),
            0x8b..=0x91 | 0xb2..=0xb6 | 0xbe => (1, Ty::F32),
            0x99..=0x9f | 0xb7..=0xbb | 0xbf => (1, Ty::F64),
            _ => (1, Ty::I32),
        }
    }
    static TABLE: [(u8, Ty); 256] = {
        let mut table = [(1, Ty::I32); 256];
        let mut opcode = 0;
        while opcode < 256 {
            table[opcode] = of(opcode as u8);
            opcode += 1;
        }
        table
    };
    let (operands, ty) = TABLE[usize::from(opcode)];
    (operands.into(), Some(ty))
}

/// The type that a load or store moves, and how many bytes of memory.
pub fn access(opcode: u8) -> (Ty, u32) {
    match opcode {
        0x28 | 0x36 => (Ty::I32, 4),
        0x29 | 0x37 => (Ty::I64, 8),
        0x2a | 0x38 => (Ty::F32, 4),
        0x2b | 0x39 => (Ty::F64, 8),
        0x2c | 0x2d | 0x3a => (Ty::I32, 1),
        0x2e | 0x2f | 0x3b => (Ty::I32, 2),
        0x30 | 0x31 | 0x3c => (Ty::I64, 1),
        0x32 | 0x33 | 0x3d => (Ty::I64, 2),
        _ => (Ty::I64, 4),
    }
}

/// Whether some operands make it trap.
pub fn can_trap(opcode: u8) -> bool {
    matches!(opcode, 0x6d..=0x70 | 0x7f..=0x82 | 0xa8..=0xab | 0xae..=0xb1)
}

/// Whether the result is a truth value, 0 or 1.
pub fn is_test(opcode: u8) -> bool {
    matches!(opcode, 0x45..=0x66)
}

/// The operation that gives the same result with its operands exchanged.
pub fn mirrored(opcode: u8) -> Option<u8> {
    match opcode {
        EQ | NE | F_EQ | F_NE | ADD | MUL | AND | OR | XOR | F_ADD | F_MUL | F_MIN | F_MAX => Some(opcode),
        // The same for i64 and f64.
        0x51 | 0x52 | 0x61 | 0x62 | 0x7c | 0x7e | 0x83..=0x85 | 0xa0 | 0xa2 => Some(opcode),
        LT_S | LT_U | LE_S | LE_U => Some(opcode + 2),
        GT_S | GT_U | GE_S | GE_U => Some(opcode - 2),
        F_LT | F_LE => Some(opcode + 1),
        F_GT | F_GE => Some(opcode - 1),
        _ => None,
    }
}

/// The comparison with the opposite result. For `f32` orderings that holds only without NaN: see [`inverse`].
pub fn opposite(opcode: u8) -> Option<u8> {
    const PAIRS: [(u8, u8); 8] =
        [(EQ, NE), (LT_S, GE_S), (LT_U, GE_U), (GT_S, LE_S), (GT_U, LE_U), (F_EQ, F_NE), (F_LT, F_GE), (F_GT, F_LE)];
    PAIRS.iter().find(|pair| pair.0 == opcode || pair.1 == opcode).map(|pair| pair.0 ^ pair.1 ^ opcode)
}

/// The comparison with the opposite result on every input.
pub fn inverse(opcode: u8) -> Option<u8> {
    opposite(opcode).filter(|_| !matches!(opcode, F_LT..=F_GE))
}

/// The signed form of an unsigned operation, or the reverse.
pub fn other_sign(opcode: u8) -> Option<u8> {
    match opcode {
        LT_S | GT_S | LE_S | GE_S | DIV_S | REM_S | SHR_S | TRUNC_S | CONVERT_S | TRUNC_SAT_S => Some(opcode + 1),
        LT_U | GT_U | LE_U | GE_U | DIV_U | REM_U | SHR_U | TRUNC_U | CONVERT_U | TRUNC_SAT_U => Some(opcode - 1),
        _ => None,
    }
}

/// The result of an `i32` operation on two operands, unless it traps.
pub fn fold_ints(opcode: u8, a: i32, b: i32) -> Option<i32> {
    let (ua, ub) = (a as u32, b as u32);
    Some(match opcode {
        EQ => (a == b).into(),
        NE => (a != b).into(),
        LT_S => (a < b).into(),
        LT_U => (ua < ub).into(),
        GT_S => (a > b).into(),
        GT_U => (ua > ub).into(),
        LE_S => (a <= b).into(),
        LE_U => (ua <= ub).into(),
        GE_S => (a >= b).into(),
        GE_U => (ua >= ub).into(),
        ADD => a.wrapping_add(b),
        SUB => a.wrapping_sub(b),
        MUL => a.wrapping_mul(b),
        DIV_S => a.checked_div(b)?,
        DIV_U => ua.checked_div(ub)? as i32,
        REM_S => a.checked_rem(b)?,
        REM_U => ua.checked_rem(ub)? as i32,
        AND => a & b,
        OR => a | b,
        XOR => a ^ b,
        SHL => a.wrapping_shl(ub),
        SHR_S => a.wrapping_shr(ub),
        SHR_U => ua.wrapping_shr(ub) as i32,
        ROTL => a.rotate_left(ub),
        ROTR => a.rotate_right(ub),
        _ => return None,
    })
}

/// The result of an `i32` or `f32` operation on constants, unless it traps or makes a NaN, whose bits vary.
pub fn fold(opcode: u8, operands: &[Op]) -> Option<Op> {
    let float = |value: f32| (!value.is_nan()).then(|| Op::float(value));
    let truth = |value: bool| Some(Op::Int(value.into()));
    match *operands {
        [Op::Int(a), Op::Int(b)] => fold_ints(opcode, a, b).map(Op::Int),
        [Op::Int(a)] => match opcode {
            EQZ => truth(a == 0),
            CLZ => Some(Op::Int(a.leading_zeros() as i32)),
            CTZ => Some(Op::Int(a.trailing_zeros() as i32)),
            POPCNT => Some(Op::Int(a.count_ones() as i32)),
            EXTEND8 => Some(Op::Int((a as i8).into())),
            EXTEND16 => Some(Op::Int((a as i16).into())),
            CONVERT_S => float(a as f32),
            CONVERT_U => float(a as u32 as f32),
            FROM_BITS => Some(Op::Float(a as u32)),
            _ => None,
        },
        [Op::Float(bits)] => {
            let a = f32::from_bits(bits);
            match opcode {
                F_ABS => float(a.abs()),
                F_NEG => float(-a),
                F_CEIL => float(a.ceil()),
                F_FLOOR => float(a.floor()),
                F_TRUNC => float(a.trunc()),
                F_NEAREST => float(a.round_ties_even()),
                F_SQRT => float(a.sqrt()),
                TRUNC_S if a.abs() < 2e9 => Some(Op::Int(a as i32)),
                TRUNC_SAT_S => Some(Op::Int(a as i32)),
                TRUNC_SAT_U => Some(Op::Int(a as u32 as i32)),
                FLOAT_BITS => Some(Op::Int(bits as i32)),
                _ => None,
            }
        }
        [Op::Float(a), Op::Float(b)] => {
            let (a, b) = (f32::from_bits(a), f32::from_bits(b));
            match opcode {
                F_EQ => truth(a == b),
                F_NE => truth(a != b),
                F_LT => truth(a < b),
                F_GT => truth(a > b),
                F_LE => truth(a <= b),
                F_GE => truth(a >= b),
                F_ADD => float(a + b),
                F_SUB => float(a - b),
                F_MUL => float(a * b),
                F_DIV => float(a / b),
                _ => None,
            }
        }
        _ => None,
    }
}
