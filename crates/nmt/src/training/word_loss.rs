//! The word-level contrastive loss, by the formula of [`Objective::WORD_ATTRACTION`].
//!
//! The encoder's state at each position of a pair must find its *partners* among the pair's other
//! states. Those are the other side of its word link, or the whole other sentence if it has no link.
//! The states of the *hub*, the language that all others are paired with, get no gradient. A pair
//! with no link at all is left out.

use hiero_neural::recipe::Objective;
use hiero_neural::{Example, SubwordId, TagPosition};
use itertools::Itertools;
use tch::{Kind, Tensor};

use crate::placement::Placement;

/// The score of a position that does not count. Its probability is exactly 0.
const MASKED: f64 = -1e4;
/// In place of a link's number: a position that has no link, and one that is padding.
const UNLINKED: i64 = -1;
const PADDING: i64 = -2;

/// The loss of `examples`, summed over their positions. `states` has the encodings of their sources,
/// and then those of their targets.
pub fn word_contrastive(
    states: &Tensor,
    examples: &[Example],
    (tag_position, hub): (TagPosition, Option<SubwordId>),
    placement: Placement,
) -> Tensor {
    // Each pair gets one row: the positions of its source, and then those of its target.
    let (length, states) = (states.size()[1], Tensor::cat(&states.chunk(2, 0), 1));
    let links = examples.iter().flat_map(|it| it.link_numbers(tag_position)).flat_map(|side| {
        let numbers = side.into_iter().map(|link| link.map_or(UNLINKED, |number| number as i64));
        numbers.pad_using(length as usize, |_| PADDING)
    });
    let links = placement.copy_to_device(&links.collect_vec()).view([-1, 2 * length, 1]);
    let is_hub = examples.iter().flat_map(|it| it.sides_in(hub)).map(i64::from).collect_vec();
    let is_hub = placement.copy_to_device(&is_hub).view([-1, 2, 1]).expand([-1, 2, length], false);
    let states = states.detach().where_self(&is_hub.reshape([-1, 2 * length, 1]).ne(0), &states);

    let states = &states / states.norm_scalaropt_dim(2, [2], true).clamp_min(1e-8);
    let scores =
        (states.bmm(&states.transpose(1, 2)) - 1.0) / Objective::WORD_CONTRASTIVE_TEMPERATURE;
    let is_target = Tensor::arange(2 * length, (Kind::Int64, placement.device)).ge(length);
    let is_across = is_target.unsqueeze(1).ne_tensor(&is_target);
    let shares_link = links.eq_tensor(&links.transpose(1, 2)).logical_and(&links.ge(0));
    let is_partner = is_across.logical_and(&shares_link.logical_or(&links.eq(UNLINKED)));
    let itself = Tensor::eye(2 * length, (Kind::Bool, placement.device));
    let is_ignored = (shares_link.logical_and(&is_across.logical_not()))
        .logical_or(&itself)
        .logical_or(&links.eq(PADDING).transpose(1, 2));
    let scores = scores.masked_fill(&is_ignored, MASKED);
    let of_all = scores.logsumexp([2], true);
    let of_partners = scores.masked_fill(&is_partner.logical_not(), MASKED).logsumexp([2], true);
    let losses = of_all - of_partners * (1.0 + Objective::WORD_ATTRACTION);
    let has_no_links = examples.iter().map(|it| i64::from(it.links.is_empty())).collect_vec();
    let has_no_links = placement.copy_to_device(&has_no_links).view([-1, 1, 1]).ne(0);
    losses.masked_fill(&links.eq(PADDING).logical_or(&has_no_links), 0.0).sum(None) / 2.0
}
