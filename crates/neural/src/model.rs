//! A Transformer's directory: its settings, its subwords and its weights.

use std::path::Path;

use hiero_corpus::check_word_count;
use hiero_io::{Error, Result, read_text, words, write_file};
use serde_json::{Value, json};

use crate::files::{self, CHECKSUMS, VOCABULARY, WEIGHTS};
use crate::manifest::Manifest;
use crate::tensor_file::TensorFile;
use crate::vocabulary::{Id, Vocabulary};

/// The most subwords of a line. Only words far longer than any language has can reach it.
const MAX_LINE_SUBWORDS: usize = 200_000;
/// The key under which the weights' file has the [`Vocabulary::checksum`].
const SUBWORDS_CHECKSUM: &str = "subwords_checksum";

/// All of a Transformer but its weights, which each back end holds in its own form.
#[derive(Clone)]
pub struct Model {
    /// Its settings.
    pub manifest: Manifest,
    /// Its subwords.
    pub vocabulary: Vocabulary,
}

impl Model {
    /// Reads the one in `directory`.
    pub fn open(directory: &Path) -> Result<Self> {
        let manifest = Manifest::read(directory)?;
        let path = directory.join(VOCABULARY);
        let vocabulary = serde_json::from_str::<Vocabulary>(&read_text(&path)?)
            .ok()
            .filter(|vocabulary| vocabulary.is_consistent(manifest.languages.len()))
            .ok_or_else(|| {
                Error::file(path.display(), "truncated, or not this model's vocabulary")
            })?;
        Ok(Self { manifest, vocabulary })
    }

    /// Writes it into `directory`.
    pub fn write(&self, directory: &Path) -> Result<()> {
        write_file(&directory.join(VOCABULARY), |out| {
            Ok(serde_json::to_writer_pretty(out, &self.vocabulary)?)
        })?;
        self.manifest.write(directory)
    }

    /// The weights in `directory`, if they were trained with this model's settings and subwords.
    pub fn read_weights(&self, directory: &Path) -> Result<TensorFile> {
        let path = directory.join(WEIGHTS);
        if !path.exists() {
            let message = format!("it has no {WEIGHTS}; has its training reached a checkpoint?");
            return Err(Error::file(directory.display(), message));
        }
        let file = TensorFile::read(&path)?;
        files::check_belonging(directory, &file.details)?;
        if file.details[SUBWORDS_CHECKSUM] != self.vocabulary.checksum() {
            return Err(file.error(format!("it is from another model than the {VOCABULARY}")));
        }
        Ok(file)
    }

    /// What to store with weights in `directory`, for [`Self::read_weights`] to check.
    pub fn weight_details(&self, directory: &Path) -> Result<Value> {
        Ok(
            json!({SUBWORDS_CHECKSUM: self.vocabulary.checksum(), CHECKSUMS: files::checksums(directory)?}),
        )
    }

    /// The subwords of a line's space-separated `tokens`, if it is within the limits.
    pub fn subwords(&self, tokens: &str) -> Result<Vec<Id>, String> {
        check_word_count(words(tokens).count())?;
        let ids = self.vocabulary.encode(tokens);
        if ids.len() > MAX_LINE_SUBWORDS {
            let count = ids.len();
            return Err(format!(
                "the line has {count} subwords, and the limit is {MAX_LINE_SUBWORDS}"
            ));
        }
        Ok(ids)
    }
}
