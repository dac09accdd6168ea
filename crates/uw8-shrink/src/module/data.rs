//! Trims what the cart puts in memory before it runs.

use std::sync::Arc;

use uw8_cart::api::{self, Place, memory};

use super::edit_funcs;
use crate::analysis::Access;
use crate::ir::{Entry, Instr, Op, Program, Segment, Span};

/// The memory that is zero when a cart starts.
const ZEROED: [Span; 3] = [Span::of(memory::LOW_USER), Span::of(memory::SCREEN), Span::of(memory::USER)];
/// The word that tells the synthesiser where its registers are.
const SYNTH_POINTER: Span = Span::of(memory::SCRATCH.start..memory::SCRATCH.start + 4);
/// A run of zeros longer than this is cheaper as a gap between segments, and keeps the cart within the loader's limit.
const LONGEST_FILL: usize = 2048;

/// Whether only the cart's own code looks at this memory.
pub fn is_private(span: Span) -> bool {
    [memory::LOW_USER, memory::USER].into_iter().any(|user| Span::of(user).contains(span))
}

/// The memory that some instructions can reach.
pub struct Footprint(Vec<Span>);

impl Footprint {
    /// Of the instructions that `counts`. It is unknown if there is opaque code, or if the synthesiser may have been
    /// pointed at user memory.
    pub fn of(program: &Program, counts: impl Fn(&Instr) -> bool) -> Option<Self> {
        let has_pointer = |index: u8| {
            let function = &api::FUNCTIONS[usize::from(index)];
            function.reads.iter().chain(function.writes).any(|place| *place == Place::Memory(memory::ALL))
        };
        let reaches = |instr: &&Instr| match instr.op {
            Op::Api(index) => has_pointer(index),
            op => matches!(op, Op::Load(..) | Op::Store(..) | Op::Fill | Op::Copy | Op::Import(_)),
        };
        let accesses = program.live_funcs().flat_map(|(_, func)| &func.code).filter(reaches);
        let known = program.is_transparent() && !synth_may_move(program);
        known.then(|| Self(accesses.filter(|instr| counts(instr)).map(|instr| instr.reach).collect()))
    }

    pub fn touches(&self, span: Span) -> bool {
        self.0.iter().any(|reach| reach.overlaps(span))
    }
}

/// Whether the platform's synthesiser plays, and may read memory other than the sound registers.
fn synth_may_move(program: &Program) -> bool {
    let started = program.start.is_some_and(|id| program.func(id).effects.writes.meets(Access::memory(SYNTH_POINTER)));
    program.export(Entry::Snd).is_none()
        && (started || program.data.iter().any(|segment| segment.span().overlaps(SYNTH_POINTER)))
}

/// What the segments put in zeroed memory.
pub fn initial_bytes(program: &Program, span: Span) -> Vec<u8> {
    let mut bytes = vec![0; (span.end - span.start) as usize];
    for segment in program.data.iter() {
        let shared = segment.span().intersect(span);
        (shared.start..shared.end)
            .for_each(|at| bytes[(at - span.start) as usize] = segment.bytes[(at - segment.address) as usize]);
    }
    bytes
}

pub fn is_disjoint(segments: &[Segment]) -> bool {
    segments.len() < 64 && (0..segments.len()).all(|a| (0..a).all(|b| !segments[a].span().overlaps(segments[b].span())))
}

/// Drops the bytes that nothing reads and the zeros that are there already. `merge` joins segments across zeros.
/// The program must be freshly annotated.
pub fn trim_data(program: &mut Program, merge: bool) {
    skip_clearing(program);
    let mut image: Vec<Option<u8>> = vec![None; memory::SIZE as usize];
    for segment in program.data.iter() {
        image[segment.address as usize..].iter_mut().zip(&segment.bytes).for_each(|(byte, &value)| *byte = Some(value));
    }
    let mut is_read = vec![true; image.len()];
    if let Some(footprint) = Footprint::of(program, |instr| !matches!(instr.op, Op::Store(..) | Op::Fill)) {
        [memory::LOW_USER, memory::USER]
            .into_iter()
            .for_each(|user| is_read[user.start as usize..user.end as usize].fill(false));
        footprint
            .0
            .iter()
            .filter(|span| span.start < span.end)
            .for_each(|span| is_read[span.start as usize..span.end as usize].fill(true));
    }
    let is_zeroed = |at: usize| ZEROED.iter().any(|zeroed| (zeroed.start..zeroed.end).contains(&(at as u32)));
    let mut segments: Vec<Segment> = Vec::new();
    for at in (0..image.len()).filter(|&at| image[at].is_some_and(|byte| is_read[at] && (byte != 0 || !is_zeroed(at))))
    {
        let bridges = |last: &&mut Segment| {
            let gap = last.span().end as usize..at;
            gap.len() <= LONGEST_FILL && gap.into_iter().all(|at| image[at].is_some() || merge && is_zeroed(at))
        };
        match segments.last_mut().filter(bridges) {
            Some(last) => {
                let added = last.span().end as usize..=at;
                last.bytes.extend(added.map(|at| image[at].filter(|_| is_read[at]).unwrap_or(0)));
            }
            None => segments.push(Segment { address: at as u32, bytes: image[at].into_iter().collect() }),
        }
    }
    program.data = Arc::new(segments);
}

/// The linker's start function clears the statics that start at zero. They are zero already.
fn skip_clearing(program: &mut Program) {
    let Some(start) =
        program.start.filter(|&start| program.live_funcs().all(|(_, func)| func.callees().all(|id| id != start)))
    else {
        return;
    };
    if program.pinned.as_ref().is_some_and(|pinned| pinned.in_table.contains(&start))
        || program.exports.iter().any(|export| export.1 == start)
    {
        return;
    }
    let clears_nothing = |program: &Program, code: &[Instr]| {
        let [Op::Int(address @ 0..), Op::Int(0), Op::Int(length @ 0..), Op::Fill] = [0, 1, 2, 3].map(|at| code[at].op)
        else {
            return false;
        };
        let span = Span::of(address as u32..address as u32 + length as u32);
        is_private(span) && program.data.iter().all(|segment| !segment.span().overlaps(span))
    };
    edit_funcs(program, |id, view| {
        let needless = view.func.code[1..]
            .chunks_exact(4)
            .take_while(|code| id == start && clears_nothing(view.program, code))
            .count();
        (needless > 0).then(|| view.replaced(1..1 + 4 * needless, []))?
    });
}

/// Runs `start` from the start section, which needs no name. The sound instance then runs it too, so the sound must
/// not depend on anything that it changes. The program must be freshly annotated.
pub fn use_start_section(program: &mut Program) {
    let Some(id) = program.export(Entry::Start).filter(|_| program.start.is_none()) else { return };
    let synth = Access::memory(Span::of(memory::SOUND_REGISTERS)).union(Access::memory(Span::of(memory::SCRATCH)));
    let heard = match program.export(Entry::Snd) {
        Some(snd) => program.func(snd).effects.reads,
        None if synth_may_move(program) => Access::ALL,
        None => synth,
    };
    if !program.func(id).effects.writes.meets(heard.union(Access::LOG)) {
        program.exports.retain(|export| export.0 != Entry::Start);
        program.start = Some(id);
    }
}
