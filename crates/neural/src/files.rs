//! The files of a Transformer's directory.

use std::path::Path;

use hiero_io::{Error, Result, read_text, text_checksum};
use serde_json::{Value, json};

/// Its settings.
pub const MANIFEST: &str = "nmt.toml";
/// The key of the version in those, and the newest version.
pub const FORMAT: (&str, u32) = ("hiero_nmt_format", 1);
/// Its subwords.
pub const VOCABULARY: &str = "vocabulary.json";
/// Its best weights.
pub const WEIGHTS: &str = "weights.safetensors";
/// The files that translating needs.
pub const MODEL: [&str; 3] = [MANIFEST, VOCABULARY, WEIGHTS];
/// What training needs to go on.
pub const CHECKPOINT: &str = "checkpoint.safetensors";
/// The figures of its training.
pub const LOG: &str = "log.jsonl";

/// The key under which the details of the weights have the checksums of the other two files.
pub(crate) const CHECKSUMS: &str = "checksums";

/// Whether `directory` is a Transformer's.
pub fn is_transformer(directory: &Path) -> bool {
    directory.join(MANIFEST).exists()
}

/// The checksums of the settings and the subwords in `directory`, by their files' names.
pub(crate) fn checksums(directory: &Path) -> Result<Value> {
    let of = |name| read_text(&directory.join(name)).map(|text| text_checksum(text.lines()));
    Ok(json!({MANIFEST: of(MANIFEST)?, VOCABULARY: of(VOCABULARY)?}))
}

/// Checks that the weights with these `details` were trained with the settings and the subwords in
/// `directory`. Weights of version 1 do not tell.
pub fn check_belonging(directory: &Path, details: &Value) -> Result<()> {
    let Some(expected) = details.get(CHECKSUMS) else { return Ok(()) };
    let found = checksums(directory)?;
    let differing = [VOCABULARY, MANIFEST].into_iter().find(|name| found[name] != expected[name]);
    differing.map_or(Ok(()), |name| {
        let message = format!("the file is damaged, or from another model than the {WEIGHTS}");
        Err(Error::file(directory.join(name).display(), message))
    })
}
