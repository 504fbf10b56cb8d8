//! The search's record: a node for each distinct state, and an arc for every way into it.
//! Recombination keeps the losers as arcs, so that N-best lists come from the whole lattice.

use crate::options::LmStates;
use crate::stack::SpanStack;

/// All that the rest of a translation depends on.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct State {
    pub lms: LmStates,
    pub stack: SpanStack,
}

pub(crate) struct Node {
    pub state: State,
    /// The score of the best way here.
    pub score: f32,
    /// The future costs of the spans on its stack.
    pub future: f32,
}

#[derive(Clone, Copy)]
pub(crate) struct Arc {
    pub from: u32,
    pub to: u32,
    pub application: u32,
    pub option: u32,
    /// The score of the best way to `to` through this arc.
    pub score: f32,
    /// Its part of the backtrack penalty by height.
    pub height: u8,
}

/// Node 0 is the start and the last node is the goal. Arcs lead to later nodes.
#[derive(Default)]
pub(crate) struct Lattice {
    pub nodes: Vec<Node>,
    pub arcs: Vec<Arc>,
}
