//! Scores the target words of translation options (scored rules) in the context of hypotheses, a
//! batch at a time.
//!
//! Hypotheses that differ only in their untranslated spans make the same LM queries, so recent
//! results are cached.

use std::hash::BuildHasher;

use hiero_grammar::Revision;
use hiero_lm::LanguageModel;
use rustc_hash::FxBuildHasher;

use crate::decoder::Decoder;
use crate::lm_cursors::{LmCursors, LmStates, PerLm, Sequence};
use crate::options::{OptionCache, OptionId};

/// Few enough to stay in the CPU's cache.
const CACHE_SLOTS: usize = 1 << 12;

/// An option to be scored after a hypothesis.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) struct LmQuery {
    pub context: LmStates,
    pub option: OptionId,
}

impl LmQuery {
    fn cache_slot(&self) -> usize {
        FxBuildHasher.hash_one(self) as usize % CACHE_SLOTS
    }
}

/// Each LM's log probability of an option's words, and its state after them.
#[derive(Clone, Copy, Default)]
pub(super) struct LmResult {
    pub states: LmStates,
    pub scores: PerLm<f32>,
}

#[derive(Default)]
pub(super) struct LmScorer {
    /// One for each query of the batch. They are complete after [`Self::finish`].
    pub results: Vec<LmResult>,
    /// The queries that were not in the cache, each with its index in `results`.
    misses: Vec<(usize, LmQuery)>,
    /// The latest query for each slot, with its result.
    cache: Vec<Option<(LmQuery, LmResult)>>,
    /// The [`OptionCache::generation`] that the option ids in `cache` belong to.
    generation: Option<Revision>,
    cursors: LmCursors,
}

impl LmScorer {
    pub fn begin_batch(&mut self, options: &OptionCache) {
        self.results.clear();
        if self.generation != options.generation {
            (self.generation, self.cache) = (options.generation, vec![None; CACHE_SLOTS]);
        }
    }

    /// Adds a `query` to the batch.
    #[inline]
    pub fn push(&mut self, decoder: &Decoder, options: &OptionCache, query: LmQuery) {
        if let Some((cached, result)) = self.cache[query.cache_slot()]
            && cached == query
        {
            return self.results.push(result);
        }
        let (item, option) = (self.results.len(), &options.options[query.option]);
        self.misses.push((item, query));
        if decoder.cache.is_some() {
            let mut states = query.context;
            let scores = option.score_words(decoder, &options.words, &mut states);
            return self.results.push(LmResult { states, scores });
        }
        let lms = decoder.language_models();
        for (lm, context) in query.context.into_iter().enumerate().take(lms.len()) {
            let words = option.words(lm);
            if !words.is_empty() {
                let first_word = options.words[words.start].word;
                self.cursors.push(lms, Sequence { item, lm, words, first_word, context });
            }
        }
        self.results.push(LmResult { states: query.context, scores: [0.0; _] });
    }

    /// Scores the batch.
    #[inline]
    pub fn finish(&mut self, lms: &[LanguageModel], OptionCache { words, .. }: &OptionCache) {
        self.cursors.run(lms, |cursor, score, state| {
            let (word, lm) = (&words[cursor.word as usize], cursor.lm as usize);
            let result = &mut self.results[cursor.item as usize];
            result.scores[lm] += score;
            if state == word.state {
                // `word.state` is the state that the option's words reach with no context. From
                // here on the hypothesis makes no difference, so the remaining words have the score
                // that was cached with the option.
                result.scores[lm] += word.suffix_score;
                result.states[lm] = words[cursor.last_word as usize].state;
                return None;
            }
            result.states[lm] = state;
            (cursor.word < cursor.last_word).then(|| words[cursor.word as usize + 1].word)
        });
        for (item, query) in self.misses.drain(..) {
            self.cache[query.cache_slot()] = Some((query, self.results[item]));
        }
    }
}
