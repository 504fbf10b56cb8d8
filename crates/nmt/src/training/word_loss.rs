//! The word-level contrastive loss.
//!
//! A *word* here is one side of a word link, and its encoding is the mean of its subwords' states.
//! Each word must find the other side of its link among all the words of its pair.

use hiero_neural::recipe::Objective;
use hiero_neural::{Example, TagPosition};
use itertools::Itertools;
use tch::{Kind, Tensor};

use crate::placement::Placement;

/// The similarity of a word to itself and to padding. Its probability is exactly 0.
const MASKED: f64 = -1e4;

/// The loss of `examples`, summed over their links. `states` has the encodings of their sources,
/// and then those of their targets.
pub fn word_contrastive(
    states: &Tensor,
    examples: &[Example],
    tag_position: TagPosition,
    placement: Placement,
) -> Tensor {
    let links =
        examples.iter().map(|it| it.linked_positions(tag_position).collect_vec()).collect_vec();
    let most = links.iter().map(Vec::len).max().unwrap_or(0);
    // For each row of `states`, where each of its words starts and ends. Padding is empty.
    let bounds = (0..2).cartesian_product(&links).flat_map(|(side, links)| {
        let words = (0..most).map(move |at| links.get(at).map_or(0..0, |link| link[side].clone()));
        words.flat_map(|word| [word.start as i64, word.end as i64])
    });
    let most = most as i64;
    let bounds = placement.copy_to_device(&bounds.collect_vec()).view([-1, most, 2]);
    let (starts, ends) = (bounds.narrow(2, 0, 1), bounds.narrow(2, 1, 1));
    let positions = Tensor::arange(states.size()[1], (Kind::Int64, placement.device));
    let is_member = positions.ge_tensor(&starts).logical_and(&positions.lt_tensor(&ends));
    // Each pair gets one row: the words of its source, and then those of its target.
    let side_by_side = |rows: Tensor| Tensor::cat(&rows.chunk(2, 0), 1);
    let sums = side_by_side(is_member.to_kind(states.kind()).bmm(states));
    let is_padding = side_by_side(starts.eq_tensor(&ends));
    let words = &sums / sums.norm_scalaropt_dim(2, [2], true).clamp_min(1e-8);

    let itself = Tensor::eye(2 * most, (Kind::Bool, placement.device));
    let similarities = words.bmm(&words.transpose(1, 2)) / Objective::WORD_CONTRASTIVE_TEMPERATURE;
    let log_probabilities = similarities
        .masked_fill(&itself.logical_or(&is_padding.transpose(1, 2)), MASKED)
        .log_softmax(2, Kind::Float)
        .masked_fill(&is_padding, 0.0);
    (log_probabilities.diagonal(most, 1, 2) + log_probabilities.diagonal(-most, 1, 2)).sum(None)
        / -2.0
}
