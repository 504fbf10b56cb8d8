//! Reranking N-best lists: their features, the choice of a perceptron's settings on unseen lists,
//! and the stored result. This crate is internal: programs should depend on `hiero`.

mod features;
mod group;
mod lists;
mod reranker;
mod selection;
mod viterbi;

pub use features::{Described, List};
pub use group::Group;
pub use hiero_learn::Objective;
pub use lists::{Judged, TrainingLists};
pub use reranker::{FORMAT, Reranker};
pub use selection::{Choice, Combination, Report, Settings, chance_gain, train};
pub use viterbi::model1_links;
