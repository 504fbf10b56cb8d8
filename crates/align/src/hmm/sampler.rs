//! Gibbs sampling of one direction's links in one pair.

use hiero_corpus::WordId;
use rand::Rng;

use super::matrix::{LANES, Matrix, multiply, sum};
use super::pair::Origin;
use super::structure::{FERTILITIES, Structure};

/// The prior odds that a word comes from no word.
const NULL_ODDS: f32 = 0.25;

/// The support that every link has, so that a phrase can still link all its words to one word.
pub(super) const MIN_SUPPORT: f32 = 0.02;

/// The support for having no link, of which the other direction has no opinion.
const NULL_SUPPORT: f32 = 0.15;

/// The models, in the order in which training goes through them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Model1,
    Hmm,
    Fertility,
}

/// One direction's view of the loaded pair.
#[derive(Default)]
pub(super) struct Sampler {
    pub origins: Vec<Origin>,
    /// The probability of each word given each position.
    pub translations: Matrix,
    /// The probability of each word given no word.
    pub nulls: Vec<f32>,
    /// The other direction's probability of each link, when it last sampled that word.
    pub support: Matrix,
    classes: Vec<usize>,
    fertilities: Vec<usize>,
    gains_by_fertility: Vec<[f32; FERTILITIES]>,
    /// For each position, the factor by which one more link changes its fertility's probability.
    gains: Vec<f32>,
    weights: Vec<f32>,
}

impl Sampler {
    /// Readies all but the translation probabilities. `counted` says that the model has this pair.
    pub fn load(
        &mut self,
        structure: &Structure,
        [words, given]: [&[WordId]; 2],
        stage: Stage,
        counted: bool,
    ) {
        self.support.reset(words.len(), given.len());
        self.weights.resize(given.len().next_multiple_of(LANES), 0.0);
        self.classes.clear();
        self.classes.extend(words.iter().map(|&word| structure.class(word)));
        self.fertilities.clear();
        self.fertilities.resize(given.len(), 0);
        self.origins.iter().filter_map(|o| o.position()).for_each(|at| self.fertilities[at] += 1);
        self.gains_by_fertility.clear();
        self.gains.clear();
        for (&word, &fertility) in given.iter().zip(&self.fertilities) {
            let gains = match stage {
                Stage::Fertility => structure.fertility_gains(word, counted.then_some(fertility)),
                _ => [1.0; FERTILITIES],
            };
            self.gains_by_fertility.push(gains);
            self.gains.push(gains[fertility.min(FERTILITIES - 1)]);
        }
        self.gains.resize(given.len().next_multiple_of(LANES), 0.0);
    }

    /// Draws each word's origin anew, and writes the probabilities of its links to `report`.
    ///
    /// With `agree`, the draw also weighs the other direction's support. The report never does,
    /// or the directions would only hear their own echo.
    pub fn sweep(
        &mut self,
        structure: &Structure,
        stage: Stage,
        agree: bool,
        report: &mut Matrix,
        rng: &mut impl Rng,
    ) {
        let length = self.fertilities.len();
        let (mut class, mut previous) = (0, 0);
        for word in 0..self.origins.len() {
            self.change_fertility(self.origins[word], -1);
            let mut null = NULL_ODDS * self.nulls[word];
            if stage == Stage::Model1 {
                self.weights.copy_from_slice(self.translations.row(word));
                null *= length as f32;
            } else {
                let next = self.origins[word + 1..].iter().find_map(|origin| origin.position());
                let next = next.unwrap_or(length);
                let arrivals = structure.jumps_from(class, previous);
                let departures = structure.jumps_to(self.classes[word], next + 1);
                null *= arrivals[next];
                multiply(
                    &mut self.weights,
                    [self.translations.row(word), &self.gains, arrivals, departures],
                );
            }
            let mut linked = sum(&self.weights);
            let scale = (linked + null).recip();
            report.set_column(word, self.weights.iter().map(|weight| weight * scale));
            if agree {
                let supported = self.weights.iter_mut().zip(self.support.row(word));
                supported.for_each(|(weight, support)| *weight *= MIN_SUPPORT + support);
                linked = sum(&self.weights);
                null *= NULL_SUPPORT;
            }
            let origin = pick(&self.weights[..length], rng.random::<f32>() * (linked + null));
            self.origins[word] = origin;
            self.change_fertility(origin, 1);
            if let Some(position) = origin.position() {
                (class, previous) = (self.classes[word], position + 1);
            }
        }
    }

    fn change_fertility(&mut self, origin: Origin, change: isize) {
        if let Some(at) = origin.position() {
            self.fertilities[at] = self.fertilities[at].wrapping_add_signed(change);
            self.gains[at] = self.gains_by_fertility[at][self.fertilities[at].min(FERTILITIES - 1)];
        }
    }
}

/// The position at which the running sum of `weights` passes `mark`. Past them all lies null.
fn pick(weights: &[f32], mut mark: f32) -> Origin {
    let passes = |weight: &f32| {
        mark -= weight;
        mark < 0.0
    };
    weights.iter().position(passes).map_or(Origin::NULL, Origin::at)
}
