//! The quantized encoding of the automaton's states, in which an arc takes eight bytes.
//!
//! A state is a run of [`Slot`]s: a header with its backoff, and then its arcs. It has two, four or
//! eight slots, and so lies within one cache line, or else it is a hash table of whole lines, each
//! with a copy of the header. States are addressed in [`Unit`]s of two slots.
//!
//! ```text
//! slot     low 32 bits                             high 32 bits
//! header   overflow filter (16), backoff (16)      the state that it backs off to
//! arc      word (22), cost (10)                    the next state
//! ```

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use hiero_io::Result;
use hiero_io::store::{Section, Store};

use crate::LmWord;
use crate::state::{LmState, Transition, WordArc, probe};

const COST_BITS: u32 = 10;
const MAX_COST: u32 = (1 << COST_BITS) - 1;
/// An arc's cost is its log10 probability times minus this, so the least probability is 10⁻⁸.
const COST_STEPS: f32 = 128.0;
/// A backoff weight is a multiple of the reciprocal of this.
const BACKOFF_STEPS: f32 = 1024.0;
/// The most words of a vocabulary. The next id marks an unused arc.
pub(crate) const MAX_WORDS: usize = (1 << (32 - COST_BITS)) - 1;

const SLOTS_PER_UNIT: usize = 2;
const SLOTS_PER_LINE: usize = 8;
pub(crate) const UNITS_PER_LINE: usize = SLOTS_PER_LINE / SLOTS_PER_UNIT;
/// A hash table has at most so many arcs for each line, so that few words overflow their line.
const ARCS_PER_HASHED_LINE: usize = 6;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Slot {
    bits: u32,
    next: LmState,
}

pub(crate) type Unit = [Slot; SLOTS_PER_UNIT];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([Slot; SLOTS_PER_LINE]);

impl Slot {
    const UNUSED: Self = Self { bits: u32::MAX, next: LmState::EMPTY };

    fn header(backoff: Transition) -> Self {
        let steps = (backoff.score * BACKOFF_STEPS).round() as i16;
        Self { bits: u32::from(steps as u16), next: backoff.next }
    }

    fn arc(WordArc { word, transition }: WordArc) -> Self {
        let cost = ((0.5 - transition.score * COST_STEPS) as u32).min(MAX_COST);
        Self { bits: word.0 << COST_BITS | cost, next: transition.next }
    }

    #[inline]
    fn word(self) -> LmWord {
        LmWord(self.bits >> COST_BITS)
    }

    #[inline]
    fn transition(self) -> Transition {
        Transition { score: 0.0 - (self.bits & MAX_COST) as f32 / COST_STEPS, next: self.next }
    }

    #[inline]
    fn backoff(self) -> Transition {
        Transition { score: f32::from(self.bits as i16) / BACKOFF_STEPS, next: self.next }
    }
}

/// The bit of a header that is set if `word` found that line full, and went on to the next. With
/// this Bloom filter, nearly every miss ends in the first line.
#[inline]
fn overflow_bit(word: LmWord) -> u32 {
    1 << (16 + word.0 % 16)
}

/// The log2 of the number of units of a state with so many `arcs`.
pub(crate) fn log2_units(arcs: usize) -> u8 {
    let slots = match arcs {
        ..SLOTS_PER_LINE => arcs.max(1) + 1,
        _ => arcs.div_ceil(ARCS_PER_HASHED_LINE) * SLOTS_PER_LINE,
    };
    (slots.next_power_of_two() / SLOTS_PER_UNIT).ilog2() as u8
}

/// Appends a state of `size` units to `units`.
pub(crate) fn push_state(
    units: &mut Vec<Unit>,
    size: usize,
    backoff: Transition,
    arcs: impl Iterator<Item = WordArc>,
) {
    let first = units.len();
    units.resize(first + size, [Slot::UNUSED; _]);
    let slots = units[first..].as_flattened_mut();
    let (width, lines) = (slots.len().min(SLOTS_PER_LINE), 0..size.div_ceil(UNITS_PER_LINE));
    slots.iter_mut().step_by(width).for_each(|slot| *slot = Slot::header(backoff));
    for arc in arcs {
        for attempt in lines.clone() {
            let line = &mut slots[probe(&lines, arc.word, attempt) * width..][..width];
            if let Some(free) = line[1..].iter_mut().find(|slot| slot.bits == Slot::UNUSED.bits) {
                *free = Slot::arc(arc);
                break;
            }
            line[0].bits |= overflow_bit(arc.word);
        }
    }
}

/// Where a state is.
struct Address {
    lines: Range<usize>,
    /// The slot of its header in each of those, and its number of slots there.
    header: usize,
    width: usize,
}

#[inline(always)]
fn address(state: LmState) -> Address {
    let Range { start, end } = state.units();
    Address {
        lines: start / UNITS_PER_LINE..end.div_ceil(UNITS_PER_LINE),
        header: start % UNITS_PER_LINE * SLOTS_PER_UNIT,
        width: (end - start).min(UNITS_PER_LINE) * SLOTS_PER_UNIT,
    }
}

/// The table of states, read in place. No method may be given the empty context.
pub(crate) struct QuantizedStates(Section<Line>);

impl QuantizedStates {
    pub const SECTION: &str = "quantized";

    pub fn open(store: &Store) -> Result<Self> {
        store.section(Self::SECTION).map(Self)
    }

    /// Returns the transition on `word`, or else the state's backoff as the error.
    #[inline(always)]
    pub fn find(&self, state: LmState, word: LmWord) -> Result<Transition, Transition> {
        let Address { lines, header, width } = address(state);
        let own_arcs = ((1u32 << width) - 2) << header;
        let mut backoff = Transition::default();
        for attempt in 0..lines.len() {
            let Some(Line(slots)) = self.0.get(probe(&lines, word, attempt)) else { break };
            // All slots are compared, whatever the state's size, since the processor can predict
            // neither that nor which arc matches.
            let matches = (0..SLOTS_PER_LINE)
                .fold(0, |mask, slot| mask | u32::from(slots[slot].word() == word) << slot);
            if matches & own_arcs != 0 {
                let slot = (matches & own_arcs).trailing_zeros() as usize;
                return Ok(slots[slot % SLOTS_PER_LINE].transition());
            }
            backoff = slots[header].backoff();
            if slots[header].bits & overflow_bit(word) == 0 {
                break;
            }
        }
        Err(backoff)
    }

    #[inline(always)]
    pub fn prefetch(&self, state: LmState, word: LmWord) {
        self.0.prefetch(probe(&address(state).lines, word, 0));
    }

    pub fn backoff(&self, state: LmState) -> Option<Transition> {
        let Address { lines, header, .. } = address(state);
        self.0.get(lines.start).map(|Line(slots)| slots[header].backoff())
    }

    /// The arcs that leave `state`, in any order.
    pub fn arcs(&self, state: LmState) -> Vec<WordArc> {
        let Address { lines, header, width } = address(state);
        let lines = self.0.get(lines).unwrap_or_default().iter();
        let slots = lines.flat_map(|Line(slots)| &slots[header + 1..header + width]);
        let used = slots.filter(|slot| slot.bits != Slot::UNUSED.bits);
        used.map(|slot| WordArc { word: slot.word(), transition: slot.transition() }).collect()
    }
}
