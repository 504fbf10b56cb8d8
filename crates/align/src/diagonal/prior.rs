//! The diagonal prior of fast_align, and the update of its tension.
//!
//! A link's unnormalized prior is exp(−tension × distance). The distance is that between the
//! relative positions of its two words, each measured at the middle of the word. For example, the
//! first of 2 words is at 0.25 and the last of 5 is at 0.9, so their distance is 0.65.

use hiero_corpus::MAX_TRAINING_WORDS;

/// The tension of the first iteration. It is low because a high tension produces diagonal links
/// that then confirm it, even between languages of different word order.
pub(super) const INITIAL_TENSION: f32 = 2.0;

/// Between languages of similar word order, the maximum-likelihood tension is higher than this, but
/// it gives worse alignments.
const MAX_TENSION: f32 = 6.0;

/// A word's position as a fraction of its sentence's length. Both exponentials are precomputed, so
/// that the inner loop calls no `exp`.
#[derive(Clone, Copy)]
pub(super) struct RelativePosition {
    relative: f32,
    /// exp(tension × relative).
    exp: f32,
    /// exp(−tension × relative).
    exp_negated: f32,
}

impl RelativePosition {
    pub fn distance(self, other: Self) -> f32 {
        (self.relative - other.relative).abs()
    }

    /// Returns exp(−tension × distance), using exp(−|x|) = min(exp(x), exp(−x)).
    pub fn weight(self, other: Self) -> f32 {
        (self.exp * other.exp_negated).min(self.exp_negated * other.exp)
    }
}

/// The prior at one tension, tabulated for every sentence length.
pub(super) struct Prior {
    tension: f32,
    /// Indexed by sentence length and then by position.
    positions: Vec<Vec<RelativePosition>>,
}

impl Prior {
    pub fn new(tension: f32) -> Self {
        let relative_position = |position: usize, length: usize| {
            let relative = (position as f32 + 0.5) / length as f32;
            let exp = (tension * relative).exp();
            RelativePosition { relative, exp, exp_negated: exp.recip() }
        };
        let positions = (0..=MAX_TRAINING_WORDS).map(|length| {
            (0..length).map(|position| relative_position(position, length)).collect()
        });
        Self { tension, positions: positions.collect() }
    }

    pub fn positions(&self, length: usize) -> &[RelativePosition] {
        &self.positions[length]
    }

    /// Takes one Newton step toward the maximum-likelihood tension, at which the excess distance is
    /// zero.
    pub fn update_tension(&self, statistics: TensionStatistics) -> Self {
        // The 1 damps the update when there is little evidence. One-word sentences give none at
        // all.
        let newton_step = statistics.excess_distance / (statistics.variance + 1.0);
        Self::new((self.tension - newton_step as f32).clamp(0.0, MAX_TENSION))
    }
}

/// The derivatives of the expected log likelihood by the tension, negated and summed over tokens.
#[derive(Clone, Copy, Default)]
pub(super) struct TensionStatistics {
    /// The first derivative: the links' expected distance from the diagonal under the posterior,
    /// minus that under the prior.
    pub excess_distance: f64,
    /// The second derivative: the variance of the distance under the prior.
    pub variance: f64,
}
