//! The jump and fertility distributions of one direction. Each word of the *generated* side is
//! aligned to one word of the *given* side, or to NULL.
//!
//! Their counts are dense and change slowly, so they are recounted after each sweep of the sampler
//! over the corpus, and are not updated during it.
//!
//! An HMM *state* is a given position plus one. State 0 is the start of the sentence, and the state
//! after the last word is its end. A *jump* is the difference between the states of two consecutive
//! links. For example, with 3 given words, the links [0, NULL, 2] visit the states 0, 1, 3 and 4,
//! so the jumps are +1, +2 and +1.

use hiero_corpus::{MAX_TRAINING_WORDS, WordId};
use serde::{Deserialize, Serialize};

use super::matrix::LANES;
use super::pair::AlignedPosition;

/// Fertilities are counted in this many bins. The last bin includes all higher fertilities.
pub(super) const FERTILITY_BINS: usize = 8;

/// A bound on the width of a jump, with room for the padding of a matrix row.
const MAX_JUMP: usize = MAX_TRAINING_WORDS + LANES;
/// The length of one jump distribution. A jump of `d` has the index `MAX_JUMP + d`.
const JUMP_BINS: usize = 2 * MAX_JUMP + 1;

/// The most jump distributions. A jump's distribution is chosen by the *class* of the last
/// generated word that has a link. Each of the most frequent words has a class of its own. All
/// other words share class 0, and so does the start of the sentence.
const JUMP_CLASSES: usize = 256;

/// A word that is rarer than this has too few jumps to get a class of its own.
const MIN_CLASS_FREQUENCY: u32 = 100;

/// The concentrations of the Dirichlet priors that smooth each word's distributions toward those of
/// all words together.
const JUMP_CONCENTRATION: f32 = 400.0;
const FERTILITY_CONCENTRATION: f32 = 4.0;

/// The value of P(φ + 1) / P(φ) when the fertility φ is in the last bin, where the counts cannot
/// give it.
const TOP_BIN_RATIO: f32 = 1e-3;

/// Bounds the memory of both directions' jump tables, for a corpus of this many tokens and types.
pub(super) fn jump_bytes(tokens: usize, types: usize) -> usize {
    let classes = (tokens / MIN_CLASS_FREQUENCY as usize).min(types).min(2 * JUMP_CLASSES);
    // There are six tables: the counts, the probabilities and their reversed copy, for both the
    // last sweep and the next.
    classes * JUMP_BINS * 6 * size_of::<f32>()
}

/// The counts of jumps and fertilities. The order of the fields is part of the stored format.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct JumpFertilityCounts {
    /// The jump class of each generated word type.
    classes: Vec<u8>,
    /// A row of `JUMP_BINS` for each class: how often each jump follows a word of that class.
    jumps: Vec<u32>,
    /// For each given word type, how often it has each fertility.
    fertilities: Vec<[u32; FERTILITY_BINS]>,
}

impl JumpFertilityCounts {
    /// Assigns jump classes by the `frequencies` of the generated words, and sets all counts to 0.
    pub fn new(frequencies: &[u32], given_types: usize) -> Self {
        let mut frequent: Vec<_> = (0..frequencies.len())
            .filter(|&word| frequencies[word] >= MIN_CLASS_FREQUENCY)
            .collect();
        frequent.sort_by_key(|&word| std::cmp::Reverse(frequencies[word]));
        frequent.truncate(JUMP_CLASSES - 1);
        let mut classes = vec![0; frequencies.len()];
        frequent.iter().zip(1..=u8::MAX).for_each(|(&word, class)| classes[word] = class);
        Self {
            classes,
            jumps: vec![0; (frequent.len() + 1) * JUMP_BINS],
            fertilities: vec![[0; FERTILITY_BINS]; given_types],
        }
    }

    /// Whether the tables have the right sizes for vocabularies of this many types.
    pub fn match_vocabularies(&self, generated_types: usize, given_types: usize) -> bool {
        let classes = self.classes.iter().max().map_or(0, |&last| usize::from(last) + 1);
        (self.classes.len(), self.fertilities.len(), self.jumps.len())
            == (generated_types, given_types, classes * JUMP_BINS)
    }

    pub fn clear(&mut self) {
        self.jumps.fill(0);
        self.fertilities.fill([0; FERTILITY_BINS]);
    }

    /// Counts the jumps and fertilities of one aligned pair.
    pub fn add(
        &mut self,
        generated: &[WordId],
        aligned_positions: &[AlignedPosition],
        given: &[WordId],
    ) {
        let mut fertilities = [0u8; MAX_TRAINING_WORDS];
        let (mut class, mut state) = (0, 0);
        for (word, aligned_position) in generated.iter().zip(aligned_positions) {
            let Some(position) = aligned_position.position() else { continue };
            fertilities[position] += 1;
            self.jumps[class * JUMP_BINS + MAX_JUMP + position + 1 - state] += 1;
            (class, state) = (self.classes[word.index()].into(), position + 1);
        }
        self.jumps[class * JUMP_BINS + MAX_JUMP + given.len() + 1 - state] += 1;
        for (word, fertility) in given.iter().zip(fertilities) {
            self.fertilities[word.index()][usize::from(fertility).min(FERTILITY_BINS - 1)] += 1;
        }
    }
}

/// The smoothed distributions that [`JumpFertilityCounts`] imply.
pub(super) struct JumpFertilityModel {
    pub counts: JumpFertilityCounts,
    jumps: Vec<f32>,
    /// A copy of `jumps` with each class's row reversed, so that the jumps *to* a state can also be
    /// read as a forward slice.
    reversed: Vec<f32>,
    fertility_prior: [f32; FERTILITY_BINS],
}

impl JumpFertilityModel {
    pub fn new(counts: JumpFertilityCounts) -> Self {
        // These pseudo-counts favour jumps near +1. A few sentences of real counts outweigh them.
        let mut pooled_counts: [f32; JUMP_BINS] =
            std::array::from_fn(|jump| 2.0 / (1 + jump.abs_diff(MAX_JUMP + 1)) as f32);
        let rows = counts.jumps.as_chunks::<JUMP_BINS>().0;
        rows.iter().for_each(|row| accumulate(&mut pooled_counts, row));
        let prior = scaled(pooled_counts, JUMP_CONCENTRATION);
        let (mut jumps, mut reversed) = (Vec::new(), Vec::new());
        for row in rows {
            let mut weights = prior;
            accumulate(&mut weights, row);
            let probabilities = scaled(weights, 1.0);
            jumps.extend(probabilities);
            reversed.extend(probabilities.iter().rev());
        }
        // These pseudo-counts favour a fertility of 1.
        let mut pooled_counts = std::array::from_fn(|n| 0.25f32.powi(n.abs_diff(1) as i32));
        counts.fertilities.iter().for_each(|row| accumulate(&mut pooled_counts, row));
        Self {
            counts,
            jumps,
            reversed,
            fertility_prior: scaled(pooled_counts, FERTILITY_CONCENTRATION),
        }
    }

    pub fn class(&self, word: WordId) -> usize {
        self.counts.classes[word.index()].into()
    }

    /// The probabilities of jumping from `state` after a word of `class`, indexed by the position
    /// jumped to.
    pub fn jumps_from(&self, class: usize, state: usize) -> &[f32] {
        &self.jumps[class * JUMP_BINS + MAX_JUMP + 1 - state..]
    }

    /// The probabilities of jumping to `state` after a word of `class`, indexed by the position
    /// jumped from.
    pub fn jumps_to(&self, class: usize, state: usize) -> &[f32] {
        &self.reversed[class * JUMP_BINS + MAX_JUMP + 1 - state..]
    }

    /// Returns P(φ + 1) / P(φ) for each fertility φ of the given `word`. If the counts include the
    /// token that is being sampled, `own_fertility` is its fertility, which is left out.
    pub fn fertility_ratios(
        &self,
        word: WordId,
        own_fertility: Option<usize>,
    ) -> [f32; FERTILITY_BINS] {
        let mut counts = self.counts.fertilities[word.index()];
        if let Some(own_fertility) = own_fertility {
            counts[own_fertility.min(FERTILITY_BINS - 1)] -= 1;
        }
        let mut weights = self.fertility_prior;
        accumulate(&mut weights, &counts);
        std::array::from_fn(|n| {
            weights.get(n + 1).map_or(TOP_BIN_RATIO, |next_weight| next_weight / weights[n])
        })
    }
}

fn accumulate<const N: usize>(weights: &mut [f32; N], counts: &[u32; N]) {
    weights.iter_mut().zip(counts).for_each(|(weight, &count)| *weight += count as f32);
}

/// Scales `weights` so that they sum to `total`.
fn scaled<const N: usize>(weights: [f32; N], total: f32) -> [f32; N] {
    let scale = total / weights.iter().sum::<f32>();
    weights.map(|weight| weight * scale)
}
