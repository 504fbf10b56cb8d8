//! The files of a Transformer's directory, which `hiero-nmt` writes and `hiero` copies and checks.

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
