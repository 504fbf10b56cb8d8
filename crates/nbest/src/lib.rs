//! Candidates, named features and weights, and their text formats.
//!
//! This is where the parts meet: the decoder writes candidates, the learners read them, and
//! neither knows the other. This crate is internal: programs should depend on `hiero`.

mod candidate;
mod file;
mod format;
mod join;
mod line;
mod ranked;
mod read;
mod weights;
mod weights_file;

pub use candidate::{Candidate, DerivationStep, arrange};
pub use file::ListFile;
pub use format::{write_json, write_moses};
pub use join::{JoinedScore, SegmentCandidate, SegmentLists, join_by_rank};
pub use line::{with_features, with_score};
pub use ranked::Ranked;
pub use read::{MAX_NBEST, NbestList, NbestReader};
pub use weights::Weights;
pub use weights_file::{OWN_WEIGHT, WEIGHTS_FORMAT, WrittenWeight, read_weights};
