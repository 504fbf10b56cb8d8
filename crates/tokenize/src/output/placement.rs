//! Projects well-nested marks, which are tags or brackets, from the source onto its translation.
//!
//! A *gap* is a place between two words of the translation, numbered like the word after it. A pair
//! goes around the run of words that has the most links into its source words and the fewest out of
//! them. Pairs are placed from the outside in, each within its parent and beside its siblings, so
//! they nest as they did.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::Itertools;

use crate::input::line::Line;
use crate::output::draft::{Draft, Origin, Word};
use crate::spans::span::TagRole;

/// What a word adds to a pair's run, by its links. One with none is taken only to join others.
const LINKED_INSIDE: f32 = 1.0;
const LINKED_BOTH_WAYS: f32 = 0.4;
const LINKED_OUTSIDE: f32 = -0.7;
const UNLINKED: f32 = -0.05;
/// The factor for a placeholder or a term, which belongs on its side of a tag for certain.
const CERTAINTY: f32 = 20.0;

/// A mark in the source: its role, and the position of the token after it.
#[derive(Clone, Copy)]
pub(crate) struct SourceMark {
    pub role: TagRole,
    pub position: usize,
}

/// A mark in the translation.
#[derive(Clone, Copy)]
pub(crate) struct PlacedMark {
    /// Its index among the source's marks.
    pub index: usize,
    pub gap: usize,
}

/// A pair with the marks within it, or a mark that stands alone.
struct Node {
    open: usize,
    close: Option<usize>,
    span: Range<usize>,
    children: Vec<Node>,
}

/// Of these `gaps` of `words`, the one at which the fewest links cross a boundary before the source
/// `position`. Of equally good ones it is the last, so that an unlinked article stays before it.
pub(crate) fn best_gap(
    words: &[&Word],
    position: usize,
    gaps: impl Iterator<Item = usize>,
) -> usize {
    // A word that is passed stops crossing if its source is earlier, and else begins to.
    let change = |word: &&Word| {
        word.sources.iter().map(|&source| if source < position { -1 } else { 1 }).sum::<i64>()
    };
    let mut crossings = vec![0];
    words.iter().for_each(|word| crossings.push(crossings[crossings.len() - 1] + change(word)));
    gaps.min_by_key(|&gap| (crossings[gap], Reverse(gap))).unwrap_or(0)
}

/// The places of `marks` in `draft`, in the order in which they are to be written.
pub(crate) fn place(marks: &[SourceMark], line: &Line, draft: &Draft) -> Vec<PlacedMark> {
    let words = draft.words().collect_vec();
    let starts = [0].into_iter().chain(draft.sentence_ends()).collect();
    let mut placer = Placer { line, words: &words, starts, placed: Vec::new() };
    placer.place_all(&tree(marks), 0..words.len());
    placer.placed
}

fn tree(marks: &[SourceMark]) -> Vec<Node> {
    let (mut siblings, mut parents) = (Vec::new(), Vec::new());
    for (index, &SourceMark { role, position }) in marks.iter().enumerate() {
        if role == TagRole::Open {
            parents.push((index, std::mem::take(&mut siblings)));
        } else if let Some((open, outer)) = parents.pop_if(|_| role == TagRole::Close) {
            let (children, span) =
                (std::mem::replace(&mut siblings, outer), marks[open].position..position);
            siblings.push(Node { open, close: Some(index), span, children });
        } else {
            siblings.push(Node {
                open: index,
                close: None,
                span: position..position,
                children: Vec::new(),
            });
        }
    }
    siblings
}

struct Placer<'a> {
    line: &'a Line,
    words: &'a [&'a Word],
    /// The gap at which each sentence's translation starts, and then the last gap.
    starts: Vec<usize>,
    placed: Vec<PlacedMark>,
}

impl Placer<'_> {
    /// Places `siblings` among the words at `bounds`.
    fn place_all(&mut self, siblings: &[Node], bounds: Range<usize>) {
        if siblings.is_empty() {
            return;
        }
        let mut places = vec![None; siblings.len()];
        let mut owners = Owners { start: bounds.start, by_word: vec![None; bounds.len()] };
        // A narrow pair has the fewest words to choose from, so it chooses first.
        let pairs = (0..siblings.len()).filter(|&index| !siblings[index].span.is_empty());
        for index in pairs.sorted_by_key(|&index| siblings[index].span.len()) {
            places[index] = self.best_run(&siblings[index].span, &bounds, &owners);
            places[index]
                .iter()
                .cloned()
                .flatten()
                .for_each(|word| owners.by_word[word - bounds.start] = Some(index));
        }
        // The others keep their order, since they may be the halves of pairs that do not nest.
        let mut earliest = bounds.start;
        let mut ordered = Vec::new();
        for (node, place) in siblings.iter().zip(places) {
            let place = place.unwrap_or_else(|| {
                earliest = self.free_gap(node.span.start, earliest..bounds.end, &owners);
                earliest..earliest
            });
            ordered.push((place, node));
        }
        ordered.sort_by_key(|(place, _)| (place.start, place.end));
        for (place, node) in ordered {
            self.placed.push(PlacedMark { index: node.open, gap: place.start });
            self.place_all(&node.children, place.clone());
            self.placed.extend(node.close.map(|index| PlacedMark { index, gap: place.end }));
        }
    }

    /// The index of the sentence that has the token at `position`, or the number of sentences.
    fn sentence_of(&self, position: usize) -> usize {
        self.line.sentences.partition_point(|sentence| sentence.end <= position)
    }

    /// The gap within `bounds`, both ends included, for a boundary before the source `position`.
    fn free_gap(&self, position: usize, bounds: Range<usize>, owners: &Owners) -> usize {
        let index = self.sentence_of(position);
        let is_inner =
            self.line.sentences.get(index).is_some_and(|sentence| sentence.start < position);
        let [start, end] = [index, index + usize::from(is_inner)]
            .map(|index| self.starts[index].clamp(bounds.start, bounds.end));
        let is_free = |gap: usize| {
            gap == 0 || owners.of(gap).is_none() || owners.of(gap) != owners.of(gap - 1)
        };
        let mut free = (0..=end - start).filter(|&gap| is_free(start + gap)).peekable();
        match free.peek() {
            Some(_) => start + best_gap(&self.words[start..end], position, free),
            None => (end..bounds.end).find(|&gap| is_free(gap)).unwrap_or(bounds.end),
        }
    }

    /// The words within `bounds` that a pair around the source `span` should hold.
    fn best_run(
        &self,
        span: &Range<usize>,
        bounds: &Range<usize>,
        owners: &Owners,
    ) -> Option<Range<usize>> {
        let (first, last) = (self.sentence_of(span.start), self.sentence_of(span.end - 1));
        let window = self.starts[first].max(bounds.start)..self.starts[last + 1].min(bounds.end);
        let weight = |index: usize| {
            let sentence =
                &self.line.sentences[self.starts.partition_point(|&start| start <= index) - 1];
            match span.start <= sentence.start && sentence.end <= span.end {
                true => CERTAINTY,
                false => link_weight(self.words[index], span),
            }
        };
        // Kadane's algorithm, over the words that no sibling holds.
        let (mut best, mut start, mut sum) = (None::<(f32, Range<usize>)>, window.start, 0.0);
        for index in window.clone() {
            sum += if owners.of(index).is_some() { f32::NEG_INFINITY } else { weight(index) };
            if sum <= 0.0 {
                (start, sum) = (index + 1, 0.0);
            } else if best.as_ref().is_none_or(|(best, _)| sum > *best) {
                best = Some((sum, start..index + 1));
            }
        }
        let is_spare =
            |index: usize| owners.of(index).is_none() && self.words[index].sources.is_empty();
        let Some((_, mut run)) = best else {
            // Nothing is linked to it. An empty pair would be lost, or broken in Markdown.
            let gap = self.free_gap(span.start, bounds.clone(), owners);
            let is_word = |&index: &usize| {
                owners.of(index).is_none()
                    && self.words[index].text().contains(char::is_alphanumeric)
            };
            let nearest = window.filter(is_word).min_by_key(|&index| {
                (index.abs_diff(gap) + usize::from(!is_spare(index)), Reverse(index))
            });
            return nearest.map(|index| index..index + 1);
        };
        // A pair that opens its sentence takes the unlinked words before it, such as an article.
        if span.start == self.line.sentences[first].start
            && span.len() > 1
            && (window.start..run.start).all(is_spare)
        {
            run.start = window.start;
        }
        Some(run)
    }
}

/// Which sibling holds each word of their parent.
struct Owners {
    start: usize,
    by_word: Vec<Option<usize>>,
}

impl Owners {
    fn of(&self, word: usize) -> Option<usize> {
        *self.by_word.get(word.checked_sub(self.start)?)?
    }
}

fn link_weight(word: &Word, span: &Range<usize>) -> f32 {
    let inside = word.sources.iter().filter(|source| span.contains(source)).count();
    let certainty = if word.origin == Origin::Model { 1.0 } else { CERTAINTY };
    match (inside, word.sources.len() - inside) {
        (0, 0) => UNLINKED,
        (0, _) => LINKED_OUTSIDE * certainty,
        (_, 0) => LINKED_INSIDE * certainty,
        _ => LINKED_BOTH_WAYS,
    }
}
