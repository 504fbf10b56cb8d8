//! `hiero score`: scores one system's output, optionally against a baseline.

mod files;
mod report;

use std::path::PathBuf;

use files::Files;
use hiero_corpus::Side;
use hiero_io::Result;
use hiero_metrics::{Damage, Document, MetricScore, Scores};
use itertools::{Itertools, chain};
use report::Report;

use crate::console::Console;
use crate::flags::damage::DamageFlags;
use crate::flags::metrics::{MetricFlags, SamplingFlags};

const EXAMPLES: &str = "Examples:
  hiero score output.en --ref test.en
  hiero score output.en --ref test.en.0 test.en.1 --metric all --confidence
  hiero score new.en --ref test.en --metric bleu,chrf --baseline old.en
  hiero score output.en --ref test.en --src test.de --glossary terms.tsv";

/// Score translations against references
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "hiero score [HYP] --ref <FILE>... [OPTIONS]")]
#[command(group = clap::ArgGroup::new("sampled").args(["confidence", "baseline"]).multiple(true))]
#[command(mut_arg("test", |arg| arg.requires("baseline")))]
#[command(mut_arg("samples", |arg| arg.requires("sampled")))]
pub(super) struct Score {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    metrics: MetricFlags,
    /// The source text, to count the lines with damaged tags, placeholders and numbers
    #[arg(long = "src", value_name = "FILE")]
    source: Option<PathBuf>,
    #[command(flatten)]
    damage: DamageFlags,
    /// Score each sentence, and write a line for each with a column for each metric
    #[arg(long)]
    sentences: bool,
    /// Add 95% bootstrap confidence intervals
    #[arg(long)]
    confidence: bool,
    /// Another system's translations, to test whether the difference from them is significant
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    sampling: SamplingFlags,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

impl Score {
    pub fn run(self, console: &Console) -> Result<()> {
        let read_output = |path| Document::read(path, Side::Hypothesis(None));
        let mut hypotheses = read_output(&self.files.hypotheses)?;
        let mut references = Document::read_references(&self.files.references)?;
        let mut baseline = self.baseline.as_deref().map(read_output).transpose()?;
        let read_source = |path| Document::read(path, Side::Source);
        let mut source = self.source.as_deref().map(read_source).transpose()?;
        Document::pair_up(chain!([&mut hypotheses], &mut references, &mut baseline, &mut source))?;
        let to_keep = self.damage.read()?;
        let damage = source
            .map(|source| Damage::count(&source, &hypotheses, &references, to_keep.settings()));
        let kinds = self.metrics.kinds();
        let wordnet = self.metrics.wordnet()?;
        let tokenization = self.metrics.tokenization(&kinds, &references, console);
        let settings = self.metrics.settings(tokenization, wordnet.as_ref());
        let metrics = kinds.iter().map(|kind| kind.build(settings, &references)).collect_vec();
        let systems = [&hypotheses].into_iter().chain(&baseline);
        for (system, metric) in systems.clone().cartesian_product(&metrics) {
            system.check(&**metric, &references)?;
        }
        let mismatches = systems.flat_map(|system| system.mismatch_warnings(&metrics, &references));
        for warning in self.metrics.unused_flag_warnings(&kinds).chain(mismatches) {
            console.warn(&warning);
        }
        let resampling = self.sampling.resampling(self.confidence);
        let mut reports = Vec::new();
        for (&kind, metric) in kinds.iter().zip(&metrics) {
            let score = |system| Scores::new(&**metric, system, &references);
            let (scores, baseline) =
                (score(&hypotheses)?, baseline.as_ref().map(score).transpose()?);
            let figures = MetricScore::new(kind, &scores, baseline.as_ref(), resampling)?;
            reports.push(Report { figures, scores });
        }
        report::show(&reports, damage.as_ref(), self.json, self.sentences, console)
    }
}
