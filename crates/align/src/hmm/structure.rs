//! What one direction knows of word order and fertility.
//!
//! These counts are dense and change slowly, so they are taken anew before each sweep. A *place*
//! is a position plus one: place 0 comes before the sentence, and the last place after it.

use hiero_corpus::{MAX_TRAINING_WORDS, WordId};
use serde::{Deserialize, Serialize};

use super::matrix::LANES;
use super::pair::Origin;

/// Higher fertilities are counted as the highest of these.
pub(super) const FERTILITIES: usize = 8;

/// The longest jump, with room for the padding of a row.
const REACH: usize = MAX_TRAINING_WORDS + LANES;
const JUMPS: usize = 2 * REACH + 1;

/// The number of jump distributions. The most frequent words have one each, and the rest share 0.
const CLASSES: usize = 256;

/// A rarer word has too few jumps to learn from.
const MIN_CLASS_FREQUENCY: u32 = 100;

/// The concentrations of the priors that draw each word's distributions toward the shared ones.
const JUMP_PRIOR: f32 = 400.0;
const FERTILITY_PRIOR: f32 = 4.0;

/// The odds of one more link to a word of the highest fertility.
const EXCESS_GAIN: f32 = 1e-3;

/// The most memory that both directions' jumps take, for so many `words` and distinct `types`.
pub(super) fn jump_bytes(words: usize, types: usize) -> usize {
    let classes = (words / MIN_CLASS_FREQUENCY as usize).min(types).min(2 * CLASSES);
    // The counts, the probabilities and their reverse, of the last sweep and of the next.
    classes * JUMPS * 6 * size_of::<f32>()
}

/// The counts of jumps and fertilities.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Counts {
    /// The class of each generated word.
    classes: Vec<u8>,
    /// For each class, how often each jump follows a word of it.
    jumps: Vec<u32>,
    /// For each given word, how often it generates each number of words.
    fertilities: Vec<[u32; FERTILITIES]>,
}

impl Counts {
    /// No counts yet, for generated words of these `frequencies`.
    pub fn new(frequencies: &[u32], given_words: usize) -> Self {
        let mut frequent: Vec<_> = (0..frequencies.len())
            .filter(|&word| frequencies[word] >= MIN_CLASS_FREQUENCY)
            .collect();
        frequent.sort_by_key(|&word| std::cmp::Reverse(frequencies[word]));
        frequent.truncate(CLASSES - 1);
        let mut classes = vec![0; frequencies.len()];
        frequent.iter().zip(1..=u8::MAX).for_each(|(&word, class)| classes[word] = class);
        Self {
            classes,
            jumps: vec![0; (frequent.len() + 1) * JUMPS],
            fertilities: vec![[0; FERTILITIES]; given_words],
        }
    }

    /// Whether these are counts for vocabularies of such sizes.
    pub fn fit(&self, generated_words: usize, given_words: usize) -> bool {
        let classes = self.classes.iter().max().map_or(0, |&last| usize::from(last) + 1);
        (self.classes.len(), self.fertilities.len(), self.jumps.len())
            == (generated_words, given_words, classes * JUMPS)
    }

    pub fn clear(&mut self) {
        self.jumps.fill(0);
        self.fertilities.fill([0; FERTILITIES]);
    }

    /// Counts one pair, in which `words` have `origins` in `given`.
    pub fn add(&mut self, words: &[WordId], origins: &[Origin], given: &[WordId]) {
        let mut fertilities = [0u8; MAX_TRAINING_WORDS];
        let (mut class, mut place) = (0, 0);
        for (word, origin) in words.iter().zip(origins) {
            let Some(position) = origin.position() else { continue };
            fertilities[position] += 1;
            self.jumps[class * JUMPS + REACH + position + 1 - place] += 1;
            (class, place) = (self.classes[word.index()].into(), position + 1);
        }
        self.jumps[class * JUMPS + REACH + given.len() + 1 - place] += 1;
        for (word, fertility) in given.iter().zip(fertilities) {
            self.fertilities[word.index()][usize::from(fertility).min(FERTILITIES - 1)] += 1;
        }
    }
}

/// The distributions that [`Counts`] imply. Each backs off to that of all words together.
pub(super) struct Structure {
    pub counts: Counts,
    jumps: Vec<f32>,
    /// `jumps` with each class's row reversed, so that both of a link's jumps are read forwards.
    reversed: Vec<f32>,
    fertility_prior: [f32; FERTILITIES],
}

impl Structure {
    pub fn new(counts: Counts) -> Self {
        // Short steps are favoured only until there are a few sentences to learn from.
        let mut shared: [f32; JUMPS] =
            std::array::from_fn(|jump| 2.0 / (1 + jump.abs_diff(REACH + 1)) as f32);
        let rows = counts.jumps.as_chunks::<JUMPS>().0;
        rows.iter().for_each(|row| accumulate(&mut shared, row));
        let prior = scaled(shared, JUMP_PRIOR);
        let (mut jumps, mut reversed) = (Vec::new(), Vec::new());
        for row in rows {
            let mut weights = prior;
            accumulate(&mut weights, row);
            let probabilities = scaled(weights, 1.0);
            jumps.extend(probabilities);
            reversed.extend(probabilities.iter().rev());
        }
        let mut shared = std::array::from_fn(|n| 0.25f32.powi(n.abs_diff(1) as i32));
        counts.fertilities.iter().for_each(|row| accumulate(&mut shared, row));
        Self { counts, jumps, reversed, fertility_prior: scaled(shared, FERTILITY_PRIOR) }
    }

    pub fn class(&self, word: WordId) -> usize {
        self.counts.classes[word.index()].into()
    }

    /// The probabilities of jumping from `place` to each position, after a word of `class`.
    pub fn jumps_from(&self, class: usize, place: usize) -> &[f32] {
        &self.jumps[class * JUMPS + REACH + 1 - place..]
    }

    /// The probabilities of jumping to `place` from each position, after a word of `class`.
    pub fn jumps_to(&self, class: usize, place: usize) -> &[f32] {
        &self.reversed[class * JUMPS + REACH + 1 - place..]
    }

    /// For each fertility of `word`, the odds of one more. `own` is a counted one to leave out.
    pub fn fertility_gains(&self, word: WordId, own: Option<usize>) -> [f32; FERTILITIES] {
        let mut counts = self.counts.fertilities[word.index()];
        if let Some(own) = own {
            counts[own.min(FERTILITIES - 1)] -= 1;
        }
        let mut weights = self.fertility_prior;
        accumulate(&mut weights, &counts);
        std::array::from_fn(|n| weights.get(n + 1).map_or(EXCESS_GAIN, |more| more / weights[n]))
    }
}

fn accumulate<const N: usize>(weights: &mut [f32; N], counts: &[u32; N]) {
    weights.iter_mut().zip(counts).for_each(|(weight, &count)| *weight += count as f32);
}

/// `weights`, scaled to sum to `total`.
fn scaled<const N: usize>(weights: [f32; N], total: f32) -> [f32; N] {
    let scale = total / weights.iter().sum::<f32>();
    weights.map(|weight| weight * scale)
}
