//! Translation metrics for hiero.
//!
//! A metric is statistics for each segment, their sum, and a score computed from the sum.
//!
//! ```
//! use hiero_metrics::{Bleu, BleuStatistics};
//!
//! let bleu = Bleu::default();
//! let segments = [("The cat is asleep.", "The cat is asleep."), ("It rains.", "It is raining.")];
//! let total: BleuStatistics = segments
//!     .into_iter()
//!     .map(|(hypothesis, reference)| bleu.references([reference]).statistics(hypothesis))
//!     .sum();
//! assert_eq!(total.matches, [7, 4, 3, 2]);
//! println!("{:.2} {}", total.score(), bleu.signature(1));
//! ```
//!
//! Behind [`Metric`] all metrics look alike, and [`Scores`] gives any of them scores for each
//! sentence, confidence intervals and paired tests.
//!
//! ```
//! use hiero_metrics::{Document, MetricKind, MetricSettings, PairedTest, Sampling, Scores};
//!
//! let document = |text: &str| Document {
//!     name: "example".to_owned(),
//!     lines: text.lines().map(str::to_owned).collect(),
//!     ..Document::default()
//! };
//! let references = [document("the cat is asleep\nit is raining")];
//! let ter = MetricKind::Ter.build(MetricSettings::default(), &references);
//! let old = Scores::new(&*ter, &document("the cat sleeps\nit rains"), &references)?;
//! let new = Scores::new(&*ter, &document("asleep the cat is\nit is raining"), &references)?;
//! assert_eq!(new.sentences().collect::<Vec<_>>(), [25.0, 0.0]);
//!
//! let test = PairedTest::Randomization;
//! let sampling = Sampling { samples: test.default_samples(), seed: 1 };
//! assert!(new.p_value(&old, test, sampling)? > 0.05, "two sentences prove nothing");
//! # Ok::<(), hiero_io::Error>(())
//! ```

mod bleu;
mod catalog;
mod chrf;
mod criterion;
mod document;
mod edits;
mod figures;
mod meteor;
mod metric;
mod mismatch;
mod nist;
mod per;
mod reading;
mod scores;
mod scripts;
mod significance;
mod ter;
mod tokenization;
mod trie;
mod wer;

pub use bleu::{Bleu, BleuReferences, BleuStatistics};
pub use catalog::{MetricKind, MetricSettings};
pub use chrf::{ChrfStatistics, NgramCounts};
pub use criterion::{Criterion, MAX_LENGTH_RATIO, References, Statistics, TuningMetric};
pub use document::Document;
pub use edits::EditStatistics;
pub use figures::{BleuParts, Difference, Figures, Resampling};
pub use meteor::{Language, WordNet};
pub use metric::Metric;
pub use mismatch::mismatch_warning;
pub use reading::Reading;
pub use scores::Scores;
pub use significance::{Interval, PairedTest, Sampling};
pub use tokenization::Tokenization;
pub use wer::{Wer, WerReferences};
