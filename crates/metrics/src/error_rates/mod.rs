//! The metrics that count the edits from a hypothesis to its nearest reference. Lower is better.

pub(crate) mod per;
pub(crate) mod statistics;
pub(crate) mod ter;
pub(crate) mod wer;
mod word_ids;
