//! Runs a module on a stand-in platform whose every call has the effects that the platform table allows.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;
use uw8_cart::api::{self, Param, Place, memory};
use wasmi::{
    Caller, Config, Engine, Error, Extern, ExternType, Func, Global, Instance, Memory, MemoryType, Module, Mutability,
    Store, TrapCode, Val,
};

const TIMES: [i32; 5] = [0, 16, 1250, 77_777, -2_000_000_000];
const SAMPLES: [i32; 4] = [0, 1, 44_101, -7];

/// What can be seen and heard of a run: a hash for each call, up to a trap, and the debug console.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    steps: Vec<Option<u64>>,
    log: Vec<u64>,
}

#[derive(Default)]
struct Platform {
    random: u64,
    text: u64,
    log: Vec<u64>,
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// The bits of a NaN are not specified.
fn bits(value: f32) -> u32 {
    if value.is_nan() { u32::MAX } else { value.to_bits() }
}

fn call(function: &api::Function, memory: &mut [u8], platform: &mut Platform, arguments: &[Val]) -> Result<Val, Error> {
    let float = |index: usize| f64::from(arguments[index].f32().expect("a float").to_float());
    let int = |index: usize| arguments[index].i32().expect("an integer");
    let pixel =
        || ((0..320).contains(&int(0)) && (0..240).contains(&int(1))).then(|| (120 + int(0) + int(1) * 320) as usize);
    let argument = |(param, value): (&Param, &Val)| match *param {
        Param::Float => bits(value.f32().expect("a float").to_float()),
        Param::Int(width) => (value.i32().expect("an integer") as u32) << (32 - width),
    };
    let digest = hash((function.name, function.params.iter().zip(arguments).map(argument).collect::<Vec<_>>()));
    let word = |at: u32| i32::from_le_bytes(*memory[at as usize..].first_chunk().expect("four bytes"));
    if function.writes.contains(&Place::Random) {
        platform.random = if function.reads.is_empty() { digest } else { hash(platform.random + 1) };
    }
    let result = match function.name {
        "sin" => float(0).sin() as f32,
        "cos" => float(0).cos() as f32,
        "atan2" => float(0).atan2(float(1)) as f32,
        "pow" => float(0).powf(float(1)) as f32,
        "exp" => float(0).exp() as f32,
        "fmod" => float(0) as f32 - (float(0) as f32 / float(1) as f32).floor() * float(1) as f32,
        "time" => word(memory::CLOCK.start) as f32 / 1000.0,
        "randomf" => (platform.random >> 41) as f32 / (1 << 23) as f32,
        "random" => return Ok(Val::I32((platform.random >> 32) as i32)),
        "isButtonPressed" => return Ok(Val::I32(word(memory::INPUT.start).wrapping_shr(int(0) as u32) & 1)),
        "getPixel" => return Ok(Val::I32(pixel().map_or(0, |at| memory[at].into()))),
        "setPixel" => {
            pixel().into_iter().for_each(|at| memory[at] = int(2) as u8);
            0.0
        }
        "circle" if float(1).is_nan() => return Err(TrapCode::BadConversionToInteger.into()),
        _ => {
            if function.writes.contains(&Place::Text) {
                platform.text = hash((platform.text, digest));
            }
            if function.writes.contains(&Place::Log) {
                platform.log.push(platform.text);
            }
            // Drawing scrambles the first pixels, which programs also store to.
            if function.writes.iter().any(|place| matches!(place, Place::Memory(range) if range.contains(&120))) {
                let scrambled = hash((&memory[120..128], digest));
                memory[120..128].copy_from_slice(&scrambled.to_le_bytes());
            }
            0.0
        }
    };
    Ok(Val::F32(result.into()))
}

fn instantiate(module: &Module, fuel: u64) -> (Store<Platform>, Memory, Result<Instance, Error>) {
    let mut store = Store::new(module.engine(), Platform::default());
    store.set_fuel(fuel).expect("fuel is on");
    let memory = Memory::new(&mut store, MemoryType::new(4, Some(4))).expect("room for the memory");
    let provide = |import: wasmi::ImportType<'_>| match import.ty() {
        ExternType::Func(ty) => {
            let function = api::index_of(import.name()).map(|index| &api::FUNCTIONS[index as usize]);
            let host = move |mut caller: Caller<'_, Platform>, arguments: &[Val], results: &mut [Val]| {
                let (bytes, platform) = memory.data_and_store_mut(&mut caller);
                results.fill(call(function.expect("no reserved call"), bytes, platform, arguments)?);
                Ok(())
            };
            Extern::from(Func::new(&mut store, ty.clone(), host))
        }
        ExternType::Global(_) => Global::new(&mut store, Val::I32(0), Mutability::Const).into(),
        _ => memory.into(),
    };
    let imports: Vec<_> = module.imports().map(provide).collect();
    let instance = Instance::new(&mut store, module, &imports);
    (store, memory, instance)
}

/// Runs some frames and samples. There is no outcome if the fuel runs out.
pub fn run(wasm: &[u8], fuel: u64) -> Option<Outcome> {
    let module = Module::new(&Engine::new(Config::default().consume_fuel(true)), wasm).expect("a valid module");
    let mut outcome = Outcome::default();
    for sound in [false, true] {
        let (mut store, memory, instance) = instantiate(&module, fuel);
        let play = || {
            let instance = instance?;
            if let (false, Ok(start)) = (sound, instance.get_typed_func::<(), ()>(&store, "start")) {
                start.call(&mut store, ())?;
            }
            for (time, sample) in TIMES.into_iter().zip(SAMPLES.into_iter().cycle()) {
                memory.data_mut(&mut store)[64..72].copy_from_slice(&[time, time / 5].map(i32::to_le_bytes).concat());
                if !sound {
                    instance.get_typed_func::<(), ()>(&store, "upd")?.call(&mut store, ())?;
                    let seen = [memory::SOUND_REGISTERS, memory::SCREEN, memory::PALETTE];
                    outcome.steps.push(Some(hash(
                        seen.map(|range| &memory.data(&store)[range.start as usize..range.end as usize]),
                    )));
                } else if let Ok(snd) = instance.get_typed_func::<i32, f32>(&store, "snd") {
                    outcome.steps.push(Some(bits(snd.call(&mut store, sample)?).into()));
                }
            }
            Ok::<_, Error>(())
        };
        let result = { play }();
        outcome.log.append(&mut store.data_mut().log);
        if let Err(error) = result {
            outcome.steps.push(None);
            return (error.as_trap_code() != Some(TrapCode::OutOfFuel)).then_some(outcome);
        }
    }
    Some(outcome)
}
