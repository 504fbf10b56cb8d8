//! Lists to train on: their features under common numbers, and their candidates' quality.

use hiero_corpus::Vocabulary;
use hiero_learn::{ApproximatedScore, Example};
use hiero_metrics::{Criterion, Reading, Statistics, TuningMetric, Wer};

use crate::Described;

/// A list's features with its candidates' statistics and word errors.
pub struct Judged {
    described: Described,
    statistics: Vec<Statistics>,
    edits: Vec<f32>,
}

impl Described {
    /// Compares the candidates' `texts` with `references`.
    pub fn judged(
        self,
        criterion: Criterion,
        references: &[impl AsRef<str>],
        texts: &[String],
    ) -> Judged {
        // The paper updates only towards candidates with no more word errors. Under chrF that would
        // shut out what it is chosen for: words that are nearly right.
        let edits = if criterion.metric == TuningMetric::Bleu {
            let Reading { tokenization, lowercase } = criterion.reading;
            let wer =
                Wer { tokenization, lowercase }.references(references.iter().map(AsRef::as_ref));
            texts.iter().map(|text| wer.statistics(text).edits as f32).collect()
        } else {
            vec![0.0; texts.len()]
        };
        let references = criterion.references(references);
        let statistics = texts.iter().map(|text| references.statistics(text)).collect();
        Judged { described: self, statistics, edits }
    }
}

/// Lists in sets, such as a dev set and held-out training text, which are scored apart.
#[derive(Default)]
pub struct TrainingLists {
    pub(crate) names: Vocabulary,
    pub(crate) sets: Vec<Vec<Example>>,
}

impl TrainingLists {
    /// Adds `lists` to the set with this number.
    pub fn add(&mut self, set: usize, lists: impl IntoIterator<Item = Judged>) {
        self.sets.resize_with(self.sets.len().max(set + 1), Vec::new);
        for Judged { described: Described { names, rows }, statistics, edits } in lists {
            let places = names.iter().map(|name| self.names.intern(name).0).collect();
            self.sets[set].push(Example { rows, places, statistics, edits });
        }
    }

    /// Whether there are no lists.
    pub fn is_empty(&self) -> bool {
        self.examples().next().is_none()
    }

    pub(crate) fn examples(&self) -> impl Iterator<Item = &Example> {
        self.sets.iter().flatten()
    }

    /// The score of the best choice of candidates in a set, as far as swapping one at a time finds it.
    pub(crate) fn oracle_score(examples: &[Example]) -> f64 {
        const PASSES: usize = 3;
        let mut corpus =
            ApproximatedScore::new(examples.iter().map(|example| example.statistics[0]).collect());
        let mut score = 0.0;
        for (sentence, example) in (0..PASSES).flat_map(|_| examples.iter().enumerate()) {
            let swaps = example
                .statistics
                .iter()
                .map(|&candidate| (corpus.with(sentence, candidate), candidate));
            if let Some(best) = swaps.max_by(|a, b| a.0.total_cmp(&b.0)) {
                corpus.choose(sentence, best.1);
                score = best.0;
            }
        }
        score
    }

    /// The spread of the base scores within lists, and the variance there of each dense feature.
    pub(crate) fn spreads(&self) -> (f64, Vec<Option<f64>>) {
        let mut variances = vec![None; self.names.len()];
        let (mut base, mut lists) = (0.0, 0.0);
        for Example { rows, places, .. } in self.examples() {
            lists += 1.0;
            base += f64::from(ndarray::ArrayView1::from(&rows.base).var(0.0));
            for (column, &place) in rows.dense.columns().into_iter().zip(places) {
                *variances[place as usize].get_or_insert(0.0) += f64::from(column.var(0.0));
            }
        }
        let spread = if base > 0.0 { (base / lists).sqrt() } else { 1.0 };
        // A score that seldom differs is as good as sparse, and must not get huge steps.
        let mean = |sum: f64| (sum / lists).max(MIN_VARIANCE);
        (spread, variances.into_iter().map(|sum| sum.map(mean)).collect())
    }
}

const MIN_VARIANCE: f64 = 0.05;
