//! The flags that the `nmt` commands share.

use std::path::PathBuf;

use hiero_neural::{BeamSearch, LanguageFile, MAX_BEAM, MAX_LENGTH_PENALTY, Precision, Translator};
use serde::Deserialize;

use crate::console::{integer_within, real_within};

/// The value of `--device`.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum DeviceChoice {
    /// The first GPU if there is one, and otherwise the CPU
    #[default]
    Auto,
    /// The CPU
    Cpu,
    /// The first GPU
    Cuda,
}

/// Where and how the network is computed.
#[derive(Clone, Copy, Default, Deserialize, clap::Args)]
#[serde(default)]
pub struct DeviceFlags {
    /// The device to run the network on
    #[arg(long, global = true, default_value = "auto", display_order = 800)]
    pub device: DeviceChoice,
    /// The precision of matrix products
    #[arg(long, global = true, default_value = "auto", display_order = 801)]
    pub precision: Precision,
}

impl DeviceFlags {
    /// Whether the precision is one that only hiero's own CPU kernels have.
    pub fn has_integer_precision(self) -> bool {
        matches!(self.precision, Precision::Int8 | Precision::Int16)
    }
}

#[derive(clap::Args)]
pub(super) struct ModelFlag {
    /// A directory that `hiero nmt train` wrote
    #[arg(long = "model", value_name = "NMT")]
    pub directory: PathBuf,
}

#[derive(clap::Args)]
pub(super) struct SearchFlags {
    /// The beam size; 1 is greedy search
    #[arg(long, value_name = "K", default_value_t = BeamSearch::default().beam, value_parser = integer_within(1..=MAX_BEAM))]
    beam: usize,
    /// The length penalty: a translation's score is its log probability divided by its length to
    /// this power [default: the one that training chose]
    #[arg(long, value_name = "X", value_parser = real_within(0.0..=MAX_LENGTH_PENALTY.into()))]
    length_penalty: Option<f64>,
    /// Output only subwords that occur in the target language's training text
    #[arg(long)]
    restrict: bool,
}

impl SearchFlags {
    pub fn search(&self, translator: &Translator) -> BeamSearch {
        BeamSearch {
            beam: self.beam,
            restrict: self.restrict,
            length_penalty: self
                .length_penalty
                .map_or(translator.length_penalty, |given| given as f32),
        }
    }
}

fn is_language(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

pub(super) fn language_file(text: &str) -> Result<LanguageFile, &'static str> {
    let (language, path) = text
        .split_once(':')
        .filter(|(language, path)| is_language(language) && !path.is_empty())
        .ok_or("expected a language and a file, as in de:train.de")?;
    Ok(LanguageFile { language: language.to_owned(), path: path.into() })
}

/// Parses `de:FILE,en:FILE`. A file name may contain commas and colons, unless that makes it
/// ambiguous which comma separates the two files.
pub(super) fn two_files(text: &str) -> Result<[LanguageFile; 2], &'static str> {
    let split = |(at, _)| {
        Some([language_file(&text[..at]).ok()?, language_file(text[at + 1..].trim_start()).ok()?])
    };
    let mut parses = text.match_indices(',').filter_map(split);
    match (parses.next(), parses.next()) {
        (Some(files), None) => Ok(files),
        _ => Err("expected two languages with a file each, as in de:train.de,en:train.en"),
    }
}
