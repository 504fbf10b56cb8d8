//! Confidence intervals and paired tests, by resampling the segments' statistics.
//!
//! Each sample has its own random number generator, seeded in advance. The results therefore do not
//! depend on the number of threads, and with one seed every system and metric gets the same
//! samples.

use std::num::NonZeroUsize;
use std::str::FromStr;

use hiero_corpus::check_line_counts;
use hiero_io::{Error, Result};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Generator;
use rayon::prelude::*;
use serde::Serialize;

use crate::Scores;

/// Score differences that are closer than this count as equal, since sums have rounding errors.
const TIE_TOLERANCE: f64 = 1e-9;

/// The number of bootstrap resamples or randomization trials, and their seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling {
    /// The number of samples.
    pub samples: NonZeroUsize,
    /// The seed from which each sample's own seed is drawn.
    pub seed: u64,
}

impl Sampling {
    /// Calls `sample` once for each sample, in parallel, and returns the results in order.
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
    /// The 97.5th percentile of the resampled scores.
    pub high: f64,
}

/// A test of whether two systems differ by more than chance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PairedTest {
    /// Paired bootstrap resampling (Koehn 2004), as in sacreBLEU's `--paired-bs`.
    Bootstrap,
    /// Approximate randomization (Riezler and Maxwell 2005), as in sacreBLEU's `--paired-ar`.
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

    /// sacreBLEU's default number of samples for this test.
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
        // A fortieth is the 2.5% that the interval leaves out at each end.
        let tail = scores.len() / 40;
        Interval { low: scores[tail], high: scores[scores.len() - 1 - tail] }
    }

    /// The probability, under the null hypothesis, of a difference from `baseline` at least as
    /// large as the observed one. `baseline` must come from the same metric and test set. Systems
    /// with equal scores get 1.
    pub fn p_value(&self, baseline: &Self, test: PairedTest, sampling: Sampling) -> Result<f64> {
        check_line_counts(
            ("the system", self.segment_count()),
            ("the baseline", baseline.segment_count()),
        )?;
        let observed = (self.corpus_score() - baseline.corpus_score()).abs();
        if observed < TIE_TOLERANCE {
            return Ok(1.0);
        }
        let null_differences = match test {
            PairedTest::Bootstrap => self.paired_bootstrap(baseline, sampling),
            PairedTest::Randomization => self.approximate_randomization(baseline, sampling),
        };
        let at_least_as_large = null_differences
            .iter()
            .filter(|&&difference| difference > observed - TIE_TOLERANCE)
            .count();
        // The observed outcome counts as one more sample, so that the estimate is never 0.
        Ok((at_least_as_large + 1) as f64 / (null_differences.len() + 1) as f64)
    }

    /// The corpus score of each resample of the segments, drawn with replacement.
    fn bootstrap(&self, sampling: Sampling) -> Vec<f64> {
        let count = self.segment_count();
        sampling.draw(|mut generator| {
            self.metric().score(&self.sum((0..count).map(|_| generator.random_range(0..count))))
        })
    }

    /// The absolute score difference on each resample, less the mean of those differences.
    /// Subtracting the mean gives their distribution under the null hypothesis.
    fn paired_bootstrap(&self, baseline: &Self, sampling: Sampling) -> Vec<f64> {
        let pairs = self.bootstrap(sampling).into_iter().zip(baseline.bootstrap(sampling));
        let differences: Vec<_> = pairs
            .map(|(system_score, baseline_score)| (system_score - baseline_score).abs())
            .collect();
        let mean = differences.iter().sum::<f64>() / differences.len() as f64;
        differences.iter().map(|difference| difference - mean).collect()
    }

    /// The absolute score difference in each trial. A trial swaps the two systems' hypotheses for
    /// each segment with probability one half.
    fn approximate_randomization(&self, baseline: &Self, sampling: Sampling) -> Vec<f64> {
        let (system_total, baseline_total) =
            (self.corpus_statistics(), baseline.corpus_statistics());
        let swap_deltas = baseline.minus(self);
        sampling.draw(|mut generator| {
            // This loop avoids a branch on the coin flip, which the processor could not predict.
            let (mut swapped, mut count) = (vec![0; self.segment_count()], 0);
            for segment in 0..swapped.len() {
                swapped[count] = segment;
                count += usize::from(generator.random::<bool>());
            }
            let delta = swap_deltas.sum(swapped[..count].iter().copied());
            let score = |total: &[f64], sign: f64| {
                let after: Vec<_> =
                    total.iter().zip(&delta).map(|(sum, change)| sum + sign * change).collect();
                self.metric().score(&after)
            };
            (score(&system_total, 1.0) - score(&baseline_total, -1.0)).abs()
        })
    }
}
