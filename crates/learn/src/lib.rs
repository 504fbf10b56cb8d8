//! Learning weights over N-best lists. This crate knows candidates and BLEU, and nothing of the
//! system that made the lists. It is internal: programs should depend on `hiero`.

mod expected_bleu;
mod mira;
mod perceptron;
mod pool;
mod rows;
mod statistics;

pub use expected_bleu::maximize_expected_bleu;
pub use mira::batch_mira;
pub use perceptron::{ApproximatedBleu, Example, Objective, VotedPerceptron};
pub use pool::CandidatePool;
pub use rows::{FeatureRows, best, vote};
