//! The `rerank` stage: trains the reranker on N-best lists of the dev set and of training
//! sentences.
//!
//! A system translates its own training text too well for a reranker to learn from. So the training
//! sentences are held out in folds, and each fold is decoded by a system that is built without it.

use hiero_decoder::Request;
use hiero_io::Result;
use hiero_io::scratch::trim_heap;
use hiero_metrics::Criterion;
use hiero_rerank::{Group, Learner, List, Report, ScoredList, Settings, Tables, TrainingLists};
use hiero_tokenize::Line;
use itertools::Itertools;

use crate::dev::set::DevSet;
use crate::event::Event;
use crate::model::system::System;
use crate::train::components::BuildContext;
use crate::train::stages::hold_out::system_without;
use crate::train::stages::read::TrainingData;
use crate::train::training::Training;
use crate::translate::candidates::texts;
use crate::translate::engine::Engine;

/// A fold has at most one line in this many, so that its system stays like the final one. It is
/// also the most folds, since that many full ones hold out every line.
const MIN_LINES_PER_HELD_OUT: usize = 5;
/// Lines are held out in blocks of this many. With single lines, the rest of the text would contain
/// much of the documents that those lines come from, so they would be easier than new text.
const BLOCK_LINES: usize = 200;
/// The number of candidates that the reranker chooses from. Twice as many gain it nearly nothing.
const LIST_SIZE: usize = 50;
/// A sparse feature that varies in fewer lists is not stored. Those are most of them, and seldom
/// recur.
const MIN_LISTS_OF_FEATURE: u32 = 2;
/// Longer held-out sentences are not decoded, since they cost more time than they are worth.
const MAX_WORDS: usize = 50;
/// Lists are decoded in batches, since the names of a list's features take more memory than its
/// values until they are numbered. A batch has this many lists for each thread, up to the maximum.
const BATCH_LISTS_PER_THREAD: usize = 125;
const MAX_BATCH_LISTS: usize = 1000;

/// The memory of a sentence's list, and of the perceptrons' weights for its features, per source
/// word.
const LIST_BYTES_PER_WORD: usize = 3_500;

/// The memory that this stage needs beside `data`: a copy of the text without one fold, and the
/// lists.
pub(crate) fn bytes_in_memory(data: &TrainingData, training: &Training) -> usize {
    let source = data.corpus.source();
    let held_out_tokens =
        training.held_out.min(source.len()) * source.tokens().len() / source.len();
    let dev_tokens = if training.spares_dev() { 0 } else { data.dev.token_count() };
    data.bytes_in_memory(training.views) + (held_out_tokens + dev_tokens) * LIST_BYTES_PER_WORD
}

/// Trains a reranker and gives it to `system`, unless it gains nothing. Returns `None` if there are
/// no sentences to train on. The dev set is decoded by `tuning_system`, which has not seen it.
pub(crate) fn train_reranker(
    context: BuildContext,
    system: &mut System,
    tuning_system: &System,
    data: &TrainingData,
) -> Result<Option<Report>> {
    let mut folds = make_folds(data.corpus.len(), context.training.held_out);
    // A fold must leave some pair to build its system from.
    folds.retain(|is_held_out| {
        (0..is_held_out.len()).any(|line| !is_held_out[line] && data.corpus.pair(line).is_some())
    });
    // A fold is two tasks: building its system and decoding. The dev set and the perceptron are one
    // each.
    let report_progress = |tasks: usize| {
        (context.observer)(Event::Progress(tasks as f64 / (2 * folds.len() + 2) as f64))
    };
    let mut lists = TrainingLists::default();
    let criterion = data.dev.criterion;
    // The dev set is *spared* if a hybrid is to be trained on it. If it is used, its lists are set
    // 0 and those of the folds are set 1. The metric is computed on each set separately.
    let uses_dev = !context.training.spares_dev() && !data.dev.sentences.is_empty();
    if uses_dev {
        add_lists(&mut lists, 0, tuning_system, criterion, dev_sentences(&data.dev))?;
    }
    for (fold, is_held_out) in folds.iter().enumerate() {
        report_progress(2 * fold + 1);
        // Extraction's large arrays cannot reuse the memory that decoding has freed.
        trim_heap();
        // The user's LM may have seen the held-out lines, so one is estimated in its place.
        let fold_system = system_without(context.silent(), is_held_out, None, system, data)?;
        report_progress(2 * fold + 2);
        let (source, target) = (data.corpus.source(), data.corpus.target());
        // Withheld lines are those that overlap the dev set, and must not be used a second time.
        let is_usable = |&line: &usize| {
            is_held_out[line]
                && data.withheld.get(line) != Some(&true)
                && data.corpus.pair(line).is_some_and(|(source, _)| source.len() <= MAX_WORDS)
        };
        let sentence = |line| {
            let reference = system.text.output(&target.words(line).join(" "));
            (Line::of_tokens(&source.words(line).join(" ")), [reference])
        };
        let sentences = (0..is_held_out.len()).filter(is_usable).map(sentence).collect_vec();
        let sentences = sentences.iter().map(|(source, references)| (source, &references[..]));
        add_lists(&mut lists, usize::from(uses_dev), &fold_system, criterion, sentences.collect())?;
    }
    (!lists.is_empty()).then(|| fit(system, &lists, criterion, context.training.seed)).transpose()
}

/// Trains a reranker on `dev` alone and gives it to `system`, unless it gains nothing.
pub(crate) fn train_reranker_on_dev(
    system: &mut System,
    dev: &DevSet,
    seed: u64,
) -> Result<Report> {
    let mut lists = TrainingLists::default();
    add_lists(&mut lists, 0, system, dev.criterion, dev_sentences(dev))?;
    fit(system, &lists, dev.criterion, seed)
}

fn dev_sentences(dev: &DevSet) -> Vec<(&Line, &[String])> {
    dev.sentences.iter().map(|sentence| (&sentence.source, &sentence.references[..])).collect()
}

/// Trains a reranker on `lists`. `system` gets it if it gains in cross-validation, and else has
/// none.
fn fit(
    system: &mut System,
    lists: &TrainingLists,
    criterion: Criterion,
    seed: u64,
) -> Result<Report> {
    let base_weights = Some(system.decoder.weights().clone());
    let settings = Settings {
        groups: Group::ALL.to_vec(),
        metric: criterion.metric,
        learner: Learner::Risk,
        min_lists: MIN_LISTS_OF_FEATURE,
        seed,
        base_weights,
        ..Settings::default()
    };
    let tables = Tables::Shared(system.grammar.lexical_tables());
    let (reranker, report) = hiero_rerank::train(lists, &settings, Some(tables))?;
    system.reranker = report.hyperparameters.map(|_| reranker.into());
    Ok(report)
}

/// For each fold, whether it holds out each line. The folds are disjoint and evenly spread over the
/// text, and have about `wanted` lines in all.
///
/// With 100,000 lines and 10,000 wanted, there is one fold. It has every tenth block of 200 lines.
fn make_folds(lines: usize, wanted: usize) -> Vec<Vec<bool>> {
    let max_fold_lines = lines / MIN_LINES_PER_HELD_OUT;
    if max_fold_lines == 0 || wanted == 0 {
        return Vec::new();
    }
    let fold_count = wanted.div_ceil(max_fold_lines).min(MIN_LINES_PER_HELD_OUT);
    let fold_lines = (wanted / fold_count).min(max_fold_lines);
    let block_lines = BLOCK_LINES.min(fold_lines);
    let period = (lines / fold_lines).max(MIN_LINES_PER_HELD_OUT);
    (0..fold_count)
        .map(|fold| (0..lines).map(|line| line / block_lines % period == fold).collect())
        .collect()
}

/// Decodes `sentences`, each of which is a source with its references, and adds their N-best lists
/// to the set with the index `set`.
fn add_lists(
    lists: &mut TrainingLists,
    set: usize,
    system: &System,
    criterion: Criterion,
    sentences: Vec<(&Line, &[String])>,
) -> Result<()> {
    let request = Request {
        nbest: std::env::var("NB").map_or(LIST_SIZE, |it| it.parse().unwrap()),
        derivations: true,
        ..Request::default()
    };
    let batch_lists = (BATCH_LISTS_PER_THREAD * rayon::current_num_threads()).min(MAX_BATCH_LISTS);
    for batch in sentences.chunks(batch_lists) {
        // Each batch has an engine of its own, whose caches are freed before the lists grow.
        let scored: Vec<ScoredList> =
            Engine::for_system(system).with_workers(|system, workers| {
                workers.map(batch, |worker, &(input, references)| {
                    let (candidates, pivot) = worker.decode(system, input, request);
                    // A held-out sentence is its keys alone, and its reference has class tokens
                    // too.
                    let texts = match input.is_raw() {
                        true => texts(system, input, pivot.as_ref(), &candidates),
                        false => candidates
                            .iter()
                            .map(|candidate| system.text.output(&candidate.text))
                            .collect(),
                    };
                    let source = pivot.as_ref().map_or(input, |pivot| &pivot.source);
                    let (keys, names) = (system.keys(source), system.decoder.weights().names());
                    List { source: &keys.forms(), names, candidates: &candidates }
                        .extract_features(&Group::ALL, Some(system.grammar.lexical_tables()))
                        .score_against(criterion, Learner::Risk, references, &texts)
                })
            })?;
        lists.add(set, scored);
    }
    Ok(())
}
