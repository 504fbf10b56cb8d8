//! The steps of training, from checked input to a model directory.

use std::path::Path;
use std::time::Instant;
use std::{fs, io};

use hiero_corpus::Corpus;
use hiero_io::scratch::Scratch;
use hiero_io::{Error, Result};
use hiero_lm::{LanguageModel, LmSettings};

use crate::dev::checks::{check_related, has_seen};
use crate::event::{Event, Observer};
use crate::model::files::GRAMMAR;
use crate::model::manifest::Manifest;
use crate::model::staging::StagedDirectory;
use crate::model::system::{DirectedTransformer, System};
use crate::model::writing::{copy_transformer, write_tuned_files};
use crate::text::processing::TextProcessing;
use crate::train::components::ComponentBuilder;
use crate::train::data::TrainingData;
use crate::train::held_out::{self, system_without, train_reranker};
use crate::train::hybrid::train_hybrid;
use crate::train::memory::scratch_for;
use crate::train::settings::TrainSettings;
use crate::train::summary::{Step, Summary};
use crate::train::training::Training;
use crate::train::tuning::Tuning;

impl Training {
    /// Trains, and puts the model at `out`, which must be new, empty or an earlier model.
    /// The finished steps of an interrupted run are reused. `observer` is called from any thread.
    ///
    /// # Errors
    ///
    /// Wrong settings and bad input are found before any long work. An earlier model at `out` stays
    /// as it is unless the run succeeds.
    pub fn run(&self, out: impl AsRef<Path>, observer: &(dyn Fn(Event) + Sync)) -> Result<Summary> {
        self.check_all()?;
        train(self, out.as_ref(), observer)
    }
}

fn train(training: &Training, out: &Path, observer: Observer) -> Result<Summary> {
    let TrainSettings { pretokenized, lowercase, spoken, split_unknown, seed, .. } =
        training.settings;
    let text = TextProcessing { pretokenized, lowercase, spoken, split_unknown, capitalize: false };
    let (tuning, languages) = (training.tuning(), training.languages());
    let memory = scratch_for(out, training.memory, training.temp_dir.as_deref())?;
    let transformer = training.transformer.as_ref().zip(languages.as_ref());
    let transformer = transformer
        .map(|(path, languages)| DirectedTransformer::open(path, languages, text))
        .transpose()?;
    let staged = StagedDirectory::create(out)?;
    let mut steps = Vec::new();
    let mut data =
        step(&mut steps, observer, "read", || TrainingData::read(training, text, observer))?;
    let text_bytes = data.bytes_in_memory(training.views);
    let list_bytes = if training.rerank { held_out::bytes_in_memory(&data, training) } else { 0 };
    let whole = accept_memory(&memory, training, &data, &tuning, list_bytes)?;
    let parts =
        ComponentBuilder { training, directory: &staged.steps(), scratch: &whole, observer };
    if data.alignments.is_empty() {
        let monolingual = data.all_target.as_ref().map_or(0, Corpus::bytes_in_memory);
        let scratch = &whole.beside(monolingual, "the monolingual text")?;
        let align = || ComponentBuilder { scratch, ..parts }.align(&data.corpus);
        data.alignments = step(&mut steps, observer, "align", align)?;
    }
    let scratch = whole.beside(text_bytes, "the training text")?;
    let parts = ComponentBuilder { scratch: &scratch, ..parts };
    let lms = step(&mut steps, observer, "lm", || {
        parts.language_models(data.corpus.target(), data.all_target.as_ref(), data.lm.as_ref())
    })?;
    let grammar =
        step(&mut steps, observer, "extract", || parts.grammar(&data.corpus, &data.alignments))?;
    let mut model = System {
        text: data.text,
        ..System::from_files(&grammar, &lms.iter().map(|lm| &lm.1).collect::<Vec<_>>())?
    };
    model.decoder.limits = training.limits();

    // All weights are learned on a system that has not seen the dev set, and then go to `model`.
    let mut unseen = model.clone();
    if !data.withheld.is_empty() {
        let quiet = ComponentBuilder { observer: &|_| {}, ..parts };
        let lm = data.lm.as_ref().filter(|lm| !has_seen(lm, &data.dev, data.text));
        let build = || system_without(&data.withheld, lm, &model, &data, quiet);
        unseen = step(&mut steps, observer, "hold out", build)?;
    }
    let scores = step(&mut steps, observer, "tune", || {
        data.dev.warn_if_foreign(&model, observer);
        if training.dev.is_some() && !training.skip_checks {
            check_related(&data.dev, &unseen)?;
        }
        tuning.run(&mut unseen, &data.dev, observer)
    })?;
    model.decoder.set_weights(unseen.decoder.weights().values());
    let reranking = training.rerank.then(|| {
        let scratch = scratch.beside(list_bytes, "the reranker's lists")?;
        let parts = ComponentBuilder { scratch: &scratch, ..parts };
        step(&mut steps, observer, "rerank", || train_reranker(&mut model, &unseen, &data, parts))
    });
    let reranking = reranking.transpose()?.flatten();
    unseen.reranker.clone_from(&model.reranker);
    let hybrid = transformer.map(|transformer| {
        let train = || train_hybrid(&unseen, transformer, &data.dev, seed, observer);
        step(&mut steps, observer, "hybrid", train)
    });
    let (hybrid, hybrid_report) = hybrid.transpose()?.unzip();
    model.hybrid = hybrid;

    let directory = staged.path();
    let lm_names = lms.iter().map(|lm| lm.0.to_owned()).collect();
    let mut manifest = Manifest::new(data.text, training.limits(), lm_names);
    (manifest.metric, manifest.without) = (training.metric, tuning.without);
    (manifest.languages, manifest.spares_dev) = (languages, training.spares_dev());
    if let Some(transformer) = &training.transformer {
        copy_transformer(transformer, &directory)?;
        manifest.hybrid.clone_from(&manifest.languages);
    }
    let failed = |cause| Error::io(out.display(), cause);
    for (name, path) in lms.iter().chain([&(GRAMMAR, grammar)]) {
        // A link leaves the part among the finished steps, in case this run is killed even now.
        let place = directory.join(name);
        fs::hard_link(path, &place).or_else(|_| fs::rename(path, &place)).map_err(failed)?;
    }
    let manifest = write_tuned_files(&model, manifest, &directory)?;
    let bytes = manifest
        .files(&directory)?
        .iter()
        .map(|path| Ok(path.metadata()?.len()))
        .sum::<io::Result<u64>>()
        .map_err(failed)?;
    let summary = Summary {
        pairs: (0..data.corpus.len()).filter_map(|line| data.corpus.pair(line)).count(),
        rules: model.grammar.rule_count(),
        ngrams: model.decoder.language_models().iter().flat_map(LanguageModel::ngram_counts).sum(),
        bytes,
        steps,
        dev_sentences: data.dev.sentences.len(),
        dev_bleu: scores.bleu.score,
        signature: scores.bleu.signature,
        dev_score: scores.other,
        reranking,
        hybrid: hybrid_report,
    };
    // NFS cannot remove the work directory while files in it are mapped.
    drop((model, unseen));
    staged.commit()?;
    Ok(summary)
}

/// Refuses a limit on memory that some step could not keep, with the one figure that does for all.
/// `list_bytes` is what training the reranker holds.
fn accept_memory(
    memory: &Scratch,
    training: &Training,
    data: &TrainingData,
    tuning: &Tuning,
    list_bytes: usize,
) -> Result<Scratch> {
    if memory.room().is_none() {
        return Ok(memory.clone());
    }
    let text_bytes = data.bytes_in_memory(training.views);
    let over_classes = LmSettings { classes: training.classes, ..LmSettings::of_order(1) };
    let tables = hiero_grammar::expected_table_bytes(&data.corpus)
        .max(over_classes.resident_bytes(data.corpus.target()));
    // A system without some lines is built from a copy of the text.
    let copy_bytes = if data.withheld.is_empty() { 0 } else { text_bytes };
    let greatest = (tables + list_bytes.max(copy_bytes)).max(tuning.bytes_in_memory(&data.dev));
    memory.for_job(
        text_bytes + greatest,
        "the training text, its tables, and the N-best lists of the dev set and of --held-out sentences",
    )
}

/// Announces and times a step.
fn step<T>(
    steps: &mut Vec<Step>,
    observer: Observer,
    name: &'static str,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    observer(Event::Step(name));
    let start = Instant::now();
    let result = work();
    steps.push(Step { name, seconds: start.elapsed().as_secs_f64() });
    result
}
