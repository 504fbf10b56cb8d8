//! The names of the files in a model's directory, and where each is to be read.

use std::path::{Path, PathBuf};

/// The model's settings, and the checksums of its other files.
pub const MANIFEST: &str = "model.toml";
/// The rules and the lexical tables.
pub const GRAMMAR: &str = "grammar.bin";
/// The LM over the words of the target side.
pub const WORD_LM: &str = "lm.bin";
/// The LM over word classes.
pub const CLASS_LM: &str = "class-lm.bin";
/// The LM over the words of the target side and the monolingual text.
pub const MONOLINGUAL_LM: &str = "mono-lm.bin";
/// The decoder's feature weights.
pub const WEIGHTS: &str = "weights.txt";
/// The reranker of the decoder's lists.
pub const RERANKER: &str = "reranker.bin";
/// The reranker with which a *hybrid* chooses among the decoder's and a Transformer's candidates.
pub const HYBRID: &str = "hybrid.bin";
/// The sentence pairs that the model has learned since it was trained.
pub const JOURNAL: &str = "learned.jsonl";
/// An empty file, which is locked while [`JOURNAL`] is written or carried over to a new model.
pub const JOURNAL_LOCK: &str = "learned.lock";
/// The files that tuning changes.
pub const TUNED_FILES: [&str; 4] = [RERANKER, HYBRID, WEIGHTS, MANIFEST];
/// The directory of a pivot model's first leg, the system into the pivot language.
pub const FIRST_LEG: &str = "bridge";
/// The directory of a hybrid's Transformer.
pub const TRANSFORMER: &str = "nmt";
/// The directory of earlier versions of the [`TUNED_FILES`]. It has a subdirectory for each tuning,
/// numbered from 1.
pub const HISTORY: &str = "earlier-tunings";
/// The subdirectory of [`HISTORY`] that holds the valid [`TUNED_FILES`] while a tuning replaces
/// them.
pub const ROLLBACK: &str = "rollback";

/// The paths of a hybrid's Transformer files, relative to the model's directory.
pub fn transformer_files() -> impl Iterator<Item = String> {
    hiero_neural::files::MODEL.into_iter().map(|name| format!("{TRANSFORMER}/{name}"))
}

/// Where the valid [`TUNED_FILES`] of the model in `directory` are: in [`ROLLBACK`] if that exists,
/// and otherwise in `directory` itself.
pub fn tuned_directory(directory: &Path) -> PathBuf {
    let rollback = directory.join(HISTORY).join(ROLLBACK);
    if rollback.is_dir() { rollback } else { directory.to_owned() }
}

/// The path from which to read the file `name` of the model in `directory`.
pub fn file_path(directory: &Path, name: &str) -> PathBuf {
    if TUNED_FILES.contains(&name) {
        tuned_directory(directory).join(name)
    } else {
        directory.join(name)
    }
}
