//! Future costs: for each span, the best score of translating it, with gaps and reordering but
//! without LM context across rules. They are scores, so higher is better.
//!
//! An *application* places a *match* (a source side found in the sentence) in a span, and leaves
//! *children*: the spans that are still to be translated, in target order. It is *open* if its last
//! child ends where the span does, and otherwise *closed*.
//!
//! The costs are found by dynamic programming from narrow spans to wide ones. The features of an
//! open application do not depend on how far its last child reaches. So it is scored once for all
//! the spans that share a start, and each of those spans adds the cost of its own last child.

use std::ops::Range;

use super::application::{Application, MatchInSpan};
use super::matching::{Match, MatchId, Matches};
use crate::decoder::Decoder;
use crate::features::Feature;
use crate::span::{Span, Spans};

#[derive(Default)]
pub(crate) struct FutureCosts {
    /// By [`Span::index`].
    costs: Vec<f32>,
    /// A row for each span. Column `n - 1` has its best cost if the first rule has `n` source
    /// words.
    by_word_count: Vec<f32>,
    /// The best scores of the open applications to spans with the current start, without the cost
    /// of their last child. There is a row for each position at which that child may start, with
    /// the same columns as `by_word_count`.
    open: Vec<f32>,
    row_length: usize,
}

impl FutureCosts {
    /// Scores the spans that can arise in a sentence of `length` words: those within the limit on
    /// width, and those that end the sentence.
    pub fn fill(&mut self, decoder: &Decoder, matches: &Matches, length: u8) {
        self.row_length = matches.max_word_count;
        self.costs.resize(Span::count(length.into()), 0.0);
        self.by_word_count.clear();
        self.by_word_count.resize(self.costs.len() * self.row_length, f32::NEG_INFINITY);
        let height_weight = decoder.weight(Feature::BacktrackHeight);
        for start in (0..length).rev() {
            let widest = Span::new(start, length);
            self.open.clear();
            self.open.resize(usize::from(widest.width()) * self.row_length, f32::NEG_INFINITY);
            // An anchored match must have its first word at the span's start. A floating one may
            // have it later.
            self.add_matches(decoder, matches, matches.anchored(start), widest);
            for end in start + 1..=decoder.max_rule_end(widest) {
                self.add_matches(decoder, matches, matches.floating(end - 1), widest);
                if end < length {
                    // `BacktrackHeight` sums the heights of the subtrees that have a later sibling.
                    // A span that does not end the sentence nearly always has one, so each rule in
                    // it is expected to add 1.
                    self.complete(Span::new(start, end), height_weight);
                }
            }
            self.complete(widest, 0.0);
        }
    }

    /// Applies these matches to all spans that start where `widest` does.
    #[inline]
    fn add_matches(
        &mut self,
        decoder: &Decoder,
        matches: &Matches,
        ids: Range<MatchId>,
        widest: Span,
    ) {
        for (id, matched) in matches.iter(ids) {
            let Some(in_span) = MatchInSpan::new(decoder, id, matched, widest) else { continue };
            let (row_length, column) =
                (self.row_length, usize::from(matched.pattern.word_count) - 1);
            in_span.for_each_open(widest.end, |application| {
                let (last, earlier) = application.children.split_last().expect("it is open");
                let estimate = self.estimate(decoder, matched, application, earlier);
                let row = usize::from(last.start - widest.start);
                let best = &mut self.open[row * row_length + column];
                *best = best.max(estimate);
            });
            for application in in_span.closed_span_ends().filter_map(|end| in_span.closed(end)) {
                let estimate = self.estimate(decoder, matched, &application, application.children);
                let best = &mut self.by_word_count[application.span.index() * row_length + column];
                *best = best.max(estimate);
            }
        }
    }

    /// The score of an application with its best rule, plus the future costs of `children`, which
    /// may be only some of the application's children.
    #[inline(always)]
    fn estimate(
        &self,
        decoder: &Decoder,
        matched: &Match,
        application: &Application,
        children: Spans,
    ) -> f32 {
        matched.best_estimates[application.orientation]
            + application.reordering_score(decoder, matched)
            + self.of_all(children)
    }

    /// Adds the open applications to the row of `span`, which already has the closed ones. The
    /// span's cost is then the best of that row plus `backtrack_score`.
    #[inline]
    fn complete(&mut self, span: Span, backtrack_score: f32) {
        let row = &mut self.by_word_count[span.index() * self.row_length..][..self.row_length];
        let open_rows = (span.start..span.end).zip(self.open.chunks_exact(self.row_length));
        for (last_child_start, open) in open_rows.skip(1) {
            let child = self.costs[Span::new(last_child_start, span.end).index()];
            row.iter_mut().zip(open).for_each(|(best, open)| *best = best.max(open + child));
        }
        self.costs[span.index()] = row.iter().copied().fold(f32::MIN, f32::max) + backtrack_score;
    }

    #[inline]
    pub fn of(&self, span: Span) -> f32 {
        self.costs[span.index()]
    }

    #[inline]
    pub fn of_all(&self, spans: Spans) -> f32 {
        spans.backwards().map(|span| self.of(span)).sum()
    }

    /// Each number of source words that a first rule in `span` can have, with the span's best cost
    /// given that.
    pub fn by_word_count(&self, span: Span) -> impl Iterator<Item = (u8, f32)> {
        let row = &self.by_word_count[span.index() * self.row_length..][..self.row_length];
        (1..).zip(row.iter().copied()).filter(|&(_, cost)| cost > f32::NEG_INFINITY)
    }
}
