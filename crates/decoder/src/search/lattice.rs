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
    /// The source spans that are still untranslated, the next one on top.
    pub stack: SpanStack,
}

pub(crate) struct Node {
    pub state: State,
    /// The score of the best path to it.
    pub score: f32,
    /// The sum of the future costs of the spans on its stack. It is a score, so higher is better.
    pub future_cost: f32,
}

/// One step of a derivation: a rule applied to the top span of `from`.
#[derive(Clone, Copy)]
pub(crate) struct Arc {
    pub from: NodeId,
    pub to: NodeId,
    /// Where the rule's source side lies in that span, and which spans it leaves.
    pub application: ApplicationId,
    /// Which translation of that source side is used.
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
