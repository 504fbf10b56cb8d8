//! Earley's prediction: the ways to apply a match to a span, and the features of each. A *match* is
//! a source side found in the sentence, and its *extent* reaches from its first word to its last. A
//! *span* is a run of untranslated source words.
//!
//! Applying a rule translates its words, and leaves *children*: the spans that are still to be
//! translated, in target order.
//!
//! - A rule with gaps begins where the span begins. Its gaps are children.
//! - A phrase, which is a rule without gaps, may stand anywhere in the span. The parts on its two
//!   sides are children, in either order.
//! - Any rule may end before the span does. The rest is then the last child, which does the work of
//!   Hiero's glue rule. A gap that is last in both the source and the target takes in that rest.
//!
//! An application is *open* if its last child ends the span, and otherwise *closed*. For the phrase
//! `b` in the span `a b c`, the children `a`, `c` make it open, and `c`, `a` make it closed.

use std::ops::Range;

use hiero_grammar::Orientation;

use super::matching::{Match, MatchId, Matches};
use crate::decoder::Decoder;
use crate::features::{Feature, FeatureSink};
use crate::span::{Span, Spans};

/// A match applied to a span.
#[derive(Clone, Copy)]
pub(crate) struct Application {
    pub match_id: MatchId,
    pub span: Span,
    pub orientation: Orientation,
    /// In target order.
    pub children: Spans,
}

impl Application {
    /// Adds its reordering features, which depend on positions and not on words.
    #[inline(always)]
    pub fn add_features(&self, matched: &Match, sink: &mut impl FeatureSink) {
        let extent = matched.pattern.extent;
        // Distortion sums the jumps to the first word and between the words, then those on to each
        // child in turn, and to the span's end.
        let mut distortion = u16::from(extent.end - self.span.start - matched.pattern.word_count);
        let (mut position, mut backtrack_width) = (self.span.end, 0);
        for (child, has_later_sibling) in self.children.backwards().zip([false, true, true]) {
            distortion += u16::from(position.abs_diff(child.end));
            backtrack_width += if has_later_sibling { child.width() } else { 0 };
            position = child.start;
        }
        distortion += u16::from(position.abs_diff(extent.end));
        sink.add(Feature::BacktrackWidth, backtrack_width);
        let gaps = matched.pattern.gap_count();
        if gaps > 0 {
            sink.add(Feature::GappedRule, 1_f32);
            sink.add(Feature::Swap, matched.swapped);
            sink.add(Feature::Distortion, distortion);
            sink.add(Feature::Glue, self.children.len() > gaps);
        } else if extent.start > self.span.start {
            sink.add(Feature::GlueJump, 1_f32);
            sink.add(Feature::GlueSwap, self.orientation == Orientation::RightThenLeft);
            sink.add(Feature::GlueDistortion, distortion);
        } else {
            sink.add(Feature::Glue, extent.end < self.span.end);
        }
    }

    /// The model score of those features.
    #[inline(always)]
    pub fn reordering_score(&self, decoder: &Decoder, matched: &Match) -> f32 {
        decoder.score(
            #[inline(always)]
            |sum| self.add_features(matched, sum),
        )
    }
}

/// A match, and the start of the spans that it is to be applied to. Their ends may vary.
#[derive(Clone, Copy)]
pub(super) struct MatchInSpan<'a> {
    id: MatchId,
    matched: &'a Match,
    span_start: u8,
    /// See [`Decoder::max_rule_end`].
    max_rule_end: u8,
}

impl<'a> MatchInSpan<'a> {
    /// `widest` is the widest of the spans, and must contain the match. Returns `None` if the
    /// limits of the search forbid the match there, or if its leading gap would be empty.
    #[inline(always)]
    pub fn new(decoder: &Decoder, id: MatchId, matched: &'a Match, widest: Span) -> Option<Self> {
        let (extent, max_rule_end) = (matched.pattern.extent, decoder.max_rule_end(widest));
        let has_empty_gap = matched.pattern.left_gap && extent.start == widest.start;
        let is_allowed = match matched.pattern.gap_count() {
            0 => extent.start - widest.start <= decoder.max_jump(),
            _ => extent.end <= max_rule_end && !has_empty_gap,
        };
        is_allowed.then_some(Self { id, matched, span_start: widest.start, max_rule_end })
    }

    /// Visits its open applications to the span that ends at `span_end`.
    #[inline(always)]
    pub fn for_each_open(&self, span_end: u8, mut visit: impl FnMut(&Application)) {
        let words_end = self.matched.pattern.extent.end;
        let rule_ends = match (self.matched.pattern.right_gap, self.matched.swapped) {
            _ if words_end == span_end => return,
            // The right gap is translated before the other gap, so each width of it is tried.
            (true, true) => words_end + 1..span_end.min(self.max_rule_end + 1),
            _ => words_end..words_end + 1,
        };
        rule_ends.for_each(|rule_end| visit(&self.application(rule_end, span_end)));
    }

    /// The span ends for which [`Self::closed`] may give an application.
    #[inline(always)]
    pub fn closed_span_ends(&self) -> Range<u8> {
        let words_end = self.matched.pattern.extent.end;
        match self.may_put_right_child_first() {
            true => words_end..words_end.max(self.max_rule_end) + 1,
            false => words_end..words_end + 1,
        }
    }

    /// Whether the words on its right may be translated before another of its children.
    #[inline(always)]
    fn may_put_right_child_first(&self) -> bool {
        let pattern = &self.matched.pattern;
        match pattern.gap_count() {
            0 => pattern.extent.start > self.span_start,
            _ => pattern.right_gap && self.matched.swapped,
        }
    }

    /// Its closed application to the span that ends at `span_end`, if it has one.
    #[inline(always)]
    pub fn closed(&self, span_end: u8) -> Option<Application> {
        let pattern = &self.matched.pattern;
        let is_possible = match span_end == pattern.extent.end {
            true => !pattern.right_gap,
            false => span_end <= self.max_rule_end && self.may_put_right_child_first(),
        };
        is_possible.then(|| self.application(span_end, span_end))
    }

    /// The application in which the words between the match's extent and `rule_end` are one child,
    /// and those from there up to `span_end` are the last child. Either may be empty.
    #[inline(always)]
    fn application(&self, rule_end: u8, span_end: u8) -> Application {
        let (start, pattern) = (self.span_start, &self.matched.pattern);
        let extent = pattern.extent;
        let (has_left, has_right) = (start < extent.start, extent.end < span_end);
        let mut orientation = Orientation::of(has_left.then_some(0), has_right.then_some(1));
        let mut children = pattern.append_inner_gaps(Spans::default().and(start, extent.start));
        children = children.and(extent.end, rule_end);
        let is_right_first = has_left && extent.end < rule_end;
        if self.matched.swapped || is_right_first {
            children = children.swapped();
        }
        if is_right_first {
            orientation = Orientation::RightThenLeft;
        }
        let (span, children) = (Span::new(start, span_end), children.and(rule_end, span_end));
        Application { match_id: self.id, span, orientation, children }
    }
}

/// Visits the applications to `span` of the matches that have `word_count` words.
#[inline]
pub(crate) fn for_each_application(
    decoder: &Decoder,
    matches: &Matches,
    span: Span,
    word_count: u8,
    mut visit: impl FnMut(&Application, &Match),
) {
    let floating = (span.start..decoder.max_rule_end(span)).map(|it| matches.floating(it));
    for ids in std::iter::once(matches.anchored(span.start)).chain(floating) {
        for (id, matched) in matches.iter(ids) {
            if matched.pattern.extent.end > span.end {
                break;
            }
            if matched.pattern.word_count == word_count
                && let Some(in_span) = MatchInSpan::new(decoder, id, matched, span)
            {
                in_span.for_each_open(span.end, |application| visit(application, matched));
                in_span.closed(span.end).inspect(|application| visit(application, matched));
            }
        }
    }
}
