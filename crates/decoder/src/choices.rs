//! For a span and a number of words to consume: all applications times their options, in the
//! order of their estimates. A list is made when the search first reads it, and only as far.
//!
//! A rule with gaps often says and leaves just what a phrase with glue does. Only the better of the
//! two is listed, since the other could add neither a state nor a string.

use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::application::{Application, for_each_application};
use crate::future::shape;
use crate::ranked::Ranked;
use crate::span::Span;
use crate::worker::Sentence;

/// An option in an application.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    /// Its place in `Choices::applications`.
    pub application: u32,
    pub option: u32,
    /// Its weighted features but for the LMs and the backtrack height.
    pub score: f32,
    /// The future costs of the spans that it leaves.
    pub future: f32,
    /// `score` and `future` with its LM score out of context.
    pub estimate: f32,
}

/// What an application adds to each of its options, and how many of them are in its list.
struct Cursor {
    score: f32,
    future: f32,
    taken: usize,
}

#[derive(Default)]
struct List {
    choices: Vec<Choice>,
    /// Each application that has options left, by the estimate of the next.
    waiting: BinaryHeap<Ranked>,
}

#[derive(Default)]
pub(crate) struct Choices {
    pub applications: Vec<Application>,
    cursors: Vec<Cursor>,
    numbers: FxHashMap<(Span, u8), usize>,
    /// What each choice so far leaves and says.
    outcomes: FxHashSet<(u64, u64)>,
    /// The first `numbers.len()` are in use, and the rest keep their memory for later.
    lists: Vec<List>,
}

impl Choices {
    pub fn clear(&mut self) {
        self.applications.clear();
        self.cursors.clear();
        self.numbers.clear();
        self.outcomes.clear();
    }

    /// The number of the list for consuming `words` words of `span`, with its first choice.
    pub fn list(&mut self, sentence: &mut Sentence, span: Span, words: u8) -> usize {
        let number = self.numbers.len();
        let list = *self.numbers.entry((span, words)).or_insert_with(|| {
            self.lists.resize_with(self.lists.len().max(number + 1), List::default);
            let list = &mut self.lists[number];
            list.choices.clear();
            let mut waiting = std::mem::take(&mut list.waiting).into_vec();
            waiting.clear();
            let Sentence { decoder, matches, future, .. } = &*sentence;
            for_each_application(decoder, matches, span, words, |application, found| {
                let orientation = application.orientation as usize;
                let shape = shape(decoder, application, found);
                let future = future.of_all(application.children);
                waiting.push(Ranked::new(
                    found.best[orientation] + shape + future,
                    self.applications.len(),
                ));
                self.applications.push(*application);
                self.cursors.push(Cursor {
                    score: shape + found.context[orientation],
                    future,
                    taken: 0,
                });
            });
            list.waiting = waiting.into();
            debug_assert!(
                future.by_words(span).any(|(count, best)| {
                    let listed = list.waiting.peek().map_or(f32::NAN, |first| first.score());
                    // Sums in another order differ by the rounding of their largest terms.
                    let terms = matches.all.iter().flat_map(|found| found.best);
                    let largest = terms.map(f32::abs).fold(best.abs(), f32::max);
                    count == words && (listed - best).abs() <= 1e-2 + 1e-4 * largest
                }),
                "the future costs must be the best of the applications taken one by one"
            );
            number
        });
        self.estimate(sentence, list, 0);
        list
    }

    /// The estimate at `rank` of a list, all of whose earlier choices have been asked for.
    #[inline]
    pub fn estimate(&mut self, sentence: &mut Sentence, list: usize, rank: usize) -> Option<f32> {
        let known = self.lists[list].choices.get(rank).map(|choice| choice.estimate);
        known.or_else(|| self.extend(sentence, list))
    }

    /// A choice whose estimate has been given.
    #[inline]
    pub fn get(&self, list: usize, rank: usize) -> &Choice {
        &self.lists[list].choices[rank]
    }

    fn extend(&mut self, sentence: &mut Sentence, list: usize) -> Option<f32> {
        let List { choices, waiting } = &mut self.lists[list];
        loop {
            let mut best = waiting.peek_mut()?;
            let (number, estimate) = (best.item(), best.score());
            let (application, cursor) = (&self.applications[number], &mut self.cursors[number]);
            let group = sentence.matches.all[application.found as usize].group;
            let sorted = sentence.options.sorted(group, application.orientation);
            let taken = sorted[cursor.taken].item();
            cursor.taken += 1;
            match sorted.get(cursor.taken) {
                Some(next) => {
                    *best = Ranked::new(next.score() + cursor.score + cursor.future, number)
                }
                None => drop(PeekMut::pop(best)),
            }
            let option = &sentence.options.options[taken];
            if self
                .outcomes
                .insert((application.children.key_with(application.span), option.fingerprint))
            {
                let score = cursor.score + option.scores[application.orientation as usize];
                choices.push(Choice {
                    application: number as u32,
                    option: taken as u32,
                    score,
                    future: cursor.future,
                    estimate,
                });
                return Some(estimate);
            }
        }
    }
}
