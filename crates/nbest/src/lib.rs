//! N-best lists: candidates, named features and weights, and their text formats.
//!
//! The decoder writes candidates and the learners read them, so that neither depends on the other.
//! This crate is internal: programs should depend on `hiero`.

mod candidate;
mod edit;
mod file;
mod join;
mod parse;
mod ranked;
mod ranking;
mod read;
mod segment;
mod sentences;
mod weights;
mod weights_file;
mod write;

pub use candidate::{Candidate, DerivationStep, compose_links};
pub use edit::{with_features, with_score};
pub use file::ListFile;
pub use join::{JoinedScore, SegmentLists};
pub use ranked::Ranked;
pub use ranking::{permute, ranking};
pub use read::{MAX_NBEST, NbestList, NbestReader};
pub use sentences::join_by_rank;
pub use weights::Weights;
pub use weights_file::{HIERO_ONLY_PREFIX, WEIGHTS_FORMAT, WrittenWeight, read_weights};
pub use write::{JsonContext, write_json, write_moses};
