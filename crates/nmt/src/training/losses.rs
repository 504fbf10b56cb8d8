//! The training objective of Arivazhagan et al. (2019): cross-entropy + λΩ.
//!
//! The alignment loss Ω makes the encoder represent a sentence and its translation alike. An
//! optional consistency loss does the same for the decoder's predictions, and a word-level
//! contrastive loss for single words. Ω is a mean over pairs, and the others are divided by the
//! number of target tokens.
//!
//! A *tag* is the token that tells the network its target language. The *hub* is the language that
//! all others are paired with.

use hiero_neural::recipe::{AlignmentLoss, Objective};
use hiero_neural::{Example, SentencePair, SubwordId, TagPosition, TextSize, architecture};
use tch::{Kind, Reduction, Tensor};

use super::word_loss::word_contrastive;
use crate::batch::{TargetBatch, encoder_input};
use crate::layers::{Linear, Parameters};
use crate::placement::Placement;
use crate::transformer::{EncoderOutput, Transformer};

/// The adversarial loss's classifier, which predicts whether a pooled encoding is of the hub
/// language.
pub struct Discriminator {
    layers: [Linear; 4],
}

impl Discriminator {
    pub fn new(parameters: &Parameters, architecture: &architecture::Discriminator) -> Self {
        Self { layers: architecture.layers.map(|layer| Linear::new(parameters, layer)) }
    }

    fn logits(&self, pooled: &Tensor) -> Tensor {
        let leak = architecture::Discriminator::LEAK;
        let next = |hidden: Tensor, layer: &Linear| layer.apply(&hidden.maximum(&(&hidden * leak)));
        self.layers[1..]
            .iter()
            .fold(self.layers[0].apply(pooled), next)
            .squeeze_dim(1)
            .to_kind(Kind::Float)
    }
}

/// The unweighted losses of one batch.
pub struct Losses {
    /// The label-smoothed cross-entropy, summed over target tokens.
    pub cross_entropy: Tensor,
    /// KL(prediction from the source ‖ prediction from the target), summed over target tokens.
    pub consistency: Tensor,
    /// Ω, summed over pairs.
    pub alignment: Tensor,
    /// The word-level contrastive loss, summed over the positions of both sides.
    pub word_contrastive: Tensor,
}

/// Runs the network on `examples` and computes their losses. The adversarial loss needs the
/// `discriminator`, and the tag of the `hub`.
pub fn batch_losses(
    objective: Objective,
    network: &Transformer,
    (discriminator, hub): (Option<&Discriminator>, Option<SubwordId>),
    examples: &[Example],
    placement: Placement,
) -> Losses {
    let (tag_position, zero) =
        (network.shape.tag, || Tensor::zeros([], (Kind::Float, placement.device)));
    let mut pairs: Vec<SentencePair> = examples.iter().map(|example| example.pair).collect();
    let (count, has_consistency) = (pairs.len(), objective.consistency > 0.0);
    // All losses but cross-entropy also need the targets' encodings, so each pair is
    // repeated with its target as its source. One batch for both halves the kernel launches on a
    // GPU. The copy keeps the pair's tag, or else the discriminator could tell the language from
    // the tag.
    if objective.encodes_targets() {
        pairs.extend_from_within(..);
        pairs[count..].iter_mut().for_each(|pair| pair.source = pair.target);
    }
    let sources = pairs.iter().map(|pair| (pair.source, pair.tag));
    let encoded = network.encode(&encoder_input(sources, tag_position, placement));

    let decoded = if has_consistency { &pairs } else { &pairs[..count] };
    let batch = TargetBatch::new(decoded, tag_position, placement);
    let states = network.force_decode(&encoded.first_rows(decoded.len() as i64), &batch).states;
    // With the consistency loss there are two passes: from the sources, and from the targets.
    let passes = (decoded.len() / count) as i64;
    let (states, labels) = (states.chunk(passes, 0), batch.labels.chunk(passes, 0));
    let log_probabilities = network.log_probabilities(&states[0]);
    let cross_entropy =
        cross_entropy(objective, network, &states[0], &log_probabilities, &labels[0]);
    let consistency = states.get(1).map_or_else(zero, |from_target| {
        log_probabilities
            .exp()
            .view(-1)
            .dot(&(log_probabilities - network.log_probabilities(from_target)).view(-1))
    });

    let pooled = |pool| pool_without_tag(&encoded, tag_position, pool);
    let alignment = match objective.alignment {
        AlignmentLoss::None => zero(),
        AlignmentLoss::Cosine => {
            let [sources, targets] = split_sides(&pooled(max_pool));
            (Tensor::cosine_similarity(&sources, &targets, 1, 1e-8).neg() + 1.0).sum(None)
        }
        AlignmentLoss::Adversarial => {
            let (discriminator, hub) =
                discriminator.zip(hub).expect("the adversarial loss has both");
            let tags = examples
                .iter()
                .map(|example| example.source_tag)
                .chain(examples.iter().map(|example| example.pair.tag));
            let is_hub = placement
                .copy_to_device(&tags.map(|tag| f32::from(tag == hub)).collect::<Vec<_>>());
            let logits =
                discriminator.logits(&reverse_gradient(&pooled(max_pool), objective.lambda));
            // Halving gives each pair the mean over its two sentences.
            logits.binary_cross_entropy_with_logits::<Tensor>(&is_hub, None, None, Reduction::Sum)
                / 2.0
        }
        AlignmentLoss::Contrastive => {
            let means = pooled(mean_pool);
            let lengths = means.norm_scalaropt_dim(2, [1], true).clamp_min(1e-8);
            let [sources, targets] = split_sides(&(means / lengths));
            let similarities = sources.matmul(&targets.tr()) / Objective::CONTRASTIVE_TEMPERATURE;
            // The mean of two cross-entropies: of finding each target's source in the batch, and
            // each source's target.
            (similarities.log_softmax(0, None) + similarities.log_softmax(1, None))
                .diagonal(0, 0, 1)
                .sum(None)
                / -2.0
        }
    };
    let word_contrastive = match objective.word_contrastive > 0.0 {
        true => word_contrastive(&encoded.states, examples, (tag_position, hub), placement),
        false => zero(),
    };
    Losses { cross_entropy, consistency, alignment, word_contrastive }
}

/// One batch's contribution to the loss of a step. `size` counts all the batches that the step
/// accumulates.
pub fn weighted_total(objective: Objective, losses: &Losses, size: TextSize) -> Tensor {
    // The discriminator's own gradient is not scaled by λ. The gradient reversal applies λ to what
    // reaches the encoder.
    let lambda =
        if objective.alignment == AlignmentLoss::Adversarial { 1.0 } else { objective.lambda };
    let over_tokens = &losses.cross_entropy
        + &losses.consistency * objective.consistency
        + &losses.word_contrastive * objective.word_contrastive;
    over_tokens / size.tokens as f64 + &losses.alignment * (lambda / size.pairs as f64)
}

/// The label-smoothed cross-entropy, summed over tokens.
///
/// Smoothing by ε adds ε × (the label's logit − the mean logit) to the plain loss. Logits are
/// linear in the embeddings, so that term is computed from the label's embedding and the mean
/// embedding. This saves several passes over the `[tokens, vocabulary]` matrix.
fn cross_entropy(
    objective: Objective,
    network: &Transformer,
    states: &Tensor,
    log_probabilities: &Tensor,
    labels: &Tensor,
) -> Tensor {
    let embedding = &network.weights.embedding;
    let margin =
        Tensor::embedding(embedding, labels, -1, false, false) - embedding.mean_dim(0, false, None);
    log_probabilities.g_nll_loss::<Tensor>(labels, None, Reduction::Sum, -1)
        + (states * margin).sum(None) * objective.label_smoothing
}

/// Pools each sentence's encoder states over time, leaving out the tag's position.
fn pool_without_tag(
    encoded: &EncoderOutput,
    tag_position: TagPosition,
    pool: fn(&Tensor, &Tensor) -> Tensor,
) -> Tensor {
    let words =
        |tensor: &Tensor| tensor.slice(1, i64::from(tag_position == TagPosition::Encoder), None, 1);
    pool(&words(&encoded.states), &words(&encoded.is_padding).unsqueeze(2))
}

/// Splits `rows` into its first half, for the sources, and its second half, for the targets.
fn split_sides(rows: &Tensor) -> [Tensor; 2] {
    rows.chunk(2, 0).try_into().expect("each pair has two rows")
}

fn max_pool(states: &Tensor, is_padding: &Tensor) -> Tensor {
    states.masked_fill(is_padding, f64::NEG_INFINITY).amax([1], false)
}

fn mean_pool(states: &Tensor, is_padding: &Tensor) -> Tensor {
    states.masked_fill(is_padding, 0.0).sum_dim_intlist(1, false, None)
        / is_padding.logical_not().sum_dim_intlist(1, false, Kind::Float)
}

/// A gradient reversal layer (Ganin and Lempitsky 2015): the identity in the forward pass, which
/// multiplies the gradient by −`scale` in the backward pass.
fn reverse_gradient(values: &Tensor, scale: f64) -> Tensor {
    let fixed = values.detach();
    &fixed + (&fixed - values) * scale
}
