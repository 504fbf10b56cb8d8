//! The `rerank` stage: trains the reranker on N-best lists of the dev set and of training
//! sentences.
//!
//! A system translates its own training text too well for a reranker to learn from. So the training
//! sentences are held out in folds, and each fold is decoded by a system that is built without it.

use std::ops::Range;

use hiero_decoder::Request;
use hiero_io::Result;
use hiero_io::scratch::trim_heap;
use hiero_metrics::Criterion;
use hiero_rerank::{Group, Learner, List, Report, ScoredList, Settings, Tables, TrainingLists};
use hiero_tokenize::Line;
use itertools::Itertools;

use crate::dev::set::DevSet;
use crate::event::{Event, Observer, only_progress, within};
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
/// Lists are decoded in batches, after each of which their features are numbered. A batch has this
/// many lists for each thread, up to the maximum.
const BATCH_LISTS_PER_THREAD: usize = 125;
const MAX_BATCH_LISTS: usize = 1000;

/// Decoding a held-out sentence takes about as long as building a system from so many.
const DECODING_COST: usize = 10;
/// The share of the stage's time that the folds take. The rest is the learner's.
const FOLDS_PROGRESS: f64 = 0.9;

/// The memory of a sentence's list, and of the perceptrons' weights for its features, per source
/// word.
const LIST_BYTES_PER_WORD: usize = 3_500;

/// The memory of the lists of the dev set and of so many `held_out` sentences.
pub(crate) fn list_bytes(data: &TrainingData, training: &Training, held_out: usize) -> usize {
    let source = data.corpus.source();
    let held_out_tokens = held_out.min(source.len()) * source.tokens().len() / source.len();
    let dev_tokens = if training.spares_dev() { 0 } else { data.dev.token_count() };
    (held_out_tokens + dev_tokens) * LIST_BYTES_PER_WORD
}

/// Trains a reranker on the dev set and about so many `held_out` sentences, and gives it to `system`
/// unless it gains nothing. Returns `None` if there are
/// no sentences to train on. The dev set is decoded by `tuning_system`, which has not seen it.
pub(crate) fn train_reranker(
    context: BuildContext,
    system: &mut System,
    tuning_system: &System,
    data: &TrainingData,
    held_out: usize,
) -> Result<Option<Report>> {
    let mut folds = make_folds(data.corpus.len(), held_out);
    // A fold must leave some pair to build its system from.
    folds.retain(|is_held_out| {
        (0..is_held_out.len()).any(|line| !is_held_out[line] && data.corpus.pair(line).is_some())
    });
    // Each fold has an equal share of the progress, and divides it between building its system and
    // decoding, by their expected times.
    let (building, decoding) = (data.corpus.len(), DECODING_COST * held_out / folds.len().max(1));
    let building_share = building as f64 / (building + decoding) as f64;
    let fold_progress = |fold: usize, range: Range<f64>| {
        let overall =
            |fraction: f64| FOLDS_PROGRESS * (fold as f64 + fraction) / folds.len() as f64;
        within(context.observer, overall(range.start)..overall(range.end))
    };
    let mut lists = TrainingLists::default();
    let criterion = data.dev.criterion;
    // The dev set is *spared* if a hybrid is to be trained on it. If it is used, its lists are set
    // 0 and those of the folds are set 1. The metric is computed on each set separately.
    let uses_dev = !context.training.spares_dev() && !data.dev.sentences.is_empty();
    if uses_dev {
        add_lists(&mut lists, 0, tuning_system, criterion, dev_sentences(&data.dev), &|_| {})?;
    }
    for (fold, is_held_out) in folds.iter().enumerate() {
        // Extraction's large arrays cannot reuse the memory that decoding has freed.
        trim_heap();
        // The user's LM may have seen the held-out lines, so one is estimated in its place.
        let observer = &only_progress(fold_progress(fold, 0.0..building_share));
        let fold_system =
            system_without(BuildContext { observer, ..context }, is_held_out, None, system, data)?;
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
        add_lists(
            &mut lists,
            usize::from(uses_dev),
            &fold_system,
            criterion,
            sentences.collect(),
            &fold_progress(fold, building_share..1.0),
        )?;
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
    add_lists(&mut lists, 0, system, dev.criterion, dev_sentences(dev), &|_| {})?;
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

/// The number of folds in which so many lines are `wanted` of a text of so many `lines`.
pub(crate) fn fold_count(lines: usize, wanted: usize) -> usize {
    match lines / MIN_LINES_PER_HELD_OUT {
        0 => 0,
        max_fold_lines => wanted.div_ceil(max_fold_lines).min(MIN_LINES_PER_HELD_OUT),
    }
}

/// For each fold, whether it holds out each line. The folds are disjoint and evenly spread over the
/// text, and have about `wanted` lines in all.
///
/// With 100,000 lines and 10,000 wanted, there is one fold. It has every tenth block of 200 lines.
fn make_folds(lines: usize, wanted: usize) -> Vec<Vec<bool>> {
    let fold_count @ 1.. = fold_count(lines, wanted) else { return Vec::new() };
    let fold_lines = (wanted / fold_count).min(lines / MIN_LINES_PER_HELD_OUT);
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
    observer: Observer,
) -> Result<()> {
    let request = Request { nbest: LIST_SIZE, derivations: true, ..Request::default() };
    let batch_lists = (BATCH_LISTS_PER_THREAD * rayon::current_num_threads()).min(MAX_BATCH_LISTS);
    let engine = Engine::for_system(system);
    for (index, batch) in sentences.chunks(batch_lists).enumerate() {
        observer(Event::Progress((index * batch_lists) as f64 / sentences.len() as f64));
        let scored: Vec<ScoredList> = engine.with_workers(|system, workers| {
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
