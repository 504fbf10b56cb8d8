//! `model.toml`: a model directory's format version, its settings and the names of its LMs.

use std::path::Path;

use hiero_decoder::Limits;
use hiero_rerank::Reranker;
use hiero_text::{Error, Result, read_settings, write_file};
use serde::{Deserialize, Serialize};

use crate::preparation::Preparation;

pub(crate) const MANIFEST: &str = "model.toml";
pub(crate) const GRAMMAR: &str = "grammar.bin";
pub(crate) const WEIGHTS: &str = "weights.txt";
pub(crate) const RERANKER: &str = "reranker.bin";
const FORMAT: u32 = 1;

/// Every field is required and the last is a list, so a truncated file does not parse.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Manifest {
    hiero_model_format: u32,
    /// The features that tuning holds at 0.
    pub without: Vec<String>,
    /// Whether there is a reranker.
    pub reranked: bool,
    pub text: Preparation,
    pub search: Limits,
    pub parts: Parts,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Parts {
    pub language_models: Vec<String>,
}

impl Manifest {
    pub fn new(
        text: Preparation,
        search: Limits,
        without: Vec<String>,
        language_models: Vec<String>,
    ) -> Self {
        Self {
            hiero_model_format: FORMAT,
            without,
            reranked: false,
            text,
            search,
            parts: Parts { language_models },
        }
    }

    pub fn read(directory: &Path) -> Result<Self> {
        let manifest: Self =
            read_settings(directory, MANIFEST, "hiero model", ("hiero_model_format", FORMAT))?;
        let path = directory.join(MANIFEST);
        manifest.search.check().map_err(|message| Error::file(path.display(), message))?;
        Ok(manifest)
    }

    /// Writes itself, after the `reranker` if there is one.
    pub fn write(&mut self, directory: &Path, reranker: Option<&Reranker>) -> Result<()> {
        self.reranked = reranker.is_some();
        if let Some(reranker) = reranker {
            write_file(&directory.join(RERANKER), |out| reranker.write(out))?;
        }
        let text = toml::to_string(self).expect("the manifest is plain data");
        write_file(&directory.join(MANIFEST), |out| out.write_all(text.as_bytes()))?;
        let unused = directory.join(RERANKER);
        if !self.reranked && unused.exists() {
            std::fs::remove_file(&unused).map_err(|cause| Error::io(unused.display(), cause))?;
        }
        Ok(())
    }

    /// The names of all the model's files.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        [MANIFEST, GRAMMAR, WEIGHTS]
            .into_iter()
            .chain(self.reranked.then_some(RERANKER))
            .chain(self.parts.language_models.iter().map(String::as_str))
    }
}
