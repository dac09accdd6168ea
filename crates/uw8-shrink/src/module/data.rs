//! Trims what the cart puts in memory before it runs.

use std::sync::Arc;

use uw8_cart::api::{self, Place, memory};

use crate::analysis::Access;
use crate::ir::{Entry, Instr, Op, Program, Segment, Span};

/// The memory that is zero when a cart starts.
const ZEROED: [Span; 3] = [Span::of(memory::LOW_USER), Span::of(memory::SCREEN), Span::of(memory::USER)];
/// The word that tells the synthesiser where its registers are.
const SYNTH_POINTER: Span = Span::of(memory::SCRATCH.start..memory::SCRATCH.start + 4);
/// A run of zeros longer than this is cheaper as a gap between segments, and keeps the cart within the loader's limit.
const LONGEST_FILL: usize = 2048;

/// The memory that some instructions can reach.
pub struct Footprint(Vec<Span>);

impl Footprint {
    /// Of the `chosen` instructions. It is unknown if there is opaque code, or if the synthesiser may have been
    /// pointed at user memory.
    pub fn of(program: &Program, chosen: impl Fn(&Instr) -> bool) -> Option<Self> {
        let accesses = program.live_funcs().flat_map(|(_, func)| &func.code).filter(|instr| Self::counts(instr.op));
        let known = program.is_transparent() && !synth_may_move(program);
        known.then(|| Self(accesses.filter(|instr| chosen(instr)).map(|instr| instr.reach).collect()))
    }

    /// Whether `op` may reach user memory.
    pub fn counts(op: Op) -> bool {
        let Op::Api(index) = op else {
            return matches!(op, Op::Load(..) | Op::Store(..) | Op::Fill | Op::Copy | Op::Import(_));
        };
        let function = &api::FUNCTIONS[usize::from(index)];
        function.pointee().is_some() || function.reads.contains(&Place::Memory(memory::ALL))
    }

    pub fn spans(&self) -> impl Iterator<Item = Span> {
        self.0.iter().copied().filter(|span| span.start < span.end)
    }

    pub fn touches(&self, span: Span) -> bool {
        self.0.iter().any(|reach| reach.overlaps(span))
    }
}

/// Whether the platform's synthesiser plays, and may read memory other than the sound registers.
pub fn synth_may_move(program: &Program) -> bool {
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
