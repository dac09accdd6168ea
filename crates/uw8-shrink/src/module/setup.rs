//! Shortens what runs once, before the first frame.

use uw8_cart::api::memory;
use uw8_cart::work;

use super::data::synth_may_move;
use super::edit_funcs;
use crate::analysis::{Access, View};
use crate::ir::{Entry, Lane, Op, Program, Span, Writer};

/// The registers of the platform's synthesiser, and after them its state and buffer, which overlap the screen.
const SYNTH: Span = Span::of(memory::SOUND_REGISTERS.start..1024);
/// The registers that hold the loader's leftovers in the picture instance, and zeros in the sound instance.
const LEFTOVERS: Span = Span::of(memory::CLOCK.start..memory::SOUND_REGISTERS.start);
const CLS: Op = Op::api("cls");

/// What the sound can depend on. Only the first can hold globals.
fn heard(program: &Program) -> [Access; 2] {
    match program.export(Entry::Snd) {
        Some(snd) => [program.func(snd).effects.reads; 2],
        None if synth_may_move(program) => [Access::ALL; 2],
        None => [SYNTH, Span::of(memory::SCRATCH)].map(Access::memory),
    }
}

/// Removes from the first code that runs what is so already: the clearing of the screen and of statics. A constant
/// that it gives a global becomes that global's first value. The program must be freshly annotated.
pub fn trim_setup(program: &mut Program) {
    let Some(first) = program.start.or(program.export(Entry::Start)) else { return };
    let entries = program.exports.iter().map(|export| export.1).chain(program.start);
    let callees = program.live_funcs().flat_map(|(_, func)| func.callees());
    if program.pinned.is_some() || entries.chain(callees).filter(|&id| id == first).count() > 1 {
        return;
    }
    let unseen = if program.start.is_some() { Access::default() } else { heard(program)[0] };
    let mut inits = Vec::new();
    edit_funcs(program, |id, view| {
        let mut patch = view.patch();
        for at in (1..view.len() - 1).filter(|&at| id == first && view.sequence(at) == 0) {
            let before = || Some(view.effects(1..view.start(at))).filter(|before| !before.exits);
            match (view.op(at - 1), view.op(at)) {
                (value, Op::GlobalSet(global)) if value.is_const() => {
                    let place = Access::global(global);
                    if before().is_some_and(|before| !place.meets(before.reads.union(before.writes).union(unseen))) {
                        inits.push((global, value));
                        patch.remove(view.tree(at));
                    }
                }
                _ if clears_nothing(view, at)
                    && before().is_some_and(|b| !b.writes.meets(view.outer_effects(at).writes)) =>
                {
                    patch.remove(view.tree(at));
                }
                _ => {}
            }
        }
        patch.finish()
    });
    inits.into_iter().for_each(|(global, value)| program.globals[global as usize].init = value);
}

/// Whether the statement at `at` fills with zeros what starts as zeros.
fn clears_nothing(view: &View<'_>, at: usize) -> bool {
    let span = match view.ops(view.tree(at)).take(5).collect::<Vec<_>>()[..] {
        [Op::Int(0), CLS] => Span::of(memory::SCREEN),
        [Op::Int(_), Op::Int(0), Op::Int(_), Op::Fill] if view.instr(at).safe && view.instr(at).reach.is_private() => {
            view.instr(at).reach
        }
        _ => return false,
    };
    view.program.data.iter().all(|segment| !segment.span().overlaps(span))
}

/// Runs `start` from the start section, which needs no name. The program must be freshly annotated.
///
/// The sound instance then runs it too. So the sound must not depend on anything that it changes, it must not be able
/// to fail there alone, and nobody must notice the wait.
pub fn use_start_section(program: &mut Program) {
    let Some(id) = program.export(Entry::Start).filter(|_| program.start.is_none()) else { return };
    let effects = program.func(id).effects;
    let is_heard = heard(program).iter().any(|heard| effects.writes.meets(heard.union(Access::LOG)));
    let may_fail_alone = effects.may_stop() && effects.reads.meets(Access::memory(LEFTOVERS));
    let work = Writer::default().program(program, &mut Vec::new())[Lane::Setup as usize];
    if !is_heard && !may_fail_alone && work <= (work::FRAME / 2) as f32 {
        program.exports.retain(|export| export.0 != Entry::Start);
        program.start = Some(id);
    }
}
