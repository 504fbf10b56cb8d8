//! Joins the N-best lists of a long line's segments into one list for the line.
//!
//! A *combination* takes one candidate from each segment. [`SegmentLists`] finds the best
//! combinations where scores add up, as the decoder's do. [`join_by_rank`] is for scores that do not.

use std::collections::BinaryHeap;
use std::hash::BuildHasher;
use std::rc::Rc;

use hiero_io::words;
use index_vec::{IndexVec, define_index_type, index_vec};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::candidate::{Candidate, DerivationStep};
use crate::ranked::Ranked;
use crate::weights::Weights;

/// A translation of one segment.
///
/// A derivation takes some fifty times the memory of its words, and the candidates of a list differ
/// in few steps, so they share the steps that they have in common.
pub struct SegmentCandidate {
    /// The target words, with single spaces between them.
    pub text: String,
    /// The feature values, which add up over segments.
    pub features: Vec<f32>,
    /// The score that ranks it in its segment's list.
    pub score: f32,
    /// Source positions count from the start of the line, and target positions from that of `text`.
    pub derivation: Vec<Rc<DerivationStep>>,
}

impl From<SegmentCandidate> for Candidate {
    fn from(SegmentCandidate { text, features, score, derivation }: SegmentCandidate) -> Self {
        let derivation = derivation.into_iter().map(Rc::unwrap_or_clone).collect();
        Self { text, features, score, decoder_score: None, derivation }
    }
}

/// The text, summed features and derivation of one candidate of each segment. Its score is 0.
fn concatenate<'a>(segments: impl Iterator<Item = &'a SegmentCandidate>) -> Candidate {
    let (mut line, mut length) = (Candidate::default(), 0);
    for segment in segments {
        line.features.resize(segment.features.len(), 0.0);
        line.features.iter_mut().zip(&segment.features).for_each(|(sum, value)| *sum += value);
        line.derivation.extend(segment.derivation.iter().map(|step| {
            let mut step = DerivationStep::clone(step);
            step.links.iter_mut().for_each(|(_, target)| *target += length);
            step
        }));
        for word in words(&segment.text) {
            line.text.push_str(if length == 0 { "" } else { " " });
            line.text.push_str(word);
            length += 1;
        }
    }
    line
}

/// Distinct translations of a line, of which the nth takes the nth candidate of each segment, or
/// its last. There is at least one, and their scores are left for the caller to set.
pub fn join_by_rank(lists: &[Vec<SegmentCandidate>]) -> Vec<Candidate> {
    let nth = |rank| concatenate(lists.iter().filter_map(|list| list.get(rank).or(list.last())));
    let longest = lists.iter().map(Vec::len).fold(1, usize::max);
    (0..longest).map(nth).unique_by(|candidate| candidate.text.clone()).collect()
}

/// Two combinations can have the same text, if a word moves from one segment to the next. So a list
/// may need more combinations than it has candidates, and this bounds how many more.
const TRIES_PER_CANDIDATE: usize = 4;

/// The lists of a line's segments so far, each in descending order of score.
///
/// A candidate's *loss* is how far it scores below the best of its segment, and combinations are
/// tried in the order of their summed losses. Only the candidates that those tries can reach are
/// kept, so their number does not grow with the line.
pub struct SegmentLists {
    lists: Vec<Vec<SegmentCandidate>>,
    /// The length of the joined list.
    count: usize,
}

/// How a whole line is scored.
pub enum JoinedScore<'a> {
    /// By its summed features.
    Weighted(&'a Weights),
    /// By the sum of its segments' scores, which are not those of their features.
    Summed,
}

impl SegmentLists {
    /// No segments yet, for a joined list of `count` candidates.
    pub fn new(count: usize) -> Self {
        Self { lists: Vec::new(), count }
    }

    fn tries(&self) -> usize {
        self.count.saturating_mul(TRIES_PER_CANDIDATE)
    }

    /// Adds the next segment's `list`, which is not empty.
    pub fn push(&mut self, list: Vec<SegmentCandidate>) {
        let has_alternatives = list.len() > 1;
        self.lists.push(list);
        if has_alternatives {
            self.drop_unreachable();
        }
    }

    /// Drops a candidate if more than [`Self::tries`] others have a smaller loss. Each of those gives
    /// a better combination, with the best of every other segment, so it would never be tried.
    fn drop_unreachable(&mut self) {
        let mut all = self.lists.iter().flat_map(|list| losses(list).skip(1)).collect_vec();
        if all.len() <= self.tries() {
            return;
        }
        let most = *all.select_nth_unstable_by(self.tries(), f32::total_cmp).1;
        for list in &mut self.lists {
            let kept = losses(list).skip(1).take_while(|&loss| loss <= most).count();
            list.truncate(1 + kept);
            list.shrink_to_fit();
        }
    }

    /// The best distinct combinations.
    pub fn join(self, scoring: JoinedScore) -> impl Iterator<Item = Candidate> {
        let first_loss = |(segment, list): (usize, &Vec<_>)| {
            Some(FirstLoss { segment, loss: losses(list).nth(1)? })
        };
        let mut order = self.lists.iter().enumerate().filter_map(first_loss).collect_vec();
        order.sort_by(|a, b| a.loss.total_cmp(&b.loss));
        let join = Join {
            tries_left: self.tries(),
            best_score: self.lists.iter().map(|list| f64::from(list[0].score)).sum::<f64>() as f32,
            lists: self.lists,
            scoring,
            order,
            combinations: index_vec![Vec::new()],
            queue: BinaryHeap::from([Ranked::new(0.0, CombinationId::new(0))]),
            given: FxHashMap::default(),
        };
        join.take(self.count)
    }
}

fn losses(list: &[SegmentCandidate]) -> impl Iterator<Item = f32> {
    list.iter().map(|candidate| list[0].score - candidate.score)
}

define_index_type! {
    struct CombinationId = u32;
}

/// The loss of a segment's second candidate.
struct FirstLoss {
    segment: usize,
    loss: f32,
}

/// A segment that does not take its best candidate.
#[derive(Clone, Copy)]
struct Deviation {
    /// The segment's position in [`Join::order`].
    position: usize,
    rank: usize,
}

struct Join<'a> {
    lists: Vec<Vec<SegmentCandidate>>,
    scoring: JoinedScore<'a>,
    /// The sum of the segments' best scores.
    best_score: f32,
    /// The segments that have a second candidate, by its loss. In this order a combination has at most
    /// three successors, none better than itself, and is the successor of exactly one.
    order: Vec<FirstLoss>,
    /// Every combination that has been queued, as its deviations in the order of their positions.
    combinations: IndexVec<CombinationId, Vec<Deviation>>,
    /// The untried combinations, by their negated losses.
    queue: BinaryHeap<Ranked<CombinationId>>,
    tries_left: usize,
    /// The combinations given so far, by the hash of their text.
    given: FxHashMap<u64, Vec<CombinationId>>,
}

impl Iterator for Join<'_> {
    type Item = Candidate;

    fn next(&mut self) -> Option<Candidate> {
        loop {
            self.tries_left = self.tries_left.checked_sub(1)?;
            let best = self.queue.pop()?;
            self.queue_successors(best);
            let mut candidate = self.concatenate(best.index());
            let hash = FxBuildHasher.hash_one(&candidate.text);
            let mut alike = self.given.get(&hash).into_iter().flatten();
            if alike.any(|&other| self.concatenate(other).text == candidate.text) {
                continue;
            }
            self.given.entry(hash).or_default().push(best.index());
            candidate.score = match self.scoring {
                JoinedScore::Weighted(weights) => weights.score(&candidate.features),
                // Summing the segments anew could put two scores out of order by a rounding error.
                JoinedScore::Summed => self.best_score + best.score(),
            };
            return Some(candidate);
        }
    }
}

impl Join<'_> {
    fn queue_successors(&mut self, combination: Ranked<CombinationId>) {
        let Self { lists, order, combinations, queue, .. } = self;
        let deviations = combinations[combination.index()].clone();
        let mut push = |kept: &[Deviation], new: Deviation, further_loss: f32| {
            queue.push(Ranked::new(combination.score() - further_loss, combinations.next_idx()));
            combinations.push([kept, &[new]].concat());
        };
        let next =
            Deviation { position: deviations.last().map_or(0, |last| last.position + 1), rank: 1 };
        let next_loss = order.get(next.position).map(|first| first.loss);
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
