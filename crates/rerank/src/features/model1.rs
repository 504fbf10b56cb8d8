//! IBM Model 1's Viterbi alignments of a source sentence and its candidates, in both directions.
//!
//! Model 1 aligns each word independently of the others. So the lexical tables are read once for each
//! distinct target word of a list, and not once for each candidate.

use hiero_grammar::{LexicalRow, LexicalTables};
use index_vec::{IndexVec, define_index_type};

/// Keeps a word's probability above 0 if the tables link it to no word of the other sentence.
const PROBABILITY_FLOOR: f32 = 1e-5;

define_index_type! {
    /// A target word, numbered among the distinct words of one N-best list.
    pub(crate) struct TargetWord = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

/// Model 1's log probabilities for a sentence pair, without their length terms.
#[derive(Clone, Copy, Default)]
pub struct Model1Scores {
    /// log p(target | source).
    pub target_given_source: f32,
    /// log p(source | target).
    pub source_given_target: f32,
}

/// Links each word of `target` to the word of `source` that most probably generates it. If that is
/// the empty word (NULL), the target word is linked to a source word of which it is a copy, if
/// there is one. The links are (source, target) positions.
pub fn model1_links(
    tables: &LexicalTables,
    source: &[&str],
    target: &[&str],
) -> Vec<(usize, usize)> {
    let aligner = Model1Aligner::new(tables, source, target.iter().copied());
    let link = |(target_position, (best, word)): (usize, (Option<u32>, &&str))| {
        let copied = || {
            source
                .iter()
                .position(|source_word| source_word == word || *source_word == word.to_lowercase())
        };
        Some((best.map(|position| position as usize).or_else(copied)?, target_position))
    };
    aligner.best_sources.into_iter().zip(target).enumerate().filter_map(link).collect()
}

/// The translation probabilities between one source sentence and some target words.
pub(crate) struct Model1Aligner {
    /// The source position that most probably generates each word, or `None` for the empty word.
    best_sources: IndexVec<TargetWord, Option<u32>>,
    /// Each word's log probability given the whole source sentence.
    target_log_probabilities: IndexVec<TargetWord, f32>,
    /// For each word, t(source | word) at each source position.
    source_given_target: IndexVec<TargetWord, Vec<f32>>,
    /// t(source | empty word) at each source position.
    source_given_empty: Vec<f32>,
}

impl Model1Aligner {
    /// The nth of `target_words` is the [`TargetWord`] n.
    pub fn new<'a>(
        tables: &LexicalTables,
        source: &[&str],
        target_words: impl Iterator<Item = &'a str>,
    ) -> Self {
        // A model that was trained on raw text has its source words in lower case.
        let source_id =
            |word: &str| tables.source.id(word).or_else(|| tables.source.id(&word.to_lowercase()));
        let rows: Vec<LexicalRow> = source
            .iter()
            .map(|word| source_id(word).map(|id| tables.row(Some(id))).unwrap_or_default())
            .collect();
        let empty_source = tables.row(None);
        let given_empty = |row: &LexicalRow| {
            let [_, source_given_empty] = row.probabilities(None);
            source_given_empty.max(PROBABILITY_FLOOR)
        };
        let mut aligner = Self {
            best_sources: IndexVec::new(),
            target_log_probabilities: IndexVec::new(),
            source_given_target: IndexVec::new(),
            source_given_empty: rows.iter().map(given_empty).collect(),
        };
        for word in target_words {
            let id = tables.target.id(word);
            let look_up = |row: &LexicalRow| id.map_or([0.0; 2], |id| row.probabilities(Some(id)));
            let (target_given_source, source_given_target): (Vec<f32>, Vec<f32>) =
                rows.iter().map(look_up).map(<(f32, f32)>::from).unzip();
            let [target_given_empty, _] = look_up(&empty_source);
            let (mut best_probability, mut best_source) = (target_given_empty, None);
            for (&probability, position) in target_given_source.iter().zip(0..) {
                if probability > best_probability {
                    (best_probability, best_source) = (probability, Some(position));
                }
            }
            let total =
                PROBABILITY_FLOOR + target_given_empty + target_given_source.iter().sum::<f32>();
            aligner.best_sources.push(best_source);
            aligner.target_log_probabilities.push(total.ln());
            aligner.source_given_target.push(source_given_target);
        }
        aligner
    }

    /// The source position that most probably generates `word`, or `None` for the empty word.
    pub fn best_source(&self, word: TargetWord) -> Option<u32> {
        self.best_sources[word]
    }

    /// For each source position, the word of `candidate` that most probably generates it, or `None`
    /// for the empty word. The candidate's scores come from the same pass.
    pub fn best_targets(
        &self,
        candidate: &[TargetWord],
    ) -> (Vec<Option<TargetWord>>, Model1Scores) {
        let mut targets = vec![None; self.source_given_empty.len()];
        let mut best_probabilities = self.source_given_empty.clone();
        let mut totals = self.source_given_empty.clone();
        for &word in candidate {
            for (position, &probability) in self.source_given_target[word].iter().enumerate() {
                totals[position] += probability;
                if probability > best_probabilities[position] {
                    (best_probabilities[position], targets[position]) = (probability, Some(word));
                }
            }
        }
        let of_target_words = candidate.iter().map(|&word| self.target_log_probabilities[word]);
        let scores = Model1Scores {
            target_given_source: of_target_words.sum(),
            source_given_target: totals.iter().map(|total| total.ln()).sum(),
        };
        (targets, scores)
    }
}
