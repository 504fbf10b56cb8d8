//! Training a model, tuning it again, and combining several into one.

pub(crate) mod combination;
pub(crate) mod components;
pub(crate) mod data;
pub(crate) mod given_links;
pub(crate) mod held_out;
pub(crate) mod hybrid;
pub(crate) mod memory;
pub(crate) mod pipeline;
pub(crate) mod retuning;
pub(crate) mod settings;
pub(crate) mod stages;
pub(crate) mod summary;
pub(crate) mod training;
pub(crate) mod tuning;
pub(crate) mod views;
