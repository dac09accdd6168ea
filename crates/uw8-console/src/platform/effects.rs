//! Holds the platform table against what the calls really do, since the search reorders and removes code by it.
//!
//! Each call runs twice, from two random states that agree only in what the table says it reads. It must then trap or
//! return alike, write the same values, and write nothing that the table does not declare.

use std::ops::Range;

use uw8_cart::api::{self, Function, Param, Place, Pointee, memory};
use wasmtime::Val;

use super::span;
use crate::instance::Instance;
use crate::leftovers::Leftovers;
use crate::{Cause, Font, Program, Stage};

const ROUNDS: u64 = 150;
/// Enough for any call that stays near the screen.
const LIMIT: i64 = 20_000_000;

/// All that a call could read or write.
#[derive(Clone)]
struct State {
    memory: Vec<u8>,
    text: [i64; 7],
    /// The next random number, which stands for the generator's state.
    random: i64,
}

/// How to bring about a [`State`].
#[derive(Clone)]
struct Setup {
    memory: Vec<u8>,
    seed: i32,
    /// Control codes for `printChar`, and a cursor position.
    text: [i32; 4],
}

struct Outcome {
    before: State,
    after: State,
    log: Vec<u8>,
    result: Result<Option<u32>, Cause>,
}

/// A module whose `snd` is the call, whose `start` sets up the generator and the text, and whose `upd` is `random64`.
fn program(function: &Function) -> Program {
    let name = |ty| if ty == api::Type::I32 { "i32" } else { "f32" };
    let params: Vec<_> = function.params.iter().map(|param| name(param.ty())).collect();
    let text = format!(
        r#"(import "env" "{}" (func $call (param {}) (result {})))
           (import "env" "randomSeed" (func $seed (param i32)))
           (import "env" "random64" (func $random (result i64)))
           (import "env" "printChar" (func $print (param i32)))
           (import "env" "setCursorPosition" (func $place (param i32 i32)))
           (export "snd" (func $call))
           (export "upd" (func $random))
           (func (export "start") (param i32 i32 i32 i32 i32)
             (call $seed (local.get 0))
             (call $print (local.get 1))
             (call $place (local.get 3) (local.get 4))
             (call $print (local.get 2)))"#,
        function.name,
        params.join(" "),
        function.result.map_or("", name),
    );
    Program::compile(&wat::parse_str(text).unwrap()).unwrap()
}

fn call(instance: &mut Instance, export: &str, arguments: &[Val]) -> Result<Option<Val>, Cause> {
    let function = instance.export(export).unwrap();
    let mut results = vec![Val::I32(0); function.ty(&instance.store).results().len()];
    let called = instance.metered(Stage::Start, LIMIT, |store| function.call(store, arguments, &mut results));
    called.map(|()| results.pop()).map_err(|fault| fault.cause)
}

impl Setup {
    fn random(random: &mut fastrand::Rng) -> Self {
        let mut memory = vec![0; memory::SIZE as usize];
        random.fill(&mut memory);
        // With the platform's own tables, text and sound get further than with noise.
        if random.bool() {
            let mut booted = vec![0; memory.len()];
            super::boot(&mut booted, &Font::stand_in());
            memory[span(memory::SCRATCH)].copy_from_slice(&booted[span(memory::SCRATCH)]);
        }
        let mut codes = || i32::from_le_bytes([(); 4].map(|()| random.u8(..32)));
        let codes = [codes(), codes()];
        Self { memory, seed: random.i32(..), text: [codes[0], codes[1], random.i32(-2..42), random.i32(-2..32)] }
    }

    fn instance(&self, program: &Program) -> Instance {
        let mut instance = Instance::new(program, &Font::stand_in(), &Leftovers::default()).unwrap();
        let arguments: Vec<_> = [self.seed].into_iter().chain(self.text).map(Val::I32).collect();
        call(&mut instance, "start", &arguments).unwrap();
        instance.take_log();
        instance.memory_mut().copy_from_slice(&self.memory);
        instance
    }

    fn run(&self, program: &Program, arguments: &[Val]) -> Outcome {
        let state = |instance: &mut Instance| State {
            memory: instance.memory().to_vec(),
            text: instance.store.data().text.fields(),
            random: call(instance, "upd", &[]).unwrap().unwrap().unwrap_i64(),
        };
        let mut instance = self.instance(program);
        let bits = |value: Val| value.f32().map_or_else(|| value.unwrap_i32().cast_unsigned(), f32::to_bits);
        let result = call(&mut instance, "snd", arguments).map(|result| result.map(bits));
        Outcome {
            before: state(&mut self.instance(program)),
            log: instance.take_log(),
            after: state(&mut instance),
            result,
        }
    }
}

fn argument(param: Param, random: &mut fastrand::Rng) -> Val {
    const EDGES: [f32; 6] = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -0.0, 3e9, -1e9];
    match (param, random.u8(..12)) {
        (Param::Float, 0) => EDGES[random.usize(..EDGES.len())].into(),
        (Param::Float, _) => (random.f32() * 440.0 - 60.0).into(),
        (_, 0) => random.i32(..).into(),
        (_, 1) => [i32::MIN, i32::MAX][random.usize(..2)].wrapping_add(random.i32(-40..40)).into(),
        (_, 2 | 3) => random.i32(0..memory::SIZE as i32).into(),
        (_, 4) => (random.i32(0..4) * 128).into(),
        (_, 5..=7) => random.i32(-2..34).into(),
        _ => random.i32(-40..360).into(),
    }
}

/// The addresses of a pointee, as the table's documentation gives them.
fn extent(pointee: Pointee, arguments: &[Val], bytes: &[u8]) -> Range<u32> {
    let int = |position: usize| i64::from(arguments[position].unwrap_i32());
    let (start, length) = match pointee {
        Pointee::String => {
            let rest = usize::try_from(int(0)).ok().and_then(|start| bytes.get(start..)).unwrap_or_default();
            // A string below user memory can be overwritten while it is printed.
            let is_safe = int(0) >= memory::USER.start.into();
            (int(0), rest.iter().position(|&byte| byte == 0).filter(|_| is_safe).map(|zero| zero as i64 + 1))
        }
        Pointee::Sprite => {
            let is_near = [int(2), int(3)].iter().all(|position| position.abs() <= api::SPRITE_RANGE.into());
            (int(0), api::sprite_bytes(int(1) as i32).filter(|_| is_near).map(i64::from))
        }
        Pointee::Voice => {
            let length = i64::from(api::VOICE_BYTES);
            (i64::from(memory::SOUND_REGISTERS.start) + int(0) * length, Some(length))
        }
    };
    match length {
        Some(length) if start >= 0 && start + length <= memory::SIZE.into() => start as u32..(start + length) as u32,
        _ => memory::ALL,
    }
}

/// For each address, whether it is among the places.
fn addresses(places: &[Place], arguments: &[Val], bytes: &[u8]) -> Vec<bool> {
    let mut covered = vec![false; bytes.len()];
    for place in places {
        match place {
            Place::Memory(range) => covered[span(range.clone())].fill(true),
            Place::Pointee(pointee) => covered[span(extent(*pointee, arguments, bytes))].fill(true),
            Place::Random | Place::Text | Place::Log => {}
        }
    }
    covered
}

/// Whether two runs have written the same to one place, or have both left it alone.
fn written_alike<T: PartialEq>([before, after]: [T; 2], [other_before, other_after]: [T; 2]) -> bool {
    after == other_after || after == before && other_after == other_before
}

fn check(function: &Function, program: &Program, seed: u64) -> Result<(), String> {
    let mut random = fastrand::Rng::with_seed(seed);
    let arguments: Vec<_> = function.params.iter().map(|&param| argument(param, &mut random)).collect();
    let setup = Setup::random(&mut random);
    let [is_read, is_written] = [function.reads, function.writes].map(|it| addresses(it, &arguments, &setup.memory));

    let mut other = Setup::random(&mut random);
    other.memory =
        setup.memory.iter().zip(&is_read).map(|(&byte, &is_read)| if is_read { byte } else { !byte }).collect();
    if function.reads.contains(&Place::Random) {
        other.seed = setup.seed;
    }
    if function.reads.contains(&Place::Text) {
        other.text = setup.text;
    }
    let with_other_high_bits = |(param, value): (&Param, &Val)| match *param {
        Param::Int(bits @ ..32) => Val::I32(value.unwrap_i32() ^ (-1 << bits)),
        _ => *value,
    };
    let other_arguments: Vec<_> = function.params.iter().zip(&arguments).map(with_other_high_bits).collect();

    let (a, b) = (setup.run(program, &arguments), other.run(program, &other_arguments));
    let wrong_byte = (0..is_written.len()).find(|&at| {
        let [own, others] = [&a, &b].map(|run| [run.before.memory[at], run.after.memory[at]]);
        !written_alike(own, others) || !is_written[at] && own[0] != own[1]
    });
    let text_alike = (0..a.after.text.len())
        .all(|at| written_alike([a.before.text[at], a.after.text[at]], [b.before.text[at], b.after.text[at]]));
    let may_write = |place: Place| function.writes.contains(&place);
    let complaints = [
        (a.result.is_err() && !function.traps, "traps"),
        (a.result != b.result || a.log != b.log, "gives what depends on something undeclared"),
        (!a.log.is_empty() && !may_write(Place::Log), "writes to the debug console"),
        (a.before.text != a.after.text && !may_write(Place::Text), "changes the text's state"),
        (!text_alike, "changes the text's state by something undeclared"),
        (a.before.random != a.after.random && !may_write(Place::Random), "changes the generator"),
        (
            !written_alike([a.before.random, a.after.random], [b.before.random, b.after.random]),
            "changes the generator by something undeclared",
        ),
    ];
    let complaint = complaints.into_iter().find(|(holds, _)| *holds).map(|(_, complaint)| complaint.to_owned());
    match complaint.or(wrong_byte.map(|at| format!("writes {at:#x} undeclared, or by something undeclared"))) {
        Some(complaint) => Err(format!("`{}` {complaint}, given {arguments:?} (seed {seed})", function.name)),
        None => Ok(()),
    }
}

#[test]
fn no_call_reads_or_writes_outside_what_the_table_declares() {
    for function in &api::FUNCTIONS {
        let program = program(function);
        (0..ROUNDS).for_each(|seed| check(function, &program, seed).unwrap());
    }
}

#[test]
fn every_place_that_the_table_declares_is_missed_when_it_is_left_out() {
    for function in &api::FUNCTIONS {
        let program = program(function);
        let is_noticed = |changed: Function| (0..10 * ROUNDS).any(|seed| check(&changed, &program, seed).is_err());
        let without = |places: &[Place], index: usize| &*[&places[..index], &places[index + 1..]].concat().leak();
        for (index, place) in function.reads.iter().enumerate() {
            let reads = without(function.reads, index);
            // A sprite call copies one way, unless its clipping overflows.
            let is_rare = function.pointee() == Some(Pointee::Sprite);
            assert!(is_rare || is_noticed(Function { reads, ..*function }), "`{}` reads {place:?}", function.name);
        }
        for (index, place) in function.writes.iter().enumerate() {
            let writes = without(function.writes, index);
            let is_rare = function.name == "grabSprite" && *place == Place::Memory(memory::SCREEN)
                || function.name == "blitSprite" && matches!(place, Place::Pointee(_));
            assert!(is_rare || is_noticed(Function { writes, ..*function }), "`{}` writes {place:?}", function.name);
        }
    }
}
