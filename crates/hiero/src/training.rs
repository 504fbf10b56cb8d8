//! The whole pipeline: from parallel text and a dev set to a model directory.

use std::path::{Path, PathBuf};
use std::time::Instant;

use hiero_align::{AlignSettings, align};
use hiero_decoder::Limits;
use hiero_grammar::{ExtractSettings, extract};
use hiero_lm::LanguageModel;
use hiero_text::{ParallelCorpus, Result, write_file};
use serde::Serialize;

use crate::directory::StagedDirectory;
use crate::event::{Observer, progress};
use crate::manifest::{GRAMMAR, Manifest, WEIGHTS};
use crate::preparation::Preparation;
use crate::referenced::Referenced;
use crate::steps::{DEFAULT_ORDER, estimate_lm, read_alignments, warn_of_skipped};
use crate::tuning::{DEFAULT_ITERATIONS, DEFAULT_SEED, Tuning, objective};
use crate::{Error, Event, Model};

const LM: &str = "lm.bin";

/// What to train on, and how. Work runs on rayon's current thread pool.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Training {
    pub(crate) source: PathBuf,
    pub(crate) target: PathBuf,
    pub(crate) dev_source: PathBuf,
    pub(crate) dev_references: Vec<PathBuf>,
    /// Take the words between spaces as they are, and give tokenized output.
    pub pretokenized: bool,
    /// Lowercase both languages.
    pub lowercase: bool,
    /// Word alignments of the training text, to use in place of the built-in aligner's.
    pub alignments: Vec<PathBuf>,
    /// An LM to use in place of one estimated from the target text.
    pub language_model: Option<PathBuf>,
    /// The seed of all that is random. The same input and seed give the same model.
    pub seed: u64,
    pub(crate) extraction: ExtractSettings,
    pub(crate) order: usize,
    pub(crate) limits: Limits,
    pub(crate) iterations: usize,
    pub(crate) without: Vec<String>,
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
    /// The BLEU of the model on the dev set.
    pub dev_bleu: f64,
    /// How that BLEU was computed.
    pub signature: String,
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

impl Summary {
    fn time<T>(
        &mut self,
        name: &'static str,
        observer: Observer,
        step: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        observer(Event::Step(name));
        let start = Instant::now();
        let result = step();
        self.steps.push(Step { name, seconds: start.elapsed().as_secs_f64() });
        result
    }
}

impl Training {
    /// Training on raw text with the default settings. Each file has one sentence a line.
    pub fn new(
        source: impl Into<PathBuf>,
        target: impl Into<PathBuf>,
        dev_source: impl Into<PathBuf>,
        dev_references: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Self {
        Self {
            source: source.into(),
            target: target.into(),
            dev_source: dev_source.into(),
            dev_references: dev_references.into_iter().map(Into::into).collect(),
            pretokenized: false,
            lowercase: false,
            alignments: Vec::new(),
            language_model: None,
            seed: DEFAULT_SEED,
            extraction: ExtractSettings::default(),
            order: DEFAULT_ORDER,
            limits: Limits::default(),
            iterations: DEFAULT_ITERATIONS,
            without: Vec::new(),
        }
    }

    /// Trains, and puts the model at `out`, which must be new, empty or an earlier model.
    /// `observer` is called from any thread.
    pub fn run(&self, out: impl AsRef<Path>, observer: &(dyn Fn(Event) + Sync)) -> Result<Summary> {
        let text = Preparation { pretokenized: self.pretokenized, lowercase: self.lowercase };
        let mut summary = Summary::default();
        let (corpus, dev, mut alignments, given_lm) = summary.time("read", observer, || {
            let corpus = ParallelCorpus::new(
                text.read_source(&self.source)?,
                text.read_target(&self.target)?,
            )?;
            let dev = Referenced::read(&self.dev_source, &self.dev_references)?;
            let alignments = read_alignments(&self.alignments, &corpus)?;
            Ok((
                corpus,
                dev,
                alignments,
                self.language_model.as_deref().map(LanguageModel::open).transpose()?,
            ))
        })?;
        warn_of_skipped(&corpus, observer);
        if !alignments.is_empty() && !self.pretokenized {
            observer(Event::Warning(
                "the alignments are read as positions in the output of `hiero tokenize`; if they are for the words between spaces, add --pretokenized",
            ));
        }
        let staged = StagedDirectory::create(out.as_ref())?;
        let directory = staged.path();

        if alignments.is_empty() {
            alignments.push(summary.time("align", observer, || {
                Ok(align(&corpus, &AlignSettings::default(), &progress(observer)))
            })?);
        }
        summary.ngrams = summary.time("lm", observer, || {
            let lm =
                given_lm.map_or_else(|| estimate_lm(corpus.target(), self.order, observer), Ok)?;
            write_file(&directory.join(LM), |out| lm.write_binary(out))?;
            Ok(lm.ngram_counts().iter().sum())
        })?;
        summary.rules = summary.time("extract", observer, || {
            let progress = progress(observer);
            let extraction = extract(&corpus, &alignments, self.extraction, &progress)?;
            write_file(&directory.join(GRAMMAR), |out| extraction.write(out))?;
            Ok(extraction.rule_count())
        })?;
        let mut model =
            Model { text, ..Model::from_parts(&directory.join(GRAMMAR), &[directory.join(LM)])? };
        model.decoder.limits = self.limits;
        let tuning =
            Tuning { iterations: self.iterations, seed: self.seed, without: self.without.clone() };
        summary.dev_bleu =
            summary.time("tune", observer, || tuning.run(&mut model, &dev, observer))?;
        write_file(&directory.join(WEIGHTS), |out| model.decoder.weights().write(out))?;

        let manifest = Manifest::new(text, model.decoder.limits, vec![LM.to_owned()]);
        manifest.write(&directory)?;
        for path in manifest.files().map(|name| directory.join(name)) {
            summary.bytes +=
                path.metadata().map_err(|cause| Error::io(path.display(), cause))?.len();
        }
        summary.pairs = (0..corpus.len()).filter_map(|line| corpus.pair(line)).count();
        summary.signature = objective(text).signature(self.dev_references.len());
        staged.commit()?;
        Ok(summary)
    }
}
