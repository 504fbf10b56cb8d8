//! Beam search for a batch of sentences. It knows nothing of the model.

use crate::vocabulary::{END, Id};

/// The widest beam that users may ask for.
pub const MAX_BEAM: usize = 200;

/// The greatest length penalty that they may ask for.
pub const MAX_LENGTH_PENALTY: f32 = 5.0;

/// The settings of beam search.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// The hypotheses that are kept at each step, and the most translations that are found.
    pub beam: usize,
    /// Whether the output may have only subwords of the target language's training text.
    pub restrict: bool,
    /// A translation's score is its log probability over its length to this power.
    pub length_penalty: f32,
}

impl Default for Search {
    fn default() -> Self {
        Self { beam: 4, ..Self::GREEDY }
    }
}

impl Search {
    /// Takes the likeliest subword at each step.
    pub const GREEDY: Self = Self { beam: 1, restrict: false, length_penalty: 1.0 };

    /// The most subwords of each source's translation.
    pub fn limits(sources: &[&[Id]]) -> Vec<usize> {
        sources.iter().map(|source| 2 * source.len() + 10).collect()
    }

    /// How many of the likeliest next words to ask for. It is one more than the beam, so that the
    /// beam stays full when one of them is the end.
    pub fn choices(self) -> usize {
        self.beam + 1
    }

    /// The score of a translation of `length` subwords, its end included.
    pub fn score(self, log_probability: f32, length: usize) -> f32 {
        log_probability / (length as f32).powf(self.length_penalty)
    }
}

/// A translation, or the beginning of one.
#[derive(Clone, Debug, Default)]
pub struct Hypothesis {
    /// Its subwords, without the end.
    pub ids: Vec<Id>,
    /// That of its subwords, and of the end once it is finished.
    pub log_probability: f32,
}

/// The hypotheses to be extended at one step, a row each. Every unfinished sentence has equally many.
pub struct Rows<'a> {
    /// For each unfinished sentence, its index among the sentences of the step before.
    pub sentences: &'a [i64],
    /// For each row, the row of the step before that it extends.
    pub parents: &'a [i64],
    /// For each row, the subword that it adds.
    pub words: &'a [i64],
}

/// The model's predictions for the rows of one step.
#[derive(Default)]
pub struct Predictions {
    /// For each row in turn, its likeliest next subwords, the best first.
    pub words: Vec<i64>,
    /// The log probability of each of those.
    pub log_probabilities: Vec<f32>,
    /// For each row, the log probability of the end.
    pub ends: Vec<f32>,
}

struct Sentence {
    number: usize,
    limit: usize,
    open: Vec<Hypothesis>,
}

impl Search {
    /// For sentences whose translations have these length `limits`, up to `beam` translations each,
    /// the best first. `predict` is first called without rows, for one empty row a sentence.
    pub fn run(
        self,
        limits: &[usize],
        mut predict: impl FnMut(Option<Rows>) -> Predictions,
    ) -> Vec<Vec<Hypothesis>> {
        let mut finished = vec![Vec::new(); limits.len()];
        let start =
            |(number, &limit)| Sentence { number, limit, open: vec![Hypothesis::default()] };
        let mut sentences: Vec<Sentence> = limits.iter().enumerate().map(start).collect();
        let mut predictions = predict(None);
        loop {
            let (mut kept, mut parents, mut words) = (Vec::new(), Vec::new(), Vec::new());
            for (place, sentence) in sentences.iter_mut().enumerate() {
                let first_row = place * sentence.open.len();
                let rows =
                    self.advance(sentence, first_row, &predictions, &mut finished[sentence.number]);
                kept.extend((!rows.is_empty()).then_some(place as i64));
                parents.extend(rows);
                words.extend(
                    sentence.open.iter().filter_map(|open| open.ids.last().copied().map(i64::from)),
                );
            }
            sentences.retain(|sentence| !sentence.open.is_empty());
            if sentences.is_empty() {
                break;
            }
            predictions =
                predict(Some(Rows { sentences: &kept, parents: &parents, words: &words }));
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

    /// Extends a sentence's hypotheses, and returns their parents' rows: none once it is done.
    fn advance(
        self,
        sentence: &mut Sentence,
        first_row: usize,
        predictions: &Predictions,
        finished: &mut Vec<Hypothesis>,
    ) -> Vec<i64> {
        let open = std::mem::take(&mut sentence.open);
        let length = open[0].ids.len();
        let choices = predictions.words.len() / predictions.ends.len();
        let mut extensions = Vec::with_capacity(open.len() * choices);
        for (row, hypothesis) in (first_row..).zip(&open) {
            let mut add = |word, log_probability: f32| {
                extensions.push((hypothesis.log_probability + log_probability, row, word))
            };
            if length == sentence.limit {
                add(END, predictions.ends[row]);
                continue;
            }
            let range = row * choices..(row + 1) * choices;
            for (&word, &log_probability) in
                predictions.words[range.clone()].iter().zip(&predictions.log_probabilities[range])
            {
                // A sentence is not translated by nothing.
                if length > 0 || word != i64::from(END) {
                    add(word as Id, log_probability);
                }
            }
        }
        extensions.retain(|extension| extension.0.is_finite());
        extensions.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut parents = Vec::new();
        for (rank, (log_probability, row, word)) in extensions.into_iter().enumerate() {
            let ids = &open[row - first_row].ids;
            if word == END && rank < self.beam {
                finished.push(Hypothesis { ids: ids.clone(), log_probability });
            } else if word != END && parents.len() < self.beam {
                sentence
                    .open
                    .push(Hypothesis { ids: [ids, &[word][..]].concat(), log_probability });
                parents.push(row as i64);
            }
        }
        if finished.len() >= self.beam || parents.is_empty() {
            sentence.open.clear();
            return Vec::new();
        }
        // Rows that can never win keep the beams equally wide.
        let filler = Hypothesis { log_probability: f32::NEG_INFINITY, ..sentence.open[0].clone() };
        sentence.open.resize(self.beam, filler);
        parents.resize(self.beam, parents[0]);
        parents
    }
}
