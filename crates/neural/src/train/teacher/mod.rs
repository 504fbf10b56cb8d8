//! What the statistical word aligner teaches the Transformer.
//!
//! It finds the *word links* of the training pairs. They give the embeddings their start, make new
//! pairs by substitution, and say which words the word-level contrastive loss brings together.
//! A substitute comes from a pair's own direction, so nothing here makes text for a zero-shot direction.

mod embeddings;
mod links;
mod substitution;

pub use embeddings::align_embeddings;
pub use links::link_words;
pub use substitution::{OwnedExample, Substitution};
