//! Future costs: each span's best score without LM context across rules, gaps and reordering
//! included, by dynamic programming from narrow spans to wide ones.
//!
//! The features of an open application do not depend on how far its last child reaches. So it is
//! scored once for all the spans that share a start, and each of those adds its own last child.

use crate::Decoder;
use crate::application::{Application, Placed};
use crate::feature::{Feature, Weighted};
use crate::matching::{Match, Matches};
use crate::span::{Span, Spans};

#[derive(Default)]
pub(crate) struct FutureCosts {
    best: Vec<f32>,
    /// For each span, a row of the best estimates of applications that consume 1, 2, ... words.
    by_words: Vec<f32>,
    /// Such a row for the open applications whose last child starts at each position, without it.
    open: Vec<f32>,
    row: usize,
}

impl FutureCosts {
    /// Scores the spans that can arise in `length` words: the narrow ones, and those at the end.
    pub fn fill(&mut self, decoder: &Decoder, matches: &Matches, length: u8) {
        self.row = matches.most_words;
        self.best.resize(Span::count(length.into()), 0.0);
        self.by_words.clear();
        self.by_words.resize(self.best.len() * self.row, f32::NEG_INFINITY);
        let height = decoder.weights.values()[Feature::BacktrackHeight as usize];
        for start in (0..length).rev() {
            let widest = Span::new(start, length);
            let reach = decoder.reach(widest);
            self.open.clear();
            self.open.resize(usize::from(widest.width()) * self.row, f32::NEG_INFINITY);
            self.add_matches(decoder, matches, matches.anchored(start), widest);
            for end in start + 1..=reach {
                self.add_matches(decoder, matches, matches.floating(end - 1), widest);
                if end < length {
                    // Something nearly always waits for a span that is not at the end, and then
                    // each rule in it is likely to add a level.
                    self.complete(Span::new(start, end), height);
                }
            }
            self.complete(widest, 0.0);
        }
    }

    /// Applies these matches to all spans that start where the `widest` does.
    #[inline]
    fn add_matches(
        &mut self,
        decoder: &Decoder,
        matches: &Matches,
        numbers: std::ops::Range<usize>,
        widest: Span,
    ) {
        for placed in numbers.filter_map(|number| Placed::new(decoder, matches, number, widest)) {
            let (found, row) = (placed.found, self.row);
            let column = usize::from(found.pattern.words) - 1;
            let estimate = |future: &Self, application: &Application, children: Spans| {
                let best = found.best[application.orientation as usize];
                best + shape(decoder, application, found) + future.of_all(children)
            };
            placed.for_each_open(widest.end, |application| {
                let (last, earlier) = application.children.split_last().expect("it is open");
                let estimate = estimate(self, application, earlier);
                let best = &mut self.open[usize::from(last.start - widest.start) * row + column];
                *best = best.max(estimate);
            });
            for application in placed.closed_ends().filter_map(|end| placed.closed(end)) {
                let estimate = estimate(self, &application, application.children);
                let best = &mut self.by_words[application.span.index() * row + column];
                *best = best.max(estimate);
            }
        }
    }

    /// Adds the open applications to a span that has its closed ones.
    #[inline]
    fn complete(&mut self, span: Span, extra: f32) {
        let row = &mut self.by_words[span.index() * self.row..][..self.row];
        for (last, open) in (span.start..span.end).zip(self.open.chunks_exact(self.row)).skip(1) {
            let child = self.best[Span::new(last, span.end).index()];
            row.iter_mut().zip(open).for_each(|(best, open)| *best = best.max(open + child));
        }
        self.best[span.index()] = row.iter().copied().fold(f32::MIN, f32::max) + extra;
    }

    #[inline]
    pub fn of(&self, span: Span) -> f32 {
        self.best[span.index()]
    }

    #[inline]
    pub fn of_all(&self, spans: Spans) -> f32 {
        spans.backwards().map(|span| self.of(span)).sum()
    }

    /// Each number of words that an application to `span` can consume, with the best estimate.
    pub fn by_words(&self, span: Span) -> impl Iterator<Item = (u8, f32)> {
        let row = &self.by_words[span.index() * self.row..][..self.row];
        (1..).zip(row.iter().copied()).filter(|&(_, estimate)| estimate > f32::NEG_INFINITY)
    }
}

/// The weighted features of an application's shape.
#[inline(always)]
pub(crate) fn shape(decoder: &Decoder, application: &Application, found: &Match) -> f32 {
    let mut shape = Weighted::new(decoder.weights.values());
    application.features(found, &mut shape);
    shape.score
}
