//! Beam search by cube pruning, with a beam for each number of source words covered.
//!
//! A hypothesis has a stack of untranslated source spans, and is extended by a *choice*: one rule,
//! placed in the top span in one way. An *estimate* is a score plus the future cost of what stays
//! untranslated. Future costs are scores too, so higher is better.
//!
//! A cube has a row for each hypothesis of one beam that has a given span on top of its stack, and
//! a column for each choice that translates a given number of words of that span. Rows and columns
//! are sorted by their estimates. The cells of all cubes that lead into a beam are popped from one
//! queue, and are only then scored by the LMs, a batch at a time, so that the LMs' cache misses
//! overlap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::collections::hash_map::Entry;
use std::ops::Range;

use hiero_nbest::Ranked;
use index_vec::{IndexVec, define_index_type};
use rustc_hash::FxHashMap;

use super::choices::{ApplicationId, Choice, Choices, ListId, SearchSpace};
use super::lattice::{Arc, Lattice, Node, NodeId, State};
use super::lm_scoring::{LmQuery, LmResult, LmScorer};
use super::stack::{PoppedStack, SpanStack, SpanStacks};
use crate::chart::Application;
use crate::decoder::Decoder;
use crate::features::Feature;
use crate::lm_cursors::LmStates;
use crate::span::Span;

/// The number of cells that the LMs score together.
const BATCH_CELLS: usize = 16;

define_index_type! {
    struct HypothesisId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}
define_index_type! {
    struct RowId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

/// A node of a finished beam, ready to be extended.
#[derive(Clone, Copy)]
struct Hypothesis {
    node: NodeId,
    lms: LmStates,
    stack: PoppedStack,
    /// Its score, with the weighted `BacktrackHeight` of the next rule, which depends only on the
    /// stack and is the same for any rule.
    score: f32,
    /// The future costs of the spans below the top of its stack.
    future_cost: f32,
}

impl Hypothesis {
    fn estimate(&self) -> f32 {
        self.score + self.future_cost
    }
}

/// The next cell in one row of a cube.
#[derive(Clone)]
struct Row {
    /// The first is this row's hypothesis. The others are those of the cube's later rows.
    hypotheses: Range<HypothesisId>,
    /// The number of source words that each of the cube's choices translates.
    word_count: u8,
    /// Those choices, once they have been needed.
    choices: Option<ListId>,
    column: usize,
}

/// The rows that have been started, of all the cubes that lead into one beam.
#[derive(Default)]
struct Frontier {
    rows: IndexVec<RowId, Row>,
    /// By the estimate of each row's next cell.
    queue: BinaryHeap<Ranked<RowId>>,
}

impl Frontier {
    fn push(&mut self, estimate: f32, row: Row) {
        self.queue.push(Ranked::new(estimate, self.rows.push(row)));
    }
}

#[derive(Clone, Copy)]
struct Cell {
    hypothesis: HypothesisId,
    choice: Choice,
}

#[derive(Default)]
pub(crate) struct Search {
    pub lattice: Lattice,
    choices: Choices,
    stacks: SpanStacks,
    hypotheses: IndexVec<HypothesisId, Hypothesis>,
    /// By the number of source words covered.
    frontiers: Vec<Frontier>,
    /// The nodes of the beam being filled, for recombination.
    beam: FxHashMap<State, NodeId>,
    /// The cells whose LM queries are in `lm_scorer`, in the same order.
    batch: Vec<Cell>,
    lm_scorer: LmScorer,
}

impl Search {
    /// Fills the lattice for a sentence of `length` words, which is at least 1.
    pub fn run(&mut self, space: &mut SearchSpace, length: u8) {
        let sentence = Span::new(0, length);
        self.choices.clear();
        self.hypotheses.clear();
        self.lattice.nodes.clear();
        self.lattice.arcs.clear();
        let beams = self.frontiers.len().max(usize::from(length) + 1);
        self.frontiers.resize_with(beams, Frontier::default);
        let state =
            State { lms: space.decoder.initial_lm_states(), stack: self.stacks.reset(sentence) };
        let future_cost = space.chart.future_costs.of(sentence);
        let mut first_node = self.lattice.nodes.push(Node { state, score: 0.0, future_cost });

        let mut cutoff = f32::NEG_INFINITY;
        for covered in 0..usize::from(length) {
            self.start_cubes(space, covered, first_node, cutoff);
            first_node = self.lattice.nodes.next_idx();
            cutoff = self.fill_beam(space, covered + 1);
        }
    }

    /// How the rule of one of the lattice's arcs was placed in its span.
    pub fn application(&self, id: ApplicationId) -> &Application {
        &self.choices.applications[id]
    }

    /// Groups the latest beam's nodes, those from `first_node` on, into cubes, and queues the first
    /// row of each for the beam that it leads into. Nodes below `cutoff` are pruned.
    fn start_cubes(
        &mut self,
        space: &SearchSpace,
        covered: usize,
        first_node: NodeId,
        cutoff: f32,
    ) {
        let future_costs = &space.chart.future_costs;
        let height_weight = space.decoder.weight(Feature::BacktrackHeight);
        let mut first_row = self.hypotheses.next_idx();
        let ids = (first_node.raw()..).map(NodeId::from_raw);
        for (id, node) in ids.zip(&self.lattice.nodes[first_node..]) {
            if node.score + node.future_cost < cutoff {
                continue;
            }
            let stack = self.stacks.pop(node.state.stack);
            self.hypotheses.push(Hypothesis {
                node: id,
                lms: node.state.lms,
                stack,
                score: node.score + height_weight * f32::from(stack.backtrack_height),
                future_cost: node.future_cost - future_costs.of(stack.span),
            });
        }
        let beam = self.hypotheses[first_row..].as_raw_slice_mut();
        beam.sort_unstable_by_key(|it| {
            (it.stack.span, Reverse(Ranked::new(it.estimate(), it.node)))
        });
        for rows in beam.chunk_by(|a, b| a.stack.span == b.stack.span) {
            let (best, hypotheses) = (&rows[0], first_row..first_row + rows.len());
            for (word_count, cost) in future_costs.by_word_count(best.stack.span) {
                let row =
                    Row { hypotheses: hypotheses.clone(), word_count, choices: None, column: 0 };
                self.frontiers[covered + usize::from(word_count)].push(best.estimate() + cost, row);
            }
            first_row = hypotheses.end;
        }
    }

    /// Fills the beam for `covered` words. Returns its cutoff: the score plus future cost of its
    /// best node, less the beam threshold.
    fn fill_beam(&mut self, space: &mut SearchSpace, covered: usize) -> f32 {
        let decoder = space.decoder;
        let threshold = decoder.beam_threshold();
        let mut frontier = std::mem::take(&mut self.frontiers[covered]);
        let (mut pops_left, mut cutoff) = (decoder.limits.beam.max(1), f32::NEG_INFINITY);
        self.beam.clear();
        loop {
            self.batch.clear();
            self.lm_scorer.begin_batch(space.options);
            while self.batch.len() < pops_left.min(BATCH_CELLS)
                && self.pop_cell(space, &mut frontier, cutoff).is_some()
            {}
            if self.batch.is_empty() {
                break;
            }
            pops_left -= self.batch.len();
            self.lm_scorer.finish(decoder.language_models(), space.options);
            for index in 0..self.batch.len() {
                let (cell, lm_result) = (self.batch[index], self.lm_scorer.results[index]);
                cutoff = cutoff.max(self.add_arc(decoder, cell, lm_result, cutoff) - threshold);
            }
        }
        frontier.rows.clear();
        frontier.queue.clear();
        self.frontiers[covered] = frontier;
        cutoff
    }

    /// Moves the frontier's best cell to the batch, unless it is below `cutoff`, and queues the
    /// cell's neighbours: the next in its row and, from the first column, the first of the next
    /// row.
    #[inline]
    fn pop_cell(
        &mut self,
        space: &mut SearchSpace,
        frontier: &mut Frontier,
        cutoff: f32,
    ) -> Option<()> {
        let mut best = frontier.queue.peek_mut().filter(|best| best.score() >= cutoff)?;
        let row = &mut frontier.rows[best.index()];
        let hypothesis = &self.hypotheses[row.hypotheses.start];
        let list_choices = || self.choices.list(space, hypothesis.stack.span, row.word_count);
        let list = *row.choices.get_or_insert_with(list_choices);
        let Some(choice) = self.choices.get(list, row.column) else {
            // The constraints allow no choice, and the cube is empty.
            PeekMut::pop(best);
            return Some(());
        };
        let query = LmQuery { context: hypothesis.lms, option: choice.option };
        self.lm_scorer.push(space.decoder, space.options, query);
        self.batch.push(Cell { hypothesis: row.hypotheses.start, choice });

        let later_rows = row.hypotheses.start + 1..row.hypotheses.end;
        let next_row = (row.column == 0 && !later_rows.is_empty())
            .then_some(Row { hypotheses: later_rows, ..*row });
        row.column += 1;
        match self.choices.estimate(space, list, row.column) {
            Some(next) => {
                *best = Ranked::new(hypothesis.estimate() + next, best.index());
                drop(best);
            }
            None => drop(PeekMut::pop(best)),
        }
        if let Some(row) = next_row {
            frontier.push(self.hypotheses[row.hypotheses.start].estimate() + choice.estimate, row);
        }
        Some(())
    }

    /// Adds a scored cell to the lattice, and returns its score plus future cost. A cell below
    /// `cutoff` is pruned, and gives minus infinity.
    #[inline]
    fn add_arc(&mut self, decoder: &Decoder, cell: Cell, lm_result: LmResult, cutoff: f32) -> f32 {
        let (hypothesis, choice) = (&self.hypotheses[cell.hypothesis], cell.choice);
        let lm_score = decoder.score(|sum| decoder.add_lm_scores(&lm_result.scores, sum));
        let mut score = hypothesis.score + choice.score + lm_score;
        let future_cost = hypothesis.future_cost + choice.future_cost;
        if score + future_cost < cutoff {
            return f32::NEG_INFINITY;
        }
        let children = self.choices.applications[choice.application].children;
        let mut state =
            State { lms: lm_result.states, stack: self.stacks.push(&hypothesis.stack, children) };
        if state.stack == SpanStack::EMPTY {
            score += decoder.score(|sum| decoder.add_end_of_sentence(&lm_result.states, sum));
            // All complete translations end in one goal node.
            state = State::default();
        }
        let nodes = &mut self.lattice.nodes;
        let to = match self.beam.entry(state) {
            Entry::Occupied(recombined) => {
                let node = &mut nodes[*recombined.get()];
                node.score = node.score.max(score);
                *recombined.get()
            }
            Entry::Vacant(new) => *new.insert(nodes.push(Node { state, score, future_cost })),
        };
        self.lattice.arcs.push(Arc {
            from: hypothesis.node,
            to,
            application: choice.application,
            option: choice.option,
            score,
            backtrack_height: hypothesis.stack.backtrack_height,
        });
        score + future_cost
    }
}
