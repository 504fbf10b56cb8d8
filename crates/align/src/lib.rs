//! Word alignment for hiero: an aligner, the links' text format, and their accuracy.
//!
//! A model explains each word of one side by at most one word of the other. [`align`] trains one
//! in each direction and combines their links by a [`Symmetrization`].

mod aligner;
mod alignment;
mod diagonal;
mod direction;
mod gold;
mod pharaoh;
mod symmetrization;

pub use aligner::{AlignSettings, align};
pub use alignment::{Alignment, Link};
pub use gold::{Accuracy, Gold};
pub use symmetrization::Symmetrization;
