//! Reads and writes a Transformer's directory, and checks that its weights match its manifest and
//! its vocabulary.
//!
//! The *manifest* is the model's settings file, `nmt.toml`.

use std::path::Path;

use hiero_corpus::check_word_count;
use hiero_io::{Error, Result, read_text, words, write_file};
use hiero_tokenize::{Conventions, Line, Reader};
use serde_json::json;

use crate::architecture::Architecture;
use crate::beam::{BeamSearch, MAX_LENGTH_PENALTY};
use crate::files::{self, CHECKSUMS, VOCABULARY, WEIGHTS};
use crate::manifest::Manifest;
use crate::tensor_file::TensorFile;
use crate::vocabulary::{SubwordId, Vocabulary};

/// The most subwords that a line may have. A line that passes [`check_word_count`] has this many
/// only if its words are far longer than those of any language.
const MAX_LINE_SUBWORDS: usize = 200_000;
/// The key, in the metadata of the weights, for the [`Vocabulary::checksum`].
const SUBWORDS_CHECKSUM: &str = "subwords_checksum";
/// The key there for the length penalty. Weights without it have the default one.
const LENGTH_PENALTY: &str = "length_penalty";

/// The contents of a model's file of weights.
pub struct StoredWeights {
    /// The network's weights, as one flat vector.
    pub values: Vec<f32>,
    /// The length penalty with which they translate best.
    pub length_penalty: f32,
}

impl StoredWeights {
    /// Weights whose length penalty is not chosen yet.
    pub(crate) fn new(values: Vec<f32>) -> Self {
        Self { values, length_penalty: BeamSearch::default().length_penalty }
    }
}

/// A Transformer without its weights, which each back end holds in its own form.
#[derive(Clone)]
pub struct Model {
    /// Its settings.
    pub manifest: Manifest,
    /// Its subwords.
    pub vocabulary: Vocabulary,
}

impl Model {
    /// Reads the manifest and the vocabulary in `directory`.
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

    /// Writes the vocabulary and the manifest into `directory`.
    pub fn write(&self, directory: &Path) -> Result<()> {
        write_file(&directory.join(VOCABULARY), |out| {
            Ok(serde_json::to_writer_pretty(out, &self.vocabulary)?)
        })?;
        self.manifest.write(directory)
    }

    /// Reads the weights in `directory`, and checks that they were trained with this model's
    /// manifest and vocabulary.
    pub fn read_weights(&self, directory: &Path) -> Result<StoredWeights> {
        let path = directory.join(WEIGHTS);
        if !path.exists() {
            let message = format!("it has no {WEIGHTS}; has its training reached a checkpoint?");
            return Err(Error::file(directory.display(), message));
        }
        let mut file = TensorFile::read(&path)?;
        files::check_weights_match(directory, &file.metadata)?;
        if file.metadata[SUBWORDS_CHECKSUM] != self.vocabulary.checksum() {
            return Err(file.error(format!("it is from another model than the {VOCABULARY}")));
        }
        let layout = self.architecture().layout;
        let mut weights = StoredWeights::new(Vec::new());
        if let Some(stored) = file.metadata.get(LENGTH_PENALTY) {
            let penalty = stored.as_f64().map(|penalty| penalty as f32);
            weights.length_penalty = penalty
                .filter(|penalty| (0.0..=MAX_LENGTH_PENALTY).contains(penalty))
                .ok_or_else(|| file.error(format!("{stored} is no length penalty")))?;
        }
        for parameter in &layout.parameters {
            weights.values.extend(file.take(&parameter.name, &parameter.dimensions)?);
        }
        file.check_all_taken().map(|()| weights)
    }

    /// Writes `weights` into `directory`, with checksums of the manifest and the vocabulary, which
    /// must already be there.
    pub(crate) fn write_weights(&self, directory: &Path, weights: &StoredWeights) -> Result<()> {
        let metadata = json!({
            SUBWORDS_CHECKSUM: self.vocabulary.checksum(),
            CHECKSUMS: files::checksums(directory)?,
            LENGTH_PENALTY: weights.length_penalty,
        });
        let layout = self.architecture().layout;
        let tensors = layout
            .split(&weights.values)
            .map(|(it, values)| (it.name.clone(), it.dimensions.clone(), values));
        TensorFile::write(&directory.join(WEIGHTS), tensors, metadata)
    }

    /// The parameters of its network.
    pub fn architecture(&self) -> Architecture {
        Architecture::new(self.manifest.shape, self.vocabulary.size())
    }

    /// Fails if `line` is too long to translate.
    pub fn check_length(&self, line: &Line) -> Result<(), String> {
        // A subword has at least one byte, so most lines need not be encoded.
        match line.token_texts().map(|token| token.len() + 1).sum::<usize>() {
            ..=MAX_LINE_SUBWORDS => check_word_count(line.tokens.len()),
            _ => self.encode_line(&line.joined()).map(drop),
        }
    }

    /// The subwords of `tokens`, which are written by `conventions` and come from any tokenizer.
    /// Fails if the line is too long.
    pub fn encode_retokenized(
        &self,
        tokens: &str,
        conventions: &Conventions,
    ) -> Result<Vec<SubwordId>, String> {
        let form = self.manifest.text;
        self.encode_line(&Reader::new(form, conventions).tokens(&form.text_of(tokens)))
    }

    /// Encodes a line's space-separated `tokens` as subwords. Fails if the line is too long.
    pub fn encode_line(&self, tokens: &str) -> Result<Vec<SubwordId>, String> {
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
