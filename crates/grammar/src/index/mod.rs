//! The indexed grammar: the training corpus with a suffix array, from which rare rules are
//! extracted on demand (Callison-Burch et al. 2005; Lopez 2007), and a small table for the rest.
//!
//! | source side | where its rules are |
//! |---|---|
//! | contiguous words that are rare, with or without gaps at their edges | extracted on demand, from all their occurrences |
//! | contiguous words that are frequent | in the table, counted from a sample of their occurrences |
//! | words with an inner gap | in the table if they recur, counted from a sample of the occurrences of their rarest word |
//!
//! No step lists all the rules of the corpus, and each side is counted on its own, in memory.
//!
//! | module | job |
//! |---|---|
//! | `settings` | what is rare, the sizes of the samples, and the cuts |
//! | `corpus` | the text and its links |
//! | `suffix_array`, `target_counts` | find source phrases, and count target phrases |
//! | `extractor` | counts and scores the rules of a phrase or a word |
//! | `memory` | the translation memory: whole sentences, with their usual translations |
//! | `stored`, `build` | the index in a grammar's file, and making that file |

pub(crate) mod build;
pub(crate) mod corpus;
pub(crate) mod extractor;
pub(crate) mod memory;
pub(crate) mod settings;
pub(crate) mod stored;
pub(crate) mod suffix_array;
mod target_counts;
