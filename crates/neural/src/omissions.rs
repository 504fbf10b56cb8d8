//! Passes over the hypotheses that leave out a word, such as a negation.
//!
//! A hypothesis *omits* a source word if the corpus seldom drops that word, and the hypothesis has
//! none of its renderings. Inserting the missing word reads badly, and would negate the `impossible`
//! that translates `not possible`. So an omission only counts against a hypothesis.

use itertools::Itertools;

use crate::beam::{BeamSearch, Hypothesis};
use crate::renderings::distinct_words;
use crate::text::direction::Direction;
use crate::text::source::Segment;

/// What an omitted word costs, as a log probability.
const OMISSION_COST: f32 = 4.0;

/// Removes those of the sorted `hypotheses` of `segment` that come before the one that is best once
/// omissions are counted. The others keep their scores, and so their order.
pub(crate) fn remove_omitting(
    hypotheses: &mut Vec<Hypothesis>,
    segment: &Segment,
    direction: &Direction,
    search: BeamSearch,
) {
    let Some(table) = direction.renderings(&segment.subwords) else { return };
    let wanted = segment.free_words.iter().filter_map(|word| table.of(word)).unique().collect_vec();
    let cost = |hypothesis: &Hypothesis| {
        let words = distinct_words(&direction.vocabulary().decode(&hypothesis.ids));
        let is_present = |rendering: &&str| words.iter().any(|word| word == rendering);
        let omitted = wanted.iter().filter(|renderings| !renderings.iter().any(is_present)).count();
        let log_probability = hypothesis.log_probability - OMISSION_COST * omitted as f32;
        -search.score(log_probability, hypothesis.ids.len() + 1)
    };
    let best = hypotheses.iter().map(cost).position_min_by(f32::total_cmp);
    hypotheses.drain(..best.unwrap_or(0));
}
