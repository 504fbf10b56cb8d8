//! `nmt.toml`: a model's format version, languages, text settings and *shape*, which is its
//! architecture.

use std::collections::BTreeMap;
use std::path::Path;

use hiero_io::{Error, Result, read_settings, write_file};
use hiero_metrics::{Bleu, Tokenization};
use hiero_tokenize::{Conventions, TextForm};
use serde::{Deserialize, Serialize};

use crate::files::{FORMAT, MANIFEST};
use crate::number_words::NumberWords;
use crate::renderings::Renderings;
use crate::shape::Shape;
use crate::vocabulary::Language;

/// A Transformer's settings.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    hiero_nmt_format: u32,
    /// The names of its languages, which a [`Language`] indexes.
    pub languages: Vec<String>,
    /// The languages that were never a target in training, which the model cannot translate into.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only_sources: Vec<String>,
    /// How the model tokenizes and cases its text.
    pub text: TextForm,
    /// How each language is written, by its name. Version 1 of the format has none.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) conventions: BTreeMap<String, Conventions>,
    #[serde(default, skip_serializing_if = "NumberWords::is_empty")]
    pub(crate) number_words: NumberWords,
    /// By direction, such as `de-en`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) renderings: BTreeMap<String, Renderings>,
    /// The network's sizes.
    pub shape: Shape,
}

impl Manifest {
    /// The manifest of an untrained model. All its languages are in `only_sources` until training
    /// uses them as targets.
    pub fn new(languages: Vec<String>, text: TextForm, shape: Shape) -> Self {
        Self {
            hiero_nmt_format: FORMAT.1,
            only_sources: languages.clone(),
            languages,
            text,
            conventions: BTreeMap::new(),
            number_words: NumberWords::default(),
            renderings: BTreeMap::new(),
            shape,
        }
    }

    /// Reads and checks the manifest of the model in `directory`.
    pub fn read(directory: &Path) -> Result<Self> {
        let manifest: Self = read_settings(directory, MANIFEST, "hiero Transformer", FORMAT)?;
        manifest
            .shape
            .check()
            .map_err(|message| Error::file(directory.join(MANIFEST).display(), message))?;
        Ok(manifest)
    }

    /// Writes the manifest into `directory`.
    pub fn write(&self, directory: &Path) -> Result<()> {
        let text = toml::to_string(self).expect("the manifest is plain data");
        write_file(&directory.join(MANIFEST), |out| out.write_all(text.as_bytes()))
    }

    /// The BLEU settings that suit this model's output and these `references`, so that scores agree
    /// with those that users compute.
    pub fn bleu(&self, references: &[String]) -> Bleu {
        let TextForm { pretokenized, lowercase, .. } = self.text;
        let references = references.iter().map(String::as_str);
        Bleu { tokenization: Tokenization::for_model_output(pretokenized, references), lowercase }
    }

    /// How `language` is written, as far as the model has stored that.
    pub fn conventions(&self, language: Language) -> Conventions {
        self.conventions.get(&self.languages[language.0]).cloned().unwrap_or_default()
    }

    /// Looks up a language by `name`. The error lists the model's languages.
    pub fn language(&self, name: &str) -> Result<Language> {
        let unknown = || {
            Error::Invalid(format!(
                "the model has no language {name:?}; it has {}",
                self.languages.join(", ")
            ))
        };
        self.languages.iter().position(|known| known == name).map(Language).ok_or_else(unknown)
    }

    /// The names of the languages that the model can translate into.
    pub fn targets(&self) -> impl Iterator<Item = &String> {
        self.languages.iter().filter(|name| !self.only_sources.contains(name))
    }

    /// Looks up a language by `name`, and checks that the model can translate into it.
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
