//! hiero's models: storing them, training them, and translating with them.
//!
//! A *system* is a grammar, LMs and weights, with any reranker, pivot or Transformer that is joined
//! to them. A *model* is a directory that holds a system or a Transformer, or that directory
//! opened.
//!
//! | module | job |
//! |---|---|
//! | `text` | gives a line to the decoder, in words that its grammar knows |
//! | `model` | opens, checks and writes a model's directory |
//! | `translate` | the [`Engine`], which translates with any kind of model on many threads |
//! | `dev` | reads and checks dev sets |
//! | `train` | trains, tunes and combines models |
//!
//! Each module imports only those above it. The crate `hiero` re-exports the public API. What is in
//! [`internal`] is for the command line, and may change in any release.

mod dev;
mod event;
mod model;
mod text;
mod train;
mod translate;

pub use dev::set::Score;
pub use event::Event;
pub use hiero_corpus::Columns;
pub use hiero_io::{Error, ErrorKind, Result};
pub use hiero_lm::Pruning;
pub use hiero_metrics::TuningMetric;
pub use model::handle::Model;
pub use train::settings::TrainSettings;
pub use train::summary::{Step, Summary};
pub use train::training::Training;
pub use translate::engine::Engine;
pub use translate::glossary::Glossary;
pub use translate::options::{Options, UnknownWords};
pub use translate::translation::{Alternative, Link, MemoryMatch, MemoryOrigin, Translation};
pub use translate::translator::Translator;

/// What the commands need beyond the public API.
#[doc(hidden)]
pub mod internal {
    pub use crate::dev::files::DevFiles;
    pub use crate::dev::set::DevScores;
    pub use crate::event::{Observer, progress};
    pub use crate::model::files::{
        GRAMMAR, HYBRID, JOURNAL, JOURNAL_LOCK, MANIFEST, RERANKER, WEIGHTS, file_path,
    };
    pub use crate::model::history::LockedModel;
    pub use crate::model::inspection::{Inspected, inspect};
    pub use crate::model::lock::lock_model;
    pub use crate::model::manifest::Manifest;
    pub use crate::model::opening::LoadScope;
    pub use crate::model::output::output_file;
    pub use crate::model::system::{DirectedTransformer, Languages, System};
    pub use crate::text::keys::Keys;
    pub use crate::text::processing::TextProcessing;
    pub use crate::train::combination::Combination;
    pub use crate::train::memory::{limited_scratch, parse_memory, scratch_for};
    pub use crate::train::retuning::{Retuned, Retuning};
    pub use crate::train::settings::ranges;
    pub use crate::train::shipping::{Shipped, ship};
    pub use crate::train::stages::align::{cut_for_aligning, read_alignments};
    pub use crate::train::stages::lm::estimate_lm;
    pub use crate::train::stages::read::warn_of_skipped;
    pub use crate::train::stages::tune::Tuning;
    pub use crate::train::training::DevPaths;
    pub use crate::train::views::View;
    pub use crate::translate::candidates::Candidates;
    pub use crate::translate::cells::{join_cells, join_lines};
    pub use crate::translate::document::OpenDocument;
    pub use crate::translate::hybrid::merge::merged_feature_names;
    pub use crate::translate::options::LimitChanges;
}
