//! The training pipeline: runs the stages in order, and writes the model.
//!
//! It works with two systems. The *final* system is built from all of the text, and is the one that
//! is written. The *tuning* system has not seen the dev set, and every weight that is learned on
//! the dev set is learned with it. Unless some training lines are *withheld* from it because they
//! overlap the dev set, the two share their grammar and LMs.

use std::fs;
use std::path::Path;
use std::time::Instant;

use hiero_io::{Error, Result};
use hiero_lm::LanguageModel;
use hiero_neural::Precision;

use crate::dev::checks::{check_references_match, lm_overlaps_dev};
use crate::event::{Event, Observer, only_progress};
use crate::model::manifest::Manifest;
use crate::model::staging::StagedDirectory;
use crate::model::system::{DirectedTransformer, System};
use crate::model::writing::{copy_transformer, write_tuned_files};
use crate::train::beam::choose_beam;
use crate::train::budget::MemoryBudget;
use crate::train::components::{BuildContext, ComponentFile};
use crate::train::disk::announce_disk_space;
use crate::train::machine;
use crate::train::memory::scratch_for;
use crate::train::relearning::relearn;
use crate::train::stages::align::align_views;
use crate::train::stages::extract::extract_grammar;
use crate::train::stages::hold_out::system_without;
use crate::train::stages::hybrid::train_hybrid;
use crate::train::stages::lm::build_language_models;
use crate::train::stages::read::TrainingData;
use crate::train::stages::rerank::train_reranker;
use crate::train::summary::{Step, Summary};
use crate::train::training::Training;

impl Training {
    /// Trains a model, and writes it to the directory `out`. That must not exist, or be empty, or
    /// hold an earlier model, which is then replaced.
    ///
    /// `observer` receives progress and warnings, and may be called from any thread. If an earlier
    /// run for the same `out` was interrupted, its alignments, LMs and grammar are reused.
    ///
    /// # Errors
    ///
    /// Fails if a setting is invalid, if the input cannot be read or does not pass its checks, or
    /// if the model cannot be written. The settings and the input are checked before any long work.
    /// An earlier model at `out` stays as it is unless the run succeeds.
    pub fn run(&self, out: impl AsRef<Path>, observer: &(dyn Fn(Event) + Sync)) -> Result<Summary> {
        self.check_all()?;
        run_pipeline(self, out.as_ref(), observer)
    }
}

fn run_pipeline(training: &Training, out: &Path, observer: Observer) -> Result<Summary> {
    let scratch = scratch_for(out, training.memory, training.temp_dir.as_deref())?;
    let transformer = open_transformer(training)?;
    let staged = StagedDirectory::create(out)?;
    let cache = &staged.stage_cache();
    let mut stages = StageLog { observer, finished: Vec::new() };

    let mut data = stages.run("read", || TrainingData::read(training, observer))?;
    let budget = match training.memory {
        Some(_) => MemoryBudget::new(&scratch, training, &data)?,
        None => MemoryBudget::for_machine(machine::memory_bytes(), out, training, &data, observer)?,
    };
    announce_disk_space(training, &data, &budget, cache, observer);

    if data.alignments.is_empty() {
        let context = BuildContext { training, cache, scratch: &budget.for_aligning()?, observer };
        data.alignments = stages.run("align", || align_views(context, &data.corpus))?;
    }

    let context = BuildContext { training, cache, scratch: &budget.for_building()?, observer };
    let lms = stages.run("lm", || {
        let (target, all_target) = (data.corpus.target(), data.all_target.as_ref());
        build_language_models(context, target, all_target, data.given_lm.as_ref())
    })?;

    let grammar =
        stages.run("extract", || extract_grammar(context, &data.corpus, &data.alignments))?;
    let mut final_system = System::from_files(&grammar.path, &lms)?;
    final_system.set_text(&data.text);
    final_system.decoder.limits = training.limits();

    let mut tuning_system = if data.withheld.is_empty() {
        final_system.clone()
    } else {
        // If the user's LM has seen the dev set, the tuning system estimates one in its place.
        let lm = data.given_lm.as_ref().filter(|lm| !lm_overlaps_dev(lm, &data.dev));
        stages.run("hold out", || {
            let observer = &only_progress(observer);
            system_without(
                BuildContext { observer, ..context },
                &data.withheld,
                lm,
                &final_system,
                &data,
            )
        })?
    };

    let scores = stages.run("tune", || {
        data.dev.warn_if_mostly_unknown(&final_system, observer);
        if training.dev.is_some() && !training.skip_checks {
            check_references_match(&data.dev, &tuning_system)?;
        }
        if training.beam.is_none() && !training.fast {
            training.tuning().zero_disabled_features(&mut tuning_system)?;
            choose_beam(&mut tuning_system, &data.dev, observer)?;
        }
        training.tuning().run(&mut tuning_system, &data.dev, observer)
    })?;
    final_system.decoder.limits = tuning_system.decoder.limits;
    final_system.decoder.set_weights(tuning_system.decoder.weights().values());

    let mut reranker_report = None;
    if training.rerank {
        let context = BuildContext { scratch: &budget.for_reranking()?, ..context };
        reranker_report = stages.run("rerank", || {
            train_reranker(context, &mut final_system, &tuning_system, &data, budget.held_out)
        })?;
        tuning_system.reranker.clone_from(&final_system.reranker);
    }

    let mut hybrid_report = None;
    if let Some(transformer) = transformer {
        let (hybrid, report) = stages.run("hybrid", || {
            train_hybrid(&tuning_system, transformer, &data.dev, training.seed, observer)
        })?;
        (final_system.hybrid, hybrid_report) = (Some(hybrid), Some(report));
    }

    final_system.languages.clone_from(&data.languages);
    let bytes = write_model(training, &final_system, &lms, &grammar, &staged.path(), out)?;
    let language_models = final_system.decoder.language_models();
    let summary = Summary {
        contains_text: final_system.grammar.is_indexed(),
        learned_pairs: 0,
        pairs: data.pair_count,
        rules: final_system.grammar.rule_count(),
        ngrams: language_models.iter().flat_map(LanguageModel::ngram_counts).sum(),
        bytes,
        steps: stages.finished,
        dev_sentences: data.dev.sentences.len(),
        dev_bleu: scores.bleu.score,
        signature: scores.bleu.signature,
        dev_score: scores.other,
        reranking: reranker_report,
        hybrid: hybrid_report,
    };
    // NFS cannot remove the work directory while files in it are mapped.
    drop((final_system, tuning_system));
    staged.commit()?;
    Ok(Summary { learned_pairs: relearn(out, observer), ..summary })
}

/// Opens a hybrid's Transformer. This comes before the stages, so that a wrong one fails early.
fn open_transformer(training: &Training) -> Result<Option<DirectedTransformer>> {
    let (Some(path), Some(languages)) = (&training.transformer, training.languages()) else {
        return Ok(None);
    };
    DirectedTransformer::open(path, &languages, &training.text_processing(), Precision::Auto)
        .map(Some)
}

/// Writes all files of the model into the staging `directory`, and returns their total size. Errors
/// name `out`, which is the path that the user knows.
fn write_model(
    training: &Training,
    system: &System,
    lms: &[ComponentFile],
    grammar: &ComponentFile,
    directory: &Path,
    out: &Path,
) -> Result<u64> {
    let lm_names = lms.iter().map(|lm| lm.name.to_owned()).collect();
    let mut manifest = Manifest::new(system.text.clone(), system.decoder.limits, lm_names);
    (manifest.metric, manifest.without) = (training.metric, training.without.clone());
    (manifest.languages, manifest.spares_dev) = (system.languages.clone(), training.spares_dev());
    if let Some(transformer) = &training.transformer {
        copy_transformer(transformer, directory)?;
        manifest.hybrid.clone_from(&manifest.languages);
    }
    let io_error = |cause| Error::io(out.display(), cause);
    for ComponentFile { name, path } in lms.iter().chain([grammar]) {
        // A hard link leaves the file in the cache, in case this run is killed before it commits.
        let destination = directory.join(name);
        fs::hard_link(path, &destination)
            .or_else(|_| fs::rename(path, &destination))
            .map_err(io_error)?;
    }
    write_tuned_files(system, manifest, directory)?.total_bytes(directory)
}

/// Announces each stage to the observer, and records how long it took.
struct StageLog<'a> {
    observer: Observer<'a>,
    finished: Vec<Step>,
}

impl StageLog<'_> {
    fn run<T>(&mut self, name: &'static str, stage: impl FnOnce() -> Result<T>) -> Result<T> {
        (self.observer)(Event::Step(name));
        let start = Instant::now();
        let result = stage();
        self.finished.push(Step { name, seconds: start.elapsed().as_secs_f64() });
        result
    }
}
