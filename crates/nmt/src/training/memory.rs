//! Fits batches to a GPU's memory. A batch that is too large is cut into parts, whose gradients are
//! accumulated.
//!
//! The estimate counts the tensors that autograd keeps for the backward pass, and those that exist
//! together at the output layer.

use hiero_io::{Error, Result};
use hiero_neural::recipe::OptimizerKind;
use hiero_neural::{Example, LearningTask};

use crate::placement::Placement;

/// What CUDA's libraries take as they are loaded, whatever the job.
const RESERVED_BYTES: usize = 1 << 30;
/// The share of the remaining memory to plan with. The allocator loses some to fragmentation.
const USABLE_SHARE: f64 = 0.8;

/// The memory that a batch takes, and that is there for it.
pub struct MemoryBudget {
    available: usize,
    /// The bytes for each position of the encoder's input, with padding.
    per_encoded: usize,
    /// The bytes for each position of a target, over all its passes through the decoder.
    per_decoded: usize,
    /// Whether the targets are encoded too, in one padded batch with the sources.
    encodes_targets: bool,
}

impl MemoryBudget {
    /// The budget for `task`, if the device's memory is limited. Fails if the weights alone do not
    /// fit.
    pub fn new(
        LearningTask { architecture, recipe, .. }: &LearningTask,
        placement: Placement,
    ) -> Result<Option<Self>> {
        let Some(memory) = placement.memory else { return Ok(None) };
        // The weights, their gradient twice, two moments, an average, a cast and a validated copy.
        // Muon adds its indices, and copies of its matrices.
        let per_weight = if recipe.optimizer == OptimizerKind::Muon { 56 } else { 32 };
        let fixed = RESERVED_BYTES + per_weight * architecture.layout.size();
        if fixed >= memory {
            let [needed, found] = [fixed, memory].map(|bytes| bytes as f64 / f64::from(1 << 30));
            return Err(Error::Invalid(format!(
                "training this network takes over {needed:.1} GiB, and the GPU has {found:.1} free; choose a smaller --preset, or --device cpu"
            )));
        }
        let (shape, element) = (architecture.shape, placement.matmul_kind.elt_size_in_bytes());
        let (width, hidden) = (shape.width as usize, shape.feed_forward as usize);
        // Each sublayer keeps its input, a dropout mask and an `f32` sum. Attention also keeps
        // queries, keys, values, and its output in two layouts.
        let sublayer = width * (element + 1 + 4);
        let (attention, feed_forward) =
            (sublayer + 5 * width * element, sublayer + hidden * element);
        // Rotary embeddings make a second copy of the queries and the keys.
        let rotated = if shape.rotary_planes() > 0 { 2 * width * element } else { 0 };
        let decoder = shape.decoder_layers as usize
            * (2 * attention + rotated + width * element + feed_forward);
        // A pass has its log probabilities, their gradient and that of the logits. The consistency
        // loss adds probabilities and differences.
        let (has_consistency, vocabulary) =
            (recipe.objective.consistency > 0.0, architecture.vocabulary_size());
        let one_pass = decoder + vocabulary * (12 + element);
        Ok(Some(Self {
            available: ((memory - fixed) as f64 * USABLE_SHARE) as usize,
            per_encoded: shape.encoder_layers as usize * (attention + rotated + feed_forward),
            per_decoded: if has_consistency { 2 * one_pass + 8 * vocabulary } else { one_pass },
            encodes_targets: recipe.objective.encodes_targets(),
        }))
    }

    /// The estimated bytes for one of the pairs of `batch`, padded to the longest.
    pub fn bytes_per_pair(&self, batch: &[Example]) -> usize {
        let longest =
            |length: fn(&Example) -> usize| batch.iter().map(length).max().unwrap_or(0) + 2;
        let (source, target) =
            (longest(|it| it.pair.source.len()), longest(|it| it.pair.target.len()));
        let encoded = if self.encodes_targets { 2 * source.max(target) } else { source };
        encoded * self.per_encoded + target * self.per_decoded
    }

    /// The number of pairs in each part of `batch`. The parts are as few and as equal as can be.
    pub fn pairs_per_part(&self, batch: &[Example]) -> usize {
        let fitting = (self.available / self.bytes_per_pair(batch)).max(1);
        batch.len().div_ceil(batch.len().div_ceil(fitting))
    }
}
