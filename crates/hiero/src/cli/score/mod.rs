//! `hiero score`: its flags, and the way from files to each metric's figures.

mod files;
mod report;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hiero_console::{Console, within};
use hiero_metrics::{
    Document, Language, Metric, MetricKind, MetricSettings, PairedTest, Reading, Sampling, Scores,
    Tokenization, WordNet,
};
use itertools::Itertools;

use crate::Result;
use files::Files;
use report::{Comparison, Report};

const EXAMPLES: &str = "Examples:
  hiero score output.en --ref test.en
  hiero score output.en --ref test.en.0 test.en.1 --metric all --confidence
  hiero score new.en --ref test.en --metric bleu,chrf --baseline old.en";

/// Score translations against references
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "hiero score [HYP] --ref <FILE>... [OPTIONS]")]
#[command(group = clap::ArgGroup::new("sampled").args(["confidence", "baseline"]).multiple(true))]
pub(super) struct Score {
    #[command(flatten)]
    files: Files,
    /// The metric; repeat, or join with commas, for several
    #[arg(long, value_name = "NAME", default_value = "bleu", value_delimiter = ',',
        value_parser = PossibleValuesParser::new(MetricKind::ALL.map(MetricKind::name).into_iter().chain(["all"])))]
    metric: Vec<String>,
    /// How to split the text into words; `none` for text that is already tokenized. As in
    /// sacreBLEU, chrF and TER do not use it
    #[arg(long, value_name = "NAME", default_value = "13a",
        value_parser = PossibleValuesParser::new(Tokenization::ALL.map(|t| t.name())).try_map(|name| name.parse::<Tokenization>()))]
    tokenize: Tokenization,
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
    /// Score each sentence: one line for each, with a column for each metric
    #[arg(long)]
    sentences: bool,
    /// Add 95% bootstrap confidence intervals
    #[arg(long)]
    confidence: bool,
    /// Another system's translations, to test the difference from
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// The paired test against the baseline
    #[arg(long, value_name = "NAME", default_value = "randomization", requires = "baseline",
        value_parser = PossibleValuesParser::new(PairedTest::ALL.map(PairedTest::name)).try_map(|name| name.parse::<PairedTest>()))]
    test: PairedTest,
    /// Samples to draw [default: 1000 for the bootstrap, 10000 for randomization]
    #[arg(long, value_name = "N", requires = "sampled",
        value_parser = within(1..=1_000_000).try_map(NonZeroUsize::try_from))]
    samples: Option<NonZeroUsize>,
    /// The seed of the samples
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

/// The files of one call.
struct Texts {
    hypotheses: Document,
    references: Vec<Document>,
    baseline: Option<Document>,
}

impl Score {
    pub fn run(self, console: &Console) -> Result<()> {
        let Files { hypotheses, references } = &self.files;
        let texts = Texts {
            hypotheses: Document::read(hypotheses)?,
            references: references.iter().map(|path| Document::read(path)).try_collect()?,
            baseline: self.baseline.as_deref().map(Document::read).transpose()?,
        };
        let kinds = self.kinds();
        let wordnet = self.wordnet.as_deref().map(WordNet::open).transpose()?;
        let settings = MetricSettings {
            reading: Reading { tokenization: self.tokenize, lowercase: self.lowercase },
            // `none` is the only value that clap admits and that names no language.
            language: self.language.parse().ok(),
            wordnet: wordnet.as_ref(),
        };
        let metrics =
            kinds.iter().map(|kind| kind.build(settings, &texts.references)).collect_vec();
        let systems = [&texts.hypotheses].into_iter().chain(&texts.baseline);
        for (system, metric) in systems.clone().cartesian_product(&metrics) {
            system.check(&**metric, &texts.references)?;
        }
        let mismatches = systems.flat_map(|system| mismatches(system, &texts.references, &metrics));
        for warning in self.idle_flags(&kinds).chain(mismatches) {
            console.warn(&warning);
        }
        let reports = kinds.iter().zip(&metrics);
        let reports: Vec<_> =
            reports.map(|(&kind, metric)| self.report(kind, &**metric, &texts)).try_collect()?;
        report::show(&reports, self.json, self.sentences, console)
    }

    /// The metrics in the order asked for, each once.
    fn kinds(&self) -> Vec<MetricKind> {
        let named = self.metric.iter().cartesian_product(MetricKind::ALL);
        let named = named.filter(|(name, kind)| *name == "all" || *name == kind.name());
        named.map(|(_, kind)| kind).unique().collect()
    }

    /// Warnings about flags that none of the metrics will heed.
    fn idle_flags(&self, kinds: &[MetricKind]) -> impl Iterator<Item = String> {
        let splits = kinds.iter().any(|kind| !matches!(kind, MetricKind::Chrf | MetricKind::Ter));
        let has_meteor = kinds.contains(&MetricKind::Meteor);
        let asks_splitting = !matches!(self.tokenize, Tokenization::V13a | Tokenization::None);
        [
            (asks_splitting && !splits, "--tokenize has no effect on chrF and TER"),
            (self.language != "en" && !has_meteor, "--language has no effect without METEOR"),
            (self.wordnet.is_some() && !has_meteor, "--wordnet has no effect without METEOR"),
        ]
        .into_iter()
        .filter(|(is_idle, _)| *is_idle)
        .map(|(_, warning)| warning.to_owned())
    }

    fn report<'a>(
        &self,
        kind: MetricKind,
        metric: &'a dyn Metric,
        texts: &Texts,
    ) -> Result<Report<'a>> {
        let sampling = |test: PairedTest| Sampling {
            samples: self.samples.unwrap_or(test.default_samples()),
            seed: self.seed,
        };
        let scores = Scores::new(metric, &texts.hypotheses, &texts.references)?;
        let compare = |baseline| -> Result<_> {
            let baseline = Scores::new(metric, baseline, &texts.references)?;
            let (test, sampling) = (self.test, sampling(self.test));
            let p_value = scores.p_value(&baseline, test, sampling)?;
            Ok(Comparison { baseline: baseline.corpus(), p_value, test, sampling })
        };
        let bootstrap = self.confidence.then(|| sampling(PairedTest::Bootstrap));
        Ok(Report {
            kind,
            reference_count: texts.references.len(),
            interval: bootstrap.map(|sampling| (scores.interval(sampling), sampling)),
            comparison: texts.baseline.as_ref().map(compare).transpose()?,
            scores,
        })
    }
}

/// For each file of references that was prepared unlike `system`, each distinct warning with the
/// metrics that it holds for.
fn mismatches(
    system: &Document,
    references: &[Document],
    metrics: &[Box<dyn Metric + '_>],
) -> Vec<String> {
    let mut warnings = Vec::new();
    for reference in references {
        let found = metrics.iter().filter_map(|metric| {
            let message = metric.reading().mismatch_warning(system.iter(), reference.iter())?;
            Some((message, metric.label()))
        });
        let found = found.collect_vec();
        for message in found.iter().map(|(message, _)| message).unique() {
            let alike = found.iter().filter(|(other, _)| other == message);
            let labels = alike.map(|(_, label)| label).join(", ");
            warnings.push(format!("{} and {}: {message} ({labels})", system.name, reference.name));
        }
    }
    warnings
}
