//! Training a reranker. `run` is the entry point.

mod cross_validation;
pub(crate) mod lists;
pub(crate) mod report;
pub(crate) mod run;
pub(crate) mod settings;
mod trainer;
