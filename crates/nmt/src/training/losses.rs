//! The objective: cross-entropy for each token, plus λΩ for each pair, where the alignment loss Ω
//! draws the encodings of a sentence and its translation together.

use hiero_neural::recipe::{AlignmentLoss, Objective};
use hiero_neural::{Id, Pair, Tag};
use tch::{Kind, Reduction, Tensor};

use crate::batch::{Batch, encoder_input};
use crate::device::Placement;
use crate::layers::{Linear, Mode};
use crate::parameters::Initializer;
use crate::transformer::{Encoded, Transformer};

const TEMPERATURE: f64 = 0.1;

/// Tells the hub language from all others: three hidden layers with leaky ReLUs.
pub struct Discriminator(Vec<Linear>);

impl Discriminator {
    pub fn new(initializer: Initializer, width: i64, hidden: i64) -> Self {
        let sizes = [width, hidden, hidden, hidden, 1];
        Self(
            (0..4)
                .map(|layer| {
                    Linear::new(
                        initializer,
                        &format!("discriminator.{layer}"),
                        sizes[layer],
                        sizes[layer + 1],
                    )
                })
                .collect(),
        )
    }

    fn logits(&self, pooled: &Tensor, mode: Mode) -> Tensor {
        let next =
            |hidden: Tensor, layer: &Linear| layer.apply(&hidden.maximum(&(&hidden * 0.1)), mode);
        self.0[1..]
            .iter()
            .fold(self.0[0].apply(pooled, mode), next)
            .squeeze_dim(1)
            .to_kind(Kind::Float)
    }
}

/// A pair to train on.
#[derive(Clone, Copy)]
pub struct Example<'a> {
    pub pair: Pair<'a>,
    /// The tag of its source's language.
    pub source_tag: Id,
}

/// A batch's losses: the first two summed over its tokens, the last over its pairs.
pub struct Losses {
    /// With label smoothing.
    pub cross_entropy: Tensor,
    pub consistency: Tensor,
    pub alignment: Tensor,
}

/// `adversary` is a discriminator with the hub's tag, which the adversarial loss needs.
pub fn losses(
    objective: Objective,
    network: &Transformer,
    adversary: Option<(&Discriminator, Id)>,
    examples: &[Example],
    placement: Placement,
) -> Losses {
    let (place, zero) = (network.shape.tag, || Tensor::zeros([], (Kind::Float, placement.device)));
    let mut pairs: Vec<Pair> = examples.iter().map(|example| example.pair).collect();
    let (count, is_copied) = (pairs.len(), objective.consistency > 0.0);
    // The targets go through the network beside the sources, which halves a GPU's launches. They
    // have the same tags, or the discriminator would read the language off those.
    if is_copied || objective.alignment != AlignmentLoss::None {
        pairs.extend_from_within(..);
        pairs[count..].iter_mut().for_each(|pair| pair.source = pair.target);
    }
    let sources = pairs.iter().map(|pair| (pair.source, pair.tag));
    let encoded = network.encode(&encoder_input(sources, place, placement));

    let decoded = if is_copied { &pairs } else { &pairs[..count] };
    let batch = Batch::new(decoded, place, placement);
    let states = network.force(&encoded.first(decoded.len() as i64), &batch).states;
    let passes = (decoded.len() / count) as i64;
    let (states, expected) = (states.chunk(passes, 0), batch.expected.chunk(passes, 0));
    let predicted = network.predict(&states[0]);
    let cross_entropy = cross_entropy(objective, network, &states[0], &predicted, &expected[0]);
    let consistency = states.get(1).map_or_else(zero, |copied| {
        predicted.exp().view(-1).dot(&(predicted - network.predict(copied)).view(-1))
    });

    let pooled = |pool| untagged(&encoded, place, pool);
    let alignment = match objective.alignment {
        AlignmentLoss::None => zero(),
        AlignmentLoss::Cosine => {
            let [sources, targets] = halves(&pooled(max_pool));
            (Tensor::cosine_similarity(&sources, &targets, 1, 1e-8).neg() + 1.0).sum(None)
        }
        AlignmentLoss::Adversarial => {
            let (discriminator, hub) = adversary.expect("the adversarial loss has a discriminator");
            let tags = examples
                .iter()
                .map(|example| example.source_tag)
                .chain(examples.iter().map(|example| example.pair.tag));
            let is_hub =
                placement.upload(&tags.map(|tag| f32::from(tag == hub)).collect::<Vec<_>>());
            let logits = discriminator
                .logits(&reverse_gradient(&pooled(max_pool), objective.lambda), network.mode);
            logits.binary_cross_entropy_with_logits::<Tensor>(&is_hub, None, None, Reduction::Sum)
                / 2.0
        }
        AlignmentLoss::Contrastive => {
            let means = pooled(mean_pool);
            let lengths = means.norm_scalaropt_dim(2, [1], true).clamp_min(1e-8);
            let [sources, targets] = halves(&(means / lengths));
            let similarities = sources.matmul(&targets.tr()) / TEMPERATURE;
            (similarities.log_softmax(0, None) + similarities.log_softmax(1, None))
                .diagonal(0, 0, 1)
                .sum(None)
                / -2.0
        }
    };
    Losses { cross_entropy, consistency, alignment }
}

/// What a step of so many `tokens` and `pairs` minimizes, for one of its batches.
pub fn total(objective: Objective, losses: &Losses, tokens: usize, pairs: usize) -> Tensor {
    // The discriminator learns at full strength, and λ scales what passes on to the encoder.
    let lambda =
        if objective.alignment == AlignmentLoss::Adversarial { 1.0 } else { objective.lambda };
    (&losses.cross_entropy + &losses.consistency * objective.consistency) / tokens as f64
        + &losses.alignment * (lambda / pairs as f64)
}

/// Smoothing by ε adds ε times the lead of the expected word's logit over the mean logit. That
/// comes from the embeddings, which spares several passes over all the predictions.
fn cross_entropy(
    objective: Objective,
    network: &Transformer,
    states: &Tensor,
    predicted: &Tensor,
    expected: &Tensor,
) -> Tensor {
    let embedding = &network.weights.embedding;
    let lead = Tensor::embedding(embedding, expected, -1, false, false)
        - embedding.mean_dim(0, false, None);
    predicted.g_nll_loss::<Tensor>(expected, None, Reduction::Sum, -1)
        + (states * lead).sum(None) * objective.label_smoothing
}

/// Pools an encoding, less the tag.
fn untagged(encoded: &Encoded, place: Tag, pool: fn(&Tensor, &Tensor) -> Tensor) -> Tensor {
    let words = |tensor: &Tensor| tensor.slice(1, i64::from(place == Tag::Encoder), None, 1);
    pool(&words(&encoded.states), &words(&encoded.is_padding).unsqueeze(2))
}

/// The sources' rows and the targets'.
fn halves(rows: &Tensor) -> [Tensor; 2] {
    rows.chunk(2, 0).try_into().expect("each pair has two rows")
}

fn max_pool(states: &Tensor, is_padding: &Tensor) -> Tensor {
    states.masked_fill(is_padding, f64::NEG_INFINITY).amax([1], false)
}

fn mean_pool(states: &Tensor, is_padding: &Tensor) -> Tensor {
    states.masked_fill(is_padding, 0.0).sum_dim_intlist(1, false, None)
        / is_padding.logical_not().sum_dim_intlist(1, false, Kind::Float)
}

/// The same values, through which the gradient passes times −`scale`.
fn reverse_gradient(values: &Tensor, scale: f64) -> Tensor {
    let fixed = values.detach();
    &fixed + (&fixed - values) * scale
}
