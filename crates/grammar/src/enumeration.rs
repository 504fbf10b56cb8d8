//! Enumerates the rules of one aligned sentence pair, as in Chiang (2005) but only those in target
//! normalized form.
//!
//! A *tight pair* is a phrase pair that is consistent with the alignment, and whose edge words are
//! all aligned. An *initial phrase* is a tight pair, extended over zero or more of the unaligned
//! words next to it.
//!
//! A rule is an initial phrase in which up to two smaller phrase pairs are replaced by gaps.
//! - In the target, the gaps are adjacent and reach the end of the initial phrase. At least one
//!   aligned word is left before them.
//! - In the source, two gaps are never adjacent.
//! - A gap is a tight pair. It may also cover unaligned target words just before that pair.
//!
//! The initial phrase `hat es gelesen / has read it` gives the phrase itself and
//! `hat [X,1] gelesen → has read [X,1]`, among others. It does not give
//! `hat es [X,1] → has [X,1] it`, where a target word follows the gap.
//!
//! Each initial phrase divides a count of 1 equally among its rules.

use hiero_corpus::WordId;
use smallvec::SmallVec;

use crate::key::{self, GAP};
use crate::orientation::{Boundary, BoundaryCounts, Orientation};
use crate::per_side::PerSide;
use crate::phrase_pairs::{AlignedPair, MAX_TARGET_WORDS, PhrasePair, Span};
use crate::rule::{COUNT_UNIT, MAX_GAPS};

/// The most source words of a rule without gaps.
pub(crate) const MAX_PHRASE_SOURCE_WORDS: u8 = 7;
/// The most source symbols, words and gaps together, of a rule with gaps.
pub(crate) const MAX_GAPPED_SOURCE_SYMBOLS: u8 = 5;

/// The words of a sentence pair.
pub(crate) type Words<'a> = PerSide<&'a [WordId]>;

/// Receives the occurrences of rules.
pub(crate) trait RuleSink {
    /// The buffer to which the next rule is appended as a key: its encoding as bytes.
    fn key_buffer(&mut self) -> &mut Vec<u8>;

    /// Records an occurrence of the rule whose key has just been appended. `count` is its share of
    /// its initial phrase's count, where [`COUNT_UNIT`] is 1.
    fn add_occurrence(&mut self, count: u64, orientation: Orientation);
}

/// The gaps that turn an initial phrase into one of its rules.
#[derive(Clone, Copy)]
pub(crate) struct GapChoice {
    /// The position in the target sentence at which the rule's words end and its gaps begin.
    pub target_words_end: u8,
    /// The source span of each gap, in target order, padded with [`Span::NONE`].
    pub gaps: [Span; MAX_GAPS],
}

/// Where a rule lies in a sentence pair. It does not say how far a gap at an edge reaches, so the
/// rules of several initial phrases may have one placement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Placement {
    /// From the rule's first source word to its last.
    pub extent: Span,
    pub target_words: Span,
    /// The gaps in target order, padded with [`Span::NONE`]. One at an edge is cut to the one word
    /// next to `extent`.
    pub gaps: [Span; MAX_GAPS],
}

impl Placement {
    #[inline]
    pub fn new(initial: PhrasePair, choice: GapChoice) -> Self {
        let mut extent = initial.source;
        let gaps = choice.gaps.map(|gap| {
            if gap.start == initial.source.start {
                extent.start = gap.end;
                Span::at(gap.end - 1)
            } else if gap.end == initial.source.end {
                extent.end = gap.start;
                Span::at(gap.start)
            } else {
                gap
            }
        });
        let target_words = Span { start: initial.target.start, end: choice.target_words_end };
        Self { extent, target_words, gaps }
    }

    /// Whether the source word at `position` is one of the rule's words.
    #[inline]
    pub fn has_word_at(&self, position: u8) -> bool {
        self.extent.contains(position) && !self.gaps.iter().any(|gap| gap.contains(position))
    }

    /// Appends the rule's key, without its links, to `key`. Returns the links.
    #[inline]
    pub fn write_key(&self, pair: &AlignedPair, words: Words, key: &mut Vec<u8>) -> PackedLinks {
        let [first, second] = self.gaps;
        let source = self.extent.hull(first).hull(second);
        let (mut position, mut symbol_index) = (source.start, 0);
        let mut links = PackedLinks::new();
        while position < source.end {
            if let Some(gap) = self.gaps.iter().find(|gap| gap.start == position) {
                key.push(GAP);
                position = gap.end;
            } else {
                key::push_word(key, words.source[usize::from(position)]);
                for link in pair.links_of(position) {
                    let target = link.target - self.target_words.start;
                    links.push(key::pack_link(symbol_index, target.into()));
                }
                position += 1;
            }
            symbol_index += 1;
        }
        let gap_count = usize::from(!first.is_none()) + usize::from(!second.is_none());
        let swapped = !second.is_none() && second.start < first.start;
        let target_words = words.target[self.target_words.range()].iter().copied();
        key::push_target(key, target_words, gap_count, swapped);
        links
    }

    #[inline]
    pub fn orientation(&self, pair: &AlignedPair) -> Orientation {
        pair.orientation(self.extent, self.target_words.start)
    }
}

/// A rule's links, each from [`key::pack_link`].
pub(crate) type PackedLinks = SmallVec<[u8; 16]>;

/// Gives every rule of `pair` to `sink`. All its tight pairs must have been found.
pub(crate) fn enumerate_rules(
    pair: &AlignedPair,
    words: Words,
    max_gaps: usize,
    sink: &mut impl RuleSink,
) {
    let mut choices = Vec::new();
    for tight in pair.tight_pairs(pair.whole_target()) {
        pair.for_each_initial_phrase(tight, |initial| {
            find_gap_choices(pair, initial, tight.target.start, max_gaps, &mut choices);
            for &choice in &choices {
                let (placement, key) = (Placement::new(initial, choice), sink.key_buffer());
                let links = placement.write_key(pair, words, key);
                key.extend_from_slice(&links);
                sink.add_occurrence(share(&choices), placement.orientation(pair));
            }
        });
    }
}

/// The count that an initial phrase gives to each of its `choices`, of which it must have one.
#[inline]
pub(crate) fn share(choices: &[GapChoice]) -> u64 {
    u64::from(COUNT_UNIT as u32 / choices.len() as u32)
}

#[inline]
fn is_phrase(initial: PhrasePair) -> bool {
    initial.source.len() <= MAX_PHRASE_SOURCE_WORDS && initial.target.len() <= MAX_TARGET_WORDS
}

/// Fills `choices` with each way to cut none, one or two gaps from `initial`. No gap may cover the
/// target position `first_aligned`, so that the rule keeps an aligned word.
#[inline]
pub(crate) fn find_gap_choices(
    pair: &AlignedPair,
    initial: PhrasePair,
    first_aligned: u8,
    max_gaps: usize,
    choices: &mut Vec<GapChoice>,
) {
    choices.clear();
    if is_phrase(initial) {
        choices.push(GapChoice { target_words_end: initial.target.end, gaps: [Span::NONE; _] });
    }
    // A gap ends in an aligned word.
    if max_gaps == 0 || pair.sources_of(initial.target.end - 1).is_none() {
        return;
    }
    let gaps_ending_at = |target_end: u8| {
        let gaps = pair.tight_pairs_ending_at(target_end).iter();
        gaps.take_while(|gap| gap.target.start > first_aligned)
    };
    let mut add_choices = |first: &PhrasePair, second_source: Span| {
        let removed_symbols = first.source.len() - 1 + second_source.len().saturating_sub(1);
        if initial.source.len() - removed_symbols <= MAX_GAPPED_SOURCE_SYMBOLS {
            // The unaligned target words before the first gap may go to the gap or stay words of
            // the rule. Each place to divide them gives one rule.
            let min_end = pair.skip_unaligned_before(first.target.start);
            let max_end = first.target.start.min(initial.target.start + MAX_TARGET_WORDS);
            for target_words_end in min_end..max_end + 1 {
                choices.push(GapChoice { target_words_end, gaps: [first.source, second_source] });
            }
        }
    };
    for last in gaps_ending_at(initial.target.end) {
        add_choices(last, Span::NONE);
        if max_gaps >= 2 {
            for first in gaps_ending_at(pair.skip_unaligned_before(last.target.start)) {
                let has_word_between =
                    first.source.end < last.source.start || last.source.end < first.source.start;
                if has_word_between {
                    add_choices(first, last.source);
                }
            }
        }
    }
}

/// Adds to `boundaries`, for each source position, the orientations of the rules without gaps that
/// have it at or beside an edge. All the tight pairs of `pair` must have been found.
pub(crate) fn count_boundaries(pair: &AlignedPair, boundaries: &mut [BoundaryCounts]) {
    for tight in pair.tight_pairs(pair.whole_target()) {
        if tight.source.len() > MAX_PHRASE_SOURCE_WORDS {
            continue;
        }
        // Unaligned words at a phrase's edges do not change its orientation.
        let orientation = pair.orientation(tight.source, tight.target.start);
        pair.for_each_initial_phrase(tight, |phrase| {
            let (start, end) = (usize::from(phrase.source.start), usize::from(phrase.source.end));
            for (boundary, position) in [
                (Boundary::Before, start.wrapping_sub(1)),
                (Boundary::First, start),
                (Boundary::Last, end - 1),
                (Boundary::After, end),
            ] {
                if let Some(counts) = boundaries.get_mut(position).filter(|_| is_phrase(phrase)) {
                    counts[boundary as usize].increment(orientation);
                }
            }
        });
    }
}
