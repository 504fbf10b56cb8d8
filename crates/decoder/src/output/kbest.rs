//! The k best paths of the lattice that have distinct strings, found exactly.
//!
//! A* runs backwards from the goal, with each node's best score as its exact heuristic. A node is
//! expanded once for each target suffix: a later, worse path from the same node with the same
//! suffix could only repeat strings.

use std::collections::BinaryHeap;

use hiero_corpus::WordId;
use hiero_nbest::Ranked;
use index_vec::{IndexVec, define_index_type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::search::{Arc, Lattice, NodeId};

define_index_type! {
    struct ArcId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}
define_index_type! {
    struct PathId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

/// An interned sequence of target words that ends a translation. The default is the empty one.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Suffix(u32);

/// A path from some node to the goal.
#[derive(Clone, Copy)]
struct PartialPath {
    first_arc: ArcId,
    /// The path after that arc, unless the arc ends at the goal.
    rest: Option<PathId>,
    /// The words of `rest`.
    suffix: Suffix,
    /// How far the best complete path that ends in `rest` scores below the best path of all.
    loss: f32,
}

/// Where a node's incoming arcs start in [`KBest::arcs`]. They end where those of the next node
/// start.
#[derive(Clone, Copy)]
struct Incoming {
    start: ArcId,
    is_sorted: bool,
}

#[derive(Default)]
pub(crate) struct KBest {
    /// The lattice's arcs, grouped by the node that they lead to.
    arcs: IndexVec<ArcId, Arc>,
    incoming: IndexVec<NodeId, Incoming>,
    paths: IndexVec<PathId, PartialPath>,
    /// By the negated loss of each path's best completion.
    queue: BinaryHeap<Ranked<PathId>>,
    /// The suffix that a word makes when it is put before another suffix.
    suffixes: FxHashMap<(Suffix, WordId), Suffix>,
    expanded: FxHashSet<(NodeId, Suffix)>,
}

impl KBest {
    /// Up to `count` complete paths, the best first. `push_words` appends an arc's words to a list.
    ///
    /// The paths share their ends, and each is spelt out only when it is taken.
    pub fn paths(
        &mut self,
        lattice: &Lattice,
        count: usize,
        push_words: impl Fn(&Arc, &mut Vec<WordId>),
    ) -> impl Iterator<Item = Vec<Arc>> {
        self.search(lattice, count, push_words).into_iter().map(|id| {
            let ends = std::iter::successors(Some(id), |&id| self.paths[id].rest);
            ends.map(|id| self.arcs[self.paths[id].first_arc]).collect()
        })
    }

    fn search(
        &mut self,
        lattice: &Lattice,
        count: usize,
        push_words: impl Fn(&Arc, &mut Vec<WordId>),
    ) -> Vec<PathId> {
        self.reset(lattice);
        let first_arc = self.best_arc_into(lattice.nodes.last_idx());
        let best = PartialPath { first_arc, rest: None, suffix: Suffix::default(), loss: 0.0 };
        self.queue.push(Ranked::new(0.0, self.paths.push(best)));
        let (mut complete, mut words) = (Vec::new(), Vec::new());
        while complete.len() < count
            && let Some(best) = self.queue.pop()
        {
            // Following each node's best arc adds no loss, so the path is completed at once.
            let (mut id, loss) = (best.index(), -best.score());
            loop {
                let path = self.paths[id];
                let arc = self.arcs[path.first_arc];
                self.queue_next_arc(lattice, path);
                words.clear();
                push_words(&arc, &mut words);
                let suffix = words.iter().rev().fold(path.suffix, |suffix, &word| {
                    let new = Suffix(self.suffixes.len() as u32 + 1);
                    *self.suffixes.entry((suffix, word)).or_insert(new)
                });
                if !self.expanded.insert((arc.from, suffix)) {
                    break;
                }
                if arc.from == NodeId::new(0) {
                    complete.push(id);
                    break;
                }
                let first_arc = self.best_arc_into(arc.from);
                id = self.paths.push(PartialPath { first_arc, rest: Some(id), suffix, loss });
            }
        }
        complete
    }

    /// Queues `path` with the next best arc into the same node as its first arc, if there is one.
    fn queue_next_arc(&mut self, lattice: &Lattice, path: PartialPath) {
        let (node, next) = (self.arcs[path.first_arc].to, path.first_arc + 1);
        if let Some(arc) = self.arcs.get(next).filter(|arc| arc.to == node) {
            let loss = path.loss + (lattice.nodes[node].score - arc.score);
            let id = self.paths.push(PartialPath { first_arc: next, ..path });
            self.queue.push(Ranked::new(-loss, id));
        }
    }

    /// Forgets the last lattice, and groups the arcs of this one by a counting sort.
    fn reset(&mut self, lattice: &Lattice) {
        self.paths.clear();
        self.queue.clear();
        self.suffixes.clear();
        self.expanded.clear();
        self.incoming.clear();
        let empty = Incoming { start: ArcId::new(0), is_sorted: false };
        self.incoming.resize(lattice.nodes.len() + 1, empty);
        lattice.arcs.iter().for_each(|arc| self.incoming[arc.to].start += 1);
        let mut end = ArcId::new(0);
        for incoming in &mut self.incoming {
            end += incoming.start;
            incoming.start = end;
        }
        self.arcs.raw.clone_from(&lattice.arcs);
        for arc in lattice.arcs.iter().rev() {
            let start = &mut self.incoming[arc.to].start;
            *start -= 1;
            self.arcs[*start] = *arc;
        }
    }

    /// The best arc into `node`. The other arcs into it follow in descending order of score.
    fn best_arc_into(&mut self, node: NodeId) -> ArcId {
        let Incoming { start, is_sorted } = self.incoming[node];
        if !is_sorted {
            let end = self.incoming[node + 1].start;
            self.arcs[start..end].sort_by(|a, b| b.score.total_cmp(&a.score));
            self.incoming[node].is_sorted = true;
        }
        start
    }
}
