//! `model.toml`: a model directory's format version, its settings, and its files' checksums.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hiero_decoder::Limits;
use hiero_metrics::TuningMetric;
use hiero_nbest::{Weights, read_weights};
use hiero_rerank::Reranker;
use hiero_text::store::file_checksum;
use hiero_text::{Error, LineReader, Result, read_settings, read_text, text_checksum, transformer};
use serde::{Deserialize, Serialize};

use crate::checksum::{Checksum, WEIGHTS_SEAL, WeightsIdentity};
use crate::hand_edits::look_edited;
use crate::history;
use crate::preparation::Preparation;

pub(crate) const MANIFEST: &str = "model.toml";
pub(crate) const GRAMMAR: &str = "grammar.bin";
pub(crate) const WEIGHTS: &str = "weights.txt";
pub(crate) const RERANKER: &str = "reranker.bin";
/// The reranker of a hybrid's merged lists.
pub(crate) const HYBRID: &str = "hybrid.bin";
/// The files that tuning changes.
pub(crate) const LEARNED: [&str; 4] = [RERANKER, HYBRID, WEIGHTS, MANIFEST];
/// The directories of the system into the pivot language, and of the Transformer.
pub(crate) const BRIDGE: &str = "bridge";
pub(crate) const TRANSFORMER: &str = "nmt";
/// The key of the version, and the newest version. Version 1 has no checksums.
pub(crate) const FORMAT: (&str, u32) = ("hiero_model_format", 2);
/// The key of the manifest's checksum of itself.
const OWN_CHECKSUM: &str = "checksum";

/// The last field is a required list, so a truncated file does not parse.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Manifest {
    /// Of all the other lines. A user who edits those deletes it.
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
    /// Whether that is kept from learning on a dev set.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub spares_dev: bool,
    /// Whether the input is first translated by the system in [`BRIDGE`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pivots: bool,
    /// The languages of its input and its output, if the user gave them.
    pub languages: Option<Languages>,
    /// If there is a Transformer, the direction in its names for the languages.
    pub hybrid: Option<Languages>,
    pub text: Preparation,
    pub search: Limits,
    /// By each file's path in the model.
    #[serde(default)]
    pub checksums: BTreeMap<String, Checksum>,
    pub parts: Files,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Files {
    pub language_models: Vec<String>,
}

/// A direction of translation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

impl<'a> Learned<'a> {
    pub fn of(model: &'a crate::Model) -> Self {
        Self {
            weights: model.decoder.weights(),
            reranker: model.reranker.as_deref(),
            hybrid: model.hybrid.as_ref().map(|hybrid| &*hybrid.reranker),
        }
    }
}

impl Manifest {
    pub fn new(text: Preparation, search: Limits, language_models: Vec<String>) -> Self {
        Self {
            checksum: None,
            hiero_model_format: FORMAT.1,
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

    /// That of the model in `directory`, even if it was edited.
    pub fn read_unchecked(directory: &Path) -> Result<Self> {
        read_settings(&history::learned_directory(directory), MANIFEST, "hiero model", FORMAT)
    }

    /// That of the model in `directory`.
    pub fn read(directory: &Path) -> Result<Self> {
        let (home, manifest) =
            (history::learned_directory(directory), Self::read_unchecked(directory)?);
        let error = |message| Error::file(home.join(MANIFEST).display(), message);
        manifest.search.check().map_err(error)?;
        let is_name = |name: &&String| Path::new(name).file_name() == Some(name.as_ref());
        if let Some(name) = manifest.parts.language_models.iter().find(|name| !is_name(name)) {
            return Err(error(format!(
                "{name:?} must be the name of a file in the model; copy or link it there"
            )));
        }
        if let Some(Checksum(expected)) = manifest.checksum {
            let text = read_text(&home.join(MANIFEST))?;
            let is_own = |line: &&str| line.split('=').next().map(str::trim) == Some(OWN_CHECKSUM);
            if text_checksum(text.lines().filter(|line| !is_own(line))) != expected {
                return Err(error(format!(
                    "the file is damaged or was edited; to keep an edit, delete its line `{OWN_CHECKSUM} = …`"
                )));
            }
        }
        Ok(manifest)
    }

    /// Checks that the file `name` of the model in `directory`, whose checksum is `found`, is the
    /// one that the model was made with.
    pub fn check_file(&self, directory: &Path, name: &str, found: u32) -> Result<()> {
        if self.checksums.get(name).is_none_or(|&expected| expected == Checksum(found)) {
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

    /// Whether the model's weights are others than it was made with. If they claim to be those, it is
    /// an error.
    pub fn has_edited_weights(&self, directory: &Path) -> Result<bool> {
        let path = file_path(directory, WEIGHTS);
        // A truncated or newer file is named as such.
        let weights = read_weights(&mut LineReader::open(&path)?)?;
        let (found, expected) = (WeightsIdentity::read(&path)?, self.checksums.get(WEIGHTS));
        if found.is_sealed && expected != Some(&found.checksum) {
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
            Some(&expected) => expected != found.checksum,
            None => look_edited(&weights, self, directory),
        })
    }

    /// The checksum by which a pivot model knows this one as its first system.
    pub fn identity(&self) -> u32 {
        text_checksum(self.checksums.values().map(Checksum::to_string))
    }

    /// The names and contents of the [`LEARNED`] files of a model with these settings, in the newest
    /// format. The checksums of its other files must be listed already.
    pub fn learned_files(mut self, learned: Learned) -> Vec<(&'static str, Vec<u8>)> {
        let mut files = Vec::new();
        for (name, reranker) in [(RERANKER, learned.reranker), (HYBRID, learned.hybrid)] {
            self.checksums.remove(name);
            if let Some(reranker) = reranker {
                self.checksums.insert(name.to_owned(), Checksum(reranker.checksum()));
                files.push((name, reranker.bytes().to_vec()));
            }
        }
        let mut weights = Vec::new();
        learned.weights.write(&mut weights).expect("writing to memory succeeds");
        let weights =
            String::from_utf8_lossy(&weights).replacen('\n', &format!("\n{WEIGHTS_SEAL}\n"), 1);
        self.checksums.insert(WEIGHTS.to_owned(), WeightsIdentity::of(&weights).checksum);
        (self.hiero_model_format, self.reranked) = (FORMAT.1, learned.reranker.is_some());
        files.extend([(WEIGHTS, weights.into()), (MANIFEST, self.text().into())]);
        files
    }

    fn text(&self) -> String {
        let fields = toml::to_string(self).expect("it is plain data");
        let checksum = Checksum(text_checksum(fields.lines()));
        format!("{OWN_CHECKSUM} = \"{checksum}\"  # to edit this file, delete this line\n{fields}")
    }

    /// The paths of all the files of the model in `directory`.
    pub fn files(&self, directory: &Path) -> Result<Vec<PathBuf>> {
        Ok(self.file_names(directory)?.iter().map(|name| file_path(directory, name)).collect())
    }

    /// The same files, by their paths in the model.
    pub fn file_names(&self, directory: &Path) -> Result<Vec<String>> {
        let mut names: Vec<_> = self.own_files().map(str::to_owned).collect();
        if self.hybrid.is_some() {
            names.extend([HYBRID.to_owned()].into_iter().chain(transformer_files()));
        }
        if self.pivots {
            let bridge = Self::read_unchecked(&directory.join(BRIDGE))?;
            names.extend(bridge.own_files().map(|name| format!("{BRIDGE}/{name}")));
        }
        Ok(names)
    }

    /// The names of the files of its own statistical system.
    fn own_files(&self) -> impl Iterator<Item = &str> {
        [MANIFEST, GRAMMAR, WEIGHTS]
            .into_iter()
            .chain(self.reranked.then_some(RERANKER))
            .chain(self.parts.language_models.iter().map(String::as_str))
    }
}

/// The paths in a hybrid of its Transformer's files.
pub(crate) fn transformer_files() -> impl Iterator<Item = String> {
    transformer::MODEL.into_iter().map(|name| format!("{TRANSFORMER}/{name}"))
}

/// Where the file `name` of the model in `directory` is to be read.
pub(crate) fn file_path(directory: &Path, name: &str) -> PathBuf {
    if LEARNED.contains(&name) {
        history::learned_directory(directory).join(name)
    } else {
        directory.join(name)
    }
}
