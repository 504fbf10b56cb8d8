//! Training on a CPU, with a backward pass that is written out for this one architecture.
//!
//! A batch is cut into *shards* of a few sentences, which depend only on the batch. A step has
//! three phases, and all threads work in each:
//!
//! 1. Each shard goes forward and backward by itself, in one thread's cache. It leaves the *terms*
//!    of the weights' gradient, which are not yet multiplied out.
//! 2. Each block of each parameter sums its terms, in the order of the shards. So no thread needs a
//!    gradient of its own, and the sum does not depend on which thread did what.
//! 3. Each parameter is updated, and packed for the next step.

mod alignment_loss;
mod backward;
mod discriminator;
mod gradient;
mod learner;
mod muon;
mod optimizer;
mod output_loss;
mod pooling;
mod shard;
mod word_loss;

pub use learner::CpuLearner;
