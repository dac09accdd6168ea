//! The native player's method: the official platform module and the cart as two instances on wasmtime, with the
//! host's `f32` maths, and without its optional timeout. It uses our version of wasmtime.

use std::path::Path;

use uw8_cart::api::{GLOBAL_IMPORTS, memory};
use uw8_cart::imports::RESERVED;
use uw8_console::{Input, SAMPLES_PER_FRAME};
use uw8_official::{Times, timed};
use wasmtime::{Engine, Global, GlobalType, Instance, Linker, Memory, MemoryType, Module, Mutability, Store, ValType};

/// Times the first frames of a cart, with their sound.
pub fn time(microw8: &Path, cart: &[u8], frames: u32) -> wasmtime::Result<Times> {
    let engine = Engine::default();
    let platform = Module::new(&engine, uw8_cart::load(&std::fs::read(microw8.join("platform/bin/platform.uw8"))?)?)?;
    let cart = Module::new(&engine, uw8_cart::load(cart)?)?;
    let store = &mut Store::new(&engine, ());
    let (video_memory, video_platform, video) = boot(store, &platform, &cart)?;
    let (audio_memory, audio_platform, audio) = boot(store, &platform, &cart)?;
    let [start, upd] = ["start", "upd"].map(|name| video.get_typed_func::<(), ()>(&mut *store, name).ok());
    let end_frame = video_platform.get_typed_func::<(), ()>(&mut *store, "endFrame")?;
    let snd = audio.get_typed_func::<i32, f32>(&mut *store, "snd");
    let snd = snd.or_else(|_| audio_platform.get_typed_func(&mut *store, "sndGes"))?;

    start.map(|start| start.call(&mut *store, ())).transpose()?;
    let (mut times, mut registers) = (Times::default(), uw8_console::Registers::default());
    let (clock_at, registers_at) = (memory::CLOCK.start as usize, memory::SOUND_REGISTERS.start as usize);
    for input in (0..frames).map(Input::at) {
        let words = [input.time_ms, input.gamepad, input.frame].map(u32::to_le_bytes);
        timed(&mut times.upd, || {
            video_memory.write(&mut *store, clock_at, words.as_flattened())?;
            upd.as_ref().map(|upd| upd.call(&mut *store, ())).transpose()?;
            end_frame.call(&mut *store, ())
        })?;
        video_memory.read(&*store, registers_at, &mut registers)?;
        audio_memory.write(&mut *store, registers_at, &registers)?;
        audio_memory.write(&mut *store, clock_at, &words[0])?;
        let mut indices = (input.frame as i32 * SAMPLES_PER_FRAME as i32..).take(SAMPLES_PER_FRAME);
        timed(&mut times.snd, || indices.try_for_each(|index| snd.call(&mut *store, index).map(drop)))?;
    }
    Ok(times)
}

/// A memory, and instances of the platform and the cart on it.
fn boot(store: &mut Store<()>, platform: &Module, cart: &Module) -> wasmtime::Result<(Memory, Instance, Instance)> {
    let mut linker = Linker::new(store.engine());
    let memory = Memory::new(&mut *store, MemoryType::new(4, Some(4)))?;
    linker.define(&*store, "env", "memory", memory)?;
    linker.func_wrap("env", "sin", f32::sin)?.func_wrap("env", "cos", f32::cos)?.func_wrap("env", "tan", f32::tan)?;
    linker.func_wrap("env", "asin", f32::asin)?.func_wrap("env", "acos", f32::acos)?;
    linker.func_wrap("env", "atan", f32::atan)?.func_wrap("env", "atan2", f32::atan2)?;
    linker.func_wrap("env", "exp", f32::exp)?.func_wrap("env", "log", f32::ln)?.func_wrap("env", "pow", f32::powf)?;
    linker.func_wrap("env", "logChar", |_: i32| ())?;
    for number in RESERVED {
        linker.func_wrap("env", &format!("reserved{number}"), || ())?;
    }
    for number in 0..GLOBAL_IMPORTS {
        let zero = Global::new(&mut *store, GlobalType::new(ValType::I32, Mutability::Const), 0.into())?;
        linker.define(&*store, "env", &format!("g_reserved{number}"), zero)?;
    }
    let platform = linker.instantiate(&mut *store, platform)?;
    let cart = linker.instance(&mut *store, "env", platform)?.instantiate(&mut *store, cart)?;
    Ok((memory, platform, cart))
}
