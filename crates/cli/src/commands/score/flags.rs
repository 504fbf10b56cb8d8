//! The flags that `hiero score` and `hiero compare` share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hiero_io::Result;
use hiero_metrics::{
    Document, Language, MetricKind, MetricSettings, PairedTest, Reading, Resampling, Tokenization,
    WordNet,
};
use itertools::Itertools;

use crate::console::{Console, within};

#[derive(clap::Args)]
pub struct MetricFlags {
    /// The metric; repeat, or join with commas, for several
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
    /// The language of METEOR's stems; `none` to match no stems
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

    /// Warnings about flags that none of the metrics will heed.
    pub fn idle_flags(&self, kinds: &[MetricKind]) -> impl Iterator<Item = String> + use<> {
        let splits = uses_tokenization(kinds);
        let has_meteor = kinds.contains(&MetricKind::Meteor);
        let asks_splitting =
            !matches!(self.tokenize, None | Some(Tokenization::V13a | Tokenization::None));
        [
            (asks_splitting && !splits, "--tokenize has no effect on chrF and TER"),
            (self.language != "en" && !has_meteor, "--language has no effect without METEOR"),
            (self.wordnet.is_some() && !has_meteor, "--wordnet has no effect without METEOR"),
        ]
        .into_iter()
        .filter(|(is_idle, _)| *is_idle)
        .map(|(_, warning)| warning.to_owned())
    }

    pub fn wordnet(&self) -> Result<Option<WordNet>> {
        self.wordnet.as_deref().map(WordNet::open).transpose()
    }

    /// The tokenization asked for, or else the one that suits the `references`.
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
            reading: Reading { tokenization, lowercase: self.lowercase },
            // `none` is the only value that clap admits and that names no language.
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
    /// The paired test against the baseline
    #[arg(long, value_name = "NAME", default_value = "randomization",
        value_parser = PossibleValuesParser::new(PairedTest::ALL.map(PairedTest::name)).try_map(|name| name.parse::<PairedTest>()))]
    test: PairedTest,
    /// Samples to draw [default: 1000 for the bootstrap, 10000 for randomization]
    #[arg(long, value_name = "N",
        value_parser = within(1..=1_000_000).try_map(NonZeroUsize::try_from))]
    samples: Option<NonZeroUsize>,
    /// The seed of the samples
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

impl SamplingFlags {
    pub fn resampling(&self, intervals: bool) -> Resampling {
        Resampling { intervals, test: self.test, samples: self.samples, seed: self.seed }
    }
}
