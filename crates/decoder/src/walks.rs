//! Scores many runs of words by the LMs at once. Each run in turn reads one cache line and asks for
//! its next, so the waits for memory overlap, those for backoffs and later words too.

use hiero_lm::{LanguageModel, LmState, LmWord, Lookup};

/// One LM's way through some words.
#[derive(Clone, Copy)]
pub(crate) struct Walk {
    /// Whatever its words are scored for.
    pub owner: u32,
    /// The places of the word that it is at, and of the last.
    pub at: u32,
    pub last: u32,
    pub lm: u32,
    lookup: Lookup,
}

#[derive(Default)]
pub(crate) struct Walks {
    all: Vec<Walk>,
    /// The places of those that go on.
    active: Vec<u32>,
}

impl Walks {
    /// Adds a walk of the LM with this `number`, from `state` and its first `word`.
    #[inline]
    pub fn begin(
        &mut self,
        (number, lm): (usize, &LanguageModel),
        (state, word): (LmState, LmWord),
        (at, last): (u32, u32),
        owner: usize,
    ) {
        let lookup = lm.look_up(state, word);
        self.active.push(self.all.len() as u32);
        self.all.push(Walk { owner: owner as u32, at, last, lm: number as u32, lookup });
    }

    /// Takes every walk to its end. `scored` is told of each word's score and the state after it,
    /// and gives the walk's next word, if it goes on.
    #[inline]
    pub fn finish(
        &mut self,
        lms: &[LanguageModel],
        mut scored: impl FnMut(&Walk, f32, LmState) -> Option<LmWord>,
    ) {
        while !self.active.is_empty() {
            let mut kept = 0;
            for place in 0..self.active.len() {
                let number = self.active[place];
                let walk = &mut self.all[number as usize];
                let lm = &lms[walk.lm as usize];
                if let Some((score, state)) = lm.advance(&mut walk.lookup) {
                    let Some(word) = scored(walk, score, state) else { continue };
                    (walk.at, walk.lookup) = (walk.at + 1, lm.look_up(state, word));
                }
                self.active[kept] = number;
                kept += 1;
            }
            self.active.truncate(kept);
        }
        self.all.clear();
    }
}
