//! The exact encoding of the automaton's states, in which every weight is an `f32`.
//!
//! - A state with at most one arc, as most are, is a [`SingleArcState`], a third of a cache line.
//! - Any other state is its own hash table: a power of two of [`Bucket`]s, a line each.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use hiero_io::Result;
use hiero_io::store::{Section, Store};

use crate::LmWord;
use crate::state::{LmState, Transition, WordArc, probe};

pub(crate) const SINGLES_PER_LINE: usize = 3;
pub(crate) const ARCS_PER_BUCKET: usize = 4;
/// The word of an unused arc.
pub(crate) const NO_WORD: LmWord = LmWord(u32::MAX);
/// This bit is set in the number of a single-arc state.
const SINGLE_FLAG: u32 = 1 << 31;

/// The location of a state's arcs, decoded from its number.
enum StateAddress {
    Single { line: usize, slot: usize },
    Buckets(Range<usize>),
}

/// The single-arc state with this `index`.
pub(crate) fn single_state(index: usize) -> LmState {
    let (line, slot) = (index / SINGLES_PER_LINE, index % SINGLES_PER_LINE);
    LmState(SINGLE_FLAG | (line << 2 | slot) as u32)
}

#[inline]
fn address(state: LmState) -> StateAddress {
    let number = (state.0 & !SINGLE_FLAG) as usize;
    match state.0 & SINGLE_FLAG {
        0 => StateAddress::Buckets(state.units()),
        _ => StateAddress::Single { line: number >> 2, slot: number & 3 },
    }
}

/// A state with at most one arc. If it has none, `word` is [`NO_WORD`].
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SingleArcState {
    pub backoff: Transition,
    pub word: LmWord,
    pub transition: Transition,
}

/// One cache line of single-arc states.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct SingleArcLine {
    pub slots: [SingleArcState; SINGLES_PER_LINE],
    padding: u32,
}

impl SingleArcLine {
    /// Fills the first slots of a line with `singles`.
    pub fn new(singles: &[SingleArcState]) -> Self {
        let mut line = Self::default();
        line.slots[..singles.len()].copy_from_slice(singles);
        line
    }
}

/// One cache line of a state's hash table, which uses linear probing over buckets.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Bucket {
    pub words: [LmWord; ARCS_PER_BUCKET],
    pub transitions: [Transition; ARCS_PER_BUCKET],
    /// Every bucket of a state has a copy, so that a miss reads no other line.
    pub backoff: Transition,
    /// A Bloom filter of the words that found this bucket full and went on to the next, made of
    /// their [`overflow_bit`]s. With it, nearly every miss ends here even if the bucket is full.
    pub overflowed: u64,
}

#[inline]
fn overflow_bit(word: LmWord) -> u64 {
    1 << (word.0 % 64)
}

/// Inserts an arc into the hash table of a `state`, and marks each full bucket that it passes.
pub(crate) fn add_arc(state: &mut [Bucket], WordArc { word, transition }: WordArc) {
    for attempt in 0..state.len() {
        let bucket = &mut state[probe(&(0..state.len()), word, attempt)];
        let used = bucket.words.iter().filter(|&&word| word != NO_WORD).count();
        if used < ARCS_PER_BUCKET {
            (bucket.words[used], bucket.transitions[used]) = (word, transition);
            return;
        }
        bucket.overflowed |= overflow_bit(word);
    }
}

/// The two tables of states, read in place. No method may be given the empty context.
pub(crate) struct ExactStates {
    singles: Section<SingleArcLine>,
    buckets: Section<Bucket>,
}

impl ExactStates {
    pub fn open(store: &Store) -> Result<Self> {
        Ok(Self { singles: store.section("singles")?, buckets: store.section("buckets")? })
    }

    /// Returns the transition on `word`, or else the state's backoff as the error.
    #[inline(always)]
    pub fn find(&self, state: LmState, word: LmWord) -> Result<Transition, Transition> {
        match address(state) {
            StateAddress::Single { line, slot } => match self.single(line, slot) {
                Some(single) if single.word == word => Ok(single.transition),
                single => Err(single.map(|single| single.backoff).unwrap_or_default()),
            },
            StateAddress::Buckets(buckets) => self.search_buckets(buckets, word),
        }
    }

    #[inline]
    fn single(&self, line: usize, slot: usize) -> Option<&SingleArcState> {
        self.singles.get(line)?.slots.get(slot)
    }

    #[inline(always)]
    fn search_buckets(
        &self,
        buckets: Range<usize>,
        word: LmWord,
    ) -> Result<Transition, Transition> {
        let mut backoff = Transition::default();
        for attempt in 0..buckets.len() {
            let Some(bucket) = self.buckets.get(probe(&buckets, word, attempt)) else { break };
            // This builds a mask and does not exit early, since the processor cannot predict which
            // arc matches.
            let matches = (0..ARCS_PER_BUCKET)
                .fold(0, |mask, arc| mask | u32::from(bucket.words[arc] == word) << arc);
            if matches != 0 {
                return Ok(bucket.transitions[matches.trailing_zeros() as usize]);
            }
            backoff = bucket.backoff;
            if bucket.overflowed & overflow_bit(word) == 0 {
                break;
            }
        }
        Err(backoff)
    }

    #[inline(always)]
    pub fn prefetch(&self, state: LmState, word: LmWord) {
        match address(state) {
            StateAddress::Single { line, .. } => self.singles.prefetch(line),
            StateAddress::Buckets(buckets) => self.buckets.prefetch(probe(&buckets, word, 0)),
        }
    }

    pub fn backoff(&self, state: LmState) -> Option<Transition> {
        match address(state) {
            StateAddress::Single { line, slot } => Some(self.single(line, slot)?.backoff),
            StateAddress::Buckets(buckets) => Some(self.buckets.get(buckets.start)?.backoff),
        }
    }

    /// The arcs that leave `state`, in any order.
    pub fn arcs(&self, state: LmState) -> Vec<WordArc> {
        let mut arcs = Vec::new();
        let arc = |(word, transition)| WordArc { word, transition };
        match address(state) {
            StateAddress::Single { line, slot } => {
                arcs.extend(self.single(line, slot).map(|it| arc((it.word, it.transition))));
            }
            StateAddress::Buckets(buckets) => {
                for bucket in self.buckets.get(buckets).unwrap_or_default() {
                    arcs.extend(bucket.words.into_iter().zip(bucket.transitions).map(arc));
                }
            }
        }
        arcs.retain(|arc| arc.word != NO_WORD);
        arcs
    }
}
