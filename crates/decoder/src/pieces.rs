//! Joins the N-best lists of a long line's pieces into one.
//!
//! A *combination* takes one candidate from each piece. A candidate's *loss* is how far it scores
//! below its piece's best, and combinations are tried in the order of their summed losses. Only
//! the candidates that those tries can reach are kept, so their number does not grow with the line.

use std::collections::BinaryHeap;
use std::hash::BuildHasher;

use hiero_nbest::{Candidate, Step, Weights};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::piece_list::PieceCandidate;
use crate::ranked::Ranked;

/// Words can move across a cut and spell the same line again, so the tries are bounded.
const TRIES_PER_CANDIDATE: usize = 4;

/// The lists of a line's pieces so far, each in descending order of score.
pub(crate) struct Pieces {
    lists: Vec<Vec<PieceCandidate>>,
    /// The length of the joined list.
    count: usize,
}

/// How a whole line is scored.
pub(crate) enum JoinedScore<'a> {
    /// By its summed features.
    Weighted(&'a Weights),
    /// By the sum of its pieces' scores, which are not those of their features.
    Summed,
}

impl Pieces {
    /// No pieces yet, for a joined list of `count` candidates.
    pub fn new(count: usize) -> Self {
        Self { lists: Vec::new(), count }
    }

    fn tries(&self) -> usize {
        self.count.saturating_mul(TRIES_PER_CANDIDATE)
    }

    /// Adds the next piece's `list`, which is not empty.
    pub fn push(&mut self, list: Vec<PieceCandidate>) {
        let has_alternatives = list.len() > 1;
        self.lists.push(list);
        if has_alternatives {
            self.drop_unreachable();
        }
    }

    /// Each candidate makes a combination with the other pieces' best. If enough of those lose
    /// less than some candidate does, the tries end before any combination that has it.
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
        let first_loss =
            |(piece, list): (usize, &Vec<_>)| Some(FirstLoss { piece, loss: losses(list).nth(1)? });
        let mut order = self.lists.iter().enumerate().filter_map(first_loss).collect_vec();
        order.sort_by(|a, b| a.loss.total_cmp(&b.loss));
        let join = Join {
            tries_left: self.tries(),
            best_score: self.lists.iter().map(|list| f64::from(list[0].score)).sum::<f64>() as f32,
            lists: self.lists,
            scoring,
            order,
            combinations: vec![Vec::new()],
            queue: BinaryHeap::from([Ranked::new(0.0, 0)]),
            given: FxHashMap::default(),
        };
        join.take(self.count)
    }
}

fn losses(list: &[PieceCandidate]) -> impl Iterator<Item = f32> {
    list.iter().map(|candidate| list[0].score - candidate.score)
}

/// The loss of a piece's second candidate.
struct FirstLoss {
    piece: usize,
    loss: f32,
}

/// A piece that does not take its best candidate.
#[derive(Clone, Copy)]
struct Deviation {
    /// The piece's place in [`Join::order`].
    place: usize,
    rank: usize,
}

struct Join<'a> {
    lists: Vec<Vec<PieceCandidate>>,
    scoring: JoinedScore<'a>,
    /// The sum of the pieces' best scores.
    best_score: f32,
    /// The pieces that have a second candidate, by its loss. In this order a combination has at most
    /// three successors, none better than itself, and is the successor of exactly one.
    order: Vec<FirstLoss>,
    /// Every combination that has been queued, as its deviations in the order of their places.
    combinations: Vec<Vec<Deviation>>,
    /// The numbers of untried combinations, by their negated losses.
    queue: BinaryHeap<Ranked>,
    tries_left: usize,
    /// The numbers of the combinations given so far, by the hash of their text.
    given: FxHashMap<u64, Vec<usize>>,
}

impl Iterator for Join<'_> {
    type Item = Candidate;

    fn next(&mut self) -> Option<Candidate> {
        loop {
            self.tries_left = self.tries_left.checked_sub(1)?;
            let best = self.queue.pop()?;
            self.queue_successors(best);
            let mut candidate = self.concatenate(best.item());
            let hash = FxBuildHasher.hash_one(&candidate.text);
            let mut alike = self.given.get(&hash).into_iter().flatten();
            if alike.any(|&other| self.concatenate(other).text == candidate.text) {
                continue;
            }
            self.given.entry(hash).or_default().push(best.item());
            candidate.score = match self.scoring {
                JoinedScore::Weighted(weights) => weights.score(&candidate.features),
                // Summing the pieces anew could put two scores out of order by a rounding error.
                JoinedScore::Summed => self.best_score + best.score(),
            };
            return Some(candidate);
        }
    }
}

impl Join<'_> {
    fn queue_successors(&mut self, combination: Ranked) {
        let Self { lists, order, combinations, queue, .. } = self;
        let deviations = combinations[combination.item()].clone();
        let mut push = |kept: &[Deviation], new: Deviation, further_loss: f32| {
            queue.push(Ranked::new(combination.score() - further_loss, combinations.len()));
            combinations.push([kept, &[new]].concat());
        };
        let next = Deviation { place: deviations.last().map_or(0, |last| last.place + 1), rank: 1 };
        let next_loss = order.get(next.place).map(|first| first.loss);
        if let Some(loss) = next_loss {
            push(&deviations, next, loss);
        }
        let Some((&last, earlier)) = deviations.split_last() else { return };
        if let Some(loss) = next_loss.filter(|_| last.rank == 1) {
            push(earlier, next, loss - order[last.place].loss);
        }
        if let [current, worse, ..] = &lists[order[last.place].piece][last.rank..] {
            push(earlier, Deviation { rank: last.rank + 1, ..last }, current.score - worse.score);
        }
    }

    /// The text, features and derivation of the combination with this `number`.
    fn concatenate(&self, number: usize) -> Candidate {
        let mut parts = self.lists.iter().map(|list| &list[0]).collect_vec();
        for deviation in &self.combinations[number] {
            let piece = self.order[deviation.place].piece;
            parts[piece] = &self.lists[piece][deviation.rank];
        }
        let features = vec![0.0; parts[0].features.len()];
        let (mut whole, mut length) = (Candidate { features, ..Candidate::default() }, 0);
        for part in parts {
            whole.features.iter_mut().zip(&part.features).for_each(|(sum, value)| *sum += value);
            whole.derivation.extend(part.derivation.iter().map(|step| {
                let mut step = Step::clone(step);
                step.links.iter_mut().for_each(|link| link.1 += length);
                step
            }));
            for word in hiero_text::words(&part.text) {
                whole.text.push_str(if length == 0 { "" } else { " " });
                whole.text.push_str(word);
                length += 1;
            }
        }
        whole
    }
}
