//! Rewrites a module in terms of the base module, leaving out what no player looks at.

use std::collections::BTreeSet;
use std::convert::Infallible;

use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{self as encoder, EntityType, ExportKind};
use wasmparser::{self as parser, FuncType, Import, Operator, Parser, Payload};

use crate::imports::Provided;
use crate::module::Module;
use crate::{Error, api, base};

/// The exports that the players call.
pub const ENTRY_POINTS: [&str; 3] = ["upd", "snd", "start"];

/// Returns an equivalent module that has the base module's type and import sections where it can, and only the
/// types and imports that it uses where not.
///
/// Custom sections, a needless DataCount, unused globals, tables and memory, and exports that no player calls are
/// dropped, constant expressions are worked out, and every number is written in its shortest form. The defined
/// functions keep their order and their operators.
///
/// A memory that the module defines and uses stays its own. The players keep it apart from the console's, so
/// importing that in its place would put the module's data on the screen.
pub fn normalize(wasm: &[u8]) -> Result<Vec<u8>, Error> {
    Module::parse(wasm)?.normalized()
}

/// Whether a normalized module keeps its data in a memory of its own, which the screen does not show.
pub fn has_own_memory(module: &[u8]) -> bool {
    Parser::new(0).parse_all(module).any(|payload| matches!(payload, Ok(Payload::MemorySection(s)) if s.count() > 0))
}

/// Which type and import sections to write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sections {
    /// The base module's where they can serve, since a cart of format 1 or 2 gets them for nothing.
    Base,
    /// Only what is used.
    Minimal,
}

/// Maps old indices to new ones, and notes which are used. An index past its map stays as it is.
#[derive(Default)]
struct Renumber {
    types: Vec<u32>,
    functions: Vec<u32>,
    globals: Vec<u32>,
    used: Used,
}

#[derive(Default)]
struct Used {
    types: BTreeSet<u32>,
    functions: BTreeSet<u32>,
    globals: BTreeSet<u32>,
    /// Functions that `ref.func` names. An export may be what declares them.
    referenced: BTreeSet<u32>,
    memory: bool,
    table: bool,
    data_count: bool,
}

type Reencoded<T> = Result<T, reencode::Error>;

fn renumber(map: &[u32], used: &mut BTreeSet<u32>, index: u32) -> Reencoded<u32> {
    used.insert(index);
    Ok(map.get(index as usize).copied().unwrap_or(index))
}

/// The value of a valid extended constant expression. An `i32` is its low half, since these operations only carry up.
fn evaluate(operators: &[Operator<'_>]) -> i64 {
    let mut stack: Vec<i64> = Vec::new();
    for operator in operators {
        let mut binary = |operation: fn(i64, i64) -> i64| {
            let (right, left) = stack.pop().zip(stack.pop()).expect("a valid operator has its operands");
            operation(left, right)
        };
        let value = match *operator {
            Operator::I32Const { value } => value.into(),
            Operator::I64Const { value } => value,
            // It can only name an imported global, and they are all zero.
            Operator::GlobalGet { .. } => 0,
            Operator::I32Add | Operator::I64Add => binary(i64::wrapping_add),
            Operator::I32Sub | Operator::I64Sub => binary(i64::wrapping_sub),
            Operator::I32Mul | Operator::I64Mul => binary(i64::wrapping_mul),
            _ => break,
        };
        stack.push(value);
    }
    stack[0]
}

impl Reencode for Renumber {
    type Error = Infallible;

    fn type_index(&mut self, index: u32) -> Reencoded<u32> {
        renumber(&self.types, &mut self.used.types, index)
    }

    fn function_index(&mut self, index: u32) -> Reencoded<u32> {
        renumber(&self.functions, &mut self.used.functions, index)
    }

    fn global_index(&mut self, index: u32) -> Reencoded<u32> {
        renumber(&self.globals, &mut self.used.globals, index)
    }

    fn memory_index(&mut self, index: u32) -> Reencoded<u32> {
        self.used.memory = true;
        Ok(index)
    }

    fn table_index(&mut self, index: u32) -> Reencoded<u32> {
        self.used.table = true;
        Ok(index)
    }

    fn const_expr(&mut self, expression: parser::ConstExpr<'_>) -> Reencoded<encoder::ConstExpr> {
        let operators = expression.get_operators_reader().into_iter().collect::<Result<Vec<_>, _>>()?;
        match operators[..] {
            [_, Operator::End] => reencode::utils::const_expr(self, expression),
            [.., Operator::I64Add | Operator::I64Sub | Operator::I64Mul, _] => {
                Ok(encoder::ConstExpr::i64_const(evaluate(&operators)))
            }
            _ => Ok(encoder::ConstExpr::i32_const(evaluate(&operators) as i32)),
        }
    }

    fn instruction<'a>(&mut self, operator: Operator<'a>) -> Reencoded<encoder::Instruction<'a>> {
        match operator {
            Operator::RefFunc { function_index } => _ = self.used.referenced.insert(function_index),
            Operator::MemoryInit { .. } | Operator::DataDrop { .. } => self.used.data_count = true,
            _ => {}
        }
        reencode::utils::instruction(self, operator)
    }
}

impl<'a> Module<'a> {
    /// The module as [`normalize`] leaves it.
    pub fn normalized(&self) -> Result<Vec<u8>, Error> {
        self.write(Sections::Base, &self.given_order())
    }

    /// The defined functions as they stand.
    pub fn given_order(&self) -> Vec<usize> {
        (0..self.functions.len()).collect()
    }

    /// The defined functions with the entry points first, as the official packer orders them.
    pub fn entry_points_first(&self) -> Vec<usize> {
        let imported = self.imported_functions().count();
        let is_entry = |function: usize| {
            self.exports.iter().any(|export| export.index as usize == imported + function && is_entry_point(export))
        };
        let mut order = self.given_order();
        order.sort_by_key(|&function| !is_entry(function));
        order
    }

    /// Writes the module with its defined functions in this order.
    pub fn write(&self, sections: Sections, order: &[usize]) -> Result<Vec<u8>, Error> {
        // Of two dry runs, the first finds what the code uses, the second what those things use.
        let mut used = Used::default();
        for _ in 0..2 {
            let mut survey = Renumber::default();
            self.write_definitions(&mut encoder::Module::new(), &mut survey, &used, order)?;
            used = survey.used;
        }
        let mut module = encoder::Module::new();
        let mut renumber = self.write_declarations(&mut module, sections, &used, order)?;
        self.write_definitions(&mut module, &mut renumber, &used, order)?;
        Ok(module.finish())
    }

    /// Each import with whether the module uses it.
    fn used_imports(&self, used: &Used) -> Vec<(&Import<'a>, &Provided, bool)> {
        let (mut functions, mut globals) = (0.., 0..);
        let mut is_used = |provided: &Provided| match provided {
            Provided::Function { .. } => functions.next().is_some_and(|index| used.functions.contains(&index)),
            Provided::Global { .. } => globals.next().is_some_and(|index| used.globals.contains(&index)),
            Provided::Memory => used.memory,
        };
        self.imports.iter().map(|(import, provided)| (import, provided, is_used(provided))).collect()
    }

    /// Each defined global with whether the module uses it. One that holds a reference may declare a function.
    fn used_globals(&self, used: &Used) -> impl Iterator<Item = (&parser::Global<'a>, bool)> {
        let imported = self.imports.iter().filter(|(_, provided)| matches!(provided, Provided::Global { .. })).count();
        self.globals.iter().zip(imported as u32..).map(|(global, index)| {
            (global, used.globals.contains(&index) || global.ty.content_type.is_reference_type())
        })
    }

    /// Writes the type and import sections, and returns the numbering that follows from them.
    fn write_declarations(
        &self,
        module: &mut encoder::Module,
        sections: Sections,
        used: &Used,
        order: &[usize],
    ) -> Result<Renumber, Error> {
        let imports = self.used_imports(used);
        let live = || imports.iter().filter(|(.., is_used)| *is_used).map(|(_, provided, _)| *provided);
        let import_types = live().filter_map(|provided| match provided {
            Provided::Function { ty, .. } => Some(ty),
            _ => None,
        });
        let mut needed: Vec<&FuncType> = Vec::new();
        for ty in import_types.chain(used.types.iter().map(|&index| &self.types[index as usize])) {
            if !needed.contains(&ty) {
                needed.push(ty);
            }
        }
        let base_types = sections == Sections::Base && needed.iter().all(|ty| base::type_index(ty).is_some());
        let base_imports = base_types
            && !live().any(|provided| matches!(provided, Provided::Function { base_index: None, .. }))
            && live().filter(|provided| matches!(provided, Provided::Memory)).count() == usize::from(used.memory);
        let type_index = |ty: &FuncType| {
            let own = || needed.iter().position(|&known| known == ty).map(|index| index as u32);
            if base_types { base::type_index(ty) } else { own() }.unwrap_or(UNUSED)
        };

        let mut renumber = Renumber { types: self.types.iter().map(type_index).collect(), ..Renumber::default() };
        let mut own_types = encoder::TypeSection::new();
        for &ty in &needed {
            own_types.ty().func_type(&renumber.func_type(ty.clone())?);
        }
        module.section(&if base_types { base::types() } else { own_types });

        let mut own_imports = encoder::ImportSection::new();
        let (mut functions, mut globals) = (0, 0);
        for &(import, provided, is_used) in &imports {
            let entity = match provided {
                Provided::Function { ty, base_index } => {
                    renumber.functions.push(if base_imports { base_index.unwrap_or(UNUSED) } else { functions });
                    functions += u32::from(is_used);
                    EntityType::Function(type_index(ty))
                }
                Provided::Global { base_index } => {
                    renumber.globals.push(if base_imports { *base_index } else { globals });
                    globals += u32::from(is_used);
                    base::GLOBAL.into()
                }
                Provided::Memory => base::MEMORY.into(),
            };
            if is_used {
                own_imports.import(import.module, import.name, entity);
            }
        }
        if base_imports {
            (functions, globals) = (api::FUNCTION_IMPORTS, api::GLOBAL_IMPORTS);
            module.section(&base::imports());
        } else if !own_imports.is_empty() {
            module.section(&own_imports);
        }

        let imported = renumber.functions.len();
        renumber.functions.resize(imported + order.len(), UNUSED);
        for (index, &function) in (functions..).zip(order) {
            renumber.functions[imported + function] = index;
        }
        for (_, is_used) in self.used_globals(used) {
            renumber.globals.push(globals);
            globals += u32::from(is_used);
        }
        Ok(renumber)
    }

    /// Writes every section after the imports.
    fn write_definitions(
        &self,
        module: &mut encoder::Module,
        renumber: &mut Renumber,
        used: &Used,
        order: &[usize],
    ) -> Reencoded<()> {
        let mut functions = encoder::FunctionSection::new();
        let mut code = encoder::CodeSection::new();
        for function in order.iter().map(|&function| &self.functions[function]) {
            functions.function(renumber.type_index(function.type_index)?);
            renumber.parse_function_body(&mut code, function.body())?;
        }
        let mut tables = encoder::TableSection::new();
        for table in self.tables.iter().filter(|_| used.table) {
            renumber.parse_table(&mut tables, table.clone())?;
        }
        let mut memories = encoder::MemorySection::new();
        for &memory in self.memories.iter().filter(|_| used.memory) {
            memories.memory(renumber.memory_type(memory)?);
        }
        let mut globals = encoder::GlobalSection::new();
        for (global, _) in self.used_globals(used).filter(|(_, is_used)| *is_used) {
            renumber.parse_global(&mut globals, global.clone())?;
        }
        let mut exports = encoder::ExportSection::new();
        for export in self.exports.iter().filter(|it| is_entry_point(it) || used.referenced.contains(&it.index)) {
            exports.export(export.name, ExportKind::Func, renumber.function_index(export.index)?);
        }
        let start = self.start.map(|function| renumber.function_index(function)).transpose()?;
        let mut elements = encoder::ElementSection::new();
        for element in &self.elements {
            renumber.used.table = true;
            renumber.parse_element(&mut elements, element.clone())?;
        }
        let mut data = encoder::DataSection::new();
        for segment in &self.data {
            renumber.parse_data(&mut data, segment.clone())?;
        }

        macro_rules! unless_empty {
            ($($section:ident),+) => {$(
                if !$section.is_empty() {
                    module.section(&$section);
                }
            )+};
        }
        unless_empty!(functions, tables, memories, globals, exports);
        if let Some(function_index) = start {
            module.section(&encoder::StartSection { function_index });
        }
        unless_empty!(elements);
        if used.data_count {
            module.section(&encoder::DataCountSection { count: data.len() });
        }
        unless_empty!(code, data);
        Ok(())
    }
}

/// Stands in a map for an index that nothing refers to.
const UNUSED: u32 = u32::MAX;

fn is_entry_point(export: &parser::Export<'_>) -> bool {
    ENTRY_POINTS.contains(&export.name)
}
