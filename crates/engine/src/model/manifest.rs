//! `model.toml`: a model directory's format version, its settings, and its files' checksums.
//!
//! A *hybrid* has a Transformer and a second reranker beside its statistical system. A *pivot* has
//! a *first leg*, a system that translates the input into the grammar's source language.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hiero_decoder::Limits;
use hiero_io::store::file_checksum;
use hiero_io::{Error, LineReader, Result, read_settings, read_text, text_checksum};
use hiero_metrics::TuningMetric;
use hiero_nbest::read_weights;
use serde::{Deserialize, Serialize};

use crate::model::checksum::{Checksum, WEIGHTS_SEAL, WeightsChecksum};
use crate::model::edited_weights::look_edited;
use crate::model::files::{
    FIRST_LEG, GRAMMAR, HYBRID, MANIFEST, RERANKER, WEIGHTS, file_path, transformer_files,
    tuned_directory,
};
use crate::model::system::{Languages, System};
use crate::text::processing::TextProcessing;

/// The key under which the manifest gives its format version.
pub(crate) const FORMAT_KEY: &str = "hiero_model_format";
/// The newest format version. Version 1 has no checksums.
const FORMAT_VERSION: u32 = 2;
/// The key of the manifest's checksum of itself.
const OWN_CHECKSUM: &str = "checksum";

/// The contents of `model.toml`. The last field is a required list, so a truncated file does not
/// parse.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// The checksum of all other lines. A user deletes it in order to edit the file.
    #[serde(skip_serializing)]
    checksum: Option<Checksum>,
    hiero_model_format: u32,
    /// What tuning maximizes.
    #[serde(default)]
    pub metric: TuningMetric,
    /// The features that tuning holds at 0.
    pub without: Vec<String>,
    /// Whether there is a reranker.
    pub reranked: bool,
    /// Whether the reranker must not train on a dev set, so that a hybrid can be trained on it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub spares_dev: bool,
    /// Whether the input is first translated by the system in [`FIRST_LEG`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pivots: bool,
    /// The languages of its input and its output, if the user gave them.
    pub languages: Option<Languages>,
    /// For a hybrid, the direction of translation, in the Transformer's names for the languages.
    pub hybrid: Option<Languages>,
    /// How it reads and writes text.
    pub text: TextProcessing,
    /// The limits of its search.
    pub search: Limits,
    /// The checksums of the other files, by their paths relative to the model's directory.
    #[serde(default)]
    pub checksums: BTreeMap<String, Checksum>,
    /// The files whose names vary between models.
    pub parts: Files,
}

/// The names of the components' files that vary between models.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Files {
    pub language_models: Vec<String>,
}

impl Manifest {
    pub(crate) fn new(text: TextProcessing, search: Limits, language_models: Vec<String>) -> Self {
        Self {
            checksum: None,
            hiero_model_format: FORMAT_VERSION,
            metric: TuningMetric::default(),
            without: Vec::new(),
            reranked: false,
            spares_dev: false,
            pivots: false,
            languages: None,
            hybrid: None,
            text,
            search,
            checksums: BTreeMap::new(),
            parts: Files { language_models },
        }
    }

    /// Reads the manifest in `directory` without verifying its checksum or its values.
    pub fn read_unchecked(directory: &Path) -> Result<Self> {
        read_settings(
            &tuned_directory(directory),
            MANIFEST,
            "hiero model",
            (FORMAT_KEY, FORMAT_VERSION),
        )
    }

    /// Reads and verifies the manifest of the model in `directory`.
    pub fn read(directory: &Path) -> Result<Self> {
        let (tuned, manifest) = (tuned_directory(directory), Self::read_unchecked(directory)?);
        let error = |message| Error::file(tuned.join(MANIFEST).display(), message);
        manifest.search.check().map_err(error)?;
        let is_bare_name = |name: &&String| Path::new(name).file_name() == Some(name.as_ref());
        if let Some(name) = manifest.parts.language_models.iter().find(|name| !is_bare_name(name)) {
            return Err(error(format!(
                "{name:?} must be the name of a file in the model; copy or link it there"
            )));
        }
        if let Some(Checksum(expected)) = manifest.checksum {
            let text = read_text(&tuned.join(MANIFEST))?;
            let is_checksum_line =
                |line: &&str| line.split('=').next().map(str::trim) == Some(OWN_CHECKSUM);
            if text_checksum(text.lines().filter(|line| !is_checksum_line(line))) != expected {
                return Err(error(format!(
                    "the file is damaged or was edited; to keep an edit, delete its line `{OWN_CHECKSUM} = …`"
                )));
            }
        }
        Ok(manifest)
    }

    /// Checks that the file `name` of the model in `directory`, whose checksum is `actual`, is the
    /// one that the model was made with. A file that has no listed checksum passes.
    pub fn check_file(&self, directory: &Path, name: &str, actual: u32) -> Result<()> {
        if self.checksums.get(name).is_none_or(|&expected| expected == Checksum(actual)) {
            return Ok(());
        }
        Err(Error::file(
            file_path(directory, name).display(),
            format!("the file is damaged or from another model: {MANIFEST} lists another checksum"),
        ))
    }

    /// Checks the files of a hybrid's Transformer.
    pub fn check_transformer(&self, directory: &Path) -> Result<()> {
        transformer_files().try_for_each(|name| {
            self.check_file(directory, &name, file_checksum(&directory.join(&name))?)
        })
    }

    /// Whether the weights differ from those that the model was written with. If they differ
    /// although their file still has the comment [`WEIGHTS_SEAL`], which a user deletes in order to
    /// edit it, that is an error.
    pub fn has_edited_weights(&self, directory: &Path) -> Result<bool> {
        let path = file_path(directory, WEIGHTS);
        // Parsing comes first, so that a truncated or newer file gets its own, more precise error.
        let weights = read_weights(&mut LineReader::open(&path)?)?;
        let (actual, expected) = (WeightsChecksum::read(&path)?, self.checksums.get(WEIGHTS));
        if actual.is_sealed && expected != Some(&actual.checksum) {
            let remedy = if self.reranked {
                "The reranker would undo an edit, so try other weights with `decode --weights`"
            } else {
                "To keep an edit, delete the file's comment about its checksum"
            };
            return Err(Error::file(
                path.display(),
                format!(
                    "the file is damaged, from another model than {MANIFEST}, or was edited. {remedy}"
                ),
            ));
        }
        Ok(match expected {
            Some(&expected) => expected != actual.checksum,
            // Format 1 has no checksum, so the file's time and values must tell.
            None => look_edited(&weights, directory, &self.parts.language_models, &self.without),
        })
    }

    /// A checksum of all its files' checksums. A pivot model records it for its first leg.
    pub fn combined_checksum(&self) -> u32 {
        text_checksum(self.checksums.values().map(Checksum::to_string))
    }

    /// Serializes `system` and this manifest in the newest format, and returns the names and
    /// contents of the files that tuning changes. The manifest must already list the checksums of
    /// the other files.
    pub fn tuned_files(mut self, system: &System) -> Vec<(&'static str, Vec<u8>)> {
        let mut files = Vec::new();
        let hybrid = system.hybrid.as_ref().map(|hybrid| &hybrid.reranker);
        for (name, reranker) in [(RERANKER, system.reranker.as_ref()), (HYBRID, hybrid)] {
            self.checksums.remove(name);
            if let Some(reranker) = reranker {
                self.checksums.insert(name.to_owned(), Checksum(reranker.checksum()));
                files.push((name, reranker.bytes().to_vec()));
            }
        }
        let mut weights = Vec::new();
        system.decoder.weights().write(&mut weights).expect("writing to memory succeeds");
        let weights =
            String::from_utf8_lossy(&weights).replacen('\n', &format!("\n{WEIGHTS_SEAL}\n"), 1);
        self.checksums.insert(WEIGHTS.to_owned(), WeightsChecksum::of(&weights).checksum);
        (self.hiero_model_format, self.reranked) = (FORMAT_VERSION, system.reranker.is_some());
        files.extend([(WEIGHTS, weights.into()), (MANIFEST, self.to_toml().into())]);
        files
    }

    fn to_toml(&self) -> String {
        let fields = toml::to_string(self).expect("it is plain data");
        let checksum = Checksum(text_checksum(fields.lines()));
        format!("{OWN_CHECKSUM} = \"{checksum}\"  # to edit this file, delete this line\n{fields}")
    }

    /// The paths of all the files of the model in `directory`.
    pub fn files(&self, directory: &Path) -> Result<Vec<PathBuf>> {
        Ok(self.file_names(directory)?.iter().map(|name| file_path(directory, name)).collect())
    }

    /// The total size of the files of the model in `directory`.
    pub fn total_bytes(&self, directory: &Path) -> Result<u64> {
        let size = |path: &PathBuf| {
            Ok(path.metadata().map_err(|cause| Error::io(path.display(), cause))?.len())
        };
        self.files(directory)?.iter().map(size).sum()
    }

    /// The paths of all its files, relative to the model's directory.
    pub fn file_names(&self, directory: &Path) -> Result<Vec<String>> {
        let mut names: Vec<_> = self.system_files().map(str::to_owned).collect();
        if self.hybrid.is_some() {
            names.extend([HYBRID.to_owned()].into_iter().chain(transformer_files()));
        }
        if self.pivots {
            let first_leg = Self::read_unchecked(&directory.join(FIRST_LEG))?;
            names.extend(first_leg.system_files().map(|name| format!("{FIRST_LEG}/{name}")));
        }
        Ok(names)
    }

    /// The names of its files, without those of a first leg or a hybrid's Transformer and reranker.
    fn system_files(&self) -> impl Iterator<Item = &str> {
        [MANIFEST, GRAMMAR, WEIGHTS]
            .into_iter()
            .chain(self.reranked.then_some(RERANKER))
            .chain(self.parts.language_models.iter().map(String::as_str))
    }
}
