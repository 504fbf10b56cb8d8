//! The flags that `hiero score` and `hiero compare` share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hiero_io::Result;
use hiero_metrics::{
    Document, Language, MetricKind, MetricSettings, PairedTest, Preprocessing, Resampling,
    Tokenization, WordNet,
};
use itertools::Itertools;

use crate::console::{Console, integer_within};

#[derive(clap::Args)]
pub struct MetricFlags {
    /// The metric; for several, repeat the flag or separate them with commas
    #[arg(long, value_name = "NAME", default_value = "bleu", value_delimiter = ',',
        value_parser = PossibleValuesParser::new(MetricKind::ALL.map(MetricKind::name).into_iter().chain(["all"])))]
    metric: Vec<String>,
    /// How to split the text into words; `none` for text that is already tokenized. As in
    /// sacreBLEU, chrF and TER do not use it [default: 13a; zh for Chinese references; char for
    /// Japanese, Thai and others without spaces]
    #[arg(long, value_name = "NAME",
        value_parser = PossibleValuesParser::new(Tokenization::ALL.map(|t| t.name())).try_map(|name| name.parse::<Tokenization>()))]
    tokenize: Option<Tokenization>,
    /// Ignore case; TER and METEOR always do
    #[arg(long)]
    lowercase: bool,
    /// The language of METEOR's stemmer; `none` turns stemming off
    #[arg(long, value_name = "CODE", default_value = "en",
        value_parser = PossibleValuesParser::new(Language::ALL.map(Language::code).into_iter().chain(["none"])))]
    language: String,
    /// A WordNet database, so that METEOR matches synonyms
    #[arg(long, value_name = "DIR")]
    wordnet: Option<PathBuf>,
}

impl MetricFlags {
    /// The metrics in the order asked for, each once.
    pub fn kinds(&self) -> Vec<MetricKind> {
        let named = self.metric.iter().cartesian_product(MetricKind::ALL);
        let named = named.filter(|(name, kind)| *name == "all" || *name == kind.name());
        named.map(|(_, kind)| kind).unique().collect()
    }

    /// A warning for each flag that was given but has no effect on any of the metrics `kinds`.
    pub fn unused_flag_warnings(
        &self,
        kinds: &[MetricKind],
    ) -> impl Iterator<Item = String> + use<> {
        let is_tokenized = uses_tokenization(kinds);
        let has_meteor = kinds.contains(&MetricKind::Meteor);
        let has_special_tokenizer =
            !matches!(self.tokenize, None | Some(Tokenization::V13a | Tokenization::None));
        [
            (has_special_tokenizer && !is_tokenized, "--tokenize has no effect on chrF and TER"),
            (self.language != "en" && !has_meteor, "--language has no effect without METEOR"),
            (self.wordnet.is_some() && !has_meteor, "--wordnet has no effect without METEOR"),
        ]
        .into_iter()
        .filter(|(is_unused, _)| *is_unused)
        .map(|(_, warning)| warning.to_owned())
    }

    pub fn wordnet(&self) -> Result<Option<WordNet>> {
        self.wordnet.as_deref().map(WordNet::open).transpose()
    }

    /// The tokenization that `--tokenize` names, or else the one that suits the `references`.
    pub fn tokenization(
        &self,
        kinds: &[MetricKind],
        references: &[Document],
        console: &Console,
    ) -> Tokenization {
        self.tokenize.unwrap_or_else(|| {
            let chosen = Tokenization::for_references(references.iter().flat_map(Document::iter));
            let note = match chosen {
                Tokenization::Chinese => {
                    Some("the references are Chinese, so --tokenize is zh, as in sacreBLEU")
                }
                Tokenization::Characters => Some(
                    "the references have no spaces between words, so --tokenize is char; such \
                     scores do not compare with those over the words of MeCab or another segmenter",
                ),
                _ => None,
            };
            note.filter(|_| uses_tokenization(kinds)).inspect(|note| console.note(note));
            chosen
        })
    }

    pub fn settings<'a>(
        &self,
        tokenization: Tokenization,
        wordnet: Option<&'a WordNet>,
    ) -> MetricSettings<'a> {
        MetricSettings {
            preprocessing: Preprocessing { tokenization, lowercase: self.lowercase },
            // The only value that clap accepts and that does not parse as a language is `none`.
            language: self.language.parse().ok(),
            wordnet,
        }
    }
}

fn uses_tokenization(kinds: &[MetricKind]) -> bool {
    kinds.iter().any(|kind| !kind.name().starts_with("chrf") && *kind != MetricKind::Ter)
}

#[derive(clap::Args)]
pub struct SamplingFlags {
    /// The paired significance test against the baseline
    #[arg(long, value_name = "NAME", default_value = "randomization",
        value_parser = PossibleValuesParser::new(PairedTest::ALL.map(PairedTest::name)).try_map(|name| name.parse::<PairedTest>()))]
    test: PairedTest,
    /// The number of samples to draw [default: 1000 for the bootstrap, 10000 for randomization]
    #[arg(long, value_name = "N",
        value_parser = integer_within(1..=1_000_000).try_map(NonZeroUsize::try_from))]
    samples: Option<NonZeroUsize>,
    /// The random seed for sampling
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

impl SamplingFlags {
    /// The settings of the significance test, and of confidence intervals if `intervals` is set.
    pub fn resampling(&self, intervals: bool) -> Resampling {
        Resampling { intervals, test: self.test, samples: self.samples, seed: self.seed }
    }
}
