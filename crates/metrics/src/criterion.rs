//! The metrics that tuning can maximize, behind one type.
//!
//! Tuning scores many candidates against the same references, so the references are prepared once,
//! and the statistics are `Copy` values that need no allocation.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::ngrams::chrf::{Chrf, ChrfReferences};
use crate::{Bleu, BleuReferences, BleuStatistics, ChrfStatistics, Metric, Preprocessing};

/// The greatest ratio of hypothesis length to reference length that tuning for chrF does not
/// penalize.
///
/// chrF weighs recall four times as much as precision, so a weak system gains by padding its output
/// with likely words. Beyond this ratio, tuning multiplies chrF by `exp(MAX_LENGTH_RATIO - ratio)`,
/// which mirrors BLEU's brevity penalty.
pub const MAX_LENGTH_RATIO: f64 = 1.1;

/// A metric that tuning and reranking can maximize.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TuningMetric {
    /// BLEU, over words.
    #[default]
    Bleu,
    /// chrF, over characters. It suits languages with long words, few of which match whole.
    Chrf,
    /// chrF++, over characters and words.
    #[serde(rename = "chrf++")]
    ChrfPlusPlus,
}

impl TuningMetric {
    /// Every metric that can be tuned for.
    pub const ALL: &[Self] = &[Self::Bleu, Self::Chrf, Self::ChrfPlusPlus];

    /// The name in flags and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bleu => "bleu",
            Self::Chrf => "chrf",
            Self::ChrfPlusPlus => "chrf++",
        }
    }
}

/// Writes the name that messages use, such as `chrF`.
impl fmt::Display for TuningMetric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Bleu => "BLEU",
            Self::Chrf => "chrF",
            Self::ChrfPlusPlus => "chrF++",
        })
    }
}

impl FromStr for TuningMetric {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|metric| metric.name() == name);
        found.copied().ok_or_else(|| format!("{name:?} is not bleu, chrf or chrf++"))
    }
}

/// The objective of tuning: a metric, with its tokenizer and case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Criterion {
    /// The metric to maximize.
    pub metric: TuningMetric,
    /// The tokenizer and the case. chrF ignores the tokenizer.
    pub preprocessing: Preprocessing,
}

impl Criterion {
    /// BLEU with this criterion's tokenizer and case, whichever metric is tuned for.
    pub fn bleu(self) -> Bleu {
        Bleu {
            tokenization: self.preprocessing.tokenization,
            lowercase: self.preprocessing.lowercase,
        }
    }

    /// The settings of chrF or chrF++, or `None` if the metric is BLEU.
    fn chrf(self) -> Option<Chrf> {
        let with_word_ngrams = self.metric == TuningMetric::ChrfPlusPlus;
        (self.metric != TuningMetric::Bleu)
            .then_some(Chrf { lowercase: self.preprocessing.lowercase, with_word_ngrams })
    }

    /// The criterion as a [`Metric`], for scoring whole test sets.
    pub fn scorer(self) -> Box<dyn Metric> {
        match self.chrf() {
            Some(chrf) => Box::new(chrf),
            None => Box::new(self.bleu()),
        }
    }

    /// Prepares the references of one segment.
    pub fn references(self, references: &[impl AsRef<str>]) -> References {
        let references = references.iter().map(AsRef::as_ref);
        References(match self.chrf() {
            Some(chrf) => Prepared::Chrf(chrf.references(references)),
            None => Prepared::Bleu(self.bleu().references(references)),
        })
    }
}

/// The references of one segment, ready to score any number of hypotheses.
#[derive(Clone, Debug)]
pub struct References(Prepared);

#[derive(Clone, Debug)]
enum Prepared {
    Bleu(BleuReferences),
    Chrf(ChrfReferences),
}

impl References {
    /// The statistics of `hypothesis` against these references.
    pub fn statistics(&self, hypothesis: &str) -> Statistics {
        match &self.0 {
            Prepared::Bleu(references) => Statistics::Bleu(references.statistics(hypothesis)),
            Prepared::Chrf(references) => Statistics::Chrf(references.statistics(hypothesis)),
        }
    }
}

/// The sufficient statistics of a tuning metric, for one segment or summed over a corpus. Adding
/// the statistics of different metrics panics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Statistics {
    /// The sum over no segments.
    #[default]
    Empty,
    /// The statistics of BLEU.
    Bleu(BleuStatistics),
    /// The statistics of chrF or chrF++.
    Chrf(ChrfStatistics),
}

impl Statistics {
    /// The score of a corpus, from 0 to 100.
    pub fn score(&self) -> f64 {
        match self {
            Self::Empty => 0.0,
            Self::Bleu(statistics) => statistics.score(),
            Self::Chrf(statistics) => statistics.score(),
        }
    }

    /// The value that tuning maximizes for a corpus. It is the score, except that chrF is penalized
    /// beyond [`MAX_LENGTH_RATIO`].
    pub fn objective(&self) -> f64 {
        match self {
            Self::Chrf(_) => self.score() * (MAX_LENGTH_RATIO - self.length_ratio()).min(0.0).exp(),
            _ => self.score(),
        }
    }

    /// The [`objective`](Self::objective) of one segment, for which BLEU leaves out the n-gram
    /// orders that the hypothesis is too short to have.
    pub fn sentence_objective(&self) -> f64 {
        match self {
            Self::Bleu(statistics) => statistics.sentence_score(),
            _ => self.objective(),
        }
    }

    /// The ratio of hypothesis length to reference length, in words for BLEU and in characters for
    /// chrF.
    pub fn length_ratio(&self) -> f64 {
        let (hypothesis, reference) = match self {
            Self::Empty => (0, 0),
            Self::Bleu(words) => (words.hypothesis_length, words.reference_length),
            Self::Chrf(ChrfStatistics([characters, ..])) => {
                (characters.hypothesis.into(), characters.reference.into())
            }
        };
        hypothesis as f64 / reference.max(1) as f64
    }
}

impl Add for Statistics {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match (self, other) {
            (Self::Empty, only) | (only, Self::Empty) => only,
            (Self::Bleu(one), Self::Bleu(other)) => Self::Bleu(one + other),
            (Self::Chrf(one), Self::Chrf(other)) => Self::Chrf(one.combine(other, u32::add)),
            _ => panic!("statistics of two metrics"),
        }
    }
}

impl AddAssign for Statistics {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// Removes a segment's statistics from a sum that includes them.
impl Sub for Statistics {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        match (self, other) {
            (Self::Bleu(sum), Self::Bleu(segment)) => Self::Bleu(sum - segment),
            (Self::Chrf(sum), Self::Chrf(segment)) => Self::Chrf(sum.combine(segment, u32::sub)),
            _ => panic!("statistics that are not in the sum"),
        }
    }
}

impl Sum for Statistics {
    fn sum<I: Iterator<Item = Self>>(statistics: I) -> Self {
        statistics.fold(Self::Empty, Self::add)
    }
}
