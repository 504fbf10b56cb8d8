//! Confidence intervals and paired tests, by resampling the segments' statistics.
//!
//! Each sample has a generator of its own, so results do not depend on threads, and every system
//! and metric meets the same samples under one seed.

use std::num::NonZeroUsize;
use std::str::FromStr;

use hiero_corpus::check_line_counts;
use hiero_io::{Error, Result};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Generator;
use rayon::prelude::*;
use serde::Serialize;

use crate::Scores;

/// Differences of score that are this close are equal but for the rounding of sums.
const TIE: f64 = 1e-9;

/// How many samples to draw, and which.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling {
    /// The number of samples.
    pub samples: NonZeroUsize,
    /// The seed of them all.
    pub seed: u64,
}

impl Sampling {
    fn draw(self, sample: impl Fn(Generator) -> f64 + Sync) -> Vec<f64> {
        let seeds = Generator::seed_from_u64(self.seed).random_iter().take(self.samples.get());
        let seeds: Vec<u64> = seeds.collect();
        seeds.par_iter().map(|&seed| sample(Generator::seed_from_u64(seed))).collect()
    }
}

/// A 95% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    /// The 2.5th percentile of the resampled scores.
    pub low: f64,
    /// Their 97.5th percentile.
    pub high: f64,
}

/// A test of whether two systems differ by more than chance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PairedTest {
    /// Resamples the test set with replacement (Koehn 2004), as sacreBLEU's `--paired-bs`.
    Bootstrap,
    /// Swaps the two systems' segments at random (Riezler and Maxwell 2005), as `--paired-ar`.
    Randomization,
}

impl PairedTest {
    /// Both tests.
    pub const ALL: [Self; 2] = [Self::Bootstrap, Self::Randomization];

    /// The name in flags and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bootstrap => "bootstrap",
            Self::Randomization => "randomization",
        }
    }

    /// The number of samples that is customary for it.
    pub fn default_samples(self) -> NonZeroUsize {
        let samples = if self == Self::Bootstrap { 1_000 } else { 10_000 };
        NonZeroUsize::new(samples).expect("neither is zero")
    }
}

impl FromStr for PairedTest {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|test| test.name() == name).ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            Error::Invalid(format!("unknown test `{name}`; choose from {names}"))
        })
    }
}

impl Scores<'_> {
    /// The bootstrap interval of the corpus score.
    pub fn interval(&self, sampling: Sampling) -> Interval {
        let mut scores = self.bootstrap(sampling);
        scores.sort_by(f64::total_cmp);
        let tail = scores.len() / 40;
        Interval { low: scores[tail], high: scores[scores.len() - 1 - tail] }
    }

    /// How often chance gives a difference from `baseline`, scored by the same metric on the same
    /// test set, that is at least as large as the real one. Equal systems get 1.
    pub fn p_value(&self, baseline: &Self, test: PairedTest, sampling: Sampling) -> Result<f64> {
        check_line_counts(("the system", self.segments()), ("the baseline", baseline.segments()))?;
        let real = (self.corpus() - baseline.corpus()).abs();
        if real < TIE {
            return Ok(1.0);
        }
        let by_chance = match test {
            PairedTest::Bootstrap => self.centred_differences(baseline, sampling),
            PairedTest::Randomization => self.swapped_differences(baseline, sampling),
        };
        let as_large = by_chance.iter().filter(|&&difference| difference > real - TIE).count();
        // The real outcome is a sample too, which keeps the estimate from being 0.
        Ok((as_large + 1) as f64 / (by_chance.len() + 1) as f64)
    }

    fn bootstrap(&self, sampling: Sampling) -> Vec<f64> {
        let count = self.segments();
        sampling.draw(|mut generator| {
            self.metric().score(&self.sum((0..count).map(|_| generator.random_range(0..count))))
        })
    }

    fn centred_differences(&self, baseline: &Self, sampling: Sampling) -> Vec<f64> {
        let pairs = self.bootstrap(sampling).into_iter().zip(baseline.bootstrap(sampling));
        let differences: Vec<_> = pairs.map(|(ours, theirs)| (ours - theirs).abs()).collect();
        let mean = differences.iter().sum::<f64>() / differences.len() as f64;
        differences.iter().map(|difference| difference - mean).collect()
    }

    fn swapped_differences(&self, baseline: &Self, sampling: Sampling) -> Vec<f64> {
        let (our_total, their_total) = (self.total(), baseline.total());
        let swaps = baseline.less(self);
        sampling.draw(|mut generator| {
            // Without a branch, since a coin's fall cannot be predicted.
            let (mut swapped, mut count) = (vec![0; self.segments()], 0);
            for segment in 0..swapped.len() {
                swapped[count] = segment;
                count += usize::from(generator.random::<bool>());
            }
            let shift = swaps.sum(swapped[..count].iter().copied());
            let score = |total: &[f64], sign: f64| {
                let after: Vec<_> =
                    total.iter().zip(&shift).map(|(sum, by)| sum + sign * by).collect();
                self.metric().score(&after)
            };
            (score(&our_total, 1.0) - score(&their_total, -1.0)).abs()
        })
    }
}
