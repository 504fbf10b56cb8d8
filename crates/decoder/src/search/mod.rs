//! The search, which grows hypotheses from left to right in the target and records them in a
//! lattice.

mod choices;
mod cube_pruning;
mod lattice;
mod lm_scoring;
mod stack;

pub(crate) use choices::{ApplicationId, SearchSpace};
pub(crate) use cube_pruning::Search;
pub(crate) use lattice::{Arc, Lattice, NodeId};
