//! Translation with any kind of model. A line passes through these modules, in this order:
//!
//! | module | job |
//! |---|---|
//! | `engine`, `translator` | the public entry points |
//! | `call` | checks the options against the model |
//! | `stream` | cuts a stream of lines into batches |
//! | `batch` | tokenizes a batch, and translates it with the call's kind of model, on the threads of `pool` |
//! | `statistical`, `hybrid` | find the candidates, with those that `recall` remembers first |
//! | `candidates` | turns those into text with links |
//!
//! `learning` and `analysis` add sentence pairs to a system, and `corrections` keeps a reranker from
//! undoing them.

pub(crate) mod analysis;
pub(crate) mod batch;
pub(crate) mod call;
pub(crate) mod candidates;
pub(crate) mod cells;
pub(crate) mod corrections;
pub(crate) mod document;
pub(crate) mod engine;
pub(crate) mod glossary;
pub(crate) mod hybrid;
pub(crate) mod learning;
pub(crate) mod options;
pub(crate) mod pool;
pub(crate) mod recall;
pub(crate) mod statistical;
pub(crate) mod stream;
pub(crate) mod translation;
pub(crate) mod translator;
pub(crate) mod unknown_words;
