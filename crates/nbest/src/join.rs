//! Finds the N best translations of a long line from the N-best lists of its *segments*, the parts
//! of the line that the decoder searches alone.
//!
//! A *combination* takes one candidate from each segment, and its score is the sum of theirs. A
//! candidate's *loss* is how far it scores below the best of its segment. Combinations are enumerated
//! lazily in the order of their summed losses, by a best-first search with a heap.

use std::collections::BinaryHeap;
use std::hash::BuildHasher;

use index_vec::{IndexVec, define_index_type, index_vec};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::candidate::Candidate;
use crate::ranked::Ranked;
use crate::segment::concatenate;
use crate::weights::Weights;

/// Two combinations can have the same text, if a word moves from one segment to the next. So more
/// combinations may have to be tried than candidates are wanted: at most this many times as many.
const TRIES_PER_CANDIDATE: usize = 4;

/// The lists of a line's segments so far, each in descending order of score.
///
/// Only the candidates that can be part of a tried combination are kept, so the number of
/// alternatives in memory does not grow with the line.
pub struct SegmentLists {
    lists: Vec<Vec<Candidate>>,
    /// The length of the joined list.
    count: usize,
}

/// How a whole line is scored.
pub enum JoinedScore {
    /// By the dot product of its summed features and these weights.
    Weighted(Weights),
    /// By the sum of its segments' scores, for when those do not follow from their features.
    Summed,
}

impl SegmentLists {
    /// No segments yet, for a joined list of `count` candidates.
    pub fn new(count: usize) -> Self {
        Self { lists: Vec::new(), count }
    }

    /// The most combinations that are tried.
    fn tries(&self) -> usize {
        self.count.saturating_mul(TRIES_PER_CANDIDATE)
    }

    /// Adds the next segment's `list`, which is not empty.
    pub fn push(&mut self, list: Vec<Candidate>) {
        let has_alternatives = list.len() > 1;
        self.lists.push(list);
        if has_alternatives {
            self.drop_unreachable();
        }
    }

    /// Drops a candidate if more than [`Self::tries`] others have a smaller loss. Each of those,
    /// with the best of every other segment, is a better combination, so the tries would run out first.
    fn drop_unreachable(&mut self) {
        let mut all_losses = self.lists.iter().flat_map(|list| losses(list).skip(1)).collect_vec();
        if all_losses.len() <= self.tries() {
            return;
        }
        let (_, &mut max_loss, _) = all_losses.select_nth_unstable_by(self.tries(), f32::total_cmp);
        for list in &mut self.lists {
            let kept = losses(list).skip(1).take_while(|&loss| loss <= max_loss).count();
            list.truncate(1 + kept);
            list.shrink_to_fit();
        }
    }

    /// The best distinct combinations.
    pub fn join(self, scoring: JoinedScore) -> impl Iterator<Item = Candidate> {
        let second_best = |(segment, list): (usize, &Vec<_>)| {
            Some(SecondBest { segment, loss: losses(list).nth(1)? })
        };
        let mut order = self.lists.iter().enumerate().filter_map(second_best).collect_vec();
        order.sort_by(|a, b| a.loss.total_cmp(&b.loss));
        let join = Join {
            tries_left: self.tries(),
            best_score: self.lists.iter().map(|list| f64::from(list[0].score)).sum::<f64>() as f32,
            lists: self.lists,
            scoring,
            order,
            combinations: index_vec![Vec::new()],
            queue: BinaryHeap::from([Ranked::new(0.0, CombinationId::new(0))]),
            returned: FxHashMap::default(),
        };
        join.take(self.count)
    }
}

/// The loss of each candidate of one segment's `list`.
fn losses(list: &[Candidate]) -> impl Iterator<Item = f32> {
    list.iter().map(|candidate| list[0].score - candidate.score)
}

define_index_type! {
    struct CombinationId = u32;
}

/// A segment, with the loss of its second-best candidate.
struct SecondBest {
    segment: usize,
    loss: f32,
}

/// A segment that does not take its best candidate.
#[derive(Clone, Copy)]
struct Deviation {
    /// The segment's position in [`Join::order`].
    position: usize,
    /// The index of the candidate that it takes, from 1.
    rank: usize,
}

/// An iterator over the distinct combinations, the best first.
struct Join {
    lists: Vec<Vec<Candidate>>,
    scoring: JoinedScore,
    /// The sum of the segments' best scores.
    best_score: f32,
    /// The segments that have a second-best candidate, in ascending order of that candidate's loss.
    order: Vec<SecondBest>,
    /// Every combination that has been queued, as its deviations in the order of their positions.
    combinations: IndexVec<CombinationId, Vec<Deviation>>,
    /// The untried combinations, by their negated losses.
    queue: BinaryHeap<Ranked<CombinationId>>,
    tries_left: usize,
    /// The combinations returned so far, by the hash of their text.
    returned: FxHashMap<u64, Vec<CombinationId>>,
}

impl Iterator for Join {
    type Item = Candidate;

    fn next(&mut self) -> Option<Candidate> {
        loop {
            self.tries_left = self.tries_left.checked_sub(1)?;
            let best = self.queue.pop()?;
            self.queue_successors(best);
            let mut candidate = self.concatenate(best.index());
            let hash = FxBuildHasher.hash_one(&candidate.text);
            let mut same_hash = self.returned.get(&hash).into_iter().flatten();
            if same_hash.any(|&other| self.concatenate(other).text == candidate.text) {
                continue;
            }
            self.returned.entry(hash).or_default().push(best.index());
            candidate.score = match &self.scoring {
                JoinedScore::Weighted(weights) => weights.score(&candidate.features),
                // Summing the segments anew could put two scores out of order by a rounding error.
                JoinedScore::Summed => self.best_score + best.score(),
            };
            return Some(candidate);
        }
    }
}

impl Join {
    /// Queues up to three successors. None is better than `combination`, and every combination but the
    /// best is the successor of exactly one, so none is queued twice.
    ///
    /// Write a combination as the rank that it takes at each position of [`Self::order`]. The
    /// successors of `[2, 1, 0]` are:
    ///
    /// - `[2, 1, 1]`, which adds a deviation at the next position;
    /// - `[2, 0, 1]`, which moves the last deviation there (only if its rank is 1);
    /// - `[2, 2, 0]`, which takes the next candidate at the last deviation.
    fn queue_successors(&mut self, combination: Ranked<CombinationId>) {
        let Self { lists, order, combinations, queue, .. } = self;
        let deviations = combinations[combination.index()].clone();
        let mut push = |kept: &[Deviation], new: Deviation, further_loss: f32| {
            queue.push(Ranked::new(combination.score() - further_loss, combinations.next_idx()));
            combinations.push([kept, &[new]].concat());
        };
        let next =
            Deviation { position: deviations.last().map_or(0, |last| last.position + 1), rank: 1 };
        let next_loss = order.get(next.position).map(|second_best| second_best.loss);
        if let Some(loss) = next_loss {
            push(&deviations, next, loss);
        }
        let Some((&last, earlier)) = deviations.split_last() else { return };
        if let Some(loss) = next_loss.filter(|_| last.rank == 1) {
            push(earlier, next, loss - order[last.position].loss);
        }
        if let [current, worse, ..] = &lists[order[last.position].segment][last.rank..] {
            push(earlier, Deviation { rank: last.rank + 1, ..last }, current.score - worse.score);
        }
    }

    /// The combination with this `id`, without its score.
    fn concatenate(&self, id: CombinationId) -> Candidate {
        let mut chosen = self.lists.iter().map(|list| &list[0]).collect_vec();
        for deviation in &self.combinations[id] {
            let segment = self.order[deviation.position].segment;
            chosen[segment] = &self.lists[segment][deviation.rank];
        }
        concatenate(chosen.into_iter())
    }
}
