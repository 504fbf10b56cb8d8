//! `nmt.toml`: a model's format version, languages, text settings and shape.

use std::path::Path;

use hiero_io::{Error, Result, read_settings, write_file};
use hiero_metrics::{Bleu, Tokenization};
use hiero_tokenize::TextForm;
use serde::{Deserialize, Serialize};

use crate::files::{FORMAT, MANIFEST};
use crate::shape::Shape;
use crate::vocabulary::Language;

/// A Transformer's settings.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    hiero_nmt_format: u32,
    /// The names of its languages, which a [`Language`] indexes.
    pub languages: Vec<String>,
    /// Those of the languages that no training has had as its target.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only_sources: Vec<String>,
    /// How it tokenizes.
    pub text: TextForm,
    /// The network's sizes.
    pub shape: Shape,
}

impl Manifest {
    /// For a model that has not been trained yet.
    pub fn new(languages: Vec<String>, text: TextForm, shape: Shape) -> Self {
        Self { hiero_nmt_format: FORMAT.1, only_sources: languages.clone(), languages, text, shape }
    }

    /// Reads that of the model in `directory`.
    pub fn read(directory: &Path) -> Result<Self> {
        let manifest: Self = read_settings(directory, MANIFEST, "hiero Transformer", FORMAT)?;
        manifest
            .shape
            .check()
            .map_err(|message| Error::file(directory.join(MANIFEST).display(), message))?;
        Ok(manifest)
    }

    /// Writes it into `directory`.
    pub fn write(&self, directory: &Path) -> Result<()> {
        let text = toml::to_string(self).expect("the manifest is plain data");
        write_file(&directory.join(MANIFEST), |out| out.write_all(text.as_bytes()))
    }

    /// The BLEU of the output as users will score it against these `references`.
    pub fn bleu(&self, references: &[String]) -> Bleu {
        let TextForm { pretokenized, lowercase } = self.text;
        let references = references.iter().map(String::as_str);
        Bleu { tokenization: Tokenization::of_output(pretokenized, references), lowercase }
    }

    /// The language with this `name`.
    pub fn language(&self, name: &str) -> Result<Language> {
        let unknown = || {
            Error::Invalid(format!(
                "the model has no language {name:?}; it has {}",
                self.languages.join(", ")
            ))
        };
        self.languages.iter().position(|known| known == name).map(Language).ok_or_else(unknown)
    }

    /// The names of the languages that it can translate into.
    pub fn targets(&self) -> impl Iterator<Item = &String> {
        self.languages.iter().filter(|name| !self.only_sources.contains(name))
    }

    /// A language that the model can translate into.
    pub fn target(&self, name: &str) -> Result<Language> {
        if self.only_sources.iter().any(|source| source == name) {
            return Err(Error::Invalid(format!(
                "the model was trained --one-way, and only reads {name:?}"
            )));
        }
        self.language(name)
    }

    /// The name of a direction, such as `de-en`.
    pub fn direction(&self, from: Language, to: Language) -> String {
        format!("{}-{}", self.languages[from.0], self.languages[to.0])
    }
}
