//! Writes a [`Program`] as the sections of a format 1 cart, and adds up the work that it does.

use uw8_cart::api;
use uw8_cart::work::opcode_cost;
use uw8_cart::writer::{SectionId, SectionWriter, sized, unsigned};

use super::flow::Flow;
use super::{Func, Instr, Op, Program, Spelling, Ty, num};

/// Whether this spelling of an `f32` constant gives exactly its bits.
pub fn float_spelling_holds(constant: Op, spelling: Spelling) -> bool {
    let value = match spelling {
        Spelling::Plain => return true,
        Spelling::Converted { value, unsigned: false } => value as f32,
        Spelling::Converted { value, unsigned: true } => value as u32 as f32,
        Spelling::Ratio { numerator, denominator } => f32::from(numerator) / f32::from(denominator),
        Spelling::Root(square) => f32::from(square).sqrt(),
        Spelling::TypeIndex | Spelling::Aligned(_) | Spelling::Long => return false,
    };
    !value.is_nan() && Op::float(value) == constant
}

#[inline]
fn signed(out: &mut Vec<u8>, mut value: i64) {
    while !(-64..64).contains(&value) {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8 & 0x7f);
}

#[inline]
fn constant(out: &mut Vec<u8>, op: Op) {
    match op {
        Op::Int(value) => {
            out.push(0x41);
            signed(out, value.into());
        }
        Op::Long(value) => {
            out.push(0x42);
            signed(out, value);
        }
        Op::Float(bits) => {
            out.push(0x43);
            out.extend_from_slice(&bits.to_le_bytes());
        }
        Op::Double(bits) => {
            out.push(0x44);
            out.extend_from_slice(&bits.to_le_bytes());
        }
        _ => unreachable!("{op:?} is not a constant"),
    }
}

static COSTS: [u8; 256] = {
    let mut costs = [0; 256];
    let mut opcode = 0;
    while opcode < 256 {
        costs[opcode] = opcode_cost(opcode as u8) as u8;
        opcode += 1;
    }
    costs
};

/// Holds the buffers that writing needs.
#[derive(Clone, Default)]
pub struct Writer {
    func_index: Vec<u32>,
    global_index: Vec<u32>,
    label_depth: Vec<u32>,
    flow: Flow,
    /// When present, receives the origin of each operator that is written.
    pub origins: Option<Vec<u32>>,
}

impl Writer {
    /// Appends the cart's sections to `out`, and returns the work in each [`super::Lane`].
    pub fn program(&mut self, program: &Program, out: &mut Vec<u8>) -> [f32; 3] {
        self.number(program);
        let pinned = program.pinned.as_deref();
        let pass_through = |sections: &mut SectionWriter<'_>, id: SectionId| {
            let Some(pinned) = pinned else { return sections.inherit(id) };
            if let Some((_, contents)) = pinned.sections.iter().find(|section| section.0 == id as u8) {
                sections.section(id, |out| out.extend_from_slice(contents));
            }
        };
        let type_of = |id: u32| match pinned {
            Some(pinned) => pinned.func_types[id as usize],
            None => program.func(id).signature.base_type().expect("unpinned programs have base types"),
        };

        let mut sections = SectionWriter::new(out);
        pass_through(&mut sections, SectionId::Type);
        pass_through(&mut sections, SectionId::Import);
        sections.list(SectionId::Function, &program.func_order, |out, &id| unsigned(out, type_of(id)));
        pass_through(&mut sections, SectionId::Table);
        sections.list(SectionId::Global, &program.global_order, |out, &id| {
            let global = program.globals[id as usize];
            out.extend([global.init.const_ty().map_or(0, Ty::byte), global.mutable.into()]);
            constant(out, global.init);
            out.push(0x0b);
        });
        sections.list(SectionId::Export, &program.exports, |out, &(entry, id)| {
            sized(out, |out| out.extend_from_slice(entry.name().as_bytes()));
            out.push(0);
            unsigned(out, self.func_index[id as usize]);
        });
        if let Some(id) = program.start {
            sections.section(SectionId::Start, |out| unsigned(out, self.func_index[id as usize]));
        }
        pass_through(&mut sections, SectionId::Element);
        let mut work = [0.0; 3];
        sections.list(SectionId::Code, &program.func_order, |out, &id| {
            let func = program.func(id);
            let each_call = self.func(program, func, out);
            work.iter_mut().zip(func.calls).for_each(|(lane, calls)| *lane += calls * each_call);
        });
        sections.list(SectionId::Data, &program.data, |out, segment| {
            out.push(0);
            constant(out, Op::Int(segment.address as i32));
            out.push(0x0b);
            sized(out, |out| out.extend_from_slice(&segment.bytes));
        });
        sections.finish();
        work
    }

    /// Takes the indices of functions and globals from `program`.
    pub fn number(&mut self, program: &Program) {
        let (funcs, globals) = match &program.pinned {
            Some(pinned) => (pinned.imports.len() as u32, pinned.global_imports),
            None => (api::FUNCTION_IMPORTS, api::GLOBAL_IMPORTS),
        };
        self.func_index.resize(program.funcs.len(), 0);
        self.global_index.resize(program.globals.len(), 0);
        (funcs..).zip(&program.func_order).for_each(|(index, &id)| self.func_index[id as usize] = index);
        (globals..).zip(&program.global_order).for_each(|(index, &id)| self.global_index[id as usize] = index);
    }

    /// Appends one entry of the code section, and returns the work of one call, without that of its callees.
    pub fn func(&mut self, program: &Program, func: &Func, out: &mut Vec<u8>) -> f32 {
        self.flow.begin();
        sized(out, |out| {
            if let Some(opaque) = &func.opaque {
                out.extend_from_slice(&opaque.body);
                self.origins.iter_mut().for_each(|origins| origins.extend(opaque.origins.clone()));
                return;
            }
            let declarations = func.declarations();
            unsigned(out, declarations.len() as u32);
            for (count, ty) in declarations {
                unsigned(out, count);
                out.push(ty.byte());
            }
            self.label_depth.resize(func.labels as usize, 0);
            self.label_depth[0] = 0;
            let mut depth = 0;
            let stacking = func.stacking(program).expect("only functions that can be written are kept");
            let mut drops = &stacking.drops[..];
            for (at, instr) in func.code.iter().enumerate().skip(1) {
                if instr.op.var().is_some_and(|var| func.is_stacked(var)) {
                    continue;
                }
                let start = out.len();
                let (mut operators, more_work) = self.instr(program, func, instr, &mut depth, out);
                if instr.op.is_control() {
                    let opened = instr.op.opens().map(|opens| opens.0);
                    if let Some(&(_, ty)) = stacking.types.iter().find(|typed| Some(typed.0) == opened) {
                        out.pop();
                        signed(out, ty.into());
                    }
                    while drops.first() == Some(&at) {
                        out.push(0x1a);
                        (drops, operators) = (&drops[1..], operators + 1);
                    }
                }
                self.flow.step(func, instr, u32::from(COSTS[usize::from(out[start])]) + more_work);
                if let Some(origins) = &mut self.origins {
                    origins.extend(std::iter::repeat_n(instr.origin, operators));
                }
            }
        });
        self.flow.total()
    }

    /// Returns how many operators it wrote, and the work beyond that of the first opcode.
    #[inline(always)]
    fn instr(
        &mut self,
        program: &Program,
        func: &Func,
        instr: &Instr,
        depth: &mut u32,
        out: &mut Vec<u8>,
    ) -> (usize, u32) {
        let mut indexed = |opcode: u8, index: u32| {
            out.push(opcode);
            unsigned(out, index);
        };
        let slot = |var: u8| func.locals[usize::from(var)].slot;
        match instr.op {
            Op::Get(var) => indexed(0x20, slot(var)),
            Op::Set(var) => indexed(0x21, slot(var)),
            Op::Tee(var) if instr.spelling == Spelling::Long => {
                indexed(0x21, slot(var));
                indexed(0x20, slot(var));
                return (2, opcode_cost(0x20));
            }
            Op::Tee(var) => indexed(0x22, slot(var)),
            Op::Num(opcode @ num::TRUNC_SAT_S..) => out.extend([0xfc, opcode - num::TRUNC_SAT_S]),
            Op::Num(opcode) => out.push(opcode),
            Op::Float(_) if instr.spelling != Spelling::Plain => return spelled_float(out, instr.spelling),
            Op::Int(_) | Op::Float(_) | Op::Long(_) | Op::Double(_) => constant(out, instr.op),
            Op::GlobalGet(id) => indexed(0x23, self.global_index[id as usize]),
            Op::GlobalSet(id) => indexed(0x24, self.global_index[id as usize]),
            Op::Load(opcode, offset) | Op::Store(opcode, offset) => {
                let hint = if let Spelling::Aligned(hint) = instr.spelling { hint.into() } else { 0 };
                indexed(opcode, num::access(opcode).1.ilog2().min(hint));
                unsigned(out, offset);
            }
            Op::Fill => out.extend([0xfc, 11, 0]),
            Op::Copy => out.extend([0xfc, 10, 0, 0]),
            Op::Select(_) => out.push(0x1b),
            Op::Drop => out.push(0x1a),
            Op::Api(index) => {
                let own =
                    program.pinned.as_ref().and_then(|p| p.imports.iter().position(|import| import.0 == instr.op));
                indexed(0x10, own.unwrap_or(index.into()) as u32);
                return (1, api::FUNCTIONS[usize::from(index)].work);
            }
            Op::Import(index) => indexed(0x10, index),
            Op::Call(id) => indexed(0x10, self.func_index[id as usize]),
            Op::CallIndirect(ty) => {
                indexed(0x11, ty);
                out.push(0);
            }
            Op::Block(label, result) | Op::Loop(label, result) | Op::If(label, result) => {
                *depth += 1;
                self.label_depth[label as usize] = *depth;
                let opcode = match instr.op {
                    Op::Block(..) => 0x02,
                    Op::Loop(..) => 0x03,
                    _ => 0x04,
                };
                let by_index = instr.spelling == Spelling::TypeIndex && program.pinned.is_none();
                let ty = match result {
                    None | Some(Ty::I32 | Ty::F32) if by_index => api::base_type(0, 0, result.and_then(Ty::base)),
                    _ => None,
                };
                indexed(opcode, ty.unwrap_or(result.map_or(0x40, Ty::byte).into()));
            }
            Op::Else(_) => out.push(0x05),
            Op::End(_) => {
                *depth = depth.saturating_sub(1);
                out.push(0x0b);
            }
            Op::Br(0) | Op::Return if instr.spelling != Spelling::Long => out.push(0x0f),
            Op::Return => indexed(0x0c, *depth),
            Op::Br(label) => indexed(0x0c, *depth - self.label_depth[label as usize]),
            Op::BrIf(label) => indexed(0x0d, *depth - self.label_depth[label as usize]),
            Op::BrTable(table) => {
                let labels = &func.tables[table as usize];
                indexed(0x0e, labels.len() as u32 - 1);
                labels.iter().for_each(|&label| unsigned(out, *depth - self.label_depth[label as usize]));
            }
            Op::Unreachable => out.push(0x00),
        }
        (1, 0)
    }
}

fn spelled_float(out: &mut Vec<u8>, spelling: Spelling) -> (usize, u32) {
    let mut convert = |value: i32, opcode: u8| {
        constant(out, Op::Int(value));
        out.push(opcode);
    };
    let conversion = opcode_cost(num::CONVERT_S);
    match spelling {
        Spelling::Converted { value, unsigned } => {
            convert(value, if unsigned { num::CONVERT_U } else { num::CONVERT_S });
            (2, conversion)
        }
        Spelling::Ratio { numerator, denominator } => {
            convert(numerator.into(), num::CONVERT_S);
            convert(denominator.into(), num::CONVERT_S);
            out.push(num::F_DIV);
            (5, 2 * conversion + opcode_cost(0x41) + opcode_cost(num::F_DIV))
        }
        Spelling::Root(square) => {
            convert(square.into(), num::CONVERT_S);
            out.push(num::F_SQRT);
            (3, conversion + opcode_cost(num::F_SQRT))
        }
        _ => unreachable!("{spelling:?} does not spell a float"),
    }
}
