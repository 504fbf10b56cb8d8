//! The ranking voted perceptron of NTT's IWSLT 2006 system.
//!
//! For each pair with j ranked below i, a higher BLEU and no higher WER, the weights move by the
//! difference in BLEU times the difference in features. The ranking is fixed within a sentence, so
//! the pairs are first summed into one coefficient for each candidate. chrF can take the place of
//! BLEU throughout.

use hiero_metrics::Statistics;

use crate::rows::{FeatureRows, ranking};

/// Approximated BLEU is that of the latest 1-best outputs, of up to this many sentences. Over
/// thousands, it would learn of a change in length an epoch late, and the length would swing.
const DOCUMENT: usize = 100;

/// One sentence's list, with what is known of its candidates' quality.
pub struct Example {
    /// The features.
    pub rows: FeatureRows,
    /// For each column of `rows`, the place of its weight.
    pub places: Vec<u32>,
    /// Each candidate's statistics.
    pub statistics: Vec<Statistics>,
    /// Each candidate's word errors.
    pub edits: Vec<f32>,
}

impl Example {
    /// The candidates' scores under all the `weights`.
    pub fn scores(&self, weights: &[f32]) -> Vec<f32> {
        self.rows
            .scores(&self.places.iter().map(|&place| weights[place as usize]).collect::<Vec<_>>())
    }
}

/// What makes one candidate better than another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Objective {
    /// The score of a document of 1-best outputs, with the candidate in its sentence's place.
    #[default]
    Approximated,
    /// The candidate's own score.
    Sentence,
}

/// The paper's approximated BLEU, for any metric: the score of a corpus of chosen candidates, and
/// what it would be with one of them swapped.
pub struct ApproximatedScore {
    chosen: Vec<Statistics>,
    total: Statistics,
}

impl ApproximatedScore {
    /// A corpus with this candidate for each sentence.
    pub fn new(chosen: Vec<Statistics>) -> Self {
        Self { total: chosen.iter().copied().sum(), chosen }
    }

    /// The corpus's score if `sentence` had `candidate`.
    pub fn with(&self, sentence: usize, candidate: Statistics) -> f64 {
        (self.total - self.chosen[sentence] + candidate).objective()
    }

    /// Gives `sentence` that `candidate`.
    pub fn choose(&mut self, sentence: usize, candidate: Statistics) {
        self.total = self.total - self.chosen[sentence] + candidate;
        self.chosen[sentence] = candidate;
    }
}

/// The state of training. Weights of 0 give the ranking by base scores.
pub struct VotedPerceptron<'a> {
    examples: &'a [&'a Example],
    objective: Objective,
    corpus: ApproximatedScore,
    /// For each weight, the factor of its updates.
    rates: Vec<f32>,
    weights: Vec<f32>,
    /// The sum of the updates, each times the visits before it, from which the average follows.
    lagged: Vec<f64>,
    visits: u64,
}

impl<'a> VotedPerceptron<'a> {
    /// A perceptron that visits `examples` in their order, with a rate for each weight.
    pub fn new(examples: &'a [&'a Example], objective: Objective, rates: Vec<f32>) -> Self {
        let firsts = examples.iter().take(DOCUMENT).map(|example| example.statistics[0]);
        let corpus = ApproximatedScore::new(firsts.collect());
        let (weights, lagged) = (vec![0.0; rates.len()], vec![0.0; rates.len()]);
        Self { examples, objective, corpus, rates, weights, lagged, visits: 0 }
    }

    /// Starts from `weights`, and not from 0.
    pub fn starting_at(self, weights: Vec<f32>) -> Self {
        Self { weights, ..self }
    }

    /// Divides the rates by the mean size of an update under the present weights, so that they
    /// mean the same for any objective, number of sentences and length of lists.
    pub fn normalized(mut self) -> Self {
        let sizes = (0..self.examples.len()).map(|sentence| {
            self.coefficients(sentence).iter().map(|c| f64::from(c.max(0.0))).sum::<f64>()
        });
        let mean = (sizes.sum::<f64>() / self.examples.len() as f64) as f32;
        if mean > 0.0 {
            self.rates.iter_mut().for_each(|rate| *rate /= mean);
        }
        self
    }

    /// Visits each example once.
    pub fn epoch(&mut self) {
        for (sentence, example) in self.examples.iter().enumerate() {
            let update =
                example.rows.combination(&self.coefficients(sentence), example.places.len());
            for (&place, update) in example.places.iter().zip(update) {
                let place = place as usize;
                let change = self.rates[place] * update;
                self.weights[place] += change;
                self.lagged[place] += self.visits as f64 * f64::from(change);
            }
            self.visits += 1;
        }
    }

    /// The present weights, which are kept after each epoch to vote.
    pub fn weights(&self) -> &[f32] {
        &self.weights
    }

    /// The mean of the weights after each visit so far.
    pub fn averaged(&self) -> Vec<f32> {
        let visits = self.visits.max(1) as f64;
        self.weights
            .iter()
            .zip(&self.lagged)
            .map(|(weight, lagged)| weight - (lagged / visits) as f32)
            .collect()
    }

    /// Ranks a sentence's list, makes its best the corpus's, and sums its wrongly ranked pairs.
    fn coefficients(&mut self, sentence: usize) -> Vec<f32> {
        let example = self.examples[sentence];
        let order = ranking(&example.scores(&self.weights));
        let slot = sentence % DOCUMENT;
        self.corpus.choose(slot, example.statistics[order[0]]);
        let score = |candidate: usize| match self.objective {
            Objective::Approximated => self.corpus.with(slot, example.statistics[candidate]),
            Objective::Sentence => example.statistics[candidate].sentence_objective(),
        };
        // Corpus scores differ only in their late digits, which single precision would lose.
        let top = score(order[0]);
        let gains: Vec<f32> =
            order.iter().map(|&candidate| (score(candidate) - top) as f32).collect();
        let edits: Vec<f32> = order.iter().map(|&candidate| example.edits[candidate]).collect();
        let mut coefficients = vec![0.0; order.len()];
        order
            .iter()
            .zip(pair_sums(&gains, &edits))
            .for_each(|(&candidate, sum)| coefficients[candidate] = sum);
        coefficients
    }
}

/// For candidates in ranked order. Each pair is met from both ends, so that neither inner loop
/// carries a sum and both become vector instructions.
fn pair_sums(gains: &[f32], edits: &[f32]) -> Vec<f32> {
    let mut sums = vec![0.0f32; gains.len()];
    for (rank, (&gain, &edit)) in gains.iter().zip(edits).enumerate() {
        let (above, below) = sums.split_at_mut(rank);
        for ((sum, &other_gain), &other_edit) in above.iter_mut().zip(gains).zip(edits) {
            *sum -=
                if (gain > other_gain) & (edit <= other_edit) { gain - other_gain } else { 0.0 };
        }
        for ((sum, &other_gain), &other_edit) in
            below.iter_mut().zip(&gains[rank..]).zip(&edits[rank..])
        {
            *sum +=
                if (other_gain > gain) & (other_edit <= edit) { other_gain - gain } else { 0.0 };
        }
    }
    sums
}
