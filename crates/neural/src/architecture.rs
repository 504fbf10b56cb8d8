//! Which parameters each layer has. Both the CPU's networks and libtorch's are built from this.
//!
//! All languages share one encoder and one decoder. One embedding matrix serves the encoder's
//! input, the decoder's input and the output layer.

use crate::layout::{Layout, ParameterId, Role};
use crate::shape::Shape;

/// A linear layer, `x Wᵀ + b`.
#[derive(Clone, Copy)]
pub struct Linear {
    /// W.
    pub weight: ParameterId,
    /// b.
    pub bias: ParameterId,
}

/// An attention or feed-forward sublayer, with the layer normalization that follows it.
#[derive(Clone, Copy)]
pub struct Sublayer {
    /// The projection into attention, or into the hidden units.
    pub input: Linear,
    /// The projection back to the model's width.
    pub output: Linear,
    /// The gain of the normalization.
    pub gain: ParameterId,
    /// The bias of the normalization.
    pub bias: ParameterId,
}

/// One layer of the encoder.
#[derive(Clone, Copy)]
pub struct EncoderLayer {
    /// Its input projection yields the queries, keys and values.
    pub self_attention: Sublayer,
    /// The position-wise feed-forward sublayer.
    pub feed_forward: Sublayer,
}

/// One layer of the decoder.
#[derive(Clone, Copy)]
pub struct DecoderLayer {
    /// Its input projection yields the queries, keys and values.
    pub self_attention: Sublayer,
    /// The queries of `source_attention`.
    pub source_queries: Linear,
    /// Encoder-decoder attention. Its input projection yields the keys and values, from the
    /// encoder's output.
    pub source_attention: Sublayer,
    /// The position-wise feed-forward sublayer.
    pub feed_forward: Sublayer,
}

/// The parameters of a Transformer.
#[derive(Clone)]
pub struct Architecture {
    /// Its sizes.
    pub shape: Shape,
    /// The names and dimensions of the parameters.
    pub layout: Layout,
    /// The embedding matrix.
    pub embedding: ParameterId,
    /// The encoder's layers.
    pub encoder: Vec<EncoderLayer>,
    /// The decoder's layers.
    pub decoder: Vec<DecoderLayer>,
}

impl Architecture {
    /// The network of this `shape` for a vocabulary of `vocabulary_size` ids.
    pub fn new(shape: Shape, vocabulary_size: usize) -> Self {
        let (width, hidden) = (shape.width as usize, shape.feed_forward as usize);
        let mut layout = Layout::default();
        let embedding =
            layout.add("embedding".to_owned(), &[vocabulary_size, width], Role::Embedding);
        let sublayer = |layout: &mut Layout, name: String, projected, inner| Sublayer {
            input: linear(layout, &format!("{name}.input"), width, projected),
            output: linear(layout, &format!("{name}.output"), inner, width),
            gain: layout.add(format!("{name}.norm.weight"), &[width], Role::Gain),
            bias: layout.add(format!("{name}.norm.bias"), &[width], Role::Bias),
        };
        let names = |side, count| (0..count).map(move |index| format!("{side}.{index}"));
        let encoder = names("encoder", shape.encoder_layers).map(|name| EncoderLayer {
            self_attention: sublayer(
                &mut layout,
                format!("{name}.self_attention"),
                3 * width,
                width,
            ),
            feed_forward: sublayer(&mut layout, format!("{name}.feed_forward"), hidden, hidden),
        });
        let encoder = encoder.collect();
        let decoder = names("decoder", shape.decoder_layers).map(|name| DecoderLayer {
            self_attention: sublayer(
                &mut layout,
                format!("{name}.self_attention"),
                3 * width,
                width,
            ),
            source_queries: linear(
                &mut layout,
                &format!("{name}.source_attention.query"),
                width,
                width,
            ),
            source_attention: sublayer(
                &mut layout,
                format!("{name}.source_attention"),
                2 * width,
                width,
            ),
            feed_forward: sublayer(&mut layout, format!("{name}.feed_forward"), hidden, hidden),
        });
        let decoder = decoder.collect();
        Self { shape, layout, embedding, encoder, decoder }
    }

    /// The number of subword ids.
    pub fn vocabulary_size(&self) -> usize {
        self.layout.parameters[self.embedding.0].dimensions[0]
    }
}

/// The parameters of the adversarial loss's classifier, which predicts whether a pooled encoding is
/// of the hub language. It has three hidden layers with leaky ReLUs.
#[derive(Clone)]
pub struct Discriminator {
    /// The names and dimensions of the parameters.
    pub layout: Layout,
    /// The layers. The last has one output, the logit.
    pub layers: [Linear; 4],
}

impl Discriminator {
    /// The slope of its leaky ReLUs below zero.
    pub const LEAK: f64 = 0.1;

    /// The discriminator for a Transformer of this `shape`.
    pub fn new(shape: Shape) -> Self {
        let (mut layout, hidden) = (Layout::default(), shape.feed_forward as usize);
        let sizes = [shape.width as usize, hidden, hidden, hidden, 1];
        let layers = std::array::from_fn(|index| {
            linear(&mut layout, &format!("discriminator.{index}"), sizes[index], sizes[index + 1])
        });
        Self { layout, layers }
    }
}

fn linear(layout: &mut Layout, name: &str, inputs: usize, outputs: usize) -> Linear {
    Linear {
        weight: layout.add(format!("{name}.weight"), &[outputs, inputs], Role::Matrix),
        bias: layout.add(format!("{name}.bias"), &[outputs], Role::Bias),
    }
}
