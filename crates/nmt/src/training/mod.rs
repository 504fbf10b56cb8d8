//! Training steps in libtorch. The loop around them is [`hiero_neural::train`].

pub mod learner;
pub mod losses;
pub mod memory;
pub mod muon;
pub mod optimizer;
mod word_loss;
