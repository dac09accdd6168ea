//! Makes the host's calls importable.

use uw8_cart::api::memory::SIZE;
use wasmtime::{Caller, Func, Memory, Store};

use super::sprite::{Direction, Sprite};
use super::{Host, Machine, end_frame, maths, synth};
use crate::Cause;

/// The work of leaving the cart and coming back.
const HOST_CALL: i64 = 80;
/// The work of a maths call in double precision.
const SLOW_MATHS: i64 = 400;

/// The host call with this name, which the linker has left as an import.
pub(crate) fn bind(store: &mut Store<Host>, memory: Memory, name: &str) -> Func {
    /// A call that may trap.
    macro_rules! fallible {
        (|$machine:ident $(, $param:ident: $ty:ty)*| $body:expr) => {
            Func::wrap(store, move |mut caller: Caller<'_, Host> $(, $param: $ty)*| -> wasmtime::Result<_> {
                let (bytes, host) = memory.data_and_store_mut(&mut caller);
                let memory: &mut [u8; SIZE as usize] = bytes.try_into().map_err(|_| Cause::OutOfBounds)?;
                let mut $machine = Machine { memory, host };
                $machine.spend(HOST_CALL)?;
                let result: Result<_, Cause> = $body;
                Ok(result?)
            })
        };
    }
    macro_rules! infallible {
        (|$machine:ident $(, $param:ident: $ty:ty)*| $body:expr) => {
            fallible!(|$machine $(, $param: $ty)*| {
                $body;
                Ok(())
            })
        };
    }

    match name {
        "tan" => fallible!(|m, x: f32| m.spend(SLOW_MATHS).map(|()| maths::tan(x))),
        "asin" => fallible!(|m, x: f32| m.spend(SLOW_MATHS).map(|()| maths::asin(x))),
        "acos" => fallible!(|m, x: f32| m.spend(SLOW_MATHS).map(|()| maths::acos(x))),
        "atan" => fallible!(|m, x: f32| m.spend(SLOW_MATHS).map(|()| maths::atan(x))),
        "exp" => fallible!(|m, x: f32| m.spend(SLOW_MATHS).map(|()| maths::exp(x))),
        "log" => fallible!(|m, x: f32| m.spend(SLOW_MATHS).map(|()| maths::log(x))),
        "atan2" => fallible!(|m, a: f32, b: f32| m.spend(SLOW_MATHS).map(|()| maths::atan2(a, b))),
        "pow" => fallible!(|m, a: f32, b: f32| m.spend(SLOW_MATHS).map(|()| maths::pow(a, b))),
        "cls" => infallible!(|m, color: i32| m.clear(color as u8)),
        "hline" => infallible!(|m, left: i32, right: i32, y: i32, color: i32| m.row(left..right, y, color as u8)),
        "rectangle" => {
            fallible!(|m, x: f32, y: f32, w: f32, h: f32, color: i32| m.rectangle([x, y, w, h], color as u8))
        }
        "rectangleOutline" => {
            fallible!(|m, x: f32, y: f32, w: f32, h: f32, color: i32| m.rectangle_outline([x, y, w, h], color as u8))
        }
        "circle" => fallible!(|m, x: f32, y: f32, radius: f32, color: i32| m.circle([x, y], radius, color as u8)),
        "circleOutline" => {
            fallible!(|m, x: f32, y: f32, radius: f32, color: i32| m.circle_outline([x, y], radius, color as u8))
        }
        "blitSprite" | "grabSprite" => {
            let direction = if name == "blitSprite" { Direction::ToScreen } else { Direction::FromScreen };
            fallible!(|m, address: i32, size: i32, x: i32, y: i32, control: i32| {
                m.copy_sprite(&Sprite::new(address, size, control), [x, y], direction)
            })
        }
        "printChar" => infallible!(|m, codes: u32| m.print_packed(codes)),
        "printString" => fallible!(|m, address: i32| m.print_string(address)),
        "printInt" => fallible!(|m, number: i32| m.print_int(number)),
        "setTextColor" => infallible!(|m, color: i32| m.host.text.ink = color as u8),
        "setBackgroundColor" => infallible!(|m, color: i32| m.host.text.paper = color as u8),
        "setCursorPosition" => infallible!(|m, x: i32, y: i32| m.host.text.place_cursor(x, y)),
        "logChar" => infallible!(|m, code: i32| m.log(code as u8)),
        "playNote" => fallible!(|m, channel: i32, note: i32| m.play_note(channel, note)),
        "sndGes" => {
            fallible!(|m, index: i32| m.spend(synth::work(index)).and_then(|()| synth::sample(m.memory, index)))
        }
        "endFrame" => infallible!(|m| end_frame(m.memory)),
        _ => unreachable!("`{name}` passed validation, so it is either inline or listed here"),
    }
}
