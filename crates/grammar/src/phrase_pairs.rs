//! Phrase extraction (Och and Ney 2004): the phrase pairs of one sentence pair that are consistent
//! with its alignment.
//!
//! A phrase pair is consistent if it contains a link, and no link has only one end inside it. It is
//! tight if its first and last words on both sides are aligned. An initial phrase is a tight pair
//! that is extended over any number of the unaligned words next to it, possibly none.
//!
//! For `er geht ja` / `he goes` with the links 0-0 and 1-1, the tight pairs are `er / he`,
//! `geht / goes` and `er geht / he goes`. The last two also give initial phrases that end in `ja`.
//!
//! A training sentence has at most 200 words, so a position is a byte, and an array of
//! [`POSITIONS`] entries can be indexed by one without a check.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use hiero_align::Link;

use crate::orientation::Orientation;

/// The most source words of an initial phrase.
pub(crate) const MAX_INITIAL_SOURCE_WORDS: u8 = 10;
/// The most target words of a rule. An initial phrase may have more, since gaps replace some.
pub(crate) const MAX_TARGET_WORDS: u8 = 10;
const POSITIONS: usize = 256;

/// A [`Link`] of a training pair, in two bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ShortLink {
    pub source: u8,
    pub target: u8,
}

impl From<&Link> for ShortLink {
    fn from(link: &Link) -> Self {
        Self { source: link.source as u8, target: link.target as u8 }
    }
}

/// The positions `start..end` of a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u8,
    pub end: u8,
}

impl Span {
    /// The span that has no position, and whose [`Self::hull`] with any other is that other.
    pub const NONE: Self = Self { start: u8::MAX, end: 0 };

    #[inline]
    pub fn at(position: u8) -> Self {
        Self { start: position, end: position + 1 }
    }

    #[inline]
    pub fn len(self) -> u8 {
        self.end.saturating_sub(self.start)
    }

    #[inline]
    pub fn is_none(self) -> bool {
        self.end == 0
    }

    #[inline]
    pub fn contains(self, position: u8) -> bool {
        self.start <= position && position < self.end
    }

    /// The smallest span that contains both.
    #[inline]
    pub fn hull(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start.into()..self.end.into()
    }
}

/// A span of the source sentence and a span of the target sentence.
#[derive(Clone, Copy)]
pub(crate) struct PhrasePair {
    pub source: Span,
    pub target: Span,
}

/// The links of one sentence of a pair.
struct LinkedSentence {
    length: u8,
    /// For each word, the smallest span of the other sentence that has all the words linked to it.
    linked: [Span; POSITIONS],
    /// For each position, the number of links of the words before it.
    links_before: [u16; POSITIONS],
}

impl LinkedSentence {
    const EMPTY: Self =
        Self { length: 0, linked: [Span::NONE; POSITIONS], links_before: [0; POSITIONS] };

    #[inline]
    fn reset(&mut self, length: u8) {
        self.length = length;
        self.linked[..length.into()].fill(Span::NONE);
        self.links_before[..=length.into()].fill(0);
    }

    #[inline]
    fn add_link(&mut self, position: u8, other: u8) {
        self.linked[usize::from(position)] = self.linked(position).hull(Span::at(other));
        let count = &mut self.links_before[usize::from(position + 1)];
        *count = count.wrapping_add(1);
    }

    #[inline]
    fn accumulate_counts(&mut self) {
        let mut sum = 0u16;
        for count in &mut self.links_before[..=self.length.into()] {
            sum = sum.wrapping_add(*count);
            *count = sum;
        }
    }

    #[inline]
    fn linked(&self, position: u8) -> Span {
        self.linked[usize::from(position)]
    }

    #[inline]
    fn links_in(&self, span: Span) -> u16 {
        self.links_before[usize::from(span.end)]
            .wrapping_sub(self.links_before[usize::from(span.start)])
    }

    /// Moves `position` to the left over all the unaligned words just before it.
    #[inline]
    fn skip_unaligned_before(&self, mut position: u8) -> u8 {
        while position > 0 && self.linked(position - 1).is_none() {
            position -= 1;
        }
        position
    }

    /// Moves `position` to the right over all the unaligned words from it on.
    #[inline]
    fn skip_unaligned_from(&self, mut position: u8) -> u8 {
        while position < self.length && self.linked(position).is_none() {
            position += 1;
        }
        position
    }
}

/// The tight pairs whose target spans have one end, from the shortest up. Each has more source
/// words than the one before, which bounds their number.
#[derive(Clone, Copy)]
struct NestedPairs {
    count: u8,
    pairs: [PhrasePair; MAX_INITIAL_SOURCE_WORDS as usize + 1],
}

/// The alignment of one sentence pair, and its tight pairs. It is a buffer, which serves for one
/// pair after another.
pub(crate) struct AlignedPair {
    source: LinkedSentence,
    target: LinkedSentence,
    links: Vec<ShortLink>,
    /// Indexed by the end of the target span.
    tight_pairs: Box<[NestedPairs; POSITIONS]>,
}

impl Default for AlignedPair {
    fn default() -> Self {
        let none = PhrasePair { source: Span::NONE, target: Span::NONE };
        Self {
            source: LinkedSentence::EMPTY,
            target: LinkedSentence::EMPTY,
            links: Vec::new(),
            tight_pairs: Box::new([NestedPairs { count: 0, pairs: [none; _] }; _]),
        }
    }
}

impl AlignedPair {
    /// Loads the sorted `links` of sentences with these lengths. Links that lie outside the
    /// sentences or are out of order, which only a damaged file can have, are left out.
    #[inline]
    pub fn load(
        &mut self,
        source_length: u8,
        target_length: u8,
        links: impl IntoIterator<Item = ShortLink>,
    ) {
        self.source.reset(source_length);
        self.target.reset(target_length);
        self.links.clear();
        let mut previous = -1;
        for link @ ShortLink { source, target } in links {
            let rank = i32::from(source) << 8 | i32::from(target);
            if source < source_length && target < target_length && rank > previous {
                self.source.add_link(source, target);
                self.target.add_link(target, source);
                self.links.push(link);
                previous = rank;
            }
        }
        self.source.accumulate_counts();
        self.target.accumulate_counts();
    }

    pub fn whole_target(&self) -> Span {
        Span { start: 0, end: self.target.length }
    }

    /// The links of the source word at `position`, by their target positions.
    #[inline]
    pub fn links_of(&self, position: u8) -> &[ShortLink] {
        let bound = |position: u8| usize::from(self.source.links_before[usize::from(position)]);
        &self.links[bound(position)..bound(position + 1)]
    }

    /// The source words that the target word at `position` is linked to, as their hull.
    #[inline]
    pub fn sources_of(&self, position: u8) -> Span {
        self.target.linked(position)
    }

    /// The target span that makes a consistent pair with `source`, if there is one. Its edge words
    /// are aligned.
    #[inline]
    pub fn translation_of(&self, source: Span) -> Option<Span> {
        let linked = (source.start..source.end).map(|position| self.source.linked(position));
        let target = linked.fold(Span::NONE, Span::hull);
        // All the links of `source` lie in `target`, so equal numbers mean that it has no others.
        (!target.is_none() && self.target.links_in(target) == self.source.links_in(source))
            .then_some(target)
    }

    /// Finds the tight pairs whose target spans lie within `window`. Until the next call, only the
    /// ends within `window` may be given to [`Self::tight_pairs_ending_at`].
    #[inline]
    pub fn find_tight_pairs(&mut self, window: Span) {
        self.tight_pairs[usize::from(window.start)].count = 0;
        for end in window.start + 1..=window.end {
            let found = &mut self.tight_pairs[usize::from(end)];
            let (mut source, mut count) = (Span::NONE, 0);
            for start in
                (window.start..end).rev().filter(|_| !self.target.linked(end - 1).is_none())
            {
                let (linked, target) = (self.target.linked(start), Span { start, end });
                source = source.hull(linked);
                if source.len() > MAX_INITIAL_SOURCE_WORDS {
                    break;
                }
                // The slot is written in any case, since the test is hard to predict.
                found.pairs[count] = PhrasePair { source, target };
                let is_consistent = self.source.links_in(source) == self.target.links_in(target);
                count += usize::from(is_consistent & !linked.is_none());
            }
            found.count = count as u8;
        }
    }

    /// The shortest comes first.
    #[inline]
    pub fn tight_pairs_ending_at(&self, target_end: u8) -> &[PhrasePair] {
        let found = &self.tight_pairs[usize::from(target_end)];
        &found.pairs[..found.count.into()]
    }

    /// The tight pairs that [`Self::find_tight_pairs`] found for `window`.
    pub fn tight_pairs(&self, window: Span) -> impl Iterator<Item = PhrasePair> {
        (window.start + 1..=window.end).flat_map(|end| self.tight_pairs_ending_at(end)).copied()
    }

    /// Extends `target` to the right for as long as its words and `source` could be in one initial
    /// phrase.
    #[inline]
    pub fn reach_right(&self, mut source: Span, mut target: Span) -> Span {
        while target.end < self.target.length {
            source = source.hull(self.target.linked(target.end));
            if source.len() > MAX_INITIAL_SOURCE_WORDS {
                break;
            }
            target.end += 1;
        }
        target
    }

    /// The smallest target span that has every tight pair from which an initial phrase with the
    /// source word at `position` can come.
    pub fn window_around(&self, position: u8) -> Span {
        let (own, linked) = (Span::at(position), self.source.linked(position));
        if linked.is_none() {
            let near = position.saturating_sub(MAX_INITIAL_SOURCE_WORDS - 1)
                ..self.source.length.min(position + MAX_INITIAL_SOURCE_WORDS);
            return near.map(|other| self.source.linked(other)).fold(Span::NONE, Span::hull);
        }
        let (mut window, mut source) = (self.reach_right(own, linked), own);
        while window.start > 0 {
            source = source.hull(self.target.linked(window.start - 1));
            if source.len() > MAX_INITIAL_SOURCE_WORDS {
                break;
            }
            window.start -= 1;
        }
        window
    }

    /// `source` with all the unaligned words next to it.
    #[inline]
    pub fn widest_source(&self, source: Span) -> Span {
        Span {
            start: self.source.skip_unaligned_before(source.start),
            end: self.source.skip_unaligned_from(source.end),
        }
    }

    /// `target` with the unaligned words next to it. No rule has more target words than the limit,
    /// so a longer extension would give none.
    #[inline]
    pub fn widest_target(&self, target: Span) -> Span {
        let (start, end) = (target.start, target.end);
        Span {
            start: self.skip_unaligned_before(start).max(start.saturating_sub(MAX_TARGET_WORDS)),
            end: self.target.skip_unaligned_from(end).min(end + MAX_TARGET_WORDS),
        }
    }

    /// Visits each source span that an initial phrase of `tight` may have.
    #[inline]
    pub fn for_each_initial_source(&self, tight: Span, mut visit: impl FnMut(Span)) {
        let widest = self.widest_source(tight);
        for start in widest.start..=tight.start {
            for end in tight.end..=widest.end.min(start + MAX_INITIAL_SOURCE_WORDS) {
                visit(Span { start, end });
            }
        }
    }

    /// Visits `tight` itself, and each extension of it over the unaligned words next to it.
    #[inline]
    pub fn for_each_initial_phrase(&self, tight: PhrasePair, mut visit: impl FnMut(PhrasePair)) {
        let widest = self.widest_target(tight.target);
        self.for_each_initial_source(tight.source, |source| {
            for start in widest.start..=tight.target.start {
                for end in tight.target.end..=widest.end {
                    visit(PhrasePair { source, target: Span { start, end } });
                }
            }
        });
    }

    /// Moves a target `position` to the left over all the unaligned words just before it.
    #[inline]
    pub fn skip_unaligned_before(&self, position: u8) -> u8 {
        self.target.skip_unaligned_before(position)
    }

    /// The orientation of a rule whose source words lie in `words`, and whose target begins at
    /// `target_start`. Its neighbours are the nearest aligned source words on each side, and a word
    /// counts as translated at the position of its first link.
    #[inline]
    pub fn orientation(&self, words: Span, target_start: u8) -> Orientation {
        let Span { start, end } = self.widest_source(words);
        let left = start.checked_sub(1);
        let right = Some(end).filter(|&end| end < self.source.length);
        let untranslated = |neighbour: Option<u8>| {
            let position = self.source.linked(neighbour?).start;
            (position >= target_start).then_some(usize::from(position))
        };
        Orientation::of(untranslated(left), untranslated(right))
    }
}
