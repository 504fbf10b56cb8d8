//! Feature extraction: from an N-best list to a feature vector for each candidate.

pub(crate) mod extraction;
pub(crate) mod id;
pub(crate) mod model1;
mod sparse;
