//! Carries a line's sentences and constraints through a *pivot*, a translation by way of a third
//! language.
//!
//! A forced translation is in the final language. So its span crosses the pivot language as one
//! class token, and is forced again in the second leg.

use std::ops::Range;

use itertools::Itertools;

use crate::input::line::{Forced, Line};
use crate::output::draft::{Draft, Origin};
use crate::spans::class::PLACEHOLDER;

impl Line {
    /// This line as the first leg must translate it.
    pub fn for_first_leg(&self) -> Self {
        let mut line = self.clone();
        for forced in &mut line.constraints.forced {
            *forced = Forced::verbatim(forced.span.clone(), PLACEHOLDER.to_owned());
        }
        line
    }

    /// The line for the second leg, from `draft`, which translates [`Self::for_first_leg`]. It
    /// comes with the links from the positions of this line to its own.
    pub fn for_second_leg(&self, mut draft: Draft) -> (Self, Vec<(usize, usize)>) {
        draft.satisfy(&self.for_first_leg());
        let links = draft.links();
        let targets = links.iter().copied().into_group_map();
        // The positions from the first to the last that `span` is linked to.
        let project = |span: Range<usize>| {
            let linked = span.filter_map(|source| targets.get(&source)).flatten();
            linked.minmax().into_option().map_or(0..0, |(&first, &last)| first..last + 1)
        };
        let mut line = Self::of_tokens(&draft.tokens());
        line.sentences = [0]
            .into_iter()
            .chain(draft.sentence_ends())
            .tuple_windows()
            .map(|(start, end)| start..end)
            .collect();
        line.constraints = self.constraints.converted(project);
        // The first leg may have linked other words to a span as well, such as an article.
        let words = draft.words().collect_vec();
        let fixed = |source: usize| {
            targets[&source].iter().copied().find(|&target| words[target].origin != Origin::Model)
        };
        let forced = |forced: &Forced| {
            fixed(forced.span.start)
                .map(|target| Forced { span: target..target + 1, ..forced.clone() })
        };
        line.constraints.forced.clear();
        line.constraints.add_forced(self.constraints.forced.iter().filter_map(forced));
        line.constraints.positional = self
            .constraints
            .positional
            .iter()
            .filter_map(|&source| fixed(source))
            .sorted()
            .dedup()
            .collect();
        for (target, word) in words.iter().enumerate() {
            if let Origin::Protected(source) = word.origin {
                line.protected.insert(target, self.protected[&source].clone());
            }
        }
        (line, links)
    }
}
