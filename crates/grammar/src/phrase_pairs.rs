//! Phrase extraction (Och and Ney 2004): the phrase pairs of one sentence pair that are consistent
//! with its alignment.
//!
//! A phrase pair is consistent if it contains a link, and no link has only one end inside it. It is
//! tight if its first and last words on both sides are aligned. An initial phrase is a tight pair
//! that is extended over any number of the unaligned words next to it, possibly none.
//!
//! For `er geht ja` / `he goes` with the links 0-0 and 1-1, the tight pairs are `er / he`,
//! `geht / goes` and `er geht / he goes`. The last two also give initial phrases that end in `ja`.

use std::ops::Range;

use hiero_align::Link;
use hiero_corpus::WordId;

use crate::orientation::Orientation;

/// The most source words of an initial phrase.
const MAX_INITIAL_SOURCE_WORDS: usize = 10;
/// The most target words of a rule. An initial phrase may have more, since gaps replace some.
pub(crate) const MAX_TARGET_WORDS: usize = 10;

/// A span of the source sentence and a span of the target sentence.
#[derive(Clone)]
pub(crate) struct PhrasePair {
    pub source: Range<usize>,
    pub target: Range<usize>,
}

/// A sentence pair with its alignment and its tight phrase pairs.
pub(crate) struct AlignedPair<'a> {
    pub source: &'a [WordId],
    pub target: &'a [WordId],
    /// For each source word, its links in the order of their target positions.
    pub source_links: Vec<&'a [Link]>,
    /// For each target word, the smallest source span that contains all the words linked to it.
    linked_spans: Vec<Range<usize>>,
    /// The tight pairs, indexed by the end of their target span.
    tight_pairs: Vec<Vec<PhrasePair>>,
}

/// Whether a target word is unaligned, given its entry in [`AlignedPair::linked_spans`].
#[inline]
fn is_unaligned(linked_span: &Range<usize>) -> bool {
    linked_span.end == 0
}

impl<'a> AlignedPair<'a> {
    /// `links` must be sorted, and lie within the two sentences.
    pub fn new(source: &'a [WordId], target: &'a [WordId], links: &'a [Link]) -> Self {
        let mut pair = Self {
            source,
            target,
            source_links: vec![&[]; source.len()],
            linked_spans: vec![0..0; target.len()],
            tight_pairs: vec![Vec::new(); target.len() + 1],
        };
        for word_links in links.chunk_by(|a, b| a.source == b.source) {
            let position = usize::from(word_links[0].source);
            pair.source_links[position] = word_links;
            for link in word_links {
                let span = &mut pair.linked_spans[usize::from(link.target)];
                let start = if is_unaligned(span) { position } else { span.start };
                *span = start..position + 1;
            }
        }
        pair.find_tight_pairs();
        pair
    }

    fn find_tight_pairs(&mut self) {
        for start in (0..self.source.len()).filter(|&start| !self.source_links[start].is_empty()) {
            let (mut first_target, mut last_target) = (usize::MAX, 0);
            for end in start + 1..=self.source.len().min(start + MAX_INITIAL_SOURCE_WORDS) {
                let links = self.source_links[end - 1];
                let (Some(first), Some(last)) = (links.first(), links.last()) else { continue };
                first_target = first_target.min(first.target.into());
                last_target = last_target.max(last.target.into());
                let is_consistent = |linked: &Range<usize>| {
                    is_unaligned(linked) || (start <= linked.start && linked.end <= end)
                };
                if self.linked_spans[first_target..=last_target].iter().all(is_consistent) {
                    let target = first_target..last_target + 1;
                    self.tight_pairs[target.end].push(PhrasePair { source: start..end, target });
                }
            }
        }
    }

    pub fn tight_pairs(&self) -> impl Iterator<Item = &PhrasePair> {
        self.tight_pairs.iter().flatten()
    }

    #[inline]
    pub fn tight_pairs_ending_at(&self, target_end: usize) -> &[PhrasePair] {
        &self.tight_pairs[target_end]
    }

    /// Visits `tight` itself, and each extension of it over the unaligned words next to it.
    pub fn for_each_initial_phrase(&self, tight: &PhrasePair, mut visit: impl FnMut(&PhrasePair)) {
        let PhrasePair { source, target } = tight;
        let has_no_links = |links: &&&[Link]| links.is_empty();
        let min_start = source.start
            - self.source_links[..source.start].iter().rev().take_while(has_no_links).count();
        let max_end =
            source.end + self.source_links[source.end..].iter().take_while(has_no_links).count();
        // No rule has more target words than the limit, so a longer extension would give none.
        let min_target_start = self
            .skip_unaligned_before(target.start)
            .max(target.start.saturating_sub(MAX_TARGET_WORDS));
        let following = self.linked_spans[target.end..].iter().take(MAX_TARGET_WORDS);
        let max_target_end = target.end + following.take_while(|span| is_unaligned(span)).count();
        for start in min_start..=source.start {
            for end in source.end..=max_end.min(start + MAX_INITIAL_SOURCE_WORDS) {
                for target_start in min_target_start..=target.start {
                    for target_end in target.end..=max_target_end {
                        visit(&PhrasePair { source: start..end, target: target_start..target_end });
                    }
                }
            }
        }
    }

    /// Moves a target `position` to the left over all the unaligned words just before it.
    pub fn skip_unaligned_before(&self, position: usize) -> usize {
        self.linked_spans[..position]
            .iter()
            .rposition(|span| !is_unaligned(span))
            .map_or(0, |aligned| aligned + 1)
    }

    /// The orientation of a rule whose source words lie in `source_words`, and whose target begins
    /// at `target_start`. Its neighbours are the nearest aligned source words on each side, and a
    /// word counts as translated at the position of its first link.
    pub fn orientation(&self, source_words: &Range<usize>, target_start: usize) -> Orientation {
        let first_target = |links: &&[Link]| links.first().map(|link| usize::from(link.target));
        let left = self.source_links[..source_words.start].iter().rev().find_map(first_target);
        let right = self.source_links[source_words.end..].iter().find_map(first_target);
        let is_untranslated = |&position: &usize| position >= target_start;
        Orientation::of(left.filter(is_untranslated), right.filter(is_untranslated))
    }
}
