//! The hybrid system. A Transformer adds its own translations to the decoder's N-best list and
//! scores every candidate, and a second reranker chooses among them.

pub(crate) mod agreement;
pub(crate) mod lists;
pub(crate) mod merge;
pub(crate) mod splice;
