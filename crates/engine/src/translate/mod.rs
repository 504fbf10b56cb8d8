//! Translation with any kind of model. A line passes through these modules, in this order:
//!
//! | module | job |
//! |---|---|
//! | `engine`, `translator` | the public entry points |
//! | `call` | checks the options against the model |
//! | `stream` | cuts a stream of lines into batches |
//! | `batch` | tokenizes a batch, and translates it with the call's kind of model, on the threads of `pool` |
//! | `statistical`, `hybrid` | find the candidates |
//! | `candidates` | turns those into text with links |

pub(crate) mod batch;
pub(crate) mod call;
pub(crate) mod candidates;
pub(crate) mod engine;
pub(crate) mod glossary;
pub(crate) mod hybrid;
pub(crate) mod options;
pub(crate) mod pool;
pub(crate) mod statistical;
pub(crate) mod stream;
pub(crate) mod translation;
pub(crate) mod translator;
pub(crate) mod unknown_words;
