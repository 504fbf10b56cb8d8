//! The HMM alignment model (Vogel, Ney and Tillmann 1996) with fertility, under sparse Dirichlet
//! priors, trained by collapsed Gibbs sampling (Östling and Tiedemann 2016).
//!
//! Training starts with IBM Model 1, adds the HMM's jump probabilities, and then adds fertility. It
//! differs from Östling and Tiedemann's in three ways:
//!
//! - Both directions are sampled together, and each favours the links that the other finds likely.
//!   This follows the *alignment by agreement* of Liang, Taskar and Klein (2006).
//! - The probability of a jump depends on the generated word before it.
//! - Link posteriors are averaged for one pair at a time under the final counts, so they are never
//!   stored for the whole corpus.
//!
//! | module | job |
//! |---|---|
//! | `model`, `lexicon`, `jump_fertility` | the counts, and the distributions that they imply |
//! | `pair`, `matrix` | the alignment variables of one pair, and tables over its links |
//! | `sampler`, `worker` | sampling one pair, in one direction and in both |
//! | `chain`, `training` | sampling a corpus, and the schedule of sweeps |
//! | `new_pairs` | aligning pairs that the model was not trained on |
//! | `stored`, `memory` | the stored form, and the estimate of training's memory |

mod chain;
mod jump_fertility;
mod lexicon;
mod matrix;
mod memory;
mod model;
mod new_pairs;
mod pair;
mod sampler;
mod stored;
mod training;
mod worker;

pub(crate) use self::memory::training_bytes;
pub(crate) use self::model::Model;
pub(crate) use self::new_pairs::NewPairAligner;
pub(crate) use self::training::{align, model_from_links, train};
pub(crate) use self::worker::Worker;
