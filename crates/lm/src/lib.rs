//! N-gram language models for hiero: Kneser-Ney estimation, ARPA files, and fast exact queries.
//!
//! Estimation and the ARPA reader both produce lists of n-grams, which are compiled into one
//! automaton. All scores are log10. This crate is internal: programs should depend on `hiero`.
//!
//! The *context* of an n-gram is all its words but the last, and its *suffix* is all but the first.
//! So "a b c" has the context "a b" and the suffix "b c", and it is an *extension* of "a b". The
//! *markers* are `<unk>`, `<s>` and `</s>`.
//!
//! | module | job |
//! |---|---|
//! | `blocks` | parallel operations on arrays that may be larger than memory |
//! | `ngram`, `vocabulary` | n-gram tables, and word ids |
//! | `estimation` | counting, smoothing, pruning and word classes, as in KenLM's `lmplz` |
//! | `arpa` | reading and writing ARPA text |
//! | `state`, `exact`, `quantized` | the automaton's states, and their two encodings |
//! | `compile`, `automaton`, `stored` | building, querying and opening the binary form |
//! | `kenlm` | querying KenLM's own binary files |
//! | `model`, `text_score` | the interface for queries, and perplexity |
//! | `cache` | a model of learned sentences, which adapts a fixed one |
//! | `respelling` | ARPA text with another toolkit's spelling of words |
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
//! let (seen, _) = model.score(state, model.word("small"));
//! let (unseen, _) = model.score(state, model.word("house"));
//! assert!(seen > unseen);
//! # Ok::<(), hiero_io::Error>(())
//! ```

mod arpa;
mod automaton;
mod blocks;
mod cache;
mod compile;
mod estimation;
mod exact;
#[cfg(feature = "kenlm")]
mod kenlm;
mod model;
mod ngram;
mod quantized;
mod respelling;
mod state;
mod stored;
mod text_score;
mod vocabulary;

pub use automaton::Lookup;
pub use cache::{Adaptation, CacheModel};
pub use estimation::{Estimate, LmSettings, Pruning};
pub use model::LanguageModel;
pub use state::LmState;
pub use stored::FORMAT;
pub use text_score::TextScore;
pub use vocabulary::LmWord;

/// The highest order of a model.
pub const MAX_ORDER: usize = 16;

/// The most word classes in a model over classes.
pub const MAX_CLASSES: usize = 2000;

/// The most n-grams in a model, over all orders. It keeps every state within 32 bits.
pub const MAX_NGRAMS: usize = 1_500_000_000;
