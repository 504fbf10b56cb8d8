//! Beam search by cube pruning, with a beam for each number of source words covered.
//!
//! A cube is the hypotheses of one beam that share a top span, times one list of choices for that
//! span. Cells are taken in the order of their estimates and only then scored by the LMs, a batch
//! at a time, so that the LMs' cache misses overlap.

use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::collections::hash_map::Entry;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::appending::{Appended, Appending};
use crate::choices::{Choice, Choices};
use crate::feature::{self, Feature, Sink, Weighted};
use crate::lattice::{Arc, Lattice, Node, State};
use crate::options::LmStates;
use crate::ranked::Ranked;
use crate::span::Span;
use crate::stack::{Popped, SpanStack, SpanStacks};
use crate::worker::Sentence;

const BATCH: usize = 16;

/// A node of a finished beam, ready to be extended.
#[derive(Clone, Copy)]
struct Hypothesis {
    node: u32,
    lms: LmStates,
    popped: Popped,
    /// Its score with the backtrack height that any next rule will add.
    score: f32,
    /// The future costs of the spans below the top.
    future: f32,
}

impl Hypothesis {
    fn estimate(&self) -> f32 {
        self.score + self.future
    }
}

/// The frontier of one row of a cube: one hypothesis, and its next choice.
#[derive(Clone)]
struct Row {
    /// The hypothesis, and those of later rows that have not been begun.
    hypotheses: Range<usize>,
    words: u8,
    /// The number of the list of choices, once it has been needed.
    list: Option<usize>,
    rank: usize,
}

/// The rows that lead into one beam.
#[derive(Default)]
struct Frontier {
    rows: Vec<Row>,
    queue: BinaryHeap<Ranked>,
}

impl Frontier {
    fn push(&mut self, estimate: f32, row: Row) {
        self.queue.push(Ranked::new(estimate, self.rows.len()));
        self.rows.push(row);
    }
}

#[derive(Default)]
pub(crate) struct Search {
    pub lattice: Lattice,
    pub choices: Choices,
    stacks: SpanStacks,
    hypotheses: Vec<Hypothesis>,
    frontiers: Vec<Frontier>,
    /// The nodes of the beam being filled.
    beam: FxHashMap<State, u32>,
    /// The cells that are scored together, and what the LMs make of each.
    batch: Vec<(usize, Choice)>,
    appending: Appending,
}

impl Search {
    /// Fills the lattice for a sentence of at least one word.
    pub fn run(&mut self, sentence: &mut Sentence, length: u8) {
        let whole = Span::new(0, length);
        self.choices.clear();
        self.hypotheses.clear();
        self.lattice.nodes.clear();
        self.lattice.arcs.clear();
        self.frontiers
            .resize_with(self.frontiers.len().max(usize::from(length) + 1), Frontier::default);
        let state = State { lms: sentence.begin(), stack: self.stacks.reset(whole) };
        self.lattice.nodes.push(Node { state, score: 0.0, future: sentence.future.of(whole) });

        let (mut first_node, mut floor) = (0, f32::NEG_INFINITY);
        for covered in 0..usize::from(length) {
            self.open_cubes(sentence, covered, first_node, floor);
            first_node = self.lattice.nodes.len();
            floor = self.fill_beam(sentence, covered + 1);
        }
    }

    /// Sorts the nodes from `first_node` on into cubes, and queues each cube for its beam.
    fn open_cubes(&mut self, sentence: &Sentence, covered: usize, first_node: usize, floor: f32) {
        let height_weight = sentence.decoder.weights.values()[Feature::BacktrackHeight as usize];
        let mut start = self.hypotheses.len();
        for (number, node) in (first_node as u32..).zip(&self.lattice.nodes[first_node..]) {
            if node.score + node.future < floor {
                continue;
            }
            let popped = self.stacks.pop(node.state.stack);
            let score = node.score + height_weight * f32::from(popped.height);
            let future = node.future - sentence.future.of(popped.span);
            self.hypotheses.push(Hypothesis {
                node: number,
                lms: node.state.lms,
                popped,
                score,
                future,
            });
        }
        let beam = &mut self.hypotheses[start..];
        beam.sort_unstable_by_key(|h| {
            (h.popped.span, std::cmp::Reverse(Ranked::new(h.estimate(), h.node as usize)))
        });
        for cube in beam.chunk_by(|a, b| a.popped.span == b.popped.span) {
            for (words, estimate) in sentence.future.by_words(cube[0].popped.span) {
                let row = Row { hypotheses: start..start + cube.len(), words, list: None, rank: 0 };
                self.frontiers[covered + usize::from(words)]
                    .push(cube[0].estimate() + estimate, row);
            }
            start += cube.len();
        }
    }

    /// Fills the beam for `covered` words, and returns the lowest total that is worth extending.
    fn fill_beam(&mut self, sentence: &mut Sentence, covered: usize) -> f32 {
        let decoder = sentence.decoder;
        let margin = decoder.margin();
        let mut frontier = std::mem::take(&mut self.frontiers[covered]);
        let (mut left, mut floor) = (decoder.limits.beam.max(1), f32::NEG_INFINITY);
        self.beam.clear();
        loop {
            self.batch.clear();
            self.appending.clear(&sentence.options);
            while self.batch.len() < left.min(BATCH)
                && self.take_cell(sentence, &mut frontier, floor).is_some()
            {}
            if self.batch.is_empty() {
                break;
            }
            left -= self.batch.len();
            self.appending.finish(&decoder.models.lms, &sentence.options);
            for cell in 0..self.batch.len() {
                floor = floor.max(self.extend(sentence, cell, floor) - margin);
            }
        }
        frontier.rows.clear();
        frontier.queue.clear();
        self.frontiers[covered] = frontier;
        floor
    }

    /// Moves the best cell of the frontier to the batch, and queues its neighbours.
    #[inline]
    fn take_cell(
        &mut self,
        sentence: &mut Sentence,
        frontier: &mut Frontier,
        floor: f32,
    ) -> Option<()> {
        let mut best = frontier.queue.peek_mut().filter(|best| best.score() >= floor)?;
        let row = &mut frontier.rows[best.item()];
        let hypothesis = &self.hypotheses[row.hypotheses.start];
        let list = *row
            .list
            .get_or_insert_with(|| self.choices.list(sentence, hypothesis.popped.span, row.words));
        let choice = *self.choices.get(list, row.rank);
        let Sentence { decoder, options, .. } = &*sentence;
        self.appending.begin(&decoder.models.lms, options, (hypothesis.lms, choice.option));
        self.batch.push((row.hypotheses.start, choice));

        let next_row = (row.rank == 0 && row.hypotheses.len() > 1)
            .then(|| Row { hypotheses: row.hypotheses.start + 1..row.hypotheses.end, ..*row });
        row.rank += 1;
        match self.choices.estimate(sentence, list, row.rank) {
            Some(next) => {
                *best = Ranked::new(hypothesis.estimate() + next, best.item());
                drop(best);
            }
            None => drop(PeekMut::pop(best)),
        }
        if let Some(row) = next_row {
            frontier.push(self.hypotheses[row.hypotheses.start].estimate() + choice.estimate, row);
        }
        Some(())
    }

    /// Adds a cell of the batch to the lattice unless it is below `floor`, and returns its score with its future.
    #[inline]
    fn extend(&mut self, sentence: &Sentence, cell: usize, floor: f32) -> f32 {
        let ((hypothesis, choice), Appended { states: lms, totals }) =
            (self.batch[cell], self.appending.batch[cell]);
        let hypothesis = &self.hypotheses[hypothesis];
        let mut words = Weighted::new(sentence.decoder.weights.values());
        for (number, &total) in totals[..sentence.decoder.models.lms.len()].iter().enumerate() {
            words.add(feature::language_model(number), total);
        }
        let mut score = hypothesis.score + choice.score + words.score;
        let future = hypothesis.future + choice.future;
        if score + future < floor {
            return f32::NEG_INFINITY;
        }
        let children = self.choices.applications[choice.application as usize].children;
        let mut state = State { lms, stack: self.stacks.push(&hypothesis.popped, children) };
        if state.stack == SpanStack::EMPTY {
            let mut end = Weighted::new(sentence.decoder.weights.values());
            end_of_sentence(sentence, &lms, &mut end);
            score += end.score;
            state = State::default();
        }
        let nodes = &mut self.lattice.nodes;
        let to = match self.beam.entry(state) {
            Entry::Occupied(known) => {
                let node = &mut nodes[*known.get() as usize];
                node.score = node.score.max(score);
                *known.get()
            }
            Entry::Vacant(new) => {
                nodes.push(Node { state, score, future });
                *new.insert(nodes.len() as u32 - 1)
            }
        };
        let Choice { application, option, .. } = choice;
        self.lattice.arcs.push(Arc {
            from: hypothesis.node,
            to,
            application,
            option,
            score,
            height: hypothesis.popped.height,
        });
        score + future
    }
}

/// The LMs' features for ending the sentence in `states`.
pub(crate) fn end_of_sentence(sentence: &Sentence, states: &LmStates, sink: &mut impl Sink) {
    for (number, (lm, &state)) in sentence.decoder.models.lms.iter().zip(states).enumerate() {
        sink.add(feature::language_model(number), lm.score(state, lm.end_of_sentence()).0);
    }
}
