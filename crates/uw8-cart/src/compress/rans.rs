//! Writes a parse as the range coder's bytes.

use super::model::{self, Match, Model};

/// The decoder reads a byte whenever its state is below this.
const LOWEST_STATE: u32 = 1 << 12;
/// End states tried. Each sends the coder's rounding down another path.
const END_STATES: u32 = 6;

/// The shortest stream for this parse among a few end states.
///
/// The coder runs backwards from the state in which the decoder reads its last bit. The decoder never checks what
/// is left after that, so the last bit is free: any state that decodes to it will do.
pub fn encode(data: &[u8], matches: &[Match]) -> Vec<u8> {
    let mut model = Model::new();
    let mut intervals = Vec::with_capacity(data.len() * 9);
    model::for_each_bit(data, matches, |context, bit| {
        let one = u32::from(model.step(context, bit));
        intervals.push(if bit { (0, one) } else { (one, 256 - one) });
    });
    let (last_start, last_width) = intervals.pop().expect("every stream has an end marker");
    (0..last_width.min(END_STATES))
        .map(|choice| encode_from(LOWEST_STATE + last_start + choice, &intervals))
        .min_by_key(|stream| rank(stream))
        .expect("no interval is empty")
}

fn encode_from(mut state: u32, intervals: &[(u32, u32)]) -> Vec<u8> {
    let mut stream = Vec::new();
    for &(start, width) in intervals.iter().rev() {
        if state >= width * LOWEST_STATE {
            stream.push(state as u8);
            state >>= 8;
        }
        state = state / width * 256 + state % width + start;
    }
    while state > 0 {
        stream.push(state as u8);
        state >>= 8;
    }
    stream.reverse();
    stream
}

/// Orders streams by their length, and those of one length by how near they are to losing a byte.
pub fn rank(stream: &[u8]) -> (usize, [u8; 2]) {
    (stream.len(), stream.first_chunk().copied().unwrap_or_default())
}
