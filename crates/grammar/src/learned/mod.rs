//! Sentence pairs that are learned after training, and the grammar that they adapt (Denkowski et
//! al. 2014). The stored grammar, which may be of any kind, does not change.
//!
//! | module | job |
//! |---|---|
//! | `words` | ids for the words that the stored grammar lacks |
//! | `phrases` | where each phrase of the learned text occurs |
//! | `lexicon` | what the learned links say of each word |
//! | `text` | the learned pairs, as a snapshot that is cheap to clone and to add to |
//! | `aligning` | the links of new pairs |
//! | `relevance` | whether the learned text applies to a sentence |
//! | `mixing`, `adapted` | a source side's stored and learned rules together, as a `RuleSource` |
//! | `mixed_sides` | the sides that have been mixed, which threads share |

pub(crate) mod adapted;
mod aligning;
mod lexicon;
mod mixed_sides;
mod mixing;
mod phrases;
mod relevance;
pub(crate) mod text;
mod words;
