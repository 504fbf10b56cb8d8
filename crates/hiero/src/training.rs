//! What a training run is asked to do, and what it reports. `pipeline` does the work.

use std::path::{Path, PathBuf};

use hiero_decoder::Limits;
use hiero_grammar::MAX_GAPS;
use hiero_lm::Pruning;
use hiero_text::Bitext;
use hiero_text::scratch::Scratch;
use serde::Serialize;

use crate::held_out::DEFAULT_HELD_OUT;
use crate::hybrid::HybridReport;
use crate::manifest::Languages;
use crate::steps::{DEFAULT_CLASSES, DEFAULT_ORDER, DEFAULT_SEED, DEFAULT_VIEWS};
use crate::tuning::DEFAULT_ITERATIONS;
use crate::{Error, Event, Result, Score, TuningMetric, pipeline};

/// What to train on, and how. Work runs on rayon's current thread pool.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Training {
    pub(crate) text: Bitext,
    /// `None` to hold a dev set out of the text.
    pub(crate) dev: Option<DevPaths>,
    /// The source language, such as `de`, for the model to record. Give both languages or neither.
    pub source_language: Option<String>,
    /// The target language.
    pub target_language: Option<String>,
    /// What tuning and the reranker maximize.
    pub metric: TuningMetric,
    /// Train even if the text looks wrong, as when its files seem not to pair up.
    pub skip_checks: bool,
    /// Take the words between spaces as they are, and give tokenized output.
    pub pretokenized: bool,
    /// Lowercase both languages.
    pub lowercase: bool,
    /// The input will be a speech recognizer's output, without case or punctuation.
    pub spoken: bool,
    /// More text in the target language, for a second LM.
    pub monolingual: Vec<PathBuf>,
    /// Word alignments of the training text, to use in place of the built-in aligner's.
    pub alignments: Vec<PathBuf>,
    /// An LM to use in place of one estimated from the target text.
    pub language_model: Option<PathBuf>,
    /// The seed of all that is random. The same input and seed give the same model.
    pub seed: u64,
    /// Train a reranker. It is kept if it gains on sentences that it was not trained on.
    pub rerank: bool,
    pub(crate) held_out: usize,
    /// The reranker does not learn from the dev set, so that a hybrid can learn there how far to trust it.
    pub(crate) spares_dev: bool,
    /// The directory of a Transformer that makes the model a hybrid.
    pub(crate) transformer: Option<PathBuf>,
    pub(crate) max_gaps: usize,
    pub(crate) min_gapped_count: Option<usize>,
    pub(crate) min_count: usize,
    pub(crate) pruning: Pruning,
    pub(crate) scratch: Scratch,
    pub(crate) views: usize,
    pub(crate) order: usize,
    pub(crate) classes: usize,
    pub(crate) split_unknown: bool,
    pub(crate) limits: Limits,
    pub(crate) iterations: usize,
    pub(crate) without: Vec<String>,
}

/// The files of a dev set.
#[derive(Clone, Debug)]
pub(crate) struct DevPaths {
    pub source: PathBuf,
    pub references: Vec<PathBuf>,
}

impl DevPaths {
    fn new(
        source: impl Into<PathBuf>,
        references: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Self {
        Self { source: source.into(), references: references.into_iter().map(Into::into).collect() }
    }
}

/// The sizes, times and quality of a training run.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The sentence pairs trained on.
    pub pairs: usize,
    /// The rules in the grammar.
    pub rules: u64,
    /// The n-grams in the LMs.
    pub ngrams: u64,
    /// The size of the model directory.
    pub bytes: u64,
    /// The steps in order.
    pub steps: Vec<Step>,
    /// The sentences that the weights were tuned on. With none, they are untuned.
    pub dev_sentences: usize,
    /// The BLEU of the model on the dev set, before reranking.
    pub dev_bleu: f64,
    /// How that BLEU was computed.
    pub signature: String,
    /// Its score by the metric that it was tuned for, unless that is BLEU.
    pub dev_score: Option<Score>,
    pub(crate) reranking: Option<hiero_rerank::Report>,
    pub(crate) hybrid: Option<HybridReport>,
}

/// One step of a training run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// Its name.
    pub name: &'static str,
    /// Its wall time.
    pub seconds: f64,
}

impl Training {
    /// Training on raw text with the default settings. Each file has one sentence a line.
    pub fn new(
        source: impl Into<PathBuf>,
        target: impl Into<PathBuf>,
        dev_source: impl Into<PathBuf>,
        dev_references: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Self {
        let dev = DevPaths::new(dev_source, dev_references);
        Self::of(Bitext::Apart(source.into(), target.into()), Some(dev))
    }

    /// The same without a dev set: one is held out of the training text. The model has its pairs too.
    pub fn without_dev(source: impl Into<PathBuf>, target: impl Into<PathBuf>) -> Self {
        Self::of(Bitext::Apart(source.into(), target.into()), None)
    }

    /// As [`Self::new`], on one file with a pair to a line: CSV, or with `|||` or a tab in between.
    pub fn from_bitext(
        bitext: impl Into<PathBuf>,
        dev_source: impl Into<PathBuf>,
        dev_references: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Self {
        let dev = DevPaths::new(dev_source, dev_references);
        Self::of(Bitext::Joined { path: bitext.into(), columns: None }, Some(dev))
    }

    pub(crate) fn of(text: Bitext, dev: Option<DevPaths>) -> Self {
        Self {
            text,
            dev,
            source_language: None,
            target_language: None,
            metric: TuningMetric::default(),
            skip_checks: false,
            pretokenized: false,
            lowercase: false,
            spoken: false,
            monolingual: Vec::new(),
            alignments: Vec::new(),
            language_model: None,
            seed: DEFAULT_SEED,
            rerank: true,
            held_out: DEFAULT_HELD_OUT,
            spares_dev: false,
            transformer: None,
            max_gaps: MAX_GAPS,
            min_gapped_count: None,
            min_count: 1,
            pruning: Pruning::default(),
            scratch: Scratch::default(),
            views: DEFAULT_VIEWS,
            order: DEFAULT_ORDER,
            classes: DEFAULT_CLASSES,
            split_unknown: true,
            limits: Limits::default(),
            iterations: DEFAULT_ITERATIONS,
            without: Vec::new(),
        }
    }

    pub(crate) fn languages(&self) -> Result<Option<Languages>> {
        match (self.source_language.clone(), self.target_language.clone()) {
            (Some(from), Some(to)) => Ok(Some(Languages { from, to })),
            (None, None) => Ok(None),
            _ => {
                Err(Error::Usage("give both the source and the target language, or neither".into()))
            }
        }
    }

    /// Trains, and puts the model at `out`, which must be new, empty or an earlier model.
    /// The finished steps of an interrupted run are reused. `observer` is called from any thread.
    pub fn run(&self, out: impl AsRef<Path>, observer: &(dyn Fn(Event) + Sync)) -> Result<Summary> {
        pipeline::train(self, out.as_ref(), observer)
    }
}
