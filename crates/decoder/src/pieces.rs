//! Joins the N-best lists of a long line's pieces into one.

use std::collections::BinaryHeap;

use hiero_nbest::{Candidate, Step, Weights};
use rustc_hash::FxHashSet;

use crate::ranked::Ranked;

/// Turns a step's source positions into those of the line in which its piece begins at `offset`.
pub(crate) fn shift(step: &mut Step, offset: usize) {
    for span in step.children.iter_mut().chain([&mut step.span]) {
        *span = span.start + offset..span.end + offset;
    }
    step.links.iter_mut().for_each(|link| link.0 += offset);
}

/// The best `count` distinct ways to take one candidate from each of the `lists`.
pub(crate) fn join(lists: &[Vec<Candidate>], count: usize, weights: &Weights) -> Vec<Candidate> {
    let loss = |piece: usize, rank: usize| {
        Some(lists[piece].get(rank - 1)?.score - lists[piece].get(rank)?.score)
    };
    // With the pieces in the order of their first loss, a combination has at most three successors,
    // none better than itself, and is the successor of exactly one.
    let mut order: Vec<(usize, f32)> =
        (0..lists.len()).filter_map(|piece| Some((piece, loss(piece, 1)?))).collect();
    order.sort_by(|a, b| a.1.total_cmp(&b.1));

    // Each is a list of (place in `order`, rank) for the pieces that do not take their best.
    let mut combinations: Vec<Vec<(usize, usize)>> = vec![Vec::new()];
    let mut queue = BinaryHeap::from([Ranked::new(0.0, 0)]);
    let (mut joined, mut seen) = (Vec::new(), FxHashSet::default());
    // Words can move across a cut and spell the same line again, so the tries are bounded.
    for _ in 0..count.saturating_mul(4) {
        let Some(best) = queue.pop().filter(|_| joined.len() < count) else { break };
        let moved = std::mem::take(&mut combinations[best.item()]);
        let mut ranks = vec![0; lists.len()];
        moved.iter().for_each(|&(place, rank)| ranks[order[place].0] = rank);
        let candidate =
            concatenate(lists.iter().zip(ranks).map(|(list, rank)| &list[rank]), weights);
        if seen.insert(candidate.text.clone()) {
            joined.push(candidate);
        }
        let mut push = |kept: usize, new: (usize, usize), loss: f32| {
            queue.push(Ranked::new(best.score() - loss, combinations.len()));
            combinations.push([&moved[..kept], &[new]].concat());
        };
        let next = moved.last().map_or(0, |last| last.0 + 1);
        if let Some(&(_, first_loss)) = order.get(next) {
            push(moved.len(), (next, 1), first_loss);
            if let Some(&(place, 1)) = moved.last() {
                push(moved.len() - 1, (next, 1), first_loss - order[place].1);
            }
        }
        if let Some(&(place, rank)) = moved.last()
            && let Some(loss) = loss(order[place].0, rank + 1)
        {
            push(moved.len() - 1, (place, rank + 1), loss);
        }
    }
    joined
}

fn concatenate<'a>(parts: impl Iterator<Item = &'a Candidate>, weights: &Weights) -> Candidate {
    let mut whole =
        Candidate { features: vec![0.0; weights.values().len()], ..Candidate::default() };
    let mut length = 0;
    for part in parts {
        whole.features.iter_mut().zip(&part.features).for_each(|(sum, value)| *sum += value);
        whole.derivation.extend(part.derivation.iter().cloned().map(|mut step| {
            step.links.iter_mut().for_each(|link| link.1 += length);
            step
        }));
        for word in hiero_text::words(&part.text) {
            whole.text.push_str(if length == 0 { "" } else { " " });
            whole.text.push_str(word);
            length += 1;
        }
    }
    whole.score = weights.score(&whole.features);
    whole
}
