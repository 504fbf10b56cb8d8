//! N-best reranking by a ranking voted perceptron (Watanabe et al. 2006), or by the same features
//! under minimum risk training.
//!
//! | module | job |
//! |---|---|
//! | `group` | the feature groups SC, AL, RU and NG |
//! | `features` | extracts those features from an N-best list |
//! | `weight_table`, `reranker` | the trained weights: their file, and reranking with them |
//! | `training` | trains them, with hyperparameters that are chosen by cross-validation |
//!
//! Each module imports only those above it. The learners themselves are in `hiero_learn`. This crate is
//! internal: programs should depend on `hiero`.

mod features;
mod group;
mod reranker;
mod training;
mod weight_table;

pub use features::extraction::{List, ListFeatures};
pub use features::model1::{Model1Scores, model1_links};
pub use group::Group;
pub use hiero_learn::Objective;
pub use reranker::{FORMAT, Reranker, Tables};
pub use training::lists::{ScoredList, TrainingLists};
pub use training::report::Report;
pub use training::run::{chance_gain, train};
pub use training::settings::{Combination, Hyperparameters, Learner, Settings};
