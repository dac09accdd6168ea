//! Lowers one function body: labels for depths, and locals for the values that branches carry.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use uw8_cart::work::Profile;
use wasmparser::{BinaryReader, BlockType, FunctionBody, Operator};

use super::function::Opaque;
use super::read::{constant_op, value_type};
use super::{Func, Instr, Label, Lane, Local, Op, Pinned, Program, Spelling, Ty, Var, num};
use crate::Error;
use crate::analysis::Effects;

/// A function of more operators passes through. Analyses recurse over its expressions, and some are quadratic.
const LONGEST: usize = 8000;
/// How often a loop is taken to repeat when no trial run says.
const ASSUMED_TRIPS: f32 = 16.0;
/// How often a way that the trial run never went is taken to have been gone, so that it is not free.
const UNSEEN: f32 = 0.01;

/// Lowers function `id`, whose first operator is number `position` of the module, and advances `position`.
pub fn lower(
    program: &Program,
    id: u32,
    body: &FunctionBody<'_>,
    profile: Option<&Profile>,
    position: &mut u32,
) -> Result<Func, Error> {
    let pinned = program.pinned.as_deref().expect("a program is pinned while it is read");
    let operators: Vec<_> = body.get_operators_reader()?.into_iter_with_offsets().collect::<Result<_, _>>()?;
    let declarations: Vec<_> = body.get_locals_reader()?.into_iter().collect::<Result<_, _>>()?;
    let origins = *position..*position + operators.len() as u32;
    *position = origins.end;

    let count = |profile: &Profile, lane: Lane, at: u32| {
        let counts = match lane {
            Lane::Picture => &profile.picture,
            Lane::Sound => &profile.sound,
            Lane::Setup => &profile.setup,
        };
        counts.get(at as usize).map_or(0.0, |&count| count as f32)
    };
    let counts = |at: u32| Lane::ALL.map(|lane| profile.map_or(0.0, |profile| count(profile, lane, at)));
    let mut func = program.func(id).without_code();
    func.calls = counts(origins.start);
    func.effects = Effects::anything();
    func.locals = (0..).zip(&func.signature.params).map(|(slot, &ty)| Local { ty, slot }).collect();
    for &(count, ty) in &declarations {
        if let Some(ty) = value_type(ty) {
            func.declared[ty as usize] = count.min(127) as u8;
        }
    }

    if func.calls == [0.0; 3] {
        func.calls[Lane::Picture as usize] = if profile.is_some() { UNSEEN } else { 1.0 };
    }
    let mut lowering = Lowering {
        program,
        pinned,
        declarations,
        vars: (0..func.params()).map(|var| (var as u32, var as Var)).collect(),
        func: func.clone(),
        frames: Vec::new(),
        template: Instr { touched: false, ..Op::Drop.into() },
        skipped_depth: None,
    };
    lowering.open(Op::Block(0, func.signature.result));
    lowering.open(Op::Block(0, func.signature.result));
    let understood = operators.len() <= LONGEST
        && pinned.types[pinned.func_types[id as usize] as usize].is_some()
        && origins.clone().zip(&operators).all(|(origin, (operator, offset))| {
            let [made, went_on] = [origin, origin + 1].map(|at| counts(at).iter().sum());
            lowering.template.origin = origin;
            lowering.template.odds = lowering.odds(operator, made, went_on);
            lowering.operator(operator, &body.as_bytes()[offset - body.range().start..]).is_some()
        });
    if understood {
        lowering.push(Op::End(0));
        func = lowering.func;
        if !func.slots_are_grouped() {
            func.reset_slots();
        }
        func.settle();
    } else {
        let imports = pinned.imports.len() as u32;
        let callee = |operator: &Operator<'_>| match *operator {
            Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                Some(Op::Call(function_index.checked_sub(imports)?).into())
            }
            _ => None,
        };
        func.code = operators.iter().filter_map(|(operator, _)| callee(operator)).collect();
        func.opaque = Some(Arc::new(Opaque { body: body.as_bytes().to_vec(), origins }));
    }
    Ok(func)
}

struct Frame {
    label: Label,
    opener: usize,
    at_else: Option<usize>,
    /// The local that carries the result, once a branch has brought one.
    carrier: Option<Var>,
}

struct Lowering<'a> {
    program: &'a Program,
    pinned: &'a Pinned,
    declarations: Vec<(u32, wasmparser::ValType)>,
    vars: FxHashMap<u32, Var>,
    func: Func,
    frames: Vec<Frame>,
    /// Carries the origin and odds of the operator at hand.
    template: Instr,
    /// In unreachable code, how many constructs have opened since it began.
    skipped_depth: Option<u32>,
}

impl Lowering<'_> {
    fn push(&mut self, op: Op) {
        self.func.code.push(Instr { op, ..self.template });
    }

    fn spell_last(&mut self, spelling: Spelling) {
        self.func.code.last_mut().expect("an instruction was just pushed").spelling = spelling;
    }

    /// The odds of a decision that was made `made` times and went on `went_on` times.
    fn odds(&self, operator: &Operator<'_>, made: f32, went_on: f32) -> f32 {
        let repeats = |depth: u32| {
            self.frames
                .iter()
                .nth_back(depth as usize)
                .is_some_and(|frame| matches!(self.func.code[frame.opener].op, Op::Loop(..)))
        };
        match *operator {
            Operator::BrIf { .. } | Operator::If { .. } if made > 0.0 => {
                ((made - went_on).max(0.0) + UNSEEN) / (went_on + UNSEEN)
            }
            Operator::BrIf { relative_depth } if repeats(relative_depth) => ASSUMED_TRIPS,
            Operator::BrIf { .. } => 1.0 / ASSUMED_TRIPS,
            _ => 1.0,
        }
    }

    fn open(&mut self, mut op: Op) {
        let label = self.func.new_label();
        *op.label_mut().expect("an opener has a label") = label;
        self.frames.push(Frame { label, opener: self.func.code.len(), at_else: None, carrier: None });
        self.push(op);
    }

    fn open_typed(&mut self, opener: fn(Label, Option<Ty>) -> Op, ty: BlockType) -> Option<()> {
        let result = match ty {
            BlockType::Empty => None,
            BlockType::Type(ty) => Some(value_type(ty)?),
            BlockType::FuncType(index) => {
                self.pinned.types[index as usize].as_ref().filter(|s| s.params.is_empty())?.result
            }
        };
        self.open(opener(0, result));
        if matches!(ty, BlockType::FuncType(_)) {
            self.spell_last(Spelling::TypeIndex);
        }
        Some(())
    }

    fn var(&mut self, index: u32) -> Option<Var> {
        if let Some(&var) = self.vars.get(&index) {
            return Some(var);
        }
        let mut end = self.func.params() as u32;
        let &(_, ty) = self.declarations.iter().find(|(count, _)| {
            end += count;
            index < end
        })?;
        let var = self.func.new_var(value_type(ty)?)?;
        self.func.locals[usize::from(var)].slot = index;
        self.vars.insert(index, var);
        Some(var)
    }

    /// The label at this depth, and the local for the value that a branch to it carries.
    fn target(&mut self, depth: u32) -> Option<(Label, Option<Var>)> {
        let frame = self.frames.iter_mut().nth_back(depth as usize)?;
        if let (Op::Block(_, Some(ty)) | Op::If(_, Some(ty)), None) = (self.func.code[frame.opener].op, frame.carrier) {
            frame.carrier = Some(self.func.new_var(ty)?);
        }
        Some((frame.label, frame.carrier))
    }

    fn end(&mut self) -> Option<()> {
        let frame = self.frames.pop()?;
        let Some(carrier) = frame.carrier else {
            self.push(Op::End(frame.label));
            return Some(());
        };
        let code = &mut self.func.code;
        code[frame.opener].op = code[frame.opener].op.with_result(None);
        for at in [Some(code.len()), frame.at_else].into_iter().flatten() {
            if !code[at - 1].op.diverts() {
                code.insert(at, Instr { op: Op::Set(carrier), spelling: Spelling::Plain, ..code[at - 1] });
            }
        }
        self.push(Op::End(frame.label));
        self.push(Op::Get(carrier));
        Some(())
    }

    /// Lowers one operator, given with its bytes. Fails if the search does not understand it.
    fn operator(&mut self, operator: &Operator<'_>, bytes: &[u8]) -> Option<()> {
        if let Some(depth) = self.skipped_depth {
            self.skipped_depth = match operator {
                Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } => Some(depth + 1),
                Operator::Else | Operator::End if depth == 0 => None,
                Operator::End => Some(depth - 1),
                _ => Some(depth),
            };
            if self.skipped_depth.is_some() {
                return Some(());
            }
        }
        let imports = self.pinned.imports.len() as u32;
        let known_type = |ty: u32| self.pinned.types[ty as usize].is_some();
        let op = match *operator {
            Operator::Nop => return Some(()),
            Operator::Block { blockty } => return self.open_typed(Op::Block, blockty),
            Operator::Loop { blockty } => return self.open_typed(Op::Loop, blockty),
            Operator::If { blockty } => return self.open_typed(Op::If, blockty),
            Operator::End => return self.end(),
            Operator::Else => {
                let frame = self.frames.last_mut()?;
                frame.at_else = Some(self.func.code.len());
                Op::Else(frame.label)
            }
            Operator::Br { relative_depth } => {
                let (label, carrier) = self.target(relative_depth)?;
                carrier.into_iter().for_each(|carrier| self.push(Op::Set(carrier)));
                Op::Br(label)
            }
            Operator::BrIf { relative_depth } => {
                let (label, carrier) = self.target(relative_depth)?;
                if let Some(carrier) = carrier {
                    let condition = self.func.new_var(Ty::I32)?;
                    [Op::Set(condition), Op::Tee(carrier), Op::Get(condition)].into_iter().for_each(|op| self.push(op));
                }
                Op::BrIf(label)
            }
            Operator::BrTable { ref targets } => {
                let depths = targets.targets().chain([Ok(targets.default())]);
                let plain = |(label, carrier): (Label, Option<Var>)| carrier.is_none().then_some(label);
                let labels = depths.map(|depth| plain(self.target(depth.ok()?)?)).collect::<Option<_>>()?;
                self.func.tables.push(labels);
                Op::BrTable(self.func.tables.len() as u32 - 1)
            }
            Operator::Return if self.func.signature.result.is_some() => Op::Return,
            Operator::Return => Op::Br(0),
            Operator::Unreachable => Op::Unreachable,
            Operator::Call { function_index } => match function_index.checked_sub(imports) {
                Some(id) => known_type(self.pinned.func_types[id as usize]).then_some(Op::Call(id))?,
                None => self.pinned.imports[function_index as usize].0,
            },
            Operator::CallIndirect { type_index, table_index: 0 } if known_type(type_index) => {
                Op::CallIndirect(type_index)
            }
            Operator::Drop => Op::Drop,
            Operator::Select | Operator::TypedSelect { .. } => Op::Select(self.selected_type()),
            Operator::LocalGet { local_index } => Op::Get(self.var(local_index)?),
            Operator::LocalSet { local_index } => Op::Set(self.var(local_index)?),
            Operator::LocalTee { local_index } => Op::Tee(self.var(local_index)?),
            Operator::GlobalGet { global_index } => {
                global_index.checked_sub(self.pinned.global_imports).map_or(Op::Int(0), Op::GlobalGet)
            }
            Operator::GlobalSet { global_index } => Op::GlobalSet(global_index - self.pinned.global_imports),
            Operator::MemoryFill { .. } => Op::Fill,
            Operator::MemoryCopy { .. } => Op::Copy,
            _ => match (constant_op(operator), bytes) {
                (Some(constant), _) => constant,
                (_, &[opcode @ 0x45..=0xc4, ..]) => Op::Num(opcode),
                (_, &[0xfc, conversion @ 0..=7, ..]) => Op::Num(num::TRUNC_SAT_S + conversion),
                (_, &[opcode @ 0x28..=0x3e, align @ 0..=3, ..]) => {
                    let offset = BinaryReader::new(&bytes[2..], 0).read_var_u32().ok()?;
                    self.push(if opcode < num::STORE { Op::Load(opcode, offset) } else { Op::Store(opcode, offset) });
                    self.spell_last(if align == 0 { Spelling::Plain } else { Spelling::Aligned(align) });
                    return Some(());
                }
                _ => return None,
            },
        };
        self.push(op);
        self.skipped_depth = op.diverts().then_some(0);
        Some(())
    }

    /// The type of the value under the top of the stack.
    fn selected_type(&self) -> Ty {
        let code = &self.func.code;
        let (condition, _) = crate::analysis::last_value(self.program, &self.func, code);
        crate::analysis::last_value(self.program, &self.func, &code[..condition]).1
    }
}
