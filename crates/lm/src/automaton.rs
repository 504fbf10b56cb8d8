//! The query structure: a back-off automaton in which each state visited costs one cache line.
//!
//! A state stands for a context that has an extension (an n-gram that is one word longer) or a
//! non-zero backoff, and its number is the address of its own arcs. Those lie in the same line as
//! its backoff weight and the state that it backs off to, so a miss reads no more than a hit, and a
//! state that is asked for many words stays in the cache.
//!
//! The empty context is an array indexed by word. The other states are in one of two encodings,
//! `exact` or `quantized`.
//!
//! Arcs hold whole words, so no n-gram is mistaken for another. Nothing read from a table is
//! trusted: every index is checked and every loop is bounded.

use hiero_io::Result;
use hiero_io::store::{Section, Store};

use crate::exact::ExactStates;
use crate::ngram::LOG_ZERO;
use crate::quantized::QuantizedStates;
use crate::state::{LmState, Transition, WordArc};
use crate::{LmWord, MAX_ORDER};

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

enum States {
    Exact(ExactStates),
    Quantized(QuantizedStates),
}

/// The tables of states, read in place from a store, which is hiero's binary container.
pub(crate) struct Automaton {
    pub unigrams: Section<Transition>,
    states: States,
}

impl Automaton {
    pub fn open(store: &Store) -> Result<Self> {
        let states = match store.has_section(QuantizedStates::SECTION) {
            true => States::Quantized(QuantizedStates::open(store)?),
            false => States::Exact(ExactStates::open(store)?),
        };
        Ok(Self { unigrams: store.section("unigrams")?, states })
    }

    pub fn is_quantized(&self) -> bool {
        matches!(self.states, States::Quantized(_))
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
        let Lookup { state, word, .. } = *lookup;
        let found = match &self.states {
            _ if state == LmState::EMPTY => Ok(self.unigram(word)),
            States::Exact(states) => states.find(state, word),
            States::Quantized(states) => states.find(state, word),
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

    /// Starts to load what the next visit will read.
    #[inline(always)]
    pub fn prefetch(&self, &Lookup { state, word, .. }: &Lookup) {
        match &self.states {
            _ if state == LmState::EMPTY => self.unigrams.prefetch(word.index()),
            States::Exact(states) => states.prefetch(state, word),
            States::Quantized(states) => states.prefetch(state, word),
        }
    }

    /// Returns the backoff transition of `state`. The empty context has none.
    pub fn backoff(&self, state: LmState) -> Option<Transition> {
        match &self.states {
            _ if state == LmState::EMPTY => None,
            States::Exact(states) => states.backoff(state),
            States::Quantized(states) => states.backoff(state),
        }
    }

    /// The arcs that leave `state`, sorted by word.
    pub fn arcs(&self, state: LmState) -> Vec<WordArc> {
        let unigram = |(word, &transition)| WordArc { word: LmWord(word), transition };
        let mut arcs = match &self.states {
            _ if state == LmState::EMPTY => (0..).zip(self.unigrams.iter()).map(unigram).collect(),
            States::Exact(states) => states.arcs(state),
            States::Quantized(states) => states.arcs(state),
        };
        arcs.sort_unstable_by_key(|arc| arc.word);
        arcs
    }
}
