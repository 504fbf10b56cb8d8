//! Turns sentences of subword ids into padded tensors for the encoder and the decoder.
//!
//! A *tag* is the token that tells the network its target language. Depending on the model's
//! [`TagPosition`], it precedes the source or is the decoder's first input.

use hiero_neural::{EOS, PAD, SentencePair, SubwordId, TagPosition};
use tch::Tensor;

use crate::placement::Placement;

fn padded(rows: Vec<Vec<SubwordId>>, placement: Placement) -> Tensor {
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let padded =
        rows.iter().flat_map(|row| (0..width).map(|at| i64::from(*row.get(at).unwrap_or(&PAD))));
    placement.copy_to_device(&padded.collect::<Vec<_>>()).view([rows.len() as i64, -1])
}

/// The encoder's input for sentences, each with the tag of the language to translate it into.
pub fn encoder_input<'a>(
    sentences: impl Iterator<Item = (&'a [SubwordId], SubwordId)>,
    tag_position: TagPosition,
    placement: Placement,
) -> Tensor {
    padded(sentences.map(|(ids, tag)| tag_position.encoder_input(ids, tag)).collect(), placement)
}

/// The target side of a batch, prepared for teacher forcing.
///
/// For the targets `a b` and `c`, `decoder_input` is `[[BOS, a, b], [BOS, c, PAD]]`,
/// `label_positions` is `[0, 1, 2, 3, 4]` and `labels` is `[a, b, EOS, c, EOS]`. BOS stands for the
/// decoder's first input, which is the tag or EOS.
pub struct TargetBatch {
    /// The targets, shifted right by the decoder's first input: `[pairs, positions]`.
    pub decoder_input: Tensor,
    /// The tag of each pair's target language.
    pub tags: Tensor,
    /// The indices into the flattened `decoder_input` that are not padding.
    pub label_positions: Tensor,
    /// The subword to predict at each of `label_positions`.
    pub labels: Tensor,
}

impl TargetBatch {
    pub fn new(pairs: &[SentencePair], tag_position: TagPosition, placement: Placement) -> Self {
        let decoder_input = padded(
            pairs
                .iter()
                .map(|pair| [&[tag_position.first_decoder_input(pair.tag)], pair.target].concat())
                .collect(),
            placement,
        );
        let starts = (0..).step_by(decoder_input.size()[1] as usize);
        let label_positions = pairs
            .iter()
            .zip(starts)
            .flat_map(|(pair, start): (_, i64)| start..=start + pair.target.len() as i64);
        let labels =
            pairs.iter().flat_map(|pair| pair.target.iter().chain([&EOS])).map(|&id| i64::from(id));
        Self {
            tags: placement
                .copy_to_device(&pairs.iter().map(|pair| i64::from(pair.tag)).collect::<Vec<_>>()),
            label_positions: placement.copy_to_device(&label_positions.collect::<Vec<_>>()),
            labels: placement.copy_to_device(&labels.collect::<Vec<_>>()),
            decoder_input,
        }
    }
}
