//! Word alignment for hiero: an aligner, the links' text format, and their accuracy.
//!
//! A model explains each word of one side by at most one word of the other. [`align`] trains one
//! in each direction and combines their links by a [`Symmetrization`]. A [`TrainedAligner`] keeps
//! the model for new pairs, and the links of the pairs that it was trained on.

mod aligner;
mod alignment;
mod batches;
mod diagonal;
mod direction;
mod gold;
mod hmm;
mod pharaoh;
mod portions;
mod symmetrization;
mod training_links;

pub use aligner::{AlignSettings, AlignmentModel, FORMAT, TrainedAligner, align};
pub use alignment::{Alignment, Link};
pub use gold::{Accuracy, Gold};
pub use portions::Portions;
pub use symmetrization::Symmetrization;
