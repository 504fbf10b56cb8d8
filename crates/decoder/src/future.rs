//! Future costs: each span's best score without LM context across rules, gaps and reordering
//! included, by dynamic programming from narrow spans to wide ones.

use crate::Decoder;
use crate::application::{Application, for_each_application};
use crate::feature::{Feature, Weighted};
use crate::matching::{Match, Matches};
use crate::span::Span;

#[derive(Default)]
pub(crate) struct FutureCosts {
    best: Vec<f32>,
    /// For each span, a row of the best estimates of applications that consume 1, 2, ... words.
    by_words: Vec<f32>,
    row: usize,
}

impl FutureCosts {
    /// Scores the spans that can arise in `length` words: the narrow ones, and those at the end.
    pub fn fill(&mut self, decoder: &Decoder, matches: &Matches, length: u8) {
        self.row = matches.most_words;
        self.best.resize(Span::count(length.into()), 0.0);
        let mut by_words = std::mem::take(&mut self.by_words);
        by_words.clear();
        by_words.resize(self.best.len() * self.row, f32::NEG_INFINITY);
        let height = decoder.weights.values()[Feature::BacktrackHeight as usize];
        for start in (0..length).rev() {
            for end in (start + 1..=length)
                .filter(|&end| end - start <= decoder.max_span() || end == length)
            {
                let span = Span::new(start, end);
                let row = &mut by_words[span.index() * self.row..][..self.row];
                for_each_application(
                    decoder,
                    matches,
                    span,
                    |_| true,
                    |application, found| {
                        let estimate = found.best[application.orientation as usize]
                            + self.around(decoder, application, found).1;
                        let best = &mut row[usize::from(found.pattern.words) - 1];
                        *best = best.max(estimate);
                    },
                );
                // Something nearly always waits for a span that is not at the end, and then each
                // rule in it is likely to add a level.
                let waited_for = if end < length { height } else { 0.0 };
                self.best[span.index()] = row.iter().copied().fold(f32::MIN, f32::max) + waited_for;
            }
        }
        self.by_words = by_words;
    }

    /// The weighted features of an application's shape, and those plus its children's future costs.
    #[inline]
    pub fn around(
        &self,
        decoder: &Decoder,
        application: &Application,
        found: &Match,
    ) -> (f32, f32) {
        let mut shape = Weighted::new(decoder.weights.values());
        application.features(found, &mut shape);
        (
            shape.score,
            application.children().iter().fold(shape.score, |sum, &child| sum + self.of(child)),
        )
    }

    #[inline]
    pub fn of(&self, span: Span) -> f32 {
        self.best[span.index()]
    }

    /// Each number of words that an application to `span` can consume, with the best estimate.
    pub fn by_words(&self, span: Span) -> impl Iterator<Item = (u8, f32)> {
        let row = &self.by_words[span.index() * self.row..][..self.row];
        (1..).zip(row.iter().copied()).filter(|&(_, estimate)| estimate > f32::NEG_INFINITY)
    }
}
