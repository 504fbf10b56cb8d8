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

mod bleu;
mod edits;
mod mismatch;
mod reading;
mod tokenization;
mod wer;

pub use bleu::{Bleu, BleuReferences, BleuStatistics};
pub use edits::EditStatistics;
pub use mismatch::mismatch_warning;
pub use reading::Reading;
pub use tokenization::Tokenization;
pub use wer::{Wer, WerReferences};
