//! Scores many word sequences by the LMs at once, to hide the latency of memory.
//!
//! An LM query mostly waits for a cache line. So each sequence has a cursor, and the cursors take
//! turns: each reads the line that it prefetched on its last turn, and prefetches its next.

use std::ops::Range;

use hiero_lm::{LanguageModel, LmState, LmWord, Lookup};

/// The most LMs that one search takes.
pub const MAX_LANGUAGE_MODELS: usize = 3;

/// A value for each LM, and after those, one for any cache LM. The rest are unused.
pub(crate) type PerLm<T> = [T; MAX_LANGUAGE_MODELS + 1];
pub(crate) type LmStates = PerLm<LmState>;

/// Where one LM is in one word sequence.
#[derive(Clone, Copy)]
pub(crate) struct LmCursor {
    /// The caller's index for what the sequence belongs to, such as a rule in a batch of rules.
    pub item: u32,
    /// The index of the LM.
    pub lm: u32,
    /// The indices, in the caller's list of words, of the word being scored and of the last.
    pub word: u32,
    pub last_word: u32,
    lookup: Lookup,
}

/// A word sequence to be scored by one LM.
pub(crate) struct Sequence {
    /// As in [`LmCursor`].
    pub item: usize,
    pub lm: usize,
    /// Its indices in the caller's list of words. It is not empty.
    pub words: Range<usize>,
    pub first_word: LmWord,
    /// The LM's state before the first word.
    pub context: LmState,
}

#[derive(Default)]
pub(crate) struct LmCursors {
    cursors: Vec<LmCursor>,
    /// The indices of the cursors that have not finished.
    active: Vec<u32>,
}

impl LmCursors {
    /// Adds a cursor at the start of `sequence`, and prefetches for its first word.
    #[inline]
    pub fn push(&mut self, lms: &[LanguageModel], sequence: Sequence) {
        let Sequence { item, lm, words, first_word, context } = sequence;
        self.active.push(self.cursors.len() as u32);
        self.cursors.push(LmCursor {
            item: item as u32,
            lm: lm as u32,
            word: words.start as u32,
            last_word: words.end as u32 - 1,
            lookup: lms[lm].look_up(context, first_word),
        });
    }

    /// Runs every cursor to its end. `on_word` is told each word's score and the state after it. It
    /// returns the next word, or `None` to end that sequence.
    #[inline]
    pub fn run(
        &mut self,
        lms: &[LanguageModel],
        mut on_word: impl FnMut(&LmCursor, f32, LmState) -> Option<LmWord>,
    ) {
        while !self.active.is_empty() {
            let mut kept = 0;
            for turn in 0..self.active.len() {
                let index = self.active[turn];
                let cursor = &mut self.cursors[index as usize];
                let lm = &lms[cursor.lm as usize];
                if let Some((score, state)) = lm.advance(&mut cursor.lookup) {
                    let Some(next) = on_word(cursor, score, state) else { continue };
                    (cursor.word, cursor.lookup) = (cursor.word + 1, lm.look_up(state, next));
                }
                self.active[kept] = index;
                kept += 1;
            }
            self.active.truncate(kept);
        }
        self.cursors.clear();
    }
}
