//! Builds the feature matrix of an N-best list.
//!
//! Features are identified by name, and not by a grammar's ids, since their weights are learned with
//! one grammar and used with another. A name is formatted only once for each list.
//!
//! Every value is relative to the first candidate's. That does not change a ranking, and it makes the
//! matrix far sparser. If the first candidate is `a big cat` and the second `a fat cat`, the first row
//! is all 0, and the second has the unigrams `fat` = 1 and `big` = -1, and neither `a` nor `cat`.
//!
//! The features come in groups: SC is the decoder's features, AL is from word alignments by IBM
//! Model 1, RU is from the derivation's rules, and NG is from the candidate's n-grams.

use hiero_grammar::LexicalTables;
use hiero_io::words;
use hiero_learn::{FeatureMatrix, SparseEntry};
use hiero_nbest::Candidate;
use itertools::Itertools;
use ndarray::{Array2, ArrayView1};

use crate::features::model1::{Model1Aligner, Model1Scores, TargetWord};
use crate::features::sparse::{Interner, SparseFeature, add_ngrams, add_rules, add_word_pairs};
use crate::group::Group;

/// Aligning takes time in the product of the lengths, so a list with a longer sentence gets no AL.
const MAX_ALIGNED_WORDS: usize = 300;
/// The dense features of AL.
const MODEL1_NAMES: [&str; 2] = ["AL score: target given source", "AL score: source given target"];
/// The dense features of NG.
const AGREEMENT_NAMES: [&str; 2] = ["NG agreement: words", "NG agreement: bigrams"];

/// One sentence's N-best list, the best candidate first.
#[derive(Clone, Copy)]
pub struct List<'a> {
    /// The source words, or none if they are not known.
    pub source: &'a [&'a str],
    /// The names of the candidates' feature values, which are the group SC.
    pub names: &'a [String],
    /// At least one.
    pub candidates: &'a [Candidate],
}

/// The features that were extracted from a [`List`].
pub struct ListFeatures {
    /// The name of each column of `matrix`.
    pub(crate) names: Vec<String>,
    pub(crate) matrix: FeatureMatrix,
}

/// One candidate's sparse features, as indices into the list's [`Interner`] of them. A feature that
/// occurs twice is listed twice.
type Occurrences = Vec<u32>;

impl<'a> List<'a> {
    /// Extracts the features of `groups`. Without `tables`, those of AL are left out.
    pub fn extract_features(
        self,
        groups: &[Group],
        tables: Option<&LexicalTables>,
    ) -> ListFeatures {
        let wants = |group| groups.contains(&group);
        let (target_words, sentences) = self.intern_target_words();
        let mut lengths = sentences.iter().map(Vec::len).chain([self.source.len()]);
        let is_short = lengths.all(|length| length <= MAX_ALIGNED_WORDS);
        let aligner = tables
            .filter(|_| wants(Group::Alignment) && is_short)
            .map(|tables| Model1Aligner::new(tables, self.source, target_words.iter().copied()));

        let score_names = if wants(Group::Scores) { self.names } else { &[] };
        let mut names = score_names.iter().map(|name| format!("SC {name}")).collect_vec();
        names.extend(aligner.iter().flat_map(|_| MODEL1_NAMES.map(String::from)));
        let mut dense_rows = Vec::with_capacity(self.candidates.len());
        let mut sparse_features = Interner::default();
        let mut sparse_rows: Vec<Occurrences> = Vec::with_capacity(self.candidates.len());
        for (candidate, sentence) in self.candidates.iter().zip(&sentences) {
            let mut occurrences = Vec::with_capacity(8 * sentence.len());
            let mut add = |feature| occurrences.push(sparse_features.insert_full(feature).0 as u32);
            let mut values = candidate.features[..score_names.len()].to_vec();
            if let Some(aligner) = &aligner {
                let scores = add_word_pairs(aligner, sentence, &mut add);
                values.extend([scores.target_given_source, scores.source_given_target]);
            }
            if wants(Group::Rules) {
                add_rules(&candidate.derivation, &mut add);
            }
            if wants(Group::Ngrams) {
                add_ngrams(sentence, &mut add);
            }
            dense_rows.push(values);
            sparse_rows.push(occurrences);
        }
        if wants(Group::Ngrams) {
            names.extend(AGREEMENT_NAMES.map(String::from));
            let agreements = ngram_agreements(&sparse_rows, &sparse_features);
            for (values, agreement) in dense_rows.iter_mut().zip(agreements) {
                values.extend([agreement.unigrams, agreement.bigrams]);
            }
        }

        let dense = Array2::from_shape_fn((dense_rows.len(), names.len()), |(row, column)| {
            dense_rows[row][column] - dense_rows[0][column]
        });
        // A sparse feature gets a column and a name only if it differs between candidates.
        let mut columns = vec![None; sparse_features.len()];
        let column_of = |feature: usize| {
            *columns[feature].get_or_insert_with(|| {
                names.push(sparse_features[feature].name(self.source, &target_words));
                names.len() as u32 - 1
            })
        };
        let (sparse, row_starts) =
            counts_minus_first(&sparse_rows, sparse_features.len(), column_of);
        let matrix = FeatureMatrix { base_scores: self.base_scores(), dense, sparse, row_starts };
        ListFeatures { names, matrix }
    }

    /// Each candidate's Model 1 scores minus the first candidate's. They are 0 if a sentence is too
    /// long to align.
    pub fn model1_scores(self, tables: &LexicalTables) -> Vec<Model1Scores> {
        let dense = self.extract_features(&[Group::Alignment], Some(tables)).matrix.dense;
        let scores = |row: ArrayView1<f32>| match row.iter().copied().collect_array() {
            Some([target_given_source, source_given_target]) => {
                Model1Scores { target_given_source, source_given_target }
            }
            None => Model1Scores::default(),
        };
        dense.outer_iter().map(scores).collect()
    }

    /// The distinct words of all candidates, and each candidate as indices into them.
    fn intern_target_words(self) -> (Interner<&'a str>, Vec<Vec<TargetWord>>) {
        let mut target_words = Interner::default();
        let sentence = |candidate: &'a Candidate| {
            let intern = |word| TargetWord::new(target_words.insert_full(word).0);
            words(&candidate.text).map(intern).collect_vec()
        };
        let sentences = self.candidates.iter().map(sentence).collect_vec();
        (target_words, sentences)
    }

    /// The running minimum of the candidates' scores, relative to the first. It never rises, so
    /// weights of 0 keep the list's order: scores of `[-5, -7, -6]` give `[0, -2, -2]`.
    fn base_scores(self) -> Vec<f32> {
        let first = self.candidates[0].score;
        let running_minimum = |lowest: &mut f32, candidate: &Candidate| {
            *lowest = lowest.min(candidate.score - first);
            Some(*lowest)
        };
        self.candidates.iter().scan(0.0, running_minimum).collect()
    }
}

/// How well a candidate's n-grams agree with those of its whole list.
#[derive(Default)]
struct Agreement {
    unigrams: f32,
    bigrams: f32,
}

/// A consensus feature. An n-gram's posterior is its mean count over the list, up to 1, where higher
/// ranks weigh more. A candidate's agreement is the sum of its n-grams' posteriors, each minus 0.5 so
/// that length alone gains nothing.
fn ngram_agreements(rows: &[Occurrences], features: &Interner<SparseFeature>) -> Vec<Agreement> {
    // The 5 flattens the weights at the top: the second candidate weighs 5/6 of the first.
    let weight = |rank: usize| 1.0 / (rank + 5) as f32;
    let total: f32 = (0..rows.len()).map(weight).sum();
    let mut mean_counts = vec![0.0f32; features.len()];
    for (rank, row) in rows.iter().enumerate() {
        row.iter().for_each(|&feature| mean_counts[feature as usize] += weight(rank) / total);
    }
    let agreement = |row: &Occurrences| {
        let mut agreement = Agreement::default();
        for &feature in row {
            let sum = match features[feature as usize] {
                SparseFeature::Unigram(..) => &mut agreement.unigrams,
                SparseFeature::Bigram(..) => &mut agreement.bigrams,
                _ => continue,
            };
            *sum += mean_counts[feature as usize].min(1.0) - 0.5;
        }
        agreement
    };
    rows.iter().map(agreement).collect()
}

/// Each row's feature counts minus those of the first row, as [`FeatureMatrix::sparse`] and
/// [`FeatureMatrix::row_starts`].
fn counts_minus_first(
    rows: &[Occurrences],
    feature_count: usize,
    mut column_of: impl FnMut(usize) -> u32,
) -> (Vec<SparseEntry>, Vec<u32>) {
    // All counts are 0 again after each row.
    let mut counts = vec![0.0; feature_count];
    let (mut sparse, mut row_starts) = (Vec::new(), vec![0]);
    for row in rows {
        row.iter().for_each(|&feature| counts[feature as usize] += 1.0);
        rows[0].iter().for_each(|&feature| counts[feature as usize] -= 1.0);
        for &feature in row.iter().chain(&rows[0]) {
            let value = std::mem::take(&mut counts[feature as usize]);
            if value != 0.0 {
                sparse.push(SparseEntry { column: column_of(feature as usize), value });
            }
        }
        row_starts.push(sparse.len() as u32);
    }
    sparse.shrink_to_fit();
    (sparse, row_starts)
}
