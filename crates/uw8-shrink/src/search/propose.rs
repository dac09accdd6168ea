//! Picks the next move, and learns where moves are worth trying.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use uw8_cart::compress::BYTE;

use crate::analysis::{Analyses, View};
use crate::ir::{Func, Op, Program};
use crate::moves::{Kind, Move, Toolbox};
use crate::tidy::{Draft, tidy_lightly};

/// The work that a deep move's polish may take, for each instruction of its function.
const POLISH: u64 = 80;
/// How many moves in a hundred are repeated wherever the code looks the same.
const ECHO: usize = 20;
/// The chance, in 256ths, that a move is tried where it has only ever done harm.
const LEAST_INTEREST: f32 = 12.0;

/// A changed function.
pub struct Proposal {
    pub func: Func,
    pub analyses: Option<Analyses>,
    /// Whether the old analyses still hold.
    pub is_cosmetic: bool,
}

/// How promising each move has been at each place. Most of them always lose by far, and scoring those again and
/// again would take most of the search's time.
#[derive(Clone)]
pub struct Interest(Vec<u8>);

/// One move at one place, which is known by its origin and so survives other moves.
#[derive(Clone, Copy)]
pub struct Site(usize);

impl Interest {
    pub fn new(instructions: usize) -> Self {
        Self(vec![u8::MAX; (instructions * 64).next_power_of_two().min(1 << 18)])
    }

    /// Draws a move and a position, unless they are of too little interest this time.
    pub fn draw(&self, tools: &mut Toolbox, func: &Func) -> Option<(&'static Move, usize, Site)> {
        let (each, at) = (tools.draw()?, 1 + tools.dice.below(func.code.len() - 1));
        let instr = func.code[at];
        let opcode = if let Op::Num(opcode) = instr.op { opcode } else { instr.op.var().is_some().into() };
        let key = FxBuildHasher.hash_one(u64::from(instr.origin) << 24 | u64::from(opcode) << 16 | u64::from(each.id));
        let site = Site(key as usize & (self.0.len() - 1));
        (tools.dice.below(256) <= self.0[site.0].into()).then_some((each, at, site))
    }

    /// Takes note of how much the cost rose. There is no rise if the move changed nothing or was not allowed.
    pub fn learn(&mut self, site: Site, rise: Option<f32>, temperature: f32) {
        let scale = 4.0 * temperature + BYTE as f32 / 4.0;
        let promise = rise.map_or(0.0, |rise| libm::expf(-rise.max(0.0) / scale));
        let old = f32::from(self.0[site.0]);
        let target = (255.0 * promise).max(LEAST_INTEREST);
        self.0[site.0] = if target > old { target } else { 0.7 * old + 0.3 * target } as u8;
    }
}

/// Makes a move with all that follows it.
pub fn propose(tools: &mut Toolbox, each: &Move, view: &View<'_>, at: usize) -> Option<Proposal> {
    let seed = tools.dice.seed();
    tools.dice.reseed(seed);
    let func = tools.apply(each, view, at)?;
    let is_writable = |func: &Func| func.stacking(view.program).is_some();
    let echoes = tools.dice.chance(ECHO);
    if each.kind == Kind::Cosmetic {
        return Some(Proposal { func, analyses: None, is_cosmetic: true });
    } else if each.kind == Kind::Light && !echoes {
        tools.spent += view.len() as u64 / 2;
        let func = Some(tidy_lightly(view.program, func)).filter(is_writable)?;
        return Some(Proposal { func, analyses: None, is_cosmetic: false });
    }
    let mut draft = tools.tidy(view.program, func);
    if echoes {
        draft = echo(tools, each, seed, view, at, draft);
    }
    is_writable(&draft.func).then_some(())?;
    if matches!(each.kind, Kind::Deep | Kind::Late) && tools.dice.chance(85) {
        let deadline = tools.spent + POLISH * view.len() as u64;
        draft = tools.polish(view.program, draft, deadline, is_writable);
    }
    Some(Proposal { func: draft.func, analyses: Some(draft.analyses), is_cosmetic: false })
}

/// A function that a move on the whole program has changed, polished, if it can be written.
pub fn settled(tools: &mut Toolbox, program: &Program, id: u32) -> Option<Func> {
    let is_writable = |func: &Func| func.stacking(program).is_some();
    let draft = Some(tools.tidy(program, program.func(id).clone())).filter(|draft| is_writable(&draft.func))?;
    // Such a move has annotated the program too.
    tools.spent += 8 * draft.func.code.len() as u64;
    let deadline = tools.spent + POLISH * draft.func.code.len() as u64;
    let mut func = tools.polish(program, draft, deadline, is_writable).func;
    func.forget_touches();
    Some(func)
}

/// Repeats a move, with the same dice, at the places that look like the one where it was made. A repeated piece of
/// code is only cheap while its copies agree, so they have to change together.
fn echo(tools: &mut Toolbox, each: &Move, seed: u64, before: &View<'_>, at: usize, mut draft: Draft) -> Draft {
    const MOST: usize = 8;
    let context = 1 + tools.dice.below(3).min(at - 1);
    let pattern: Vec<Op> = before.ops(at + 1 - context..at + 1).collect();
    let alike = |a: Op, b: Op| {
        a == b || a.var().is_some() && std::mem::discriminant(&a) == std::mem::discriminant(&b) && context > 1
    };
    let matches =
        |view: &View<'_>, at: usize| view.ops(at + 1 - context..at + 1).zip(&pattern).all(|(a, &b)| alike(a, b));
    let sites: Vec<_> = (context..before.len()).filter(|&other| other != at && matches(before, other)).collect();
    let resume = tools.dice.seed();
    // Sites before the first change keep their distance from the start, and those after it from the end.
    for &site in sites.iter().rev().filter(|&&site| site < at).chain(sites.iter().filter(|&&site| site > at)).take(MOST)
    {
        let view = draft.view(before.program);
        let moved = if site < at { Some(site) } else { (site + view.len()).checked_sub(before.len()) };
        tools.dice.reseed(seed);
        let site = moved.filter(|&site| (context..view.len()).contains(&site) && matches(&view, site));
        if let Some(result) = site.and_then(|site| tools.apply(each, &view, site)) {
            draft = tools.tidy(before.program, result);
        }
    }
    tools.dice.reseed(resume);
    draft
}
