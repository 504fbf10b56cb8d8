//! The metrics that weights can be learned for, behind one type. Learning scores many candidates
//! against the same references, so those are prepared once, and statistics are plain values.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::chrf::{Chrf, ChrfReferences};
use crate::{Bleu, BleuReferences, BleuStatistics, ChrfStatistics, Metric, Reading};

/// chrF weighs recall four times as much as precision, so a weak system gains by padding its output
/// with likely words. Beyond this length over the reference's, learning multiplies chrF by
/// `exp(MAX_LENGTH_RATIO - ratio)`, which mirrors BLEU's brevity penalty.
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
    /// Every one.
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

/// The name in sentences.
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

/// What learning maximizes: a metric, and how it reads the text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Criterion {
    /// The metric.
    pub metric: TuningMetric,
    /// chrF ignores its tokenization.
    pub reading: Reading,
}

impl Criterion {
    /// BLEU under the same reading.
    pub fn bleu(self) -> Bleu {
        Bleu { tokenization: self.reading.tokenization, lowercase: self.reading.lowercase }
    }

    /// `None` for BLEU.
    fn chrf(self) -> Option<Chrf> {
        let with_words = self.metric == TuningMetric::ChrfPlusPlus;
        (self.metric != TuningMetric::Bleu)
            .then_some(Chrf { lowercase: self.reading.lowercase, with_words })
    }

    /// The metric as it scores whole documents.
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

/// The counts behind the score of a segment or, summed, of a corpus. Adding those of different
/// metrics panics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Statistics {
    /// The sum over no segments.
    #[default]
    Empty,
    /// Those of BLEU.
    Bleu(BleuStatistics),
    /// Those of chrF or chrF++.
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

    /// What learning maximizes for a corpus: the score, less chrF's penalty for padding.
    pub fn objective(&self) -> f64 {
        match self {
            Self::Chrf(_) => self.score() * (MAX_LENGTH_RATIO - self.length_ratio()).min(0.0).exp(),
            _ => self.score(),
        }
    }

    /// The same for one segment.
    pub fn sentence_objective(&self) -> f64 {
        match self {
            Self::Bleu(statistics) => statistics.sentence_score(),
            _ => self.objective(),
        }
    }

    /// The hypothesis's length over the reference's: in words for BLEU, and else in characters.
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

/// Takes a segment back out of a sum that includes it.
impl Sub for Statistics {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        match (self, other) {
            (Self::Bleu(sum), Self::Bleu(part)) => Self::Bleu(sum - part),
            (Self::Chrf(sum), Self::Chrf(part)) => Self::Chrf(sum.combine(part, u32::sub)),
            _ => panic!("statistics that are not in the sum"),
        }
    }
}

impl Sum for Statistics {
    fn sum<I: Iterator<Item = Self>>(statistics: I) -> Self {
        statistics.fold(Self::Empty, Self::add)
    }
}
