//! The best paths of the lattice that have distinct strings, exactly.
//!
//! A* runs backwards from the goal, with each node's best score as its exact heuristic. A node is
//! left once for each target suffix: a later, worse way to the same node with the same suffix could
//! only repeat strings.

use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::lattice::{Arc, Lattice};
use crate::ranked::Ranked;

/// A path from some node to the goal.
#[derive(Clone, Copy)]
struct Tail {
    /// The place of its first arc in `KBest::arcs`.
    arc: u32,
    /// The tail after that arc, unless it ends at the goal.
    rest: Option<u32>,
    /// The interned words after that arc.
    suffix: u32,
    /// How much worse than the best path the best path through `rest` is.
    regret: f32,
}

#[derive(Default)]
pub(crate) struct KBest {
    /// The arcs by the node that they lead to.
    arcs: Vec<Arc>,
    /// Where each node's arcs start, and whether they are sorted yet.
    starts: Vec<(usize, bool)>,
    tails: Vec<Tail>,
    queue: BinaryHeap<Ranked>,
    suffixes: FxHashMap<(u32, u32), u32>,
    visited: FxHashSet<(u32, u32)>,
}

impl KBest {
    /// Up to `count` paths, the best first. `words` adds the numbers of an arc's words to a list.
    pub fn paths(
        &mut self,
        lattice: &Lattice,
        count: usize,
        words: impl Fn(&Arc, &mut Vec<u32>),
    ) -> Vec<Vec<Arc>> {
        self.reset(lattice);
        let goal = self.best_arc(lattice.nodes.len() - 1);
        self.tails.push(Tail { arc: goal as u32, rest: None, suffix: 0, regret: 0.0 });
        self.queue.push(Ranked::new(0.0, 0));
        let (mut paths, mut buffer) = (Vec::new(), Vec::new());
        while paths.len() < count
            && let Some(best) = self.queue.pop()
        {
            // Following best arcs adds no regret, so the path can be finished at once.
            let (mut number, regret) = (best.item(), -best.score());
            loop {
                let tail = self.tails[number];
                let place = tail.arc as usize;
                let arc = self.arcs[place];
                if let Some(next) = self.arcs.get(place + 1).filter(|next| next.to == arc.to) {
                    let loss = lattice.nodes[arc.to as usize].score - next.score;
                    self.queue.push(Ranked::new(-(tail.regret + loss), self.tails.len()));
                    self.tails.push(Tail { arc: tail.arc + 1, ..tail });
                }
                buffer.clear();
                words(&arc, &mut buffer);
                let suffix = buffer.iter().rev().fold(tail.suffix, |suffix, &word| {
                    let new = self.suffixes.len() as u32 + 1;
                    *self.suffixes.entry((suffix, word)).or_insert(new)
                });
                if !self.visited.insert((arc.from, suffix)) {
                    break;
                }
                if arc.from == 0 {
                    let rest = |tail: &Tail| Some(self.tails[tail.rest? as usize]);
                    let tails = std::iter::successors(Some(tail), rest);
                    paths.push(tails.map(|tail| self.arcs[tail.arc as usize]).collect());
                    break;
                }
                let arc = self.best_arc(arc.from as usize) as u32;
                self.tails.push(Tail { arc, rest: Some(number as u32), suffix, regret });
                number = self.tails.len() - 1;
            }
        }
        paths
    }

    /// Groups the arcs by a counting sort.
    fn reset(&mut self, lattice: &Lattice) {
        self.tails.clear();
        self.queue.clear();
        self.suffixes.clear();
        self.visited.clear();
        self.starts.clear();
        self.starts.resize(lattice.nodes.len() + 1, (0, false));
        lattice.arcs.iter().for_each(|arc| self.starts[arc.to as usize].0 += 1);
        for node in 1..self.starts.len() {
            self.starts[node].0 += self.starts[node - 1].0;
        }
        self.arcs.clone_from(&lattice.arcs);
        for arc in lattice.arcs.iter().rev() {
            let start = &mut self.starts[arc.to as usize].0;
            *start -= 1;
            self.arcs[*start] = *arc;
        }
    }

    /// The place of the best arc into `node`, which the others follow in order.
    fn best_arc(&mut self, node: usize) -> usize {
        let (start, sorted) = self.starts[node];
        if !sorted {
            self.arcs[start..self.starts[node + 1].0].sort_by(|a, b| b.score.total_cmp(&a.score));
            self.starts[node].1 = true;
        }
        start
    }
}
