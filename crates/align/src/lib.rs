//! Word alignment for hiero: an aligner, the links' text format, and their accuracy.
//!
//! A model explains each word of one side by at most one word of the other. [`align`] trains one
//! in each direction and combines their links by a [`Symmetrization`]. A [`TrainedAligner`] keeps
//! the model for new pairs.

mod aligner;
mod alignment;
mod diagonal;
mod direction;
mod gold;
mod hmm;
mod pharaoh;
mod portions;
mod symmetrization;

pub use aligner::{AlignSettings, AlignmentModel, FORMAT, TrainedAligner, align};
pub use alignment::{Alignment, Link};
pub use gold::{Accuracy, Gold};
pub use portions::Portions;
pub use symmetrization::Symmetrization;
