//! Sentences of subwords as padded tensors.

use hiero_neural::{END, Id, PAD, Pair, Tag};
use tch::Tensor;

use crate::device::Placement;

fn padded(rows: Vec<Vec<Id>>, placement: Placement) -> Tensor {
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let padded =
        rows.iter().flat_map(|row| (0..width).map(|at| i64::from(*row.get(at).unwrap_or(&PAD))));
    placement.upload(&padded.collect::<Vec<_>>()).view([rows.len() as i64, -1])
}

/// The encoder's input for sentences, each with the tag of the language to translate it into.
pub fn encoder_input<'a>(
    sentences: impl Iterator<Item = (&'a [Id], Id)>,
    place: Tag,
    placement: Placement,
) -> Tensor {
    padded(sentences.map(|(ids, tag)| place.encoder_input(ids, tag)).collect(), placement)
}

/// The decoder's side of some pairs.
pub struct Batch {
    /// What it reads.
    pub given: Tensor,
    pub tags: Tensor,
    /// The places in `given`, as one row, that are not padding.
    pub real: Tensor,
    /// What it should predict at each of those.
    pub expected: Tensor,
}

impl Batch {
    pub fn new(pairs: &[Pair], place: Tag, placement: Placement) -> Self {
        let given = padded(
            pairs
                .iter()
                .map(|pair| [&[place.first_decoder_input(pair.tag)], pair.target].concat())
                .collect(),
            placement,
        );
        let starts = (0..).step_by(given.size()[1] as usize);
        let real = pairs
            .iter()
            .zip(starts)
            .flat_map(|(pair, start): (_, i64)| start..=start + pair.target.len() as i64);
        let expected =
            pairs.iter().flat_map(|pair| pair.target.iter().chain([&END])).map(|&id| i64::from(id));
        Self {
            tags: placement
                .upload(&pairs.iter().map(|pair| i64::from(pair.tag)).collect::<Vec<_>>()),
            real: placement.upload(&real.collect::<Vec<_>>()),
            expected: placement.upload(&expected.collect::<Vec<_>>()),
            given,
        }
    }
}
