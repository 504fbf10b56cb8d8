//! `hiero train`.

use std::path::{Path, PathBuf};

use hiero_console::{Console, within};
use hiero_decoder::Limits;
use hiero_lm::{MAX_CLASSES, MAX_ORDER, Pruning};
use indicatif::{HumanBytes, HumanCount};
use itertools::Itertools;
use serde_json::json;

use super::bitext::BitextFlags;
use super::extract::RuleFlags;
use super::languages::LanguageFlags;
use super::memory::MemoryFlags;
use super::observer;
use super::system::SearchFlags;
use super::tune::{TuningFlags, describe_score};
use crate::held_out::DEFAULT_HELD_OUT;
use crate::pipeline::tuning;
use crate::steps::{DEFAULT_CLASSES, DEFAULT_ORDER, DEFAULT_VIEWS};
use crate::training::DevPaths;
use crate::tuning::Tuning;
use crate::views::VIEWS;
use crate::{Error, Result, Score, Summary, Training, TuningMetric};

/// Train a translation system on parallel text
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hiero train --src train.de --tgt train.en --dev-src dev.de --dev-ref dev.en --out model"
)]
pub(super) struct Train {
    #[command(flatten)]
    bitext: BitextFlags,
    /// The source text of a dev set for tuning [default: pairs held out of the training text]
    #[arg(long, value_name = "FILE", requires = "dev_ref")]
    dev_src: Option<PathBuf>,
    /// Its reference translations, one file for each
    #[arg(long, value_name = "FILE", requires = "dev_src", num_args = 1..)]
    dev_ref: Vec<PathBuf>,
    /// The directory to write the model to: new, empty or an earlier model
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    #[command(flatten)]
    languages: LanguageFlags,
    /// Take the words between spaces as they are, and give tokenized output
    #[arg(long)]
    pretokenized: bool,
    /// Lowercase both languages
    #[arg(long)]
    lowercase: bool,
    /// Translate a speech recognizer's output: ignore the source's case and punctuation
    #[arg(long)]
    spoken: bool,
    /// More text in the target language, for a second language model; may be repeated
    #[arg(long, value_name = "FILE")]
    mono: Vec<PathBuf>,
    /// Views of the corpus to align and pool
    #[arg(long, value_name = "N", default_value_t = DEFAULT_VIEWS, value_parser = within(1..=VIEWS.len()), conflicts_with = "align")]
    views: usize,
    /// A word alignment to use in place of the built-in ones; repeat to pool several
    #[arg(long, value_name = "FILE")]
    align: Vec<PathBuf>,
    /// A language model, binary or ARPA, to use in place of one built from the target text
    #[arg(long, value_name = "FILE")]
    lm: Option<PathBuf>,
    #[arg(long, help = format!("The longest n-gram of the language models over words [default: {DEFAULT_ORDER}]"), value_name = "N", value_parser = within(1..=MAX_ORDER))]
    order: Option<usize>,
    /// For each order of the language models over words, leave out the n-grams that occur at most
    /// so often; the last count goes on
    #[arg(long, value_name = "0,0,1")]
    prune: Option<Pruning>,
    /// Word classes for a language model over classes; 0 for none
    #[arg(long, value_name = "N", default_value_t = DEFAULT_CLASSES, value_parser = within(0..=MAX_CLASSES))]
    classes: usize,
    /// Do not take unknown words apart into known ones
    #[arg(long)]
    no_split: bool,
    #[command(flatten)]
    rules: RuleFlags,
    #[command(flatten)]
    memory: MemoryFlags,
    #[command(flatten)]
    tuning: TuningFlags,
    /// Train no reranker
    #[arg(long, conflicts_with = "nmt")]
    no_rerank: bool,
    /// Training sentences to hold out and translate, for the reranker to learn from
    #[arg(long, value_name = "N", default_value_t = DEFAULT_HELD_OUT, value_parser = within(0..=100_000), conflicts_with = "no_rerank")]
    held_out: usize,
    /// Keep the dev set from the reranker, as --nmt does, for a later `hiero combine --nmt`
    #[arg(long, conflicts_with = "no_rerank")]
    spare_dev: bool,
    /// Only check the flags, for `hiero experiment`
    #[arg(long, hide = true)]
    check: bool,
    /// A Transformer from `hiero nmt train`, to add candidates and score them: the model is a hybrid
    #[arg(long, value_name = "NMT", requires_all = ["from", "to", "dev_src"])]
    nmt: Option<PathBuf>,
    /// Give the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    search: SearchFlags,
}

impl Train {
    pub fn run(self, console: &Console) -> Result<()> {
        let shapes_lm = self.prune.is_some() || self.order.is_some();
        if shapes_lm && self.lm.is_some() && self.mono.is_empty() {
            let message = "--prune and --order cannot change the model of --lm; give them to `hiero lm build`";
            return Err(Error::Usage(message.to_owned()));
        }
        let Tuning { iterations, without, seed } = self.tuning.tuning();
        let dev = self.dev_src.map(|source| DevPaths { source, references: self.dev_ref });
        let training = Training {
            spares_dev: self.spare_dev || self.nmt.is_some(),
            transformer: self.nmt,
            source_language: self.languages.from,
            target_language: self.languages.to,
            metric: self.tuning.metric.unwrap_or_default(),
            skip_checks: self.bitext.checks.skip_checks,
            pretokenized: self.pretokenized,
            lowercase: self.lowercase,
            spoken: self.spoken,
            rerank: !self.no_rerank,
            held_out: self.held_out,
            monolingual: self.mono,
            views: self.views,
            classes: self.classes,
            split_unknown: !self.no_split,
            alignments: self.align,
            language_model: self.lm,
            seed,
            max_gaps: self.rules.max_gaps,
            min_gapped_count: self.rules.min_gapped_count,
            min_count: self.rules.min_count,
            order: self.order.unwrap_or(DEFAULT_ORDER),
            pruning: self.prune.unwrap_or_default(),
            scratch: self.memory.scratch(&self.out)?,
            limits: self.search.over(Limits::default()),
            iterations,
            without,
            ..Training::of(self.bitext.text(), dev)
        };
        if self.check {
            return tuning(&training).map(drop);
        }
        let summary = training.run(&self.out, &observer(console))?;
        console.conclude(self.json, &json!(summary), &describe(&summary, &self.out), Path::new(""))
    }
}

pub(super) fn describe(summary: &Summary, model: &Path) -> String {
    let times =
        summary.steps.iter().map(|step| format!("{} {:.1} s", step.name, step.seconds)).join(", ");
    let bleu = Score {
        metric: TuningMetric::Bleu,
        score: summary.dev_bleu,
        signature: summary.signature.clone(),
    };
    let scores = match summary.dev_sentences {
        0 => "weights   not tuned".to_owned(),
        _ => [&bleu].into_iter().chain(&summary.dev_score).map(describe_score).join("\n"),
    };
    format!(
        "model     {} ({})\nsize      {} pairs, {} rules, {} n-grams\ntime      {times}\n{scores}{}{}",
        model.display(),
        HumanBytes(summary.bytes),
        HumanCount(summary.pairs as u64),
        HumanCount(summary.rules),
        HumanCount(summary.ngrams),
        summary.reranking.iter().map(|report| format!("\nreranker  {report}")).join(""),
        summary.hybrid.iter().map(|report| format!("\nhybrid    {report}")).join(""),
    )
}
