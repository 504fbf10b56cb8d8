//! The query structure: a back-off automaton in which each state visited costs one cache line.
//!
//! A state stands for a context that has an extension (an n-gram that is one word longer) or a
//! non-zero backoff, and its number is the address of its own arcs. Those lie in the same line as
//! its backoff weight and the state that it backs off to, so a miss reads no more than a hit, and a
//! state that is asked for many words stays in the cache.
//!
//! - The empty context is an array indexed by word.
//! - A state with at most one arc, as most are, is a [`SingleArcState`], a third of a line.
//! - Any other state is its own hash table: a power of two of [`Bucket`]s, a line each.
//!
//! Arcs hold whole words, so answers are exact. Nothing read from a table is trusted: every index
//! is checked and every loop is bounded.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use hiero_io::Result;
use hiero_io::store::{Section, Store};

use crate::ngram::LOG_ZERO;
use crate::{LmWord, MAX_ORDER};

pub(crate) const SINGLES_PER_LINE: usize = 3;
pub(crate) const ARCS_PER_BUCKET: usize = 4;
/// The word of an unused arc.
pub(crate) const NO_WORD: LmWord = LmWord(u32::MAX);
/// This bit is set in the number of a single-arc state.
const SINGLE_FLAG: u32 = 1 << 31;

/// Everything that a language model needs to know about the words so far. Equal states give equal
/// scores to every continuation, so a search may recombine them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct LmState(pub u32);

/// The location of a state's arcs, decoded from its number.
pub(crate) enum StateAddress {
    Unigrams,
    Single { line: usize, slot: usize },
    Buckets(Range<usize>),
}

impl LmState {
    /// The state of the empty context, in which words get their unigram probabilities.
    pub const EMPTY: Self = Self(0);

    /// The single-arc state with this `index`.
    pub(crate) fn single(index: usize) -> Self {
        let (line, slot) = (index / SINGLES_PER_LINE, index % SINGLES_PER_LINE);
        Self(SINGLE_FLAG | (line << 2 | slot) as u32)
    }

    /// The state that occupies `size` buckets, starting at `first`.
    ///
    /// `size` is a power of two that divides `first`, so it can be recovered as the lowest set bit.
    /// For example, buckets 8..12 have the number 2 × 8 + 4 = 0b10100.
    pub(crate) fn buckets(first: usize, size: usize) -> Self {
        Self((2 * first + size) as u32)
    }

    #[inline]
    pub(crate) fn address(self) -> StateAddress {
        let number = (self.0 & !SINGLE_FLAG) as usize;
        if self.0 & SINGLE_FLAG != 0 {
            StateAddress::Single { line: number >> 2, slot: number & 3 }
        } else if number == 0 {
            StateAddress::Unigrams
        } else {
            let size = number & number.wrapping_neg();
            let first = (number - size) / 2;
            StateAddress::Buckets(first..first + size)
        }
    }
}

/// A move to another state, on a word or by backing off, with its log10 weight.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Transition {
    pub score: f32,
    pub next: LmState,
}

/// An arc of the automaton: the transition that a state makes on `word`.
#[derive(Clone, Copy)]
pub(crate) struct WordArc {
    pub word: LmWord,
    pub transition: Transition,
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
pub(crate) fn overflow_bit(word: LmWord) -> u64 {
    1 << (word.0 % 64)
}

/// Returns the bucket to try for `word` at this `attempt`, counted from 0.
#[inline]
pub(crate) fn probe(buckets: &Range<usize>, word: LmWord, attempt: usize) -> usize {
    let size = buckets.end - buckets.start;
    // Fibonacci hashing: the constant is 2³² divided by the golden ratio, and the product's top
    // bits choose the bucket.
    let home = (u64::from(word.0.wrapping_mul(0x9e37_79b9)) * size as u64) >> 32;
    buckets.start + ((home as usize + attempt) & (size - 1))
}

/// A query for one word's score that is in progress. It visits one state at a time.
#[derive(Clone, Copy)]
pub struct Lookup {
    pub(crate) state: LmState,
    pub(crate) word: LmWord,
    /// The sum of the backoff weights of the states that did not have the word.
    backoff_sum: f32,
    times_backed_off: u32,
}

impl Lookup {
    #[inline]
    pub(crate) fn new(state: LmState, word: LmWord) -> Self {
        Self { state, word, backoff_sum: 0.0, times_backed_off: 0 }
    }
}

/// The three tables of states, read in place from a store, which is hiero's binary container.
pub(crate) struct Automaton {
    pub unigrams: Section<Transition>,
    singles: Section<SingleArcLine>,
    buckets: Section<Bucket>,
}

impl Automaton {
    pub fn open(store: &Store) -> Result<Self> {
        Ok(Self {
            unigrams: store.section("unigrams")?,
            singles: store.section("singles")?,
            buckets: store.section("buckets")?,
        })
    }

    #[inline]
    pub fn score(&self, state: LmState, word: LmWord) -> (f32, LmState) {
        let mut lookup = Lookup::new(state, word);
        loop {
            if let Some(found) = self.visit(&mut lookup) {
                return found;
            }
        }
    }

    /// Visits the lookup's current state. If that has an arc for the word, this returns the total
    /// score and the next state. Otherwise it moves the lookup to the backoff state.
    #[inline(always)]
    pub fn visit(&self, lookup: &mut Lookup) -> Option<(f32, LmState)> {
        let word = lookup.word;
        let found = match lookup.state.address() {
            StateAddress::Unigrams => Ok(self.unigram(word)),
            StateAddress::Single { line, slot } => match self.single(line, slot) {
                Some(single) if single.word == word => Ok(single.transition),
                single => Err(single.map(|single| single.backoff).unwrap_or_default()),
            },
            StateAddress::Buckets(buckets) => self.search_buckets(buckets, word),
        };
        match found {
            Ok(transition) => Some((lookup.backoff_sum + transition.score, transition.next)),
            Err(backoff) => {
                lookup.backoff_sum += backoff.score;
                lookup.times_backed_off += 1;
                // Only a damaged table can back off more often than the highest order.
                let is_cyclic = lookup.times_backed_off as usize >= MAX_ORDER;
                lookup.state = if is_cyclic { LmState::EMPTY } else { backoff.next };
                None
            }
        }
    }

    #[inline]
    pub fn unigram(&self, word: LmWord) -> Transition {
        let absent = Transition { score: LOG_ZERO, next: LmState::EMPTY };
        self.unigrams.get(word.index()).copied().unwrap_or(absent)
    }

    #[inline]
    fn single(&self, line: usize, slot: usize) -> Option<&SingleArcState> {
        self.singles.get(line)?.slots.get(slot)
    }

    /// Returns the transition on `word`, or else the state's backoff as the error.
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

    /// Starts to load what the next visit will read.
    #[inline(always)]
    pub fn prefetch(&self, &Lookup { state, word, .. }: &Lookup) {
        match state.address() {
            StateAddress::Unigrams => self.unigrams.prefetch(word.index()),
            StateAddress::Single { line, .. } => self.singles.prefetch(line),
            StateAddress::Buckets(buckets) => self.buckets.prefetch(probe(&buckets, word, 0)),
        }
    }

    /// Returns the backoff transition of `state`. The empty context has none.
    pub fn backoff(&self, state: LmState) -> Option<Transition> {
        match state.address() {
            StateAddress::Unigrams => None,
            StateAddress::Single { line, slot } => {
                self.single(line, slot).map(|single| single.backoff)
            }
            StateAddress::Buckets(buckets) => {
                self.buckets.get(buckets.start).map(|first| first.backoff)
            }
        }
    }

    /// The arcs that leave `state`, sorted by word.
    pub fn arcs(&self, state: LmState) -> Vec<WordArc> {
        let mut arcs = Vec::new();
        let arc = |(word, transition)| WordArc { word, transition };
        match state.address() {
            StateAddress::Unigrams => {
                arcs.extend((0..).map(LmWord).zip(self.unigrams.iter().copied()).map(arc))
            }
            StateAddress::Single { line, slot } => {
                arcs.extend(
                    self.single(line, slot).map(|single| arc((single.word, single.transition))),
                );
            }
            StateAddress::Buckets(buckets) => {
                for bucket in self.buckets.get(buckets).unwrap_or_default() {
                    arcs.extend(bucket.words.into_iter().zip(bucket.transitions).map(arc));
                }
            }
        }
        arcs.retain(|arc| arc.word != NO_WORD);
        arcs.sort_unstable_by_key(|arc| arc.word);
        arcs
    }
}
