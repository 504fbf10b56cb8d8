//! Learners of feature weights over N-best lists.
//!
//! - [`batch_mira`] tunes the decoder's weights.
//! - [`VotedPerceptron`] trains a reranker.
//! - [`maximize_expected_score`] gives the perceptron a warm start.
//!
//! They see only candidates' features and metric statistics, and nothing of the system that made the
//! lists. This crate is internal: programs should depend on `hiero`.

mod approximated_bleu;
mod averaged_weights;
mod example;
mod expected_score;
mod feature_matrix;
mod gains;
mod mira;
mod online_risk;
mod perceptron;
mod pool;
mod statistics;
mod voting;

pub use approximated_bleu::ApproximatedBleu;
pub use averaged_weights::AveragedWeights;
pub use example::Example;
pub use expected_score::maximize_expected_score;
pub use feature_matrix::{FeatureMatrix, SparseEntry};
pub use gains::Objective;
pub use mira::batch_mira;
pub use online_risk::OnlineRisk;
pub use perceptron::VotedPerceptron;
pub use pool::CandidatePool;
pub use voting::{argmax, mean_scores, vote};
