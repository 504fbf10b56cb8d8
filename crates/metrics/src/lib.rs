//! Translation metrics for hiero.
//!
//! The terms are sacreBLEU's. A *segment* is one line of a test set, and a *hypothesis* is a
//! system's translation of it. A metric extracts sufficient *statistics* from each segment, and
//! computes the corpus score from their sum. A *signature* is a string that records the settings.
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
//! Every metric implements [`Metric`]. [`Scores`] applies one to a test set, and gives sentence
//! scores, confidence intervals and paired significance tests.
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

mod criterion;
mod damage;
mod document;
mod error_rates;
mod kind;
mod meteor;
mod metric;
mod metric_score;
mod ngrams;
mod scores;
mod significance;
mod text;

pub use criterion::{Criterion, MAX_LENGTH_RATIO, References, Statistics, TuningMetric};
pub use damage::{Damage, DamageCount, DamageSettings};
pub use document::Document;
pub use error_rates::statistics::EditStatistics;
pub use error_rates::wer::{Wer, WerReferences};
pub use kind::{MetricKind, MetricSettings};
pub use meteor::{Language, WordNet};
pub use metric::Metric;
pub use metric_score::{BleuDetails, MetricScore, PairedTestResult, Resampling};
pub use ngrams::bleu::{Bleu, BleuReferences, BleuStatistics};
pub use ngrams::chrf::{ChrfStatistics, NgramCounts};
pub use scores::Scores;
pub use significance::{Interval, PairedTest, Sampling};
pub use text::preprocessing::Preprocessing;
pub use text::tokenization::Tokenization;
