//! The translation table, cut into one column for each generated word.
//!
//! In Model 2 a word's link does not depend on the other links of its sentence. So a pass can go
//! word by word instead of sentence by sentence, and all occurrences of a word read and write only
//! that word's column. Spread over an array indexed by given word, it needs no hashing or locks.

use hiero_corpus::{Corpus, WordId};

use super::prior::{Distances, Prior};
use crate::direction::Position;

/// The prior probability that a word comes from no given word.
const NULL_PROBABILITY: f32 = 0.12;

/// The concentration of the Dirichlet prior on each given word's translations.
const ALPHA: f32 = 0.01;

/// Smaller counts are dropped. Variational Bayes would give them next to no weight.
const MIN_COUNT: f64 = 0.01;

/// Added to every translation probability, so that no sum of scores is zero or subnormal.
const FLOOR: f32 = 1e-12;

/// Where a generated word occurs.
#[derive(Clone, Copy)]
pub(super) struct Occurrence {
    pub line: u32,
    pub position: Position,
    /// The length of the generated sentence.
    pub length: Position,
}

/// One generated word: where it occurs, and how often each given word is expected to generate it.
#[derive(Default)]
pub(super) struct Column {
    pub occurrences: Vec<Occurrence>,
    counts: Box<[(WordId, f32)]>,
    null_count: f32,
}

impl Column {
    pub fn with_capacity(occurrences: usize) -> Self {
        Self { occurrences: Vec::with_capacity(occurrences), ..Self::default() }
    }
}

/// For each given word, the factor that turns its weights into probabilities.
pub(super) struct Scales {
    words: Vec<f32>,
    null: f32,
}

impl Scales {
    pub fn new<'a>(columns: impl Iterator<Item = &'a Column>, given: &Corpus) -> Self {
        let (mut totals, mut null_total) = (vec![0.0; given.vocabulary().len()], 0.0);
        for column in columns {
            null_total += f64::from(column.null_count);
            for &(word, count) in &column.counts {
                totals[word.index()] += f64::from(count);
            }
        }
        // The 1 stands for α summed over a word's translations; accuracy hardly depends on it.
        let scale = |total: f64| weight(total as f32 + 1.0).recip();
        Self { words: totals.into_iter().map(scale).collect(), null: scale(null_total) }
    }
}

/// exp(digamma(count + α)): about count − ½ for a large count, and next to 0 for a small one.
fn weight(count: f32) -> f32 {
    // The series is good only from about 2, so take it two steps up and come back by recurrence.
    let x = count + ALPHA;
    let y = x + 1.5;
    (y + 1.0 / (24.0 * y)) * (-1.0 / x - 1.0 / (x + 1.0)).exp()
}

/// One thread's view of the model, loaded with one column at a time.
pub(super) struct Worker<'a> {
    given: &'a Corpus,
    prior: &'a Prior,
    /// `None` before the first counts, when all translations are equally likely.
    scales: Option<&'a Scales>,
    /// The probability of the loaded word given each word.
    probabilities: Vec<f32>,
    /// All zero between columns.
    counts: Vec<f64>,
    /// The words whose count is not zero.
    counted: Vec<WordId>,
    /// The score of linking the current occurrence to each word of its given sentence.
    scores: Vec<f32>,
    pub distances: Distances,
}

impl<'a> Worker<'a> {
    pub fn new(given: &'a Corpus, prior: &'a Prior, scales: Option<&'a Scales>) -> Self {
        let words = given.vocabulary().len();
        Self {
            given,
            prior,
            scales,
            probabilities: vec![if scales.is_some() { FLOOR } else { 1.0 }; words],
            counts: vec![0.0; words],
            counted: Vec::new(),
            scores: Vec::new(),
            distances: Distances::default(),
        }
    }

    /// Replaces the counts of `column` with those that the current model expects.
    pub fn reestimate(&mut self, column: &mut Column) {
        let null_probability = self.load(column);
        let mut null_count = 0.0;
        for &occurrence in &column.occurrences {
            let sentence = self.given.sentence(occurrence.line as usize);
            let sums = self.score(occurrence, sentence, null_probability);
            let share = (sums.null + sums.linked).recip();
            null_count += f64::from(sums.null * share);
            self.distances.excess += f64::from(sums.excess * share);
            self.distances.variance += f64::from(sums.variance * sums.linked * share);
            for (&word, score) in sentence.iter().zip(&self.scores) {
                let count = &mut self.counts[word.index()];
                if *count == 0.0 {
                    self.counted.push(word);
                }
                *count += f64::from(score * share);
            }
        }
        self.unload(column);
        let counts = self.counted.drain(..).filter_map(|word| {
            let count = std::mem::take(&mut self.counts[word.index()]);
            (count >= MIN_COUNT).then_some((word, count as f32))
        });
        column.counts = counts.collect();
        column.null_count = null_count as f32;
    }

    /// For each occurrence in `column`, the position of the given word that likeliest generates it.
    pub fn best_links(&mut self, column: &Column) -> Vec<Option<Position>> {
        let null_probability = self.load(column);
        let links = column.occurrences.iter().map(|&occurrence| {
            let sentence = self.given.sentence(occurrence.line as usize);
            let mut best = (None, self.score(occurrence, sentence, null_probability).null);
            for (position, &score) in self.scores.iter().enumerate() {
                if score > best.1 {
                    best = (Some(position as Position), score);
                }
            }
            best.0
        });
        let links = links.collect();
        self.unload(column);
        links
    }

    /// Spreads out `column`, and returns the probability of its word given no word.
    fn load(&mut self, column: &Column) -> f32 {
        let Some(scales) = self.scales else { return 1.0 };
        for &(word, count) in &column.counts {
            self.probabilities[word.index()] = weight(count) * scales.words[word.index()] + FLOOR;
        }
        weight(column.null_count) * scales.null + FLOOR
    }

    fn unload(&mut self, column: &Column) {
        for &(word, _) in &column.counts {
            self.probabilities[word.index()] = FLOOR;
        }
    }

    /// Fills `scores`. To save a division a word, the prior's normalizer goes on the null score.
    fn score(&mut self, at: Occurrence, sentence: &[WordId], null_probability: f32) -> Sums {
        let here = self.prior.places(at.length.into())[usize::from(at.position)];
        let [mut weights, mut distances, mut squares, mut linked, mut linked_distances] = [0.0; 5];
        self.scores.resize(sentence.len(), 0.0);
        let places = self.prior.places(sentence.len());
        for ((word, &place), score) in sentence.iter().zip(places).zip(&mut self.scores) {
            let (weight, distance) = (here.weight(place), here.distance(place));
            *score = weight * self.probabilities[word.index()];
            weights += weight;
            distances += weight * distance;
            squares += weight * distance * distance;
            linked += *score;
            linked_distances += *score * distance;
        }
        let null = null_probability * weights * (NULL_PROBABILITY / (1.0 - NULL_PROBABILITY));
        let mean = distances / weights;
        let variance = squares / weights - mean * mean;
        Sums { null, linked, excess: linked_distances - linked * mean, variance }
    }
}

/// Sums over the possible links of one occurrence.
struct Sums {
    /// The score of having no link.
    null: f32,
    /// The scores of all links.
    linked: f32,
    /// The links' distances from the diagonal less the prior's mean, each times its score.
    excess: f32,
    /// The variance of the distance under the prior.
    variance: f32,
}
