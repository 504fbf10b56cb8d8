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

use std::ops::Range;

use smallvec::SmallVec;

use crate::key::{self, GAP};
use crate::orientation::{Boundary, BoundaryCounts, Orientation};
use crate::phrase_pairs::{AlignedPair, MAX_TARGET_WORDS, PhrasePair};
use crate::rule::{COUNT_UNIT, MAX_GAPS};

/// The most source words of a rule without gaps.
const MAX_PHRASE_SOURCE_WORDS: usize = 7;
/// The most source symbols, words and gaps together, of a rule with gaps.
const MAX_GAPPED_SOURCE_SYMBOLS: usize = 5;

/// Receives the occurrences of rules.
pub(crate) trait RuleSink {
    /// The buffer to which the next rule is appended as a key: its encoding as bytes.
    fn key_buffer(&mut self) -> &mut Vec<u8>;

    /// Records an occurrence of the rule whose key has just been appended. `count` is its share of
    /// its initial phrase's count, where [`COUNT_UNIT`] is 1.
    fn add_occurrence(&mut self, count: u64, orientation: Orientation);
}

/// The gaps that turn an initial phrase into one of its rules.
struct GapChoice {
    /// The position in the target sentence at which the rule's words end and its gaps begin.
    target_words_end: usize,
    /// The source span of each gap, in target order, padded with [`NO_GAP`].
    gaps: [Range<usize>; MAX_GAPS],
}

const NO_GAP: Range<usize> = 0..0;

/// Gives every rule of `pair` to `sink`. Returns, for each source position, the orientations of the
/// rules without gaps that have it at or beside an edge.
pub(crate) fn enumerate_rules(
    pair: &AlignedPair,
    max_gaps: usize,
    sink: &mut impl RuleSink,
) -> Vec<BoundaryCounts> {
    let mut boundaries = vec![BoundaryCounts::default(); pair.source.len()];
    let mut choices = Vec::new();
    for tight in pair.tight_pairs() {
        pair.for_each_initial_phrase(tight, |initial| {
            choices.clear();
            if initial.source.len() <= MAX_PHRASE_SOURCE_WORDS
                && initial.target.len() <= MAX_TARGET_WORDS
            {
                choices.push(GapChoice {
                    target_words_end: initial.target.end,
                    gaps: [NO_GAP; MAX_GAPS],
                });
                count_boundaries(pair, initial, &mut boundaries);
            }
            find_gap_choices(pair, initial, tight.target.start, max_gaps, &mut choices);
            for choice in &choices {
                emit_rule(pair, initial, choice, COUNT_UNIT / choices.len() as u64, sink);
            }
        });
    }
    boundaries
}

/// Adds to `choices` each way to cut one or two gaps from `initial`. No gap may cover the target
/// position `first_aligned`, so that the rule keeps an aligned word.
fn find_gap_choices(
    pair: &AlignedPair,
    initial: &PhrasePair,
    first_aligned: usize,
    max_gaps: usize,
    choices: &mut Vec<GapChoice>,
) {
    let gaps_ending_at = |target_end: usize| {
        pair.tight_pairs_ending_at(target_end).iter().filter(|gap| gap.target.start > first_aligned)
    };
    let mut add_choices = |first: &PhrasePair, second_source: &Range<usize>| {
        let removed_symbols = first.source.len() - 1 + second_source.len().saturating_sub(1);
        if initial.source.len() - removed_symbols <= MAX_GAPPED_SOURCE_SYMBOLS {
            // The unaligned target words before the first gap may go to the gap or stay words of
            // the rule. Each place to divide them gives one rule.
            let min_end = pair.skip_unaligned_before(first.target.start);
            let max_end = first.target.start.min(initial.target.start + MAX_TARGET_WORDS);
            choices.extend((min_end..=max_end).map(|target_words_end| GapChoice {
                target_words_end,
                gaps: [first.source.clone(), second_source.clone()],
            }));
        }
    };
    for last in gaps_ending_at(initial.target.end).filter(|_| max_gaps >= 1) {
        add_choices(last, &NO_GAP);
        let first_end = pair.skip_unaligned_before(last.target.start);
        for first in gaps_ending_at(first_end).filter(|_| max_gaps >= 2) {
            let has_word_between =
                first.source.end < last.source.start || last.source.end < first.source.start;
            if has_word_between {
                add_choices(first, &last.source);
            }
        }
    }
}

/// Encodes the rule that `choice` makes of `initial`, and gives it to `sink`.
fn emit_rule(
    pair: &AlignedPair,
    initial: &PhrasePair,
    choice: &GapChoice,
    count: u64,
    sink: &mut impl RuleSink,
) {
    let target_start = initial.target.start;
    let mut links = SmallVec::<[u8; 32]>::new();
    // The span from the rule's first source word to its last, which decides its orientation.
    let mut source_words: Option<Range<usize>> = None;
    let key = sink.key_buffer();
    let (mut position, mut symbol_index) = (initial.source.start, 0);
    while position < initial.source.end {
        if let Some(gap) = choice.gaps.iter().find(|gap| gap.contains(&position)) {
            key.push(GAP);
            position = gap.end;
        } else {
            key.extend(key::word_bytes(pair.source[position]));
            let targets = pair.source_links[position].iter().map(|link| usize::from(link.target));
            links.extend(targets.map(|target| key::pack_link(symbol_index, target - target_start)));
            source_words = Some(source_words.map_or(position, |words| words.start)..position + 1);
            position += 1;
        }
        symbol_index += 1;
    }
    let [first, second] = &choice.gaps;
    let gap_count = usize::from(*first != NO_GAP) + usize::from(*second != NO_GAP);
    let swapped = *second != NO_GAP && second.start < first.start;
    let target_words = pair.target[target_start..choice.target_words_end].iter().copied();
    key::push_target(key, target_words, gap_count, swapped);
    key.extend_from_slice(&links);
    let source_words = source_words.expect("an aligned word is left");
    sink.add_occurrence(count, pair.orientation(&source_words, target_start));
}

/// Counts the orientation of `phrase` for the source words at its four boundaries.
fn count_boundaries(pair: &AlignedPair, phrase: &PhrasePair, boundaries: &mut [BoundaryCounts]) {
    let Range { start, end } = phrase.source;
    let orientation = pair.orientation(&phrase.source, phrase.target.start);
    for (boundary, position) in [
        (Boundary::Before, start.wrapping_sub(1)),
        (Boundary::First, start),
        (Boundary::Last, end - 1),
        (Boundary::After, end),
    ] {
        if let Some(counts) = boundaries.get_mut(position) {
            counts[boundary as usize].increment(orientation);
        }
    }
}
