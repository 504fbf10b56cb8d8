//! Earley-style top-down decoding, left to right in the target, intersected with n-gram LMs.
//!
//! For each sentence, `matching` finds the rules whose words occur in it, `application` places
//! them in spans, and `future` scores every span without LM context. `search` then grows
//! hypotheses over `stack`s of spans by cube pruning, `kbest` reads the distinct best paths off
//! the lattice, and `candidate` spells them out. A long line is searched in `pieces`, whose lists
//! are joined. This crate is internal: programs should depend
//! on `hiero`.

mod appending;
mod application;
mod candidate;
mod choices;
mod decoder;
mod feature;
mod future;
mod kbest;
mod lattice;
mod limits;
mod matching;
mod options;
mod orientation;
mod peer_weights;
mod piece_list;
mod pieces;
mod ranked;
mod search;
mod span;
mod stack;
mod walks;
mod weighing;
mod worker;

pub use decoder::{Decoder, MAX_LANGUAGE_MODELS, Models, default_weights};
pub use feature::feature_groups;
pub use limits::Limits;
pub use peer_weights::{read_any_weights, write_peer_weights};
pub use worker::{Request, Reranking, SourceWord, Worker};
