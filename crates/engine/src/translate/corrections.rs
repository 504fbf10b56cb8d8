//! Keeps a reranker from undoing a learned correction.
//!
//! A reranker, and a hybrid's Transformer, have never seen the word that a user has put in place of
//! the usual translation, and would vote it out again. So where the decoder's best candidate has
//! such words, the candidates that have them all stay ahead of the others.

use hiero_grammar::AdaptedGrammar;
use hiero_io::words;
use hiero_nbest::Candidate;
use itertools::Itertools;

/// The corrected words that the decoder has used for one sentence.
#[derive(Default)]
pub(crate) struct Corrections(Vec<String>);

impl Corrections {
    /// Those that `best` has for the `source` keys.
    pub fn in_best(rules: &AdaptedGrammar, source: &[&str], best: &Candidate) -> Self {
        let learned = source.iter().filter_map(|word| rules.correction_of(word));
        Self(learned.filter(|&word| words(&best.text).contains(&word)).map(str::to_owned).collect())
    }

    pub fn are_in(&self, candidate: &Candidate) -> bool {
        self.0.iter().all(|word| words(&candidate.text).contains(&word.as_str()))
    }

    /// Moves the candidates that have them to the front of the sorted `list`.
    pub fn promote(&self, list: &mut [Candidate]) {
        if !self.0.is_empty() {
            promote(list, |candidate| self.are_in(candidate));
        }
    }
}

/// Moves the preferred candidates to the front of the sorted `list`. The scores of the others are
/// capped, so that it stays sorted.
pub(crate) fn promote(list: &mut [Candidate], is_preferred: impl Fn(&Candidate) -> bool) {
    list.sort_by_cached_key(|candidate| !is_preferred(candidate));
    for rank in 1..list.len() {
        list[rank].score = list[rank].score.min(list[rank - 1].score);
    }
}
