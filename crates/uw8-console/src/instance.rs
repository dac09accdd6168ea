//! One running copy of a program, with its own memory, globals and platform state.

use wasmtime::{Extern, ExternType, Func, Global, Memory, MemoryType, Store, TypedFunc, Val, ValType};

use crate::leftovers::Leftovers;
use crate::link::{BULK_FUEL, FUEL, SETUP, TRACE};
use crate::platform::{self, Host};
use crate::{Cause, Fault, Font, Program, Stage, WORK_LIMIT};

/// An export that is called without arguments.
pub(crate) enum Entry {
    Typed(TypedFunc<(), ()>),
    Mistyped(Func),
}

pub(crate) struct Instance {
    pub store: Store<Host>,
    pub program: Program,
    exports: wasmtime::Instance,
    memory: Memory,
    trace: Memory,
    /// What the cart's instructions may still spend, and what its bulk operations may.
    fuel: [Global; 2],
    /// The cost of the cart's instructions and platform calls so far.
    pub work: u64,
    /// The same with what bulk operations and the host have done besides, since it was last reset.
    pub effort: u64,
    /// The work after which a call counts as endless.
    pub limit: i64,
}

impl Instance {
    /// Boots the platform, then writes the module's data and runs its start section.
    pub fn new(program: &Program, font: &Font, leftovers: &Leftovers) -> Result<Self, Fault> {
        let mut instance = Self::boot(program, font, leftovers)
            .map_err(|error| Fault { stage: Stage::Setup, cause: Cause::of(&error) })?;
        let setup = instance.entry(SETUP);
        instance.run(setup.as_ref(), Stage::Setup)?;
        Ok(instance)
    }

    fn boot(program: &Program, font: &Font, leftovers: &Leftovers) -> wasmtime::Result<Self> {
        let mut store = Store::new(program.module.engine(), Host::new());
        store.limiter(|host| &mut host.limits);
        let memory = Memory::new(&mut store, MemoryType::new(platform::PAGES, Some(platform::PAGES)))?;
        platform::boot(memory.data_mut(&mut store), font);
        leftovers.write(memory.data_mut(&mut store));
        let imports = program.module.imports().map(|import| match import.ty() {
            ExternType::Memory(_) => Ok(memory.into()),
            ExternType::Global(ty) => Global::new(&mut store, ty, Val::I32(0)).map(Extern::from),
            _ => Ok(platform::bind(&mut store, memory, import.name()).into()),
        });
        let imports = imports.collect::<Result<Vec<_>, _>>()?;
        let exports = wasmtime::Instance::new(&mut store, &program.module, &imports)?;
        let fuel = [FUEL, BULK_FUEL].map(|name| exports.get_global(&mut store, name).expect("the linker exports it"));
        let trace = exports.get_memory(&mut store, TRACE).expect("the linker exports it");
        Ok(Self {
            store,
            program: program.clone(),
            exports,
            memory,
            trace,
            fuel,
            work: 0,
            effort: 0,
            limit: WORK_LIMIT,
        })
    }

    pub fn memory(&self) -> &[u8] {
        self.memory.data(&self.store)
    }

    pub fn memory_mut(&mut self) -> &mut [u8] {
        self.memory.data_mut(&mut self.store)
    }

    pub fn export(&mut self, name: &str) -> Option<Func> {
        self.exports.get_func(&mut self.store, name)
    }

    pub fn entry(&mut self, name: &str) -> Option<Entry> {
        self.export(name).map(|function| function.typed(&self.store).map_or(Entry::Mistyped(function), Entry::Typed))
    }

    /// Runs an entry point, if the cart has it.
    pub fn run(&mut self, entry: Option<&Entry>, stage: Stage) -> Result<(), Fault> {
        match entry {
            Some(Entry::Typed(function)) => self.metered(stage, self.limit, |store| function.call(store, ())),
            Some(Entry::Mistyped(function)) => {
                self.metered(stage, self.limit, |store| call_loosely(store, *function, None).map(drop))
            }
            None => Ok(()),
        }
    }

    /// Lets `calls` do at most `limit` work.
    pub fn metered<T>(
        &mut self,
        stage: Stage,
        limit: i64,
        calls: impl FnOnce(&mut Store<Host>) -> wasmtime::Result<T>,
    ) -> Result<T, Fault> {
        for tank in self.fuel {
            tank.set(&mut self.store, Val::I64(limit)).expect("fuel is a mutable i64");
        }
        self.store.data_mut().fuel = limit;
        let result = calls(&mut self.store);
        let [left, bulk_left] = self.fuel.map(|tank| tank.get(&mut self.store).unwrap_i64());
        // A trap loses the count of the function it happens in, so a failed run adds no work.
        self.work += if result.is_ok() { limit.abs_diff(left) } else { 0 };
        self.effort += [left, bulk_left, self.store.data().fuel].iter().map(|&left| limit.abs_diff(left)).sum::<u64>();
        let ran_out = left < 0 || bulk_left < 0;
        result.map_err(|error| Fault { stage, cause: if ran_out { Cause::Endless } else { Cause::of(&error) } })
    }

    pub fn take_log(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.store.data_mut().log)
    }

    /// The memory in which a traced program keeps its records.
    pub fn trace(&mut self) -> &mut [u8] {
        self.trace.data_mut(&mut self.store)
    }
}

/// Calls a function of any type as JavaScript does, since the web player checks no types: a missing argument or
/// result is NaN, which is 0 as an integer.
pub(crate) fn call_loosely(store: &mut Store<Host>, function: Func, argument: Option<i32>) -> wasmtime::Result<f32> {
    let ty = function.ty(&*store);
    let numbers = argument.map(f64::from).into_iter().chain(std::iter::repeat(f64::NAN));
    let params = ty.params().zip(numbers).map(|(ty, number)| match ty {
        ValType::F32 => Val::from(number as f32),
        ValType::F64 => Val::from(number),
        _ => Val::I32(number as i32),
    });
    let mut results = vec![Val::I32(0); ty.results().len()];
    function.call(store, &params.collect::<Vec<_>>(), &mut results)?;
    Ok(match results[..] {
        [Val::I32(number)] => number as f32,
        [Val::F32(bits)] => f32::from_bits(bits),
        [Val::F64(bits)] => f64::from_bits(bits) as f32,
        _ => f32::NAN,
    })
}
