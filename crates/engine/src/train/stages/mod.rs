//! The stages of training. Each module has the name under which its stage is reported.
//!
//! | stage | result |
//! |---|---|
//! | `read` | the tokenized and checked text, and a dev set |
//! | `align` | word alignments |
//! | `lm` | the language models |
//! | `extract` | the grammar |
//! | `hold_out` | a second system without the dev set's pairs, if the training text has them |
//! | `tune` | the decoder's weights |
//! | `rerank` | the reranker |
//! | `hybrid` | the reranker that joins a Transformer to the system |
//!
//! Commands that run one stage alone, such as `hiero align`, call the public functions here, so that
//! they give the same warnings as `hiero train`.

pub(crate) mod align;
pub(crate) mod extract;
pub(crate) mod hold_out;
pub(crate) mod hybrid;
pub(crate) mod lm;
pub(crate) mod read;
pub(crate) mod rerank;
pub(crate) mod tune;
