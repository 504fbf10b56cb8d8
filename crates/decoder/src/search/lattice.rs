//! The record of the search: a node for each distinct state, and an arc for every way into it.
//! Recombination keeps the worse hypotheses as arcs, so N-best lists come from the whole lattice.

use index_vec::{IndexVec, define_index_type};

use super::choices::ApplicationId;
use super::stack::SpanStack;
use crate::lm_cursors::LmStates;
use crate::options::OptionId;

define_index_type! {
    pub(crate) struct NodeId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

/// All that the rest of a translation depends on. Hypotheses with equal states are recombined.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct State {
    pub lms: LmStates,
    pub stack: SpanStack,
}

pub(crate) struct Node {
    pub state: State,
    /// The score of the best path to it.
    pub score: f32,
    /// The sum of the future costs of the spans on its stack.
    pub future_cost: f32,
}

/// One rule application.
#[derive(Clone, Copy)]
pub(crate) struct Arc {
    pub from: NodeId,
    pub to: NodeId,
    pub application: ApplicationId,
    pub option: OptionId,
    /// The score of the best path to `to` that ends in this arc.
    pub score: f32,
    /// What it adds to the feature `BacktrackHeight`.
    pub backtrack_height: u8,
}

/// The first node is the start, and the last is the goal. Arcs lead to later nodes.
#[derive(Default)]
pub(crate) struct Lattice {
    pub nodes: IndexVec<NodeId, Node>,
    pub arcs: Vec<Arc>,
}
