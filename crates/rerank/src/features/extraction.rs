//! Builds the feature matrix of an N-best list.
//!
//! Features are identified by the hashes of their names, and not by a grammar's ids, since their
//! weights are learned with one grammar and used with another.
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
use indexmap::IndexSet;
use itertools::Itertools;
use ndarray::{Array2, ArrayView1};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::features::id::FeatureId;
use crate::features::model1::{Model1Aligner, Model1Scores, TargetWord};
use crate::features::sparse::{Events, ListWords, StepIds, Word};
use crate::group::Group;

/// Aligning takes time in the product of the lengths, so a list with a longer sentence gets no AL.
const MAX_ALIGNED_WORDS: usize = 300;
/// About how many sparse features a list has for each word of its first candidate.
const EXPECTED_FEATURES_PER_WORD: usize = 60;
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
    /// The id of each column of `matrix`.
    pub(crate) ids: Vec<FeatureId>,
    /// The names of the dense columns, and of the others too if they were asked for.
    pub(crate) names: Vec<String>,
    pub(crate) matrix: FeatureMatrix,
}

/// The occurrences of sparse features in a list's candidates. Features are numbered as they come.
#[derive(Default)]
struct Occurrences {
    numbers: FxHashMap<FeatureId, u32>,
    ids: Vec<FeatureId>,
    /// The name of each feature, if names are wanted.
    names: Option<Vec<String>>,
    /// The features of one candidate after another. One that occurs twice is listed twice.
    listed: Vec<u32>,
}

impl Events for Occurrences {
    #[inline(always)]
    fn add(&mut self, id: FeatureId, name: impl FnOnce() -> String) {
        let number = match self.numbers.get(&id) {
            Some(&number) => number,
            None => {
                self.names.iter_mut().zip([name]).for_each(|(names, name)| names.push(name()));
                self.add_new(id)
            }
        };
        self.listed.push(number);
    }
}

impl Occurrences {
    #[inline(never)]
    fn add_new(&mut self, id: FeatureId) -> u32 {
        let number = self.ids.len() as u32;
        self.ids.push(id);
        self.numbers.insert(id, number);
        number
    }
}

impl<'a> List<'a> {
    /// Extracts the features of `groups`. Without `tables`, those of AL are left out.
    pub fn extract_features(
        self,
        groups: &[Group],
        tables: Option<&LexicalTables>,
    ) -> ListFeatures {
        self.extract(groups, tables, Occurrences::default())
    }

    /// As [`Self::extract_features`], and with the name of every feature, for a report.
    pub fn extract_named_features(
        self,
        groups: &[Group],
        tables: Option<&LexicalTables>,
    ) -> ListFeatures {
        self.extract(groups, tables, Occurrences { names: Some(Vec::new()), ..Default::default() })
    }

    fn extract(
        self,
        groups: &[Group],
        tables: Option<&LexicalTables>,
        mut events: Occurrences,
    ) -> ListFeatures {
        let wants = |group| groups.contains(&group);
        let (target_words, sentences) = self.intern_target_words();
        let mut lengths = sentences.iter().map(Vec::len).chain([self.source.len()]);
        let is_short = lengths.all(|length| length <= MAX_ALIGNED_WORDS);
        let aligner = tables
            .filter(|_| wants(Group::Alignment) && is_short)
            .map(|tables| Model1Aligner::new(tables, self.source, target_words.iter().copied()));
        // A system for raw text reranks with its source in its usual case, while its N-best files
        // have the source as written. A feature must get the same name from both.
        let lowercased = self.source.iter().map(|word| word.to_lowercase()).collect_vec();
        let words = ListWords {
            source: lowercased.iter().map(|word| Word::new(word)).collect(),
            target: target_words.iter().map(|word| Word::new(word)).collect(),
        };

        let score_names = if wants(Group::Scores) { self.names } else { &[] };
        let mut names = score_names.iter().map(|name| ["SC ", name].concat()).collect_vec();
        names.extend(aligner.iter().flat_map(|_| MODEL1_NAMES.map(String::from)));
        let agreement_column = names.len();
        names
            .extend(AGREEMENT_NAMES.into_iter().filter(|_| wants(Group::Ngrams)).map(String::from));
        let mut dense = Array2::zeros((self.candidates.len(), names.len()));
        let (mut row_starts, mut steps) = (vec![0], StepIds::default());
        events.numbers.reserve(EXPECTED_FEATURES_PER_WORD * sentences[0].len());
        for ((candidate, sentence), mut values) in
            self.candidates.iter().zip(&sentences).zip(dense.rows_mut())
        {
            let values = values.as_slice_mut().expect("a row is contiguous");
            values[..score_names.len()].copy_from_slice(&candidate.features[..score_names.len()]);
            // These come first in each row, where `ngram_agreements` looks for them.
            if wants(Group::Ngrams) {
                words.add_short_ngrams(sentence, &mut events);
                words.add_trigrams(sentence, &mut events);
            }
            if let Some(aligner) = &aligner {
                let scores = words.add_word_pairs(aligner, sentence, &mut events);
                values[score_names.len()..agreement_column]
                    .copy_from_slice(&[scores.target_given_source, scores.source_given_target]);
            }
            if wants(Group::Rules) && !candidate.derivation.is_empty() {
                steps.add_rules(&candidate.derivation, &mut events);
                words.add_links(&candidate.derivation, sentence, &mut events);
            }
            row_starts.push(events.listed.len());
        }
        let rows = row_starts
            .array_windows()
            .map(|&[start, end]| &events.listed[start..end])
            .collect_vec();
        if wants(Group::Ngrams) {
            let ngrams = rows
                .iter()
                .zip(&sentences)
                .map(|(row, sentence)| &row.as_chunks().0[..=sentence.len()]);
            for (row, agreements) in
                ngram_agreements(&ngrams.collect_vec(), events.ids.len()).enumerate()
            {
                [dense[[row, agreement_column]], dense[[row, agreement_column + 1]]] = agreements;
            }
        }
        dense -= &dense.row(0).to_owned();

        // A sparse feature gets a column only if it differs between candidates.
        let mut ids = names.iter().map(|name| FeatureId::of_name(name)).collect_vec();
        let mut columns = vec![None; events.ids.len()];
        let column_of = |feature: usize| {
            *columns[feature].get_or_insert_with(|| {
                names.extend(
                    events.names.iter_mut().map(|names| std::mem::take(&mut names[feature])),
                );
                ids.push(events.ids[feature]);
                ids.len() as u32 - 1
            })
        };
        let (sparse, row_starts) = counts_minus_first(&rows, events.ids.len(), column_of);
        let matrix = FeatureMatrix { base_scores: self.base_scores(), dense, sparse, row_starts };
        ListFeatures { ids, names, matrix }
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
    fn intern_target_words(self) -> (IndexSet<&'a str, FxBuildHasher>, Vec<Vec<TargetWord>>) {
        let mut target_words = IndexSet::default();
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

/// How well each candidate's unigrams, and its bigrams, agree with those of the whole list. `rows`
/// has the numbers of the two that end at each of a candidate's words.
///
/// An n-gram's posterior is its mean count over the list, up to 1, where higher ranks weigh more. A
/// candidate's agreement is the sum of its n-grams' posteriors, each minus 0.5 so that length alone
/// gains nothing.
fn ngram_agreements(rows: &[&[[u32; 2]]], feature_count: usize) -> impl Iterator<Item = [f32; 2]> {
    // The 5 flattens the weights at the top: the second candidate weighs 5/6 of the first.
    let weight = |rank: usize| 1.0 / (rank + 5) as f32;
    let total: f32 = (0..rows.len()).map(weight).sum();
    let mut mean_counts = vec![0.0f32; feature_count];
    for (rank, row) in rows.iter().enumerate() {
        let share = weight(rank) / total;
        row.as_flattened().iter().for_each(|&feature| mean_counts[feature as usize] += share);
    }
    rows.iter().map(move |row| {
        [0, 1]
            .map(|order| row.iter().map(|it| mean_counts[it[order] as usize].min(1.0) - 0.5).sum())
    })
}

/// Each row's feature counts minus those of the first row, as [`FeatureMatrix::sparse`] and
/// [`FeatureMatrix::row_starts`].
fn counts_minus_first(
    rows: &[&[u32]],
    feature_count: usize,
    mut column_of: impl FnMut(usize) -> u32,
) -> (Vec<SparseEntry>, Vec<u32>) {
    // All counts are 0 again after each row.
    let mut counts = vec![0i32; feature_count];
    let (mut sparse, mut row_starts) = (Vec::new(), vec![0]);
    let mut differences = Vec::new();
    for row in rows {
        row.iter().for_each(|&feature| counts[feature as usize] += 1);
        rows[0].iter().for_each(|&feature| counts[feature as usize] -= 1);
        // Each feature is written in any case, since which of them differ is hard to predict.
        differences.resize(row.len() + rows[0].len(), (0, 0));
        let mut kept = 0;
        for features in [row, &rows[0]] {
            for &feature in *features {
                differences[kept] = (feature, std::mem::take(&mut counts[feature as usize]));
                kept += usize::from(differences[kept].1 != 0);
            }
        }
        sparse.extend(differences[..kept].iter().map(|&(feature, count)| SparseEntry {
            column: column_of(feature as usize),
            value: count as f32,
        }));
        row_starts.push(sparse.len() as u32);
    }
    sparse.shrink_to_fit();
    (sparse, row_starts)
}
