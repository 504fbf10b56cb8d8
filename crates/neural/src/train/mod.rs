//! Trains a Transformer on any [`Device`](crate::Device).
//!
//! A run has three stages, and between them the caller may fit it to a budget of time.
//! [`TrainingText::read`] reads and checks the text. [`TrainingText::prepare`] learns or loads the
//! vocabulary, and encodes the corpora. [`PreparedRun::train`] takes the steps.

mod checkpoint;
mod checks;
mod data;
mod directory;
mod encoding;
mod length_penalty;
mod plan;
mod prepared;
mod reporter;
mod sampling;
mod saver;
mod teacher;
mod text;
mod timing;
mod trainer;
mod validation;

pub use plan::Plan;
pub use prepared::{PreparedRun, TrainingOutcome};
pub use reporter::Reporter;
pub use text::{TrainingRun, TrainingText};
pub use timing::typical_step_time;
