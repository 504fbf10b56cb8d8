//! Earley's scan: finds every place in the sentence at which the words of a source side occur.
//!
//! A match fixes the words and the gaps between them. How far a gap at either edge reaches depends
//! on the span of untranslated words that the rule is applied to, and is left to the module
//! `application`.

use std::ops::Range;

use hiero_corpus::WordId;
use hiero_grammar::{
    MAX_GAPS, PerOrientation, RuleSource, SourcePrefix, Symbol, TargetNormalizedRule,
};
use hiero_tokenize::Constraints;
use index_vec::{IndexVec, define_index_type};
use itertools::Itertools;

use super::pass_through::Segment;
use crate::decoder::Decoder;
use crate::features::WordOrientations;
use crate::options::{GroupId, OptionCache, SideId};
use crate::span::{Span, Spans};

define_index_type! {
    pub(crate) struct MatchId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

/// Where the symbols of a source side lie in the sentence.
///
/// In `er muss das buch lesen`, the side `[X,1] muss [X,2] lesen` has the extent `1..5`, two words,
/// a left gap, and the inner gap `2..4`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pattern {
    /// From its first word to its last.
    pub extent: Span,
    pub word_count: u8,
    /// Whether it begins with a gap, and whether it ends with one.
    pub left_gap: bool,
    pub right_gap: bool,
    /// The gaps between its words. Those from `inner_gap_count` on are empty.
    inner_gaps: [Span; MAX_GAPS],
    inner_gap_count: u8,
}

impl Pattern {
    /// `spans`, followed by the gaps between its words.
    #[inline(always)]
    pub fn append_inner_gaps(&self, spans: Spans) -> Spans {
        self.inner_gaps.iter().fold(spans, |spans, gap| spans.and(gap.start, gap.end))
    }

    #[inline]
    pub fn gap_count(&self) -> usize {
        usize::from(self.inner_gap_count + u8::from(self.left_gap) + u8::from(self.right_gap))
    }

    /// Whether the pattern is *anchored*: it applies only to spans that start at its first word.
    /// That holds for a rule that has gaps and begins with a word. Other patterns are *floating*:
    /// the span may start earlier.
    fn is_anchored(&self) -> bool {
        !self.left_gap && self.gap_count() > 0
    }

    /// Its symbols in order: the position of each word, and `None` for each gap.
    pub fn symbols(&self) -> impl Iterator<Item = Option<usize>> {
        let inner_gaps = &self.inner_gaps[..self.inner_gap_count.into()];
        let middle = (self.extent.start..self.extent.end).filter_map(|position| {
            match inner_gaps.iter().find(|gap| (gap.start..gap.end).contains(&position)) {
                Some(gap) => (gap.start == position).then_some(None),
                None => Some(Some(position.into())),
            }
        });
        let edge_gap = |has_gap: bool| has_gap.then_some(None).into_iter();
        edge_gap(self.left_gap).chain(middle).chain(edge_gap(self.right_gap))
    }
}

/// A group of options at one place in the sentence. An option is a scored rule, and the options of
/// a group share their source side and their order of gaps.
#[derive(Clone, Copy)]
pub(crate) struct Match {
    pub pattern: Pattern,
    /// Whether its two gaps change places in the target.
    pub swapped: bool,
    pub group: GroupId,
    /// If the group is one translation of a forced span, that translation's index.
    pub alternative: u32,
    /// The weighted lexicalized reordering features of the words at and beside its edges, for each
    /// orientation in which it may be applied.
    pub context_scores: PerOrientation<f32>,
    /// `context_scores` plus the score of its best option with no LM context.
    pub best_estimates: PerOrientation<f32>,
}

/// A source side that the scan has found.
#[derive(Clone, Copy)]
struct Occurrence {
    pattern: Pattern,
    side: SideId,
}

/// Walks the trie of source sides along one sentence.
struct Scan<'a, R> {
    rules: &'a R,
    options: &'a mut OptionCache,
    /// `None` for an unknown word.
    words: &'a [Option<WordId>],
    max_span: u8,
    /// In the order of their first words.
    occurrences: &'a mut Vec<Occurrence>,
}

impl<R: RuleSource> Scan<'_, R> {
    fn run(&mut self) {
        let root = self.rules.root();
        let after_gap = root.then(Symbol::Gap);
        for start in 0..self.words.len() as u8 {
            let pattern = Pattern { extent: Span::new(start, start), ..Pattern::default() };
            self.extend(root, pattern, start);
            if let Some(prefix) = after_gap.filter(|_| start > 0) {
                self.extend(prefix, Pattern { left_gap: true, ..pattern }, start);
            }
        }
    }

    /// Extends `prefix` by the word at `position`, and then by the next word or by a gap.
    fn extend(&mut self, prefix: impl SourcePrefix, mut pattern: Pattern, position: u8) {
        let word = self.words[usize::from(position)];
        let Some(prefix) = word.and_then(|word| prefix.then(Symbol::Word(word))) else { return };
        let next = position + 1;
        pattern.extent.end = next;
        pattern.word_count += 1;
        self.record(&prefix, pattern);
        let length = self.words.len() as u8;
        let limit = length.min(pattern.extent.start.saturating_add(self.max_span));
        if next < limit {
            self.extend(prefix, pattern, next);
        }
        if next == length || pattern.gap_count() == MAX_GAPS {
            return;
        }
        let Some(prefix) = prefix.then(Symbol::Gap) else { return };
        self.record(&prefix, Pattern { right_gap: true, ..pattern });
        let gap = usize::from(pattern.inner_gap_count);
        pattern.inner_gap_count += 1;
        for gap_end in next + 1..limit {
            pattern.inner_gaps[gap] = Span::new(next, gap_end);
            self.extend(prefix, pattern, gap_end);
        }
    }

    fn record(&mut self, prefix: &impl SourcePrefix, pattern: Pattern) {
        if let Some(side) = prefix.side() {
            let side = self.options.request(self.rules, side, || {
                let word = |position: Option<usize>| self.words[position?];
                pattern.symbols().map(|at| word(at).map_or(Symbol::Gap, Symbol::Word)).collect()
            });
            self.occurrences.push(Occurrence { pattern, side });
        }
    }
}

/// Whether `rule`, where it lies as `pattern`, covers each forced span that it touches, and has one
/// of its translations. Such a rule fits a term into its context better than the term alone does.
fn has_forced_translations(
    rule: &TargetNormalizedRule,
    pattern: &Pattern,
    constraints: &Constraints,
    rules: &impl RuleSource,
) -> bool {
    let positions = pattern.symbols().flatten().collect_vec();
    let mut target = rule.target().map(|id| Some(rules.target_word(id))).collect_vec();
    constraints.forced_in(&pattern.extent.range()).iter().all(|forced| {
        let covered = positions.iter().filter(|&position| forced.span.contains(position)).count();
        // A rule cannot weigh the probabilities that the user gave.
        let mut translations = forced.translations.iter().filter(|it| it.log_probability == 0.0);
        covered == 0
            || (covered == forced.span.len()
                && translations.any(|translation| {
                    let words = hiero_io::words(&translation.tokens).map(Some).collect_vec();
                    let start = (!words.is_empty())
                        .then(|| target.windows(words.len()).position(|window| window == words));
                    start
                        .flatten()
                        .map(|start| target[start..start + words.len()].fill(None))
                        .is_some()
                }))
    })
}

/// The matches whose first word is at one position. Each kind is sorted by the end of the extent.
struct MatchesAt {
    anchored: Range<MatchId>,
    floating: Range<MatchId>,
}

/// The matches of one sentence.
#[derive(Default)]
pub(crate) struct Matches {
    pub all: IndexVec<MatchId, Match>,
    by_first_word: Vec<MatchesAt>,
    pub word_orientations: WordOrientations,
    /// The most words that any match has.
    pub max_word_count: usize,
    word_ids: Vec<Option<WordId>>,
    occurrences: Vec<Occurrence>,
}

impl Matches {
    /// Finds the matches of `segment`. A word that has no rule of its own gets a pass-through
    /// option, and a forced span gets one for each of its translations.
    pub fn fill(
        &mut self,
        decoder: &Decoder,
        rules: &impl RuleSource,
        options: &mut OptionCache,
        segment: Segment,
    ) {
        let Segment { words, constraints, .. } = segment;
        self.all.clear();
        self.by_first_word.clear();
        self.word_ids.clear();
        self.occurrences.clear();
        self.word_ids.extend(words.iter().map(|word| rules.source_word_id(word.key)));
        self.word_orientations.fill(rules, options.orientation_model(), &self.word_ids);
        let (max_span, occurrences) = (decoder.max_span(), &mut self.occurrences);
        Scan { rules, options, words: &self.word_ids, max_span, occurrences }.run();
        options.load_requested(decoder, rules);

        let mut next = 0;
        for position in 0..words.len() as u8 {
            let first = self.all.next_idx();
            while let Some(&Occurrence { pattern, side }) = self.occurrences.get(next)
                && pattern.extent.start == position
            {
                for group in options.groups_of(side) {
                    let group = match constraints.forced_in(&pattern.extent.range()) {
                        [] => Some(group),
                        _ => options.subgroup(group, |rule| {
                            has_forced_translations(rule, &pattern, constraints, rules)
                        }),
                    };
                    group
                        .into_iter()
                        .for_each(|group| self.add(decoder, options, pattern, group, 0));
                }
                next += 1;
            }
            let is_word_alone =
                |it: &Match| it.pattern.word_count == 1 && it.pattern.gap_count() == 0;
            let (word_count, alternatives) = match constraints.forced_at(position.into()) {
                Some(forced) if forced.span.start == usize::from(position) => {
                    (forced.span.len() as u8, forced.translations.len())
                }
                Some(_) => (0, 0),
                None => (1, usize::from(!self.all[first..].iter().any(is_word_alone))),
            };
            for alternative in 0..alternatives {
                let target = segment.pass_through(position.into(), alternative, decoder, rules);
                let group = options.add_pass_through(
                    decoder,
                    target.target_words(),
                    target.log_probability(),
                );
                let extent = Span::new(position, position + word_count);
                let pattern = Pattern { extent, word_count, ..Pattern::default() };
                self.add(decoder, options, pattern, group, alternative as u32);
            }
            let here = self.all[first..].as_raw_slice_mut();
            here.sort_by_key(|it| (!it.pattern.is_anchored(), it.pattern.extent.end));
            let first_floating = first + here.partition_point(|it| it.pattern.is_anchored());
            self.by_first_word.push(MatchesAt {
                anchored: first..first_floating,
                floating: first_floating..self.all.next_idx(),
            });
        }
        let word_counts = self.all.iter().map(|it| usize::from(it.pattern.word_count));
        self.max_word_count = word_counts.max().unwrap_or(1);
    }

    fn add(
        &mut self,
        decoder: &Decoder,
        options: &OptionCache,
        pattern: Pattern,
        id: GroupId,
        alternative: u32,
    ) {
        let context_scores = PerOrientation::from_fn(|orientation| {
            decoder
                .score(|sum| self.word_orientations.add_features(pattern.extent, orientation, sum))
        });
        let group = &options.groups[id];
        let best_estimates = PerOrientation::from_fn(|orientation| {
            context_scores[orientation] + group.best_estimates[orientation]
        });
        // A rule from a damaged file may claim to swap gaps that it does not have.
        let swapped = group.swapped && pattern.gap_count() == MAX_GAPS;
        self.all.push(Match {
            pattern,
            swapped,
            group: id,
            alternative,
            context_scores,
            best_estimates,
        });
    }

    /// The anchored matches whose first word is at `position`, by the end of their extent.
    #[inline]
    pub fn anchored(&self, position: u8) -> Range<MatchId> {
        self.by_first_word[usize::from(position)].anchored.clone()
    }

    /// The same for the floating ones.
    #[inline]
    pub fn floating(&self, position: u8) -> Range<MatchId> {
        self.by_first_word[usize::from(position)].floating.clone()
    }

    /// The matches in a range, each with its id.
    #[inline]
    pub fn iter(&self, ids: Range<MatchId>) -> impl Iterator<Item = (MatchId, &Match)> {
        (ids.start.raw()..ids.end.raw()).map(MatchId::from_raw).zip(&self.all[ids])
    }
}
