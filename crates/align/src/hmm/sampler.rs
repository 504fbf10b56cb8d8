//! Gibbs sampling of the links of one sentence pair, in one direction. Each word of the *generated*
//! side is aligned to one word of the *given* side, or to NULL.
//!
//! Each generated word's link is drawn conditioned on all the other links. The weight of a given
//! position is the product of four factors: the translation probability, the change in the
//! probability of that position's fertility, the jump to it from the previous link, and the jump
//! from it to the next link. Words that are aligned to NULL make no jumps. IBM Model 1 uses only
//! the first factor.
//!
//! With *agreement*, a draw also favours the links that the model of the other direction finds
//! likely (Liang, Taskar and Klein 2006).

use hiero_corpus::WordId;
use rand::Rng;

use super::jump_fertility::{FERTILITY_BINS, JumpFertilityModel};
use super::matrix::{LANES, Matrix, multiply, sum};
use super::pair::AlignedPosition;

/// The prior odds that a word is aligned to NULL.
const NULL_ODDS: f32 = 0.25;

/// With agreement, a link's weight is multiplied by this floor plus its posterior in the other
/// direction. The floor lets several words align to one word, although the other direction can
/// confirm only one of those links.
pub(super) const AGREEMENT_FLOOR: f32 = 0.02;

/// The agreement factor of NULL, for which the other direction has no posterior.
const NULL_AGREEMENT: f32 = 0.15;

/// The models that training goes through, in order. Each adds factors to the one before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ModelLevel {
    Model1,
    Hmm,
    Fertility,
}

/// The state of one direction for the pair that is loaded.
#[derive(Default)]
pub(super) struct Sampler {
    /// The current link of each generated word.
    pub aligned_positions: Vec<AlignedPosition>,
    /// t(f | e), with a row for each generated word f and a column for each given word e.
    pub translations: Matrix,
    /// t(f | NULL) for each generated word f.
    pub null_probabilities: Vec<f32>,
    /// The other direction's posterior of each link, from when it was last resampled. It has the
    /// shape of `translations`.
    pub reverse_posteriors: Matrix,
    /// For each generated word, the class that selects the distribution of the jump after it.
    jump_classes: Vec<usize>,
    /// For each given position, the number of words that are aligned to it.
    fertilities: Vec<usize>,
    /// For each given position, P(φ + 1) / P(φ) at every fertility φ.
    ratios_by_fertility: Vec<[f32; FERTILITY_BINS]>,
    /// For each given position, that ratio at its current fertility.
    fertility_ratios: Vec<f32>,
    /// For each given position, the unnormalized probability of linking the current word to it.
    weights: Vec<f32>,
}

impl Sampler {
    /// Prepares to sample a pair. The caller sets `aligned_positions` before, and the translation
    /// probabilities after. `is_counted` says that the model's counts include this pair.
    pub fn load(
        &mut self,
        jump_fertility: &JumpFertilityModel,
        generated: &[WordId],
        given: &[WordId],
        level: ModelLevel,
        is_counted: bool,
    ) {
        self.reverse_posteriors.reset(generated.len(), given.len());
        self.weights.resize(given.len().next_multiple_of(LANES), 0.0);
        self.jump_classes.clear();
        self.jump_classes.extend(generated.iter().map(|&word| jump_fertility.class(word)));
        self.fertilities.clear();
        self.fertilities.resize(given.len(), 0);
        self.aligned_positions
            .iter()
            .filter_map(|aligned| aligned.position())
            .for_each(|at| self.fertilities[at] += 1);
        self.ratios_by_fertility.clear();
        self.fertility_ratios.clear();
        for (&word, &fertility) in given.iter().zip(&self.fertilities) {
            let ratios = match level {
                ModelLevel::Fertility => {
                    jump_fertility.fertility_ratios(word, is_counted.then_some(fertility))
                }
                _ => [1.0; FERTILITY_BINS],
            };
            self.ratios_by_fertility.push(ratios);
            self.fertility_ratios.push(ratios[fertility.min(FERTILITY_BINS - 1)]);
        }
        self.fertility_ratios.resize(given.len().next_multiple_of(LANES), 0.0);
    }

    /// Resamples each word's link in turn, and writes the posterior of every link to `posteriors`,
    /// which is the other direction's `reverse_posteriors`.
    ///
    /// If `with_agreement` is set, the draws are also weighted by the other direction's posteriors.
    /// The posteriors that are written never include that factor, since each direction would
    /// otherwise get its own beliefs back as evidence.
    pub fn resample(
        &mut self,
        jump_fertility: &JumpFertilityModel,
        level: ModelLevel,
        with_agreement: bool,
        posteriors: &mut Matrix,
        rng: &mut impl Rng,
    ) {
        let given_length = self.fertilities.len();
        let (mut class, mut previous_state) = (0, 0);
        for word in 0..self.aligned_positions.len() {
            self.change_fertility(self.aligned_positions[word], -1);
            let mut null = NULL_ODDS * self.null_probabilities[word];
            if level == ModelLevel::Model1 {
                self.weights.copy_from_slice(self.translations.row(word));
                // Model 1 gives each position the probability 1 / length. NULL's weight is
                // multiplied by the length instead.
                null *= given_length as f32;
            } else {
                let next_position = self.aligned_positions[word + 1..]
                    .iter()
                    .find_map(|aligned_position| aligned_position.position());
                let next_position = next_position.unwrap_or(given_length);
                let jumps_in = jump_fertility.jumps_from(class, previous_state);
                let jumps_out = jump_fertility.jumps_to(self.jump_classes[word], next_position + 1);
                // If this word is aligned to NULL, one jump leads from the previous link to the
                // next.
                null *= jumps_in[next_position];
                multiply(
                    &mut self.weights,
                    [self.translations.row(word), &self.fertility_ratios, jumps_in, jumps_out],
                );
            }
            let mut linked = sum(&self.weights);
            let scale = (linked + null).recip();
            posteriors.set_column(word, self.weights.iter().map(|weight| weight * scale));
            if with_agreement {
                let weighted = self.weights.iter_mut().zip(self.reverse_posteriors.row(word));
                weighted.for_each(|(weight, posterior)| *weight *= AGREEMENT_FLOOR + posterior);
                linked = sum(&self.weights);
                null *= NULL_AGREEMENT;
            }
            let aligned_position = select_position(
                &self.weights[..given_length],
                rng.random::<f32>() * (linked + null),
            );
            self.aligned_positions[word] = aligned_position;
            self.change_fertility(aligned_position, 1);
            if let Some(position) = aligned_position.position() {
                (class, previous_state) = (self.jump_classes[word], position + 1);
            }
        }
    }

    fn change_fertility(&mut self, aligned_position: AlignedPosition, change: isize) {
        if let Some(at) = aligned_position.position() {
            self.fertilities[at] = self.fertilities[at].wrapping_add_signed(change);
            self.fertility_ratios[at] =
                self.ratios_by_fertility[at][self.fertilities[at].min(FERTILITY_BINS - 1)];
        }
    }
}

/// Returns the first position at which the cumulative sum of `weights` exceeds `threshold`, or NULL
/// if the sum of them all does not.
fn select_position(weights: &[f32], mut threshold: f32) -> AlignedPosition {
    let passes = |weight: &f32| {
        threshold -= weight;
        threshold < 0.0
    };
    weights.iter().position(passes).map_or(AlignedPosition::NULL, AlignedPosition::at)
}
