//! The ways in which a module fails to load or to run.

use std::fmt;

use wasmtime::Trap;

/// Why a module cannot be compiled.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// MicroW8 would refuse it too.
    #[error(transparent)]
    Refused(#[from] uw8_cart::Error),
    /// It is valid, but beyond the compiler.
    #[error("the console cannot compile it: {0}")]
    Unsupported(String),
}

/// The part of a cart that was running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Its data segments and start section, which run in both instances.
    Setup,
    /// Its `start`.
    Start,
    /// Its `upd`, in this frame.
    Upd(u32),
    /// Its `snd`, or the synthesiser, in this frame.
    Snd(u32),
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Setup => write!(f, "setting up the module failed"),
            Self::Start => write!(f, "`start` failed before frame 0"),
            Self::Upd(frame) => write!(f, "`upd` failed in frame {frame}"),
            Self::Snd(frame) => write!(f, "`snd` failed in frame {frame}"),
        }
    }
}

/// What stopped a cart.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    /// An address past the end of memory.
    #[error("it reached outside its memory (an index out of range, or the stack of a compiled cart overflowed)")]
    OutOfBounds,
    /// An integer division by zero.
    #[error("it divided an integer by zero")]
    DivisionByZero,
    /// A number that has no `i32` or `i64`.
    #[error("it needed an integer from NaN or from too large a number (in a cast, a division or a drawing call)")]
    NoInteger,
    /// The `unreachable` instruction.
    #[error("it ran `unreachable` (in Rust, a panic)")]
    Unreachable,
    /// Calls nested too deeply.
    #[error("its calls nested too deeply (endless recursion?)")]
    Recursion,
    /// More than [`crate::WORK_LIMIT`] in one go.
    #[error("it did not return within the limit of {} units of work (an endless loop?)", crate::WORK_LIMIT)]
    Endless,
    /// Anything else, in the runtime's words.
    #[error("{0}")]
    Other(String),
}

impl Cause {
    pub(crate) fn of(error: &wasmtime::Error) -> Self {
        match error.downcast_ref::<Trap>() {
            Some(Trap::MemoryOutOfBounds) => Self::OutOfBounds,
            Some(Trap::IntegerDivisionByZero) => Self::DivisionByZero,
            Some(Trap::IntegerOverflow | Trap::BadConversionToInteger) => Self::NoInteger,
            Some(Trap::UnreachableCodeReached) => Self::Unreachable,
            Some(Trap::StackOverflow) => Self::Recursion,
            _ => error.downcast_ref::<Self>().cloned().unwrap_or_else(|| Self::Other(error.root_cause().to_string())),
        }
    }
}

/// A trap or an endless loop.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Fault {
    /// What was running.
    pub stage: Stage,
    /// What stopped it.
    pub cause: Cause,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.stage, self.cause)?;
        if matches!(self.stage, Stage::Snd(_)) && self.cause != Cause::Endless {
            write!(f, "; the web player's sound ends there, while the native player plays a 0 and goes on")?;
        }
        Ok(())
    }
}
