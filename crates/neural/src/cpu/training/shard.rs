//! A few sentence pairs of a batch, which one thread takes forward and backward.

use itertools::Itertools;

use super::backward::{AttendedSource, Backward};
use super::gradient::Terms;
use super::output_loss::OutputLoss;
use super::pooling::Pooling;
use super::word_loss::WordLoss;
use crate::cpu::forward::{Encoding, Forward};
use crate::cpu::kernels::dropout::Dropout;
use crate::cpu::kernels::matrix::Matrix;
use crate::cpu::network::Network;
use crate::cpu::tape::Tape;
use crate::learner::{Example, StepSums};
use crate::vocabulary::EOS;

/// The most target tokens that a shard should have. Larger shards reuse each weight more often, and
/// smaller ones fit the cache better and keep more threads busy.
const SHARD_TOKENS: usize = 96;

/// Cuts `batch` into shards of about equal work. Their number is even, for the sake of two threads.
pub fn split<'a>(batch: &[Example<'a>]) -> Vec<Vec<Example<'a>>> {
    let tokens: usize = batch.iter().map(|example| example.pair.target.len() + 1).sum();
    let work = |Example { pair, .. }: &Example| pair.source.len() + 2 * pair.target.len() + 3;
    let (count, total) =
        (tokens.div_ceil(SHARD_TOKENS).next_multiple_of(2), batch.iter().map(work).sum::<usize>());
    let (mut shards, mut before) = (vec![Vec::new(); count], 0);
    for example in batch {
        shards[(before + work(example) / 2) * count / total].push(*example);
        before += work(example);
    }
    shards.retain(|shard| !shard.is_empty());
    shards
}

/// The sources or the targets of a shard, after the encoder.
struct EncodedSide {
    encoding: Encoding,
    tape: Tape,
    /// The gradient of the pooled encoding, if there is an alignment loss.
    pooled_gradient: Option<(Pooling, Matrix)>,
}

pub struct Shard<'a> {
    examples: Vec<Example<'a>>,
    dropout: Dropout,
    /// The sides that are encoded so far: the sources, and then the targets.
    sides: Vec<EncodedSide>,
}

impl<'a> Shard<'a> {
    pub fn new(examples: Vec<Example<'a>>, dropout: Dropout) -> Self {
        Self { examples, dropout, sides: Vec::new() }
    }

    pub fn pair_count(&self) -> usize {
        self.examples.len()
    }

    /// Encodes the first `count` sides, unless that is done.
    fn encode(&mut self, network: &Network, count: usize) {
        for side in self.sides.len()..count {
            // A target keeps its pair's tag, or else the discriminator could tell its language from
            // the tag.
            let pairs = self.examples.iter().map(|example| example.pair);
            let sentences = pairs.map(|pair| ([pair.source, pair.target][side], pair.tag));
            let (encoding, tape) =
                Forward::recording(network, Some(&mut self.dropout)).encode(sentences);
            self.sides.push(EncodedSide { encoding, tape, pooled_gradient: None });
        }
    }

    /// The pooled encodings of the sources and of the targets.
    pub fn pool(&mut self, network: &Network, pooling: Pooling) -> [Matrix; 2] {
        self.encode(network, 2);
        [0, 1].map(|side| pooling.apply(network, &self.sides[side].encoding))
    }

    /// Takes the `gradients` of what [`Self::pool`] returned.
    pub fn set_pooled_gradients(&mut self, pooling: Pooling, gradients: [Matrix; 2]) {
        for (side, gradient) in self.sides.iter_mut().zip(gradients) {
            side.pooled_gradient = Some((pooling, gradient));
        }
    }

    /// Finishes the forward pass, and runs the backward one.
    pub fn backpropagate(
        mut self,
        network: &Network,
        loss: OutputLoss,
        word_loss: WordLoss,
    ) -> (StepSums, Terms) {
        // For the consistency loss, the targets are decoded from themselves too.
        let decoded_sides = if loss.consistency > 0.0 { 2 } else { 1 };
        self.encode(network, if word_loss.weight > 0.0 { 2 } else { decoded_sides });
        let pairs = self.examples.iter().map(|example| example.pair).collect_vec();
        let decode = |side: &EncodedSide| {
            Forward::recording(network, Some(&mut self.dropout))
                .force_decode(&side.encoding, &pairs)
        };
        let (states, tapes): (Vec<_>, Vec<_>) =
            self.sides[..decoded_sides].iter().map(decode).unzip();
        let labels =
            pairs.iter().flat_map(|pair| pair.target.iter().copied().chain([EOS])).collect_vec();
        let mut terms = Terms::default();
        let (mut sums, state_gradients) = loss.run(network, &states, &labels, &mut terms);
        drop(states);

        let zeros = |side: &EncodedSide| {
            network.kernels().zeros(side.encoding.states.row_count(), network.width())
        };
        let mut encoding_gradients = self.sides.iter().map(zeros).collect_vec();
        if word_loss.weight > 0.0 {
            let sides = [0, 1].map(|side| &self.sides[side].encoding);
            sums.word_contrastive =
                word_loss.run(network, &self.examples, sides, &mut encoding_gradients);
        }
        let mut backward = Backward { network, terms: &mut terms };
        let mut decoder_passes = tapes.into_iter().zip(state_gradients);
        for (side, mut gradient) in self.sides.into_iter().zip(encoding_gradients) {
            let EncodedSide { encoding, tape, pooled_gradient } = side;
            if let Some((pooling, pooled_gradient)) = pooled_gradient {
                pooling.backward(network, &encoding, &pooled_gradient, &mut gradient);
            }
            if let Some((tape, state_gradient)) = decoder_passes.next() {
                let source = AttendedSource { states: &encoding.states, gradient: &mut gradient };
                backward.run(tape, state_gradient, Some(source));
            }
            backward.run(tape, gradient, None);
        }
        (sums, terms)
    }
}
