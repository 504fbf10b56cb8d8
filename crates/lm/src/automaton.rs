//! The query structure: a back-off automaton in which each state visited costs one cache line.
//!
//! A state stands for a context that has an extension or a non-zero backoff, and its number is the
//! address of its own arcs. Those lie in the same line as its backoff and its suffix, so a miss
//! reads no more than a hit, and a state that is asked for many words stays in the cache.
//!
//! - The empty context is an array indexed by word.
//! - A state with at most one arc, as most are, is a [`Single`], a third of a line.
//! - Any other state is its own hash table: a power of two of [`Bucket`]s, a line each.
//!
//! Arcs hold whole words, so answers are exact. Nothing read from a table is trusted: every index
//! is checked and every loop is bounded.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use hiero_io::Result;
use hiero_io::store::{Section, Store};

use crate::ngram::IMPOSSIBLE;
use crate::{LmWord, MAX_ORDER};

pub(crate) const SINGLES_PER_LINE: usize = 3;
pub(crate) const ARCS_PER_BUCKET: usize = 4;
/// The word of an unused arc.
pub(crate) const VACANT: LmWord = LmWord(u32::MAX);
const SINGLE_FLAG: u32 = 1 << 31;

/// All that one language model needs to know of the words so far. Equal states score alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct LmState(pub u32);

/// Where a state's arcs are.
pub(crate) enum Place {
    Unigrams,
    Single { line: usize, slot: usize },
    Buckets(Range<usize>),
}

impl LmState {
    /// No context at all.
    pub const EMPTY: Self = Self(0);

    pub(crate) fn single(index: usize) -> Self {
        let (line, slot) = (index / SINGLES_PER_LINE, index % SINGLES_PER_LINE);
        Self(SINGLE_FLAG | (line << 2 | slot) as u32)
    }

    /// `size` is a power of two that divides `first`, so it survives as the lowest set bit.
    pub(crate) fn buckets(first: usize, size: usize) -> Self {
        Self((2 * first + size) as u32)
    }

    #[inline]
    pub(crate) fn place(self) -> Place {
        let number = (self.0 & !SINGLE_FLAG) as usize;
        if self.0 & SINGLE_FLAG != 0 {
            Place::Single { line: number >> 2, slot: number & 3 }
        } else if number == 0 {
            Place::Unigrams
        } else {
            let size = number & number.wrapping_neg();
            let first = (number - size) / 2;
            Place::Buckets(first..first + size)
        }
    }
}

/// A move to another state, on a word or by backing off.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Step {
    pub score: f32,
    pub next: LmState,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Single {
    pub backoff: Step,
    pub word: LmWord,
    pub step: Step,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct SingleLine {
    pub slots: [Single; SINGLES_PER_LINE],
    padding: u32,
}

impl SingleLine {
    /// A line that begins with `singles`.
    pub fn new(singles: &[Single]) -> Self {
        let mut line = Self::default();
        line.slots[..singles.len()].copy_from_slice(singles);
        line
    }
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Bucket {
    pub words: [LmWord; ARCS_PER_BUCKET],
    pub steps: [Step; ARCS_PER_BUCKET],
    /// The same in every bucket of a state.
    pub backoff: Step,
    /// The [`spill_bit`]s of the words that found this bucket full and went on to the next. With
    /// it, nearly every miss ends here even if the bucket is full.
    pub spilled: u64,
}

#[inline]
pub(crate) fn spill_bit(word: LmWord) -> u64 {
    1 << (word.0 % 64)
}

/// The bucket in which the search for `word` makes its attempt number `attempt`.
#[inline]
pub(crate) fn probe(buckets: &Range<usize>, word: LmWord, attempt: usize) -> usize {
    let size = buckets.end - buckets.start;
    let home = (u64::from(word.0.wrapping_mul(0x9e37_79b9)) * size as u64) >> 32;
    buckets.start + ((home as usize + attempt) & (size - 1))
}

/// The search for one word's score, which visits one state at a time.
#[derive(Clone, Copy)]
pub struct Lookup {
    pub(crate) state: LmState,
    pub(crate) word: LmWord,
    backoffs: f32,
    visited: u32,
}

impl Lookup {
    #[inline]
    pub(crate) fn new(state: LmState, word: LmWord) -> Self {
        Self { state, word, backoffs: 0.0, visited: 0 }
    }
}

pub(crate) struct Automaton {
    pub unigrams: Section<Step>,
    singles: Section<SingleLine>,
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

    /// The score and the next state, if the lookup's state has them. Otherwise it backs off.
    #[inline(always)]
    pub fn visit(&self, lookup: &mut Lookup) -> Option<(f32, LmState)> {
        let word = lookup.word;
        let found = match lookup.state.place() {
            Place::Unigrams => Ok(self.unigram(word)),
            Place::Single { line, slot } => match self.single(line, slot) {
                Some(single) if single.word == word => Ok(single.step),
                single => Err(single.map(|single| single.backoff).unwrap_or_default()),
            },
            Place::Buckets(buckets) => self.search(buckets, word),
        };
        match found {
            Ok(step) => Some((lookup.backoffs + step.score, step.next)),
            Err(backoff) => {
                lookup.backoffs += backoff.score;
                lookup.visited += 1;
                let is_endless = lookup.visited as usize >= MAX_ORDER;
                lookup.state = if is_endless { LmState::EMPTY } else { backoff.next };
                None
            }
        }
    }

    #[inline]
    pub fn unigram(&self, word: LmWord) -> Step {
        let absent = Step { score: IMPOSSIBLE, next: LmState::EMPTY };
        self.unigrams.get(word.index()).copied().unwrap_or(absent)
    }

    #[inline]
    fn single(&self, line: usize, slot: usize) -> Option<&Single> {
        self.singles.get(line)?.slots.get(slot)
    }

    /// The step on `word`, or else the backoff.
    #[inline(always)]
    fn search(&self, buckets: Range<usize>, word: LmWord) -> Result<Step, Step> {
        let mut backoff = Step::default();
        for attempt in 0..buckets.len() {
            let Some(bucket) = self.buckets.get(probe(&buckets, word, attempt)) else { break };
            // A mask and not an early exit, since which arc matches cannot be predicted.
            let matches = (0..ARCS_PER_BUCKET)
                .fold(0, |mask, arc| mask | u32::from(bucket.words[arc] == word) << arc);
            if matches != 0 {
                return Ok(bucket.steps[matches.trailing_zeros() as usize]);
            }
            backoff = bucket.backoff;
            if bucket.spilled & spill_bit(word) == 0 {
                break;
            }
        }
        Err(backoff)
    }

    /// Starts to load what the next visit will read.
    #[inline(always)]
    pub fn prefetch(&self, &Lookup { state, word, .. }: &Lookup) {
        match state.place() {
            Place::Unigrams => self.unigrams.prefetch(word.index()),
            Place::Single { line, .. } => self.singles.prefetch(line),
            Place::Buckets(buckets) => self.buckets.prefetch(probe(&buckets, word, 0)),
        }
    }

    /// The move to the suffix of a state, unless it is the empty one.
    pub fn backoff(&self, state: LmState) -> Option<Step> {
        match state.place() {
            Place::Unigrams => None,
            Place::Single { line, slot } => self.single(line, slot).map(|single| single.backoff),
            Place::Buckets(buckets) => self.buckets.get(buckets.start).map(|first| first.backoff),
        }
    }

    /// The arcs that leave `state`, sorted by word.
    pub fn arcs(&self, state: LmState) -> Vec<(LmWord, Step)> {
        let mut arcs = Vec::new();
        match state.place() {
            Place::Unigrams => arcs.extend((0..).map(LmWord).zip(self.unigrams.iter().copied())),
            Place::Single { line, slot } => {
                arcs.extend(self.single(line, slot).map(|single| (single.word, single.step)));
            }
            Place::Buckets(buckets) => {
                for bucket in self.buckets.get(buckets).unwrap_or_default() {
                    arcs.extend(bucket.words.into_iter().zip(bucket.steps));
                }
            }
        }
        arcs.retain(|arc| arc.0 != VACANT);
        arcs.sort_unstable_by_key(|arc| arc.0);
        arcs
    }
}
