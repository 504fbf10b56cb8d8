//! From the lattice to an N-best list. The search keeps only scores, so words, feature values and
//! derivations are worked out here, for the few paths that are asked for.

mod derivation;
mod given;
mod kbest;
mod segment_list;

pub(crate) use derivation::PathReader;
pub(crate) use given::with_given_first;
pub(crate) use kbest::KBest;
pub(crate) use segment_list::segment_list;
