//! A module's operators as one list, numbered as the search's origins number them.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use wasmparser::{
    ExternalKind, FuncValidator, FunctionBody, KnownCustom, Name, Operator, Parser, Payload, TypeRef, ValidPayload,
    Validator, ValidatorResources,
};

/// A function that the module defines.
pub struct Body {
    /// Its function index.
    pub index: u32,
    /// Its part of [`Code::operators`].
    pub operators: Range<usize>,
    /// The bytes of its length and its locals.
    pub header: Range<usize>,
}

/// The code of a valid module.
#[derive(Default)]
pub struct Code<'a> {
    /// Every function's operators in turn, with each final `end`.
    pub operators: Vec<Operator<'a>>,
    /// The bytes of each operator.
    pub spans: Vec<Range<usize>>,
    /// For each operator, the one that takes its result; for a `local.set`, the next that reads the local.
    pub consumers: Vec<Option<usize>>,
    /// For each operator that opens a block, its `end`.
    pub ends: HashMap<usize, usize>,
    /// The functions.
    pub bodies: Vec<Body>,
    /// Where the contents of the code section start.
    pub start: usize,
    /// The names of functions by index: as imported or exported, or else from the name section.
    pub names: HashMap<u32, String>,
    /// The custom sections by name.
    pub custom: HashMap<&'a str, &'a [u8]>,
    imported: u32,
}

impl<'a> Code<'a> {
    /// Reads a module.
    pub fn read(wasm: &'a [u8]) -> Result<Self> {
        let mut code = Self::default();
        let mut next_body = 0;
        let mut validator = Validator::new_with_features(uw8_cart::FEATURES);
        for payload in Parser::new(0).parse_all(wasm) {
            let payload = payload?;
            if let ValidPayload::Func(function, body) = validator.payload(&payload)? {
                code.read_body(next_body, &body, function.into_validator(Default::default()))?;
                next_body = body.range().end;
            }
            match payload {
                Payload::ImportSection(section) => {
                    for import in section.into_imports().flatten().filter(|it| matches!(it.ty, TypeRef::Func(_))) {
                        code.names.insert(code.imported, import.name.into());
                        code.imported += 1;
                    }
                }
                Payload::ExportSection(section) => {
                    for export in section.into_iter().flatten().filter(|export| export.kind == ExternalKind::Func) {
                        code.names.entry(export.index).or_insert(export.name.into());
                    }
                }
                Payload::CodeSectionStart { range, size, .. } => {
                    (code.start, next_body) = (range.start, range.end - size as usize);
                }
                Payload::CustomSection(section) => {
                    code.custom.insert(section.name(), section.data());
                    if let KnownCustom::Name(names) = section.as_known() {
                        code.read_names(names);
                    }
                }
                _ => {}
            }
        }
        Ok(code)
    }

    fn read_body(
        &mut self,
        start: usize,
        body: &FunctionBody<'a>,
        mut validator: FuncValidator<ValidatorResources>,
    ) -> Result<()> {
        let first = self.operators.len();
        validator.read_locals(&mut body.get_binary_reader())?;
        let mut reader = body.get_operators_reader()?;
        let header = start..reader.original_position();
        // The operator that pushed each value on the stack.
        let mut stack: Vec<usize> = Vec::new();
        let (mut blocks, mut unread) = (Vec::new(), HashMap::<u32, Vec<usize>>::new());
        while !reader.eof() {
            let (at, (operator, offset)) = (self.operators.len(), reader.read_with_offset()?);
            let (pops, _) = operator.operator_arity(&validator.visitor(offset)).unwrap_or_default();
            for producer in stack.drain(stack.len().saturating_sub(pops as usize)..) {
                self.consumers[producer] = Some(at);
            }
            match operator {
                Operator::LocalSet { local_index } => unread.entry(local_index).or_default().push(at),
                Operator::LocalGet { local_index } => {
                    unread.remove(&local_index).into_iter().flatten().for_each(|set| self.consumers[set] = Some(at));
                }
                Operator::End => self.ends.extend(blocks.pop().map(|block| (block, at))),
                _ if opens_block(&operator) => blocks.push(at),
                _ => {}
            }
            validator.op(offset, &operator)?;
            stack.resize(validator.operand_stack_height() as usize, at);
            self.operators.push(operator);
            self.spans.push(offset..reader.original_position());
            self.consumers.push(None);
        }
        let index = self.imported + self.bodies.len() as u32;
        self.bodies.push(Body { index, operators: first..self.operators.len(), header });
        Ok(())
    }

    /// Takes what can be read: a damaged name section leaves a module valid.
    fn read_names(&mut self, section: wasmparser::NameSectionReader<'_>) {
        for subsection in section.map_while(Result::ok) {
            let Name::Function(names) = subsection else { continue };
            for naming in names.into_iter().map_while(Result::ok) {
                let name = format!("{:#}", rustc_demangle::demangle(naming.name));
                self.names.entry(naming.index).or_insert(name);
            }
        }
    }

    /// The position in [`Self::bodies`] of the function that holds an operator.
    pub fn body_of(&self, operator: usize) -> usize {
        self.bodies.partition_point(|body| body.operators.end <= operator)
    }

    /// The position in [`Self::bodies`] of the function that an operator calls, if the module defines it.
    pub fn callee(&self, operator: usize) -> Option<usize> {
        called(&self.operators[operator])?.checked_sub(self.imported).map(|body| body as usize)
    }

    /// Spreads a mark for each operator along the calls: an unmarked function that `accepts` lets in gets, on all
    /// its operators, the mark of the first call that reaches it.
    pub fn spread<T: Copy>(&self, marks: &mut [Option<T>], accepts: impl Fn(&Body) -> bool) {
        let is_open = |body: &Body| marks[body.operators.clone()].iter().all(Option::is_none) && accepts(body);
        let mut open: Vec<bool> = self.bodies.iter().map(is_open).collect();
        let mut pending: Vec<usize> = (0..marks.len()).rev().filter(|&at| marks[at].is_some()).collect();
        while let Some(at) = pending.pop() {
            if let Some(callee) = self.callee(at).filter(|&callee| std::mem::take(&mut open[callee])) {
                let (operators, mark) = (self.bodies[callee].operators.clone(), marks[at]);
                marks[operators.clone()].fill(mark);
                pending.extend(operators.rev());
            }
        }
    }
}

/// The function index in a direct call.
pub fn called(operator: &Operator<'_>) -> Option<u32> {
    match *operator {
        Operator::Call { function_index } | Operator::ReturnCall { function_index } => Some(function_index),
        _ => None,
    }
}

/// Whether an `end` belongs to this operator.
pub fn opens_block(operator: &Operator<'_>) -> bool {
    matches!(operator, Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. })
}
