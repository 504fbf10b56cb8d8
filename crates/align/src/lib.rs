//! Word alignment: the aligners, the Pharaoh format for links, and the alignment error rate.
//!
//! The models are directional, as in Brown et al. (1993): each word of the *generated* side is
//! aligned to one word of the *given* side, or to the NULL word. [`align`] trains a model in each
//! direction and combines their links by a [`Symmetrization`]. A [`TrainedAligner`] also keeps the
//! model, so that it can align new sentence pairs.
//!
//! | module | job |
//! |---|---|
//! | `alignment`, `pharaoh`, `gold` | links, their text format, and their accuracy |
//! | `hmm` | the HMM with fertility, trained by Gibbs sampling as in eflomal |
//! | `diagonal` | IBM Model 2 with a diagonal prior, as in fast_align |
//! | `symmetrization` | grow-diag-final-and, intersection and union |
//! | `aligner`, `portions` | aligning a corpus, whole or under a limit on memory |
//! | `single_pair` | aligning one pair with given word translation probabilities |
//! | `trained_aligner`, `training_links` | the aligner that can be saved and applied |
//!
//! Training *skips* a pair that has an empty or overlong side. Such a pair keeps its line in every
//! alignment, and has no links.
//!
//! This crate is internal: programs should depend on `hiero`.

mod aligner;
mod alignment;
mod batches;
mod diagonal;
mod direction;
mod gold;
mod hmm;
mod pharaoh;
mod portions;
mod side;
mod single_pair;
mod symmetrization;
mod trained_aligner;
mod training_links;

pub use aligner::{AlignSettings, AlignmentModel, align};
pub use alignment::{Alignment, Link};
pub use gold::{Accuracy, Gold};
pub use portions::Portions;
pub use single_pair::{Translations, align_pair};
pub use symmetrization::Symmetrization;
pub use trained_aligner::{FORMAT, TrainedAligner};
