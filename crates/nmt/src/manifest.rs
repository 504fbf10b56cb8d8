//! `nmt.toml`: a model's format version, languages, text settings and shape.

use std::ops::RangeInclusive;
use std::path::Path;

use hiero_metrics::{Bleu, Tokenization};
use hiero_text::{Error, Result, read_settings, words, write_file};
use hiero_tokenize::{detokenize, tokenize, unmarked};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::vocabulary::Language;

pub const MANIFEST: &str = "nmt.toml";
const FORMAT: u32 = 1;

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

/// How a model reads and writes text.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Text {
    pub pretokenized: bool,
    pub lowercase: bool,
}

impl Text {
    /// A user's line as the model's words.
    pub fn tokens(self, line: &str) -> String {
        let tokens = if self.pretokenized { words(line).join(" ") } else { tokenize(line) };
        if self.lowercase { tokens.to_lowercase() } else { tokens }
    }

    /// The tokens of an N-best list, from any tokenizer, as the model's words.
    pub fn retokenized(self, tokens: &str) -> String {
        self.tokens(&if self.pretokenized {
            words(tokens).map(unmarked).join(" ")
        } else {
            detokenize(tokens)
        })
    }

    /// The model's words as text for a reader.
    pub fn output(self, tokens: &str) -> String {
        if self.pretokenized { tokens.to_owned() } else { detokenize(tokens) }
    }

    /// The BLEU of the output as users will score it.
    pub fn bleu(self) -> Bleu {
        Bleu {
            tokenization: if self.pretokenized { Tokenization::None } else { Tokenization::V13a },
            lowercase: self.lowercase,
        }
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
    pub text: Text,
    pub shape: Shape,
}

impl Manifest {
    pub fn new(languages: Vec<String>, text: Text, shape: Shape) -> Self {
        Self { hiero_nmt_format: FORMAT, only_sources: languages.clone(), languages, text, shape }
    }

    pub fn read(directory: &Path) -> Result<Self> {
        let manifest: Self =
            read_settings(directory, MANIFEST, "hiero Transformer", ("hiero_nmt_format", FORMAT))?;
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
