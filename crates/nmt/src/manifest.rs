//! `nmt.toml`: a model's format version, languages, text settings and shape.

use std::ops::RangeInclusive;
use std::path::Path;

use hiero_metrics::{Bleu, Tokenization};
use hiero_text::transformer::{FORMAT, MANIFEST};
use hiero_text::{Error, Result, read_settings, write_file};
use hiero_tokenize::TextForm;
use serde::{Deserialize, Serialize};

use crate::vocabulary::Language;

/// Where the network is told the target language.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Tag {
    /// Before the source, as in the paper
    Encoder,
    /// As the decoder's first token, and added at each of its positions
    Decoder,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    pub encoder_layers: i64,
    pub decoder_layers: i64,
    pub width: i64,
    pub heads: i64,
    pub feed_forward: i64,
    pub tag: Tag,
}

impl Shape {
    pub fn check(&self) -> Result<(), String> {
        let limits: [(&str, i64, RangeInclusive<i64>); 5] = [
            ("encoder layers", self.encoder_layers, 1..=48),
            ("decoder layers", self.decoder_layers, 1..=48),
            ("width", self.width, 2..=4096),
            ("heads", self.heads, 1..=64),
            ("feed-forward width", self.feed_forward, 1..=16_384),
        ];
        if let Some((name, value, range)) = limits.iter().find(|limit| !limit.2.contains(&limit.1))
        {
            return Err(format!(
                "the {name} must be from {} to {}, not {value}",
                range.start(),
                range.end()
            ));
        }
        if self.width % 2 != 0 || self.width % self.heads != 0 {
            return Err(format!(
                "the width, {}, must be even and a multiple of the {} heads",
                self.width, self.heads
            ));
        }
        Ok(())
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    hiero_nmt_format: u32,
    pub languages: Vec<String>,
    /// Those of the languages that no training has had as its target.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only_sources: Vec<String>,
    pub text: TextForm,
    pub shape: Shape,
}

impl Manifest {
    pub fn new(languages: Vec<String>, text: TextForm, shape: Shape) -> Self {
        Self { hiero_nmt_format: FORMAT.1, only_sources: languages.clone(), languages, text, shape }
    }

    pub fn read(directory: &Path) -> Result<Self> {
        let manifest: Self = read_settings(directory, MANIFEST, "hiero Transformer", FORMAT)?;
        manifest
            .shape
            .check()
            .map_err(|message| Error::file(directory.join(MANIFEST).display(), message))?;
        Ok(manifest)
    }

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

    pub fn language(&self, name: &str) -> Result<Language> {
        let unknown = || {
            Error::Invalid(format!(
                "the model has no language {name:?}; it has {}",
                self.languages.join(", ")
            ))
        };
        self.languages.iter().position(|known| known == name).map(Language).ok_or_else(unknown)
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

    pub fn direction(&self, from: Language, to: Language) -> String {
        format!("{}-{}", self.languages[from.0], self.languages[to.0])
    }
}
