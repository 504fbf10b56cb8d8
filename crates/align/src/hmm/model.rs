//! The state of a trained HMM aligner.
//!
//! The sampler is collapsed: the parameters are integrated out, so a model is the counts of the
//! links that were sampled last.

use super::jump_fertility::JumpFertilityModel;
use super::lexicon::Lexicon;
use crate::side::PerSide;

/// The counts of both directions.
pub(crate) struct Model {
    /// How often each word is linked to each other word, and to NULL.
    pub(super) lexicon: Lexicon,
    pub(super) jump_fertility: PerSide<JumpFertilityModel>,
    /// The seed of training. Choosing a pair's final links also samples, and starts from this seed
    /// for every pair.
    pub(super) seed: u64,
}
