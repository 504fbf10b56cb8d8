//! What an indexed grammar keeps in its table, and how it samples.

use serde::{Deserialize, Serialize};

/// A corpus of up to so many source words is neither sampled nor cut, since its table is small.
const SMALL_CORPUS_WORDS: usize = 50_000;

/// The division of labour between the table and the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct IndexSettings {
    /// A phrase with up to so many occurrences is *rare*: its rules are extracted on demand.
    pub max_rare_occurrences: usize,
    /// The most occurrences of a phrase that its rules are counted from.
    pub phrase_sample: usize,
    /// The most occurrences of a word from which those rules with an inner gap are counted that
    /// have it as their rarest word.
    pub word_sample: usize,
    /// The fewest occurrences in that sample that must give such a rule.
    pub min_inner_gap_occurrences: usize,
    /// The most rules of one source side. The most frequent are kept.
    pub max_rules_per_side: usize,
}

impl IndexSettings {
    /// No sampling and no cuts. The grammar then has the rules and counts of a full table.
    pub const EXACT: Self = Self {
        max_rare_occurrences: 4,
        phrase_sample: usize::MAX,
        word_sample: usize::MAX,
        min_inner_gap_occurrences: 1,
        max_rules_per_side: usize::MAX,
    };

    /// The defaults for a corpus of so many `source_words`.
    pub fn for_corpus(source_words: usize) -> Self {
        if source_words <= SMALL_CORPUS_WORDS {
            return Self::EXACT;
        }
        Self {
            // A larger corpus has more recurring phrases for each word. This keeps the table in
            // proportion to the text.
            max_rare_occurrences: (source_words.isqrt() / 150).max(4),
            phrase_sample: 500,
            word_sample: 2000,
            min_inner_gap_occurrences: 2,
            max_rules_per_side: 40,
        }
    }
}
