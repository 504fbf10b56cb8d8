//! The E step and the Viterbi links of the diagonal model, for one column at a time. A *column* of
//! the table t(f | e) belongs to one *generated* word type f. It holds the places where f occurs,
//! and how often each *given* word e is expected to generate f.
//!
//! A worker scatters a sparse column into a dense array indexed by given word, so that its inner
//! loop needs no hashing. It resets those entries before it takes the next column.

use hiero_corpus::{Corpus, WordId};

use super::column::{Column, ExpectedCount, Normalizers, Occurrence, exp_digamma};
use super::prior::{Prior, TensionStatistics};
use crate::direction::Position;

/// The prior probability that a word is aligned to NULL: p₀ in Dyer et al. (2013).
const NULL_PRIOR: f32 = 0.12;

/// Smaller expected counts are dropped, since variational Bayes would give them almost no weight.
const MIN_COUNT: f64 = 0.01;

/// This is added to every translation probability, so that no sum of scores is zero or subnormal.
const PROBABILITY_FLOOR: f32 = 1e-12;

/// The model of the current iteration, with the buffers that one thread needs to process a column.
pub(super) struct Worker<'a> {
    given: &'a Corpus,
    prior: &'a Prior,
    /// The factor for each given word that turns its counts into t(f | e). It is `None` in the
    /// first iteration, when all translations are equally likely.
    normalizers: Option<&'a Normalizers>,
    /// t(f | e) for the loaded word f, indexed by the given word e.
    probabilities: Vec<f32>,
    /// The new expected counts of the loaded word, indexed by given word. They are all zero between
    /// columns.
    counts: Vec<f64>,
    /// The given words whose entry in `counts` is not zero.
    nonzero_words: Vec<WordId>,
    /// For each position of the given sentence, the unnormalized posterior of linking the current
    /// occurrence to it.
    scores: Vec<f32>,
    /// Summed over all occurrences that this worker has reestimated. They update the *tension*,
    /// which is how strongly the prior favours the diagonal.
    pub tension_statistics: TensionStatistics,
}

impl<'a> Worker<'a> {
    pub fn new(given: &'a Corpus, prior: &'a Prior, normalizers: Option<&'a Normalizers>) -> Self {
        let words = given.vocabulary().len();
        Self {
            given,
            prior,
            normalizers,
            probabilities: vec![if normalizers.is_some() { PROBABILITY_FLOOR } else { 1.0 }; words],
            counts: vec![0.0; words],
            nonzero_words: Vec::new(),
            scores: Vec::new(),
            tension_statistics: TensionStatistics::default(),
        }
    }

    /// Does the E step for one word: replaces the counts of `column` with those that the current
    /// model expects.
    pub fn reestimate(&mut self, column: &mut Column) {
        let null_probability = self.load(column);
        let mut null_count = 0.0;
        for &occurrence in &column.occurrences {
            let sentence = self.given.sentence(occurrence.line as usize);
            let sums = self.score_links(occurrence, sentence, null_probability);
            let inverse_total = (sums.null + sums.linked).recip();
            null_count += f64::from(sums.null * inverse_total);
            self.tension_statistics.excess_distance +=
                f64::from(sums.excess_distance * inverse_total);
            self.tension_statistics.variance +=
                f64::from(sums.variance * sums.linked * inverse_total);
            for (&word, score) in sentence.iter().zip(&self.scores) {
                let count = &mut self.counts[word.index()];
                if *count == 0.0 {
                    self.nonzero_words.push(word);
                }
                *count += f64::from(score * inverse_total);
            }
        }
        self.unload(column);
        let counts = self.nonzero_words.drain(..).filter_map(|word| {
            let count = std::mem::take(&mut self.counts[word.index()]);
            (count >= MIN_COUNT).then_some(ExpectedCount { given: word, count: count as f32 })
        });
        column.counts = counts.collect();
        column.null_count = null_count as f32;
    }

    /// Returns the likeliest given position for each occurrence in `column`, or `None` where NULL
    /// is likeliest.
    pub fn viterbi_links(&mut self, column: &Column) -> Vec<Option<Position>> {
        let null_probability = self.load(column);
        let links = column.occurrences.iter().map(|&occurrence| {
            let sentence = self.given.sentence(occurrence.line as usize);
            let mut best_position = None;
            let mut best_score = self.score_links(occurrence, sentence, null_probability).null;
            for (position, &score) in self.scores.iter().enumerate() {
                if score > best_score {
                    (best_position, best_score) = (Some(position as Position), score);
                }
            }
            best_position
        });
        let links = links.collect();
        self.unload(column);
        links
    }

    /// Scatters `column` into `probabilities`, and returns t(f | NULL) for its word f.
    fn load(&mut self, column: &Column) -> f32 {
        let Some(normalizers) = self.normalizers else { return 1.0 };
        for &ExpectedCount { given: word, count } in &column.counts {
            self.probabilities[word.index()] =
                exp_digamma(count) * normalizers.words[word.index()] + PROBABILITY_FLOOR;
        }
        exp_digamma(column.null_count) * normalizers.null + PROBABILITY_FLOOR
    }

    fn unload(&mut self, column: &Column) {
        for &ExpectedCount { given: word, .. } in &column.counts {
            self.probabilities[word.index()] = PROBABILITY_FLOOR;
        }
    }

    /// Fills `scores` for one occurrence, whose given sentence is `sentence`. `null_probability` is
    /// t(f | NULL).
    ///
    /// The NULL score is multiplied by the prior's normalizing constant. That gives the same
    /// posteriors as dividing every other score by it, and saves those divisions.
    fn score_links(
        &mut self,
        occurrence: Occurrence,
        sentence: &[WordId],
        null_probability: f32,
    ) -> LinkSums {
        let generated_position =
            self.prior.positions(occurrence.length.into())[usize::from(occurrence.position)];
        let [
            mut weight_sum,
            mut distance_sum,
            mut squared_distance_sum,
            mut linked,
            mut scored_distance_sum,
        ] = [0.0; 5];
        self.scores.resize(sentence.len(), 0.0);
        let positions = self.prior.positions(sentence.len());
        for ((word, &given_position), score) in sentence.iter().zip(positions).zip(&mut self.scores)
        {
            let (weight, distance) = (
                generated_position.weight(given_position),
                generated_position.distance(given_position),
            );
            *score = weight * self.probabilities[word.index()];
            weight_sum += weight;
            distance_sum += weight * distance;
            squared_distance_sum += weight * distance * distance;
            linked += *score;
            scored_distance_sum += *score * distance;
        }
        let null = null_probability * weight_sum * (NULL_PRIOR / (1.0 - NULL_PRIOR));
        let mean = distance_sum / weight_sum;
        let variance = squared_distance_sum / weight_sum - mean * mean;
        LinkSums { null, linked, excess_distance: scored_distance_sum - linked * mean, variance }
    }
}

/// Sums over the possible links of one occurrence.
struct LinkSums {
    /// The score of aligning the word to NULL.
    null: f32,
    /// The sum of the scores of all given positions.
    linked: f32,
    /// The sum, over positions, of score × (distance from the diagonal − the prior's mean
    /// distance).
    excess_distance: f32,
    /// The variance of the distance under the prior.
    variance: f32,
}
