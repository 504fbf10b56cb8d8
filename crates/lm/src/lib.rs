//! N-gram language models for hiero: Kneser-Ney estimation, ARPA files, and fast exact queries.
//!
//! Estimation and the ARPA reader both produce lists of n-grams, which are compiled into one
//! automaton. All scores are log10. This crate is internal: programs should depend on `hiero`.
//!
//! ```
//! use hiero_lm::{Estimate, LmSettings};
//! use hiero_corpus::Corpus;
//! use hiero_io::scratch::Scratch;
//!
//! let corpus = Corpus::from_lines("example", ["a small house", "a small garden"]);
//! let estimate = Estimate::new(&corpus, &LmSettings::of_order(3), &Scratch::default(), &|_, _| {})?;
//! let model = estimate.into_model()?;
//! let (_, state) = model.score(model.begin(), model.word("a"));
//! assert!(model.score(state, model.word("small")).0 > model.score(state, model.word("house")).0);
//! # Ok::<(), hiero_io::Error>(())
//! ```

mod arpa;
mod automaton;
mod cluster;
mod compile;
mod count;
mod estimate;
#[cfg(feature = "kenlm")]
mod kenlm;
mod kneser_ney;
mod model;
mod ngram;
mod pieces;
mod prune;
mod stored;
mod text_score;
mod words;

pub use automaton::{LmState, Lookup};
pub use estimate::{Estimate, LmSettings};
pub use model::LanguageModel;
pub use prune::Pruning;
pub use stored::FORMAT;
pub use text_score::TextScore;
pub use words::LmWord;

/// The highest order of a model.
pub const MAX_ORDER: usize = 16;

/// The most word classes in a model over classes.
pub const MAX_CLASSES: usize = 2000;

/// The most n-grams in a model, over all orders. It keeps every state within 32 bits.
pub const MAX_NGRAMS: usize = 1_500_000_000;
