//! Learning weights over N-best lists. This crate knows candidates and their scores, and nothing of the
//! system that made the lists. It is internal: programs should depend on `hiero`.

mod expected_score;
mod mira;
mod perceptron;
mod pool;
mod rows;
mod statistics;

pub use expected_score::maximize_expected_score;
pub use mira::batch_mira;
pub use perceptron::{ApproximatedScore, Example, Objective, VotedPerceptron};
pub use pool::CandidatePool;
pub use rows::{FeatureRows, best, ranking, vote};
