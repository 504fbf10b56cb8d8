//! Enumerates the target normalized rules of one aligned sentence pair.
//!
//! An initial phrase is a phrase pair consistent with the alignment; unaligned words may stand at
//! any of its edges. A rule is an initial phrase less up to two gaps that tile the right end of
//! its target. A gap is a consistent pair with aligned words at its edges, except that it may take
//! in unaligned words on its target's left.

use std::ops::Range;

use hiero_align::Link;
use hiero_corpus::WordId;

use crate::key::{self, GAP};
use crate::orientation::BoundaryCounts;
use crate::rule::COUNT_UNIT;
use crate::runs::RunBuilder;
use crate::{Boundary, Orientation};

const MAX_INITIAL_SOURCE: usize = 10;
const MAX_PHRASE_SOURCE: usize = 7;
const MAX_GAPPED_SYMBOLS: usize = 5;
const MAX_TARGET_WORDS: usize = 10;

#[derive(Clone)]
struct PhrasePair {
    source: Range<usize>,
    target: Range<usize>,
}

/// A rule of the current initial phrase: where its target words end, and its gaps in target order.
struct Cut {
    words_end: usize,
    gaps: [Range<usize>; 2],
}

const NO_GAP: Range<usize> = 0..0;

/// One aligned sentence pair.
pub(crate) struct AlignedPair<'a> {
    source: &'a [WordId],
    target: &'a [WordId],
    /// The links of each source word.
    links: Vec<&'a [Link]>,
    /// The source range that each target word's links cover; empty if it has none.
    covers: Vec<Range<usize>>,
    /// The consistent pairs with aligned words at all four edges, by the end of their target.
    tight: Vec<Vec<PhrasePair>>,
}

impl<'a> AlignedPair<'a> {
    /// `links` are sorted and within the sentences.
    pub fn new(source: &'a [WordId], target: &'a [WordId], links: &'a [Link]) -> Self {
        let mut pair = Self {
            source,
            target,
            links: vec![&[]; source.len()],
            covers: vec![0..0; target.len()],
            tight: vec![Vec::new(); target.len() + 1],
        };
        for of_word in links.chunk_by(|a, b| a.source == b.source) {
            let position = usize::from(of_word[0].source);
            pair.links[position] = of_word;
            for link in of_word {
                let covered = &mut pair.covers[usize::from(link.target)];
                *covered = if covered.end == 0 { position } else { covered.start }..position + 1;
            }
        }
        pair.find_tight_pairs();
        pair
    }

    fn find_tight_pairs(&mut self) {
        for start in (0..self.source.len()).filter(|&start| !self.links[start].is_empty()) {
            let (mut first, mut last) = (usize::MAX, 0);
            for end in start + 1..=self.source.len().min(start + MAX_INITIAL_SOURCE) {
                let links = self.links[end - 1];
                let (Some(low), Some(high)) = (links.first(), links.last()) else { continue };
                (first, last) = (first.min(low.target.into()), last.max(high.target.into()));
                let inside = |covered: &Range<usize>| {
                    covered.end == 0 || (start <= covered.start && covered.end <= end)
                };
                if self.covers[first..=last].iter().all(inside) {
                    self.tight[last + 1]
                        .push(PhrasePair { source: start..end, target: first..last + 1 });
                }
            }
        }
    }

    /// Adds every rule to `run`, and returns the orientation counts of each source position.
    pub fn extract(&self, max_gaps: usize, run: &mut RunBuilder) -> Vec<BoundaryCounts> {
        let mut boundaries = vec![BoundaryCounts::default(); self.source.len()];
        let mut cuts = Vec::new();
        for core in self.tight.iter().flatten() {
            self.for_each_widening(core, |initial| {
                cuts.clear();
                if initial.source.len() <= MAX_PHRASE_SOURCE
                    && initial.target.len() <= MAX_TARGET_WORDS
                {
                    cuts.push(Cut { words_end: initial.target.end, gaps: [NO_GAP; 2] });
                    self.count_boundaries(initial, &mut boundaries);
                }
                self.find_cuts(initial, core.target.start, max_gaps, &mut cuts);
                for cut in &cuts {
                    self.add_rule(initial, cut, COUNT_UNIT / cuts.len() as u64, run);
                }
            });
        }
        boundaries
    }

    /// Visits `core` with every choice of the unaligned words around it.
    fn for_each_widening(&self, core: &PhrasePair, mut visit: impl FnMut(&PhrasePair)) {
        let unaligned = |links: &&&[Link]| links.is_empty();
        let before = self.links[..core.source.start].iter().rev().take_while(unaligned).count();
        let after = self.links[core.source.end..].iter().take_while(unaligned).count();
        let target_after = self.covers[core.target.end..]
            .iter()
            .take(MAX_TARGET_WORDS)
            .take_while(|c| c.end == 0)
            .count();
        let target_first = self
            .unaligned_before(core.target.start)
            .max(core.target.start.saturating_sub(MAX_TARGET_WORDS));
        for start in core.source.start - before..=core.source.start {
            for end in core.source.end..=(core.source.end + after).min(start + MAX_INITIAL_SOURCE) {
                for target_start in target_first..=core.target.start {
                    for target_end in core.target.end..=core.target.end + target_after {
                        visit(&PhrasePair { source: start..end, target: target_start..target_end });
                    }
                }
            }
        }
    }

    /// The start of the run of unaligned target words that ends at `position`.
    fn unaligned_before(&self, position: usize) -> usize {
        self.covers[..position]
            .iter()
            .rposition(|covered| covered.end != 0)
            .map_or(0, |aligned| aligned + 1)
    }

    /// Finds the rules with gaps. The target word at `first_aligned` must stay a word.
    fn find_cuts(
        &self,
        initial: &PhrasePair,
        first_aligned: usize,
        max_gaps: usize,
        cuts: &mut Vec<Cut>,
    ) {
        let gaps_ending_at =
            |end: usize| self.tight[end].iter().filter(|gap| gap.target.start > first_aligned);
        let mut add = |first: &PhrasePair, second: &Range<usize>| {
            let saved = first.source.len() - 1 + second.len().saturating_sub(1);
            if initial.source.len() - saved <= MAX_GAPPED_SYMBOLS {
                let latest = first.target.start.min(initial.target.start + MAX_TARGET_WORDS);
                let ends = self.unaligned_before(first.target.start)..=latest;
                cuts.extend(ends.map(|words_end| Cut {
                    words_end,
                    gaps: [first.source.clone(), second.clone()],
                }));
            }
        };
        for last in gaps_ending_at(initial.target.end).filter(|_| max_gaps >= 1) {
            add(last, &NO_GAP);
            for first in
                gaps_ending_at(self.unaligned_before(last.target.start)).filter(|_| max_gaps >= 2)
            {
                if first.source.end < last.source.start || last.source.end < first.source.start {
                    add(first, &last.source);
                }
            }
        }
    }

    fn add_rule(&self, initial: &PhrasePair, cut: &Cut, count: u64, run: &mut RunBuilder) {
        let [first, second] = &cut.gaps;
        let mut links = smallvec::SmallVec::<[u8; 32]>::new();
        let mut words: Option<Range<usize>> = None;
        let key = run.next_key();
        let (mut position, mut symbol) = (initial.source.start, 0);
        while position < initial.source.end {
            if let Some(gap) = cut.gaps.iter().find(|gap| gap.contains(&position)) {
                key.push(GAP);
                position = gap.end;
            } else {
                key.extend(key::word_bytes(self.source[position]));
                let targets = self.links[position].iter().map(|link| usize::from(link.target));
                links.extend(
                    targets.map(|target| key::pack_link(symbol, target - initial.target.start)),
                );
                words = Some(words.map_or(position, |words| words.start)..position + 1);
                position += 1;
            }
            symbol += 1;
        }
        let target = self.target[initial.target.start..cut.words_end].iter().copied();
        let gaps = usize::from(*first != NO_GAP) + usize::from(*second != NO_GAP);
        key::push_target(key, target, gaps, *second != NO_GAP && second.start < first.start);
        key.extend_from_slice(&links);
        run.add(
            count,
            self.orientation(&words.expect("an aligned word is left"), initial.target.start),
        );
    }

    /// The orientation of the source `words` of a rule whose target begins at `target_start`.
    fn orientation(&self, words: &Range<usize>, target_start: usize) -> Orientation {
        let time = |links: &&[Link]| links.first().map(|link| usize::from(link.target));
        let left = self.links[..words.start].iter().rev().find_map(time);
        let right = self.links[words.end..].iter().find_map(time);
        Orientation::of(
            left.filter(|&time| time >= target_start),
            right.filter(|&time| time >= target_start),
        )
    }

    fn count_boundaries(&self, phrase: &PhrasePair, boundaries: &mut [BoundaryCounts]) {
        let Range { start, end } = phrase.source;
        let orientation = self.orientation(&phrase.source, phrase.target.start);
        for (boundary, position) in [
            (Boundary::Before, start.wrapping_sub(1)),
            (Boundary::First, start),
            (Boundary::Last, end - 1),
            (Boundary::After, end),
        ] {
            if let Some(counts) = boundaries.get_mut(position) {
                counts[boundary as usize].0[orientation as usize] += 1;
            }
        }
    }
}
