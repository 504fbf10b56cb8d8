//! The names of the files in a Transformer's directory, and the check that they belong together.

use std::path::Path;

use hiero_io::{Error, Result, read_text, text_checksum};
use serde_json::{Value, json};

/// The file of the [`crate::Manifest`]: the model's languages, text settings and architecture.
pub const MANIFEST: &str = "nmt.toml";
/// The manifest's key for the format version, and the newest version.
pub const FORMAT: (&str, u32) = ("hiero_nmt_format", 2);
/// The file of the [`crate::Vocabulary`].
pub const VOCABULARY: &str = "vocabulary.json";
/// The weights with the best dev BLEU so far.
pub const WEIGHTS: &str = "weights.safetensors";
/// The files that translating needs.
pub const MODEL: [&str; 3] = [MANIFEST, VOCABULARY, WEIGHTS];
/// The training state that `--resume` continues from.
pub const CHECKPOINT: &str = "checkpoint.safetensors";
/// The preset and the schedule that a training run has settled on.
pub const PLAN: &str = "plan.toml";
/// The training log, with a JSON object on each line.
pub const LOG: &str = "log.jsonl";

/// The key, in the metadata of the weights, for the checksums of the manifest and the vocabulary.
pub(crate) const CHECKSUMS: &str = "checksums";

/// Whether a setting is left out where it is stored. Version 0.1 lacked such settings, and behaved
/// as their defaults say, so its checkpoints still match their recipes.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Whether `directory` is a Transformer's.
pub fn is_transformer(directory: &Path) -> bool {
    directory.join(MANIFEST).exists()
}

/// The checksums of the manifest and the vocabulary in `directory`, by file name.
pub(crate) fn checksums(directory: &Path) -> Result<Value> {
    let of = |name| read_text(&directory.join(name)).map(|text| text_checksum(text.lines()));
    Ok(json!({MANIFEST: of(MANIFEST)?, VOCABULARY: of(VOCABULARY)?}))
}

/// Checks that the weights with this `metadata` were trained with the manifest and the vocabulary
/// in `directory`. Weights whose metadata has no checksums always pass.
pub fn check_weights_match(directory: &Path, metadata: &Value) -> Result<()> {
    let Some(expected) = metadata.get(CHECKSUMS) else { return Ok(()) };
    let found = checksums(directory)?;
    let differing = [VOCABULARY, MANIFEST].into_iter().find(|name| found[name] != expected[name]);
    differing.map_or(Ok(()), |name| {
        let message = format!("the file is damaged, or from another model than the {WEIGHTS}");
        Err(Error::file(directory.join(name).display(), message))
    })
}
