//! Beam search over a batch of sentences. It sees the model only through a callback.
//!
//! The active hypotheses of all unfinished sentences are the *rows* of one batch, and every such
//! sentence has the same number of rows. With a beam of 2, rows 0 and 1 belong to the first
//! unfinished sentence, and rows 2 and 3 to the second. A finished sentence leaves the batch.

use crate::vocabulary::{EOS, SubwordId};

/// The widest beam that users may ask for.
pub const MAX_BEAM: usize = 200;

/// The greatest length penalty that users may ask for.
pub const MAX_LENGTH_PENALTY: f32 = 5.0;

/// The settings of beam search.
#[derive(Clone, Copy, Debug)]
pub struct BeamSearch {
    /// The beam size: the number of hypotheses kept at each step, and the most that are returned.
    pub beam: usize,
    /// Whether to restrict the output to the subwords seen in the target language's training text.
    pub restrict: bool,
    /// The exponent α of length normalization: a translation's score is log P / length^α.
    pub length_penalty: f32,
}

impl Default for BeamSearch {
    fn default() -> Self {
        Self { beam: 4, ..Self::GREEDY }
    }
}

impl BeamSearch {
    /// Greedy search, which takes the most probable subword at each step.
    pub const GREEDY: Self = Self { beam: 1, restrict: false, length_penalty: 1.0 };

    /// The maximum length in subwords of each source's translation.
    pub fn max_output_lengths(sources: &[&[SubwordId]]) -> Vec<usize> {
        sources.iter().map(|source| 2 * source.len() + 10).collect()
    }

    /// The number of next subwords that the model must predict for each row. It is one more than
    /// the beam size, so that the beam stays full when one of them is EOS.
    pub fn top_k(self) -> usize {
        self.beam + 1
    }

    /// The length-normalized score of a translation. `length` counts its subwords and EOS.
    pub fn score(self, log_probability: f32, length: usize) -> f32 {
        log_probability / (length as f32).powf(self.length_penalty)
    }
}

/// A complete or partial translation.
#[derive(Clone, Debug, Default)]
pub struct Hypothesis {
    /// Its subwords, without EOS.
    pub ids: Vec<SubwordId>,
    /// The log probability of its subwords, including that of EOS once it is finished.
    pub log_probability: f32,
}

/// How the rows of one decoding step follow from those of the previous step.
pub struct BeamStep<'a> {
    /// For each unfinished sentence, its position among the sentences of the previous step.
    pub active_sentences: &'a [i64],
    /// For each row, the row of the previous step that it extends.
    pub parent_rows: &'a [i64],
    /// For each row, the subword that it appends to its parent.
    pub new_ids: &'a [i64],
}

/// The model's predictions for the rows of one step.
#[derive(Default)]
pub struct Predictions {
    /// The k most probable next subwords of each row, row by row and best first.
    pub top_ids: Vec<i64>,
    /// The log probability of each of `top_ids`.
    pub top_log_probabilities: Vec<f32>,
    /// For each row, the log probability of EOS, which is forced at the maximum length.
    pub eos_log_probabilities: Vec<f32>,
}

/// The search state of one unfinished sentence.
struct Beam {
    /// The sentence's index in the input.
    sentence: usize,
    max_length: usize,
    /// The hypotheses that have not produced EOS. All have the same length.
    active: Vec<Hypothesis>,
}

/// An active hypothesis followed by one more subword.
struct Extension {
    log_probability: f32,
    parent_row: usize,
    id: SubwordId,
}

impl BeamSearch {
    /// Searches for up to `beam` translations of each sentence, and returns them best first.
    /// `max_lengths` has an entry for each sentence.
    ///
    /// `predict` runs the model for one step. Its first call gets `None`, and must predict the
    /// first subword with one row for each sentence.
    pub fn run(
        self,
        max_lengths: &[usize],
        mut predict: impl FnMut(Option<BeamStep>) -> Predictions,
    ) -> Vec<Vec<Hypothesis>> {
        let mut finished = vec![Vec::new(); max_lengths.len()];
        let start = |(sentence, &max_length)| Beam {
            sentence,
            max_length,
            active: vec![Hypothesis::default()],
        };
        let mut beams: Vec<Beam> = max_lengths.iter().enumerate().map(start).collect();
        let mut predictions = predict(None);
        loop {
            let (mut active_sentences, mut parent_rows, mut new_ids) =
                (Vec::new(), Vec::new(), Vec::new());
            for (position, beam) in beams.iter_mut().enumerate() {
                let first_row = position * beam.active.len();
                let rows =
                    self.advance(beam, first_row, &predictions, &mut finished[beam.sentence]);
                active_sentences.extend((!rows.is_empty()).then_some(position as i64));
                parent_rows.extend(rows);
                let last_ids = beam.active.iter().filter_map(|hypothesis| hypothesis.ids.last());
                new_ids.extend(last_ids.copied().map(i64::from));
            }
            beams.retain(|beam| !beam.active.is_empty());
            if beams.is_empty() {
                break;
            }
            predictions = predict(Some(BeamStep {
                active_sentences: &active_sentences,
                parent_rows: &parent_rows,
                new_ids: &new_ids,
            }));
        }
        for list in &mut finished {
            list.sort_by(|a, b| self.final_score(b).total_cmp(&self.final_score(a)));
            list.truncate(self.beam);
        }
        finished
    }

    fn final_score(self, hypothesis: &Hypothesis) -> f32 {
        self.score(hypothesis.log_probability, hypothesis.ids.len() + 1)
    }

    /// Extends the hypotheses of `beam` by one subword, and moves those that end to `finished`.
    /// Returns the parent row of each new active hypothesis, or no rows if the sentence is
    /// finished.
    fn advance(
        self,
        beam: &mut Beam,
        first_row: usize,
        predictions: &Predictions,
        finished: &mut Vec<Hypothesis>,
    ) -> Vec<i64> {
        let active = std::mem::take(&mut beam.active);
        let length = active[0].ids.len();
        let top_k = predictions.top_ids.len() / predictions.eos_log_probabilities.len();
        let mut extensions = Vec::with_capacity(active.len() * top_k);
        for (row, hypothesis) in (first_row..).zip(&active) {
            let mut add = |id, log_probability: f32| {
                let log_probability = hypothesis.log_probability + log_probability;
                extensions.push(Extension { log_probability, parent_row: row, id })
            };
            if length == beam.max_length {
                add(EOS, predictions.eos_log_probabilities[row]);
                continue;
            }
            let range = row * top_k..(row + 1) * top_k;
            for (&id, &log_probability) in predictions.top_ids[range.clone()]
                .iter()
                .zip(&predictions.top_log_probabilities[range])
            {
                // EOS may not come first, so that no translation is empty.
                if length > 0 || id != i64::from(EOS) {
                    add(id as SubwordId, log_probability);
                }
            }
        }
        extensions.retain(|extension| extension.log_probability.is_finite());
        extensions.sort_by(|a, b| b.log_probability.total_cmp(&a.log_probability));

        let mut parents = Vec::new();
        for (rank, extension) in extensions.into_iter().enumerate() {
            let Extension { log_probability, parent_row: row, id } = extension;
            let ids = &active[row - first_row].ids;
            // An extension by EOS counts only if it is among the best `beam` extensions.
            if id == EOS && rank < self.beam {
                finished.push(Hypothesis { ids: ids.clone(), log_probability });
            } else if id != EOS && parents.len() < self.beam {
                beam.active.push(Hypothesis { ids: [ids, &[id][..]].concat(), log_probability });
                parents.push(row as i64);
            }
        }
        // Short hypotheses end first. They must not end the search while a longer one is ahead.
        let is_ahead = |leader: &Hypothesis| {
            let score = self.score(leader.log_probability, leader.ids.len());
            finished.iter().all(|other| self.final_score(other) < score)
        };
        if beam.active.first().is_none_or(|it| finished.len() >= self.beam && !is_ahead(it)) {
            beam.active.clear();
            return Vec::new();
        }
        // Every sentence must have the same number of rows, so a short beam is padded with
        // hypotheses of probability 0.
        let filler = Hypothesis { log_probability: f32::NEG_INFINITY, ..beam.active[0].clone() };
        beam.active.resize(self.beam, filler);
        parents.resize(self.beam, parents[0]);
        parents
    }
}
