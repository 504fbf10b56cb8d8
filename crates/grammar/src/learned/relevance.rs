//! Decides whether the learned text applies to a sentence.
//!
//! A system that has learned a software manual must still translate a debate as it did. So the
//! sentence's words are scored by two unigram models: of the training text, and of the learned text
//! smoothed with the former. While little has been learned, or it resembles the training text, the
//! two barely differ and it applies to every sentence. It also applies to any sentence that is much
//! like one of the latest pairs.

use hiero_corpus::WordId;

use super::text::LearnedText;
use crate::grammar::Grammar;

/// The training text weighs as much as so many learned words in the model of the learned text.
const SMOOTHING_WORDS: f64 = 2000.0;
/// That model may score a sentence worse than the other by so many nats for each word.
const MAX_LOSS_PER_WORD: f64 = 0.5;
/// A sentence is compared with so many of the latest pairs.
const RECENT_PAIRS: usize = 50;
/// It is like a pair that has this share of its information.
const MIN_SHARED_INFORMATION: f64 = 0.5;

impl LearnedText {
    /// Whether the text applies to `sentence`, whose unknown words are left out.
    pub(super) fn applies_to(&self, stored: &Grammar, sentence: &[WordId]) -> bool {
        let stored_probability = |word: WordId| {
            (stored.occurrences(word) as f64 + 0.5) / (self.stored_source_words as f64 + 1.0)
        };
        let log_ratio = |&word: &WordId| {
            let count = f64::from(self.phrases.source.count(&[word]));
            ((count / stored_probability(word) + SMOOTHING_WORDS)
                / (self.source_words as f64 + SMOOTHING_WORDS))
                .ln()
        };
        if sentence.iter().map(log_ratio).sum::<f64>() >= -MAX_LOSS_PER_WORD * sentence.len() as f64
        {
            return true;
        }
        let information = |word: &WordId| -stored_probability(*word).ln();
        let total: f64 = sentence.iter().map(information).sum();
        self.latest_pairs().take(RECENT_PAIRS).any(|pair| {
            let shared = sentence.iter().filter(|word| pair.words().source.contains(word));
            shared.map(information).sum::<f64>() >= MIN_SHARED_INFORMATION * total
        })
    }
}
