//! Earley-style top-down decoding, left to right in the target, intersected with n-gram LMs.
//!
//! A [`Worker`] takes each sentence through these modules. Each imports only those above it.
//!
//! | module | job |
//! |---|---|
//! | `features` | the features of the log-linear model, and their weights |
//! | `options` | rules as translation options: scored, cut to the best, and cached |
//! | `chart` | where the rules match the sentence, its constraints, and the future cost of each span |
//! | `search` | cube pruning over stacks of untranslated spans, which fills a lattice |
//! | `output` | the best distinct paths of the lattice, as candidates with derivations |
//!
//! This crate is internal: programs should depend on `hiero`.

mod chart;
mod decoder;
mod features;
mod limits;
mod lm_cursors;
mod options;
mod output;
mod request;
mod rule_filter;
mod search;
mod span;
mod worker;

pub use decoder::Decoder;
pub use features::{
    FeatureGroup, default_weights, feature_groups, read_any_weights, write_peer_weights,
};
pub use limits::Limits;
pub use lm_cursors::MAX_LANGUAGE_MODELS;
pub use request::{GivenTranslation, Input, Request, Reranking, SourceWord};
pub use rule_filter::RuleFilter;
pub use worker::Worker;
