//! Finds the rules that one occurrence of a phrase or a word gives, without enumerating the other
//! rules of its sentence pair. They have the counts that `enumeration` gives them.
//!
//! A source side's words are either *contiguous*, as in `das buch` and `[X,1] das buch [X,2]`, or
//! it has an *inner gap*, as `hat [X,1] gelesen` does. All sides with the same contiguous words are
//! found together.
//!
//! A rule's *placement* is where its words lie. `das [X,1]` is extracted once for each width of its
//! gap, and those extractions are summed into one [`PlacedRule`].

use crate::enumeration::{
    GapChoice, MAX_GAPPED_SOURCE_SYMBOLS, Placement, find_gap_choices, share,
};
use crate::phrase_pairs::{
    AlignedPair, MAX_INITIAL_SOURCE_WORDS, MAX_TARGET_WORDS, PhrasePair, Span,
};
use crate::rule::COUNT_UNIT;

/// All the extractions of a rule with one placement.
#[derive(Clone, Copy)]
pub(crate) struct PlacedRule {
    pub placement: Placement,
    /// The sum of their fractional counts, in fixed point.
    pub count: u64,
    pub extractions: u32,
}

/// Buffers that serve for one occurrence after another.
#[derive(Default)]
pub(crate) struct OccurrenceRules {
    /// The caller loads the sentence pair's alignment.
    pub pair: AlignedPair,
    /// The result of the last search.
    pub found: Vec<PlacedRule>,
    choices: Vec<GapChoice>,
}

#[inline]
fn add(found: &mut Vec<PlacedRule>, placement: Placement, count: u64) {
    match found.iter_mut().find(|rule| rule.placement == placement) {
        Some(rule) => (rule.count, rule.extractions) = (rule.count + count, rule.extractions + 1),
        None => found.push(PlacedRule { placement, count, extractions: 1 }),
    }
}

impl OccurrenceRules {
    /// Finds the rules whose source words are exactly `words`, which must be few enough for a
    /// phrase.
    pub fn find_contiguous(&mut self, words: Span, max_gaps: usize) {
        let Self { pair, found, choices } = self;
        found.clear();
        // Gaps follow the target words, so the words alone must be consistent with the alignment.
        let Some(target) = pair.translation_of(words) else { return };
        if target.len() > MAX_TARGET_WORDS {
            return;
        }
        let may_have_gap = max_gaps > 0 && words.len() < MAX_GAPPED_SOURCE_SYMBOLS;
        let window = if may_have_gap { pair.reach_right(words, target) } else { target };
        pair.find_tight_pairs(window);
        let widest = pair.widest_target(target);
        for end in target.end..=window.end {
            let longest = pair.tight_pairs_ending_at(end).last();
            let Some(tight) = longest.filter(|it| it.target.start == target.start) else {
                continue;
            };
            let source = tight.source.hull(words);
            if source.len() > MAX_INITIAL_SOURCE_WORDS {
                continue;
            }
            for start in widest.start..=target.start {
                let initial = PhrasePair { source, target: Span { start, end } };
                find_gap_choices(pair, initial, target.start, max_gaps, choices);
                for &choice in choices.iter() {
                    let [first, second] = choice.gaps;
                    if source.len() - first.len() - second.len() == words.len() {
                        let placement = Placement::new(initial, choice);
                        if placement.extent == words {
                            add(found, placement, share(choices));
                        }
                    }
                }
            }
        }
        // An initial phrase that ends in an unaligned target word gives no rule but itself.
        for start in widest.start..=target.start {
            for end in target.end + 1..=widest.end.min(start + MAX_TARGET_WORDS) {
                let (target_words, gaps) = (Span { start, end }, [Span::NONE; _]);
                let placement = Placement { extent: words, target_words, gaps };
                found.push(PlacedRule { placement, count: COUNT_UNIT, extractions: 1 });
            }
        }
    }

    /// Finds the rules with an inner gap that have the source word at `anchor`, and whose other
    /// words are all at positions that `may_join` accepts.
    pub fn find_with_inner_gap(
        &mut self,
        anchor: u8,
        may_join: impl Fn(u8) -> bool,
        max_gaps: usize,
    ) {
        let Self { pair, found, choices } = self;
        found.clear();
        let window = pair.window_around(anchor);
        if max_gaps == 0 || window.is_none() {
            return;
        }
        pair.find_tight_pairs(window);
        let may_be_word = |position: u8| position == anchor || may_join(position);
        // The anchor's own translation must be among the target words, and a gap must follow them.
        let min_end = pair.links_of(anchor).last().map_or(0, |link| link.target + 2);
        for tight in
            pair.tight_pairs(Span { start: window.start.max(min_end.max(1) - 1), ..window })
        {
            // The source of the first target word is always a word of the rule.
            let first_word = pair.sources_of(tight.target.start).start;
            if !may_be_word(first_word) || !pair.widest_source(tight.source).contains(anchor) {
                continue;
            }
            pair.for_each_initial_source(tight.source, |source| {
                // An inner gap needs words on both its sides. At most one edge is then a gap.
                let has_edge_word = may_be_word(source.start) || may_be_word(source.end - 1);
                if source.len() < 3 || !source.contains(anchor) || !has_edge_word {
                    return;
                }
                for start in pair.widest_target(tight.target).start..=tight.target.start {
                    let initial = PhrasePair { source, target: Span { start, ..tight.target } };
                    find_gap_choices(pair, initial, tight.target.start, max_gaps, choices);
                    let is_inner = |gap: &Span| {
                        !gap.is_none() && source.start < gap.start && gap.end < source.end
                    };
                    for &choice in choices.iter().filter(|it| it.gaps.iter().any(is_inner)) {
                        let placement = Placement::new(initial, choice);
                        let mut extent = placement.extent.start..placement.extent.end;
                        if placement.has_word_at(anchor)
                            && extent.all(|at| !placement.has_word_at(at) || may_be_word(at))
                        {
                            add(found, placement, share(choices));
                        }
                    }
                }
            });
        }
    }
}
