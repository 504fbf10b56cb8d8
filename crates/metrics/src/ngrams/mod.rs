//! The metrics that count the n-grams that a hypothesis shares with its references.

pub(crate) mod bleu;
pub(crate) mod chrf;
pub(crate) mod nist;
mod trie;
