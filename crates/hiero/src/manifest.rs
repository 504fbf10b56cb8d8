//! `model.toml`: a model directory's format version, its settings and the names of its LMs.

use std::path::{Path, PathBuf};

use hiero_decoder::Limits;
use hiero_nbest::Weights;
use hiero_rerank::Reranker;
use hiero_text::{Error, Result, read_settings, transformer, write_together};
use serde::{Deserialize, Serialize};

use crate::preparation::Preparation;

pub(crate) const MANIFEST: &str = "model.toml";
pub(crate) const GRAMMAR: &str = "grammar.bin";
pub(crate) const WEIGHTS: &str = "weights.txt";
pub(crate) const RERANKER: &str = "reranker.bin";
/// The reranker of a hybrid's merged lists.
pub(crate) const HYBRID: &str = "hybrid.bin";
/// The directories of the system into the pivot language, and of the Transformer.
pub(crate) const BRIDGE: &str = "bridge";
pub(crate) const TRANSFORMER: &str = "nmt";
const FORMAT: u32 = 1;

/// The last field is a required list, so a truncated file does not parse.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Manifest {
    pub hiero_model_format: u32,
    /// The features that tuning holds at 0.
    pub without: Vec<String>,
    /// Whether there is a reranker.
    pub reranked: bool,
    /// Whether that is kept from learning on a dev set.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub spares_dev: bool,
    /// Whether the input is first translated by the system in [`BRIDGE`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pivots: bool,
    /// The direction of the Transformer, if there is one.
    pub hybrid: Option<Languages>,
    pub text: Preparation,
    pub search: Limits,
    pub parts: Files,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Files {
    pub language_models: Vec<String>,
}

/// A direction, in a Transformer's names for its languages.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Languages {
    pub from: String,
    pub to: String,
}

/// The parts of a model that tuning changes.
pub(crate) struct Learned<'a> {
    pub weights: &'a Weights,
    pub reranker: Option<&'a Reranker>,
    pub hybrid: Option<&'a Reranker>,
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
            spares_dev: false,
            pivots: false,
            hybrid: None,
            text,
            search,
            parts: Files { language_models },
        }
    }

    pub fn read(directory: &Path) -> Result<Self> {
        let manifest: Self =
            read_settings(directory, MANIFEST, "hiero model", ("hiero_model_format", FORMAT))?;
        let path = directory.join(MANIFEST);
        manifest.search.check().map_err(|message| Error::file(path.display(), message))?;
        let is_name = |name: &&String| Path::new(name).file_name() == Some(name.as_ref());
        if let Some(name) = manifest.parts.language_models.iter().find(|name| !is_name(name)) {
            let message =
                format!("{name:?} must be the name of a file in the model; copy or link it there");
            return Err(Error::file(path.display(), message));
        }
        Ok(manifest)
    }

    pub fn write(&self, directory: &Path) -> Result<()> {
        write_together(&[self.file(directory)])
    }

    fn file(&self, directory: &Path) -> (PathBuf, Vec<u8>) {
        (directory.join(MANIFEST), toml::to_string(self).expect("it is plain data").into())
    }

    /// Writes itself and what has been `learned`. If one file fails, none is replaced.
    pub fn write_with(&mut self, directory: &Path, learned: Learned) -> Result<()> {
        let had_reranker = std::mem::replace(&mut self.reranked, learned.reranker.is_some());
        let mut weights = Vec::new();
        learned.weights.write(&mut weights).expect("writing to memory succeeds");
        let rerankers = [(RERANKER, learned.reranker), (HYBRID, learned.hybrid)].into_iter();
        let rerankers =
            rerankers.filter_map(|(name, it)| Some((directory.join(name), it?.bytes().to_vec())));
        let files = rerankers.chain([(directory.join(WEIGHTS), weights), self.file(directory)]);
        write_together(&files.collect::<Vec<_>>())?;
        let unused = directory.join(RERANKER);
        if had_reranker && !self.reranked {
            std::fs::remove_file(&unused).map_err(|cause| Error::io(unused.display(), cause))?;
        }
        Ok(())
    }

    /// The paths of all the files of the model in `directory`.
    pub fn files(&self, directory: &Path) -> Result<Vec<PathBuf>> {
        let mut files: Vec<_> = self.own_files().map(|name| directory.join(name)).collect();
        if self.hybrid.is_some() {
            files.push(directory.join(HYBRID));
            files.extend(transformer::MODEL.map(|name| directory.join(TRANSFORMER).join(name)));
        }
        if self.pivots {
            let bridge = directory.join(BRIDGE);
            files.extend(Self::read(&bridge)?.own_files().map(|name| bridge.join(name)));
        }
        Ok(files)
    }

    /// The names of the files of its own statistical system.
    pub fn own_files(&self) -> impl Iterator<Item = &str> {
        [MANIFEST, GRAMMAR, WEIGHTS]
            .into_iter()
            .chain(self.reranked.then_some(RERANKER))
            .chain(self.parts.language_models.iter().map(String::as_str))
    }
}

/// `path` itself, or its grammar if it is a model directory.
pub(crate) fn grammar_file(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(GRAMMAR) } else { path.to_owned() }
}
