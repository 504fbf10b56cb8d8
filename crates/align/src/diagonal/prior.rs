//! The diagonal prior: a link's weight is exp(−tension × distance), where the distance is
//! between the relative positions of its two words, each taken at the word's middle.

use hiero_corpus::MAX_TRAINING_WORDS;

/// The tension before any is learned. It is low because a high one confirms itself, even between
/// languages of unlike word order.
pub(super) const FIRST_TENSION: f32 = 2.0;

/// Between languages of like word order the likeliest tension is higher, but aligns worse.
const MAX_TENSION: f32 = 6.0;

/// A word's place in its sentence. It holds both exponentials, so that a weight needs none.
#[derive(Clone, Copy)]
pub(super) struct Place {
    relative: f32,
    rising: f32,
    falling: f32,
}

impl Place {
    pub fn distance(self, other: Self) -> f32 {
        (self.relative - other.relative).abs()
    }

    pub fn weight(self, other: Self) -> f32 {
        (self.rising * other.falling).min(self.falling * other.rising)
    }
}

/// The places of the words of sentences of every length, at one tension.
pub(super) struct Prior {
    tension: f32,
    places: Vec<Vec<Place>>,
}

impl Prior {
    pub fn new(tension: f32) -> Self {
        let place = |position: usize, length: usize| {
            let relative = (position as f32 + 0.5) / length as f32;
            let rising = (tension * relative).exp();
            Place { relative, rising, falling: rising.recip() }
        };
        let places = (0..=MAX_TRAINING_WORDS)
            .map(|length| (0..length).map(|position| place(position, length)).collect());
        Self { tension, places: places.collect() }
    }

    pub fn places(&self, length: usize) -> &[Place] {
        &self.places[length]
    }

    /// Takes a Newton step toward the likeliest tension, at which the excess is zero.
    pub fn refit(&self, distances: Distances) -> Self {
        // The 1 damps the step where there is little evidence: one-word sentences give none.
        let step = distances.excess / (distances.variance + 1.0);
        Self::new((self.tension - step as f32).clamp(0.0, MAX_TENSION))
    }
}

/// Sums, over links, of their distances from the diagonal.
#[derive(Clone, Copy, Default)]
pub(super) struct Distances {
    /// How much farther the links are than the prior alone would have them.
    pub excess: f64,
    /// The variance of the distance under the prior.
    pub variance: f64,
}
