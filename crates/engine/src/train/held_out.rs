//! Trains a model's reranker: on the dev set, and on training sentences that are translated by
//! systems built without them. A system translates its own training text too well to learn from.

use hiero_corpus::{Corpus, ParallelCorpus};
use hiero_decoder::Request;
use hiero_io::Result;
use hiero_lm::LanguageModel;
use hiero_metrics::Criterion;
use hiero_rerank::{Group, Judged, List, Report, Settings, TrainingLists};
use itertools::Itertools;

use crate::dev::set::DevSet;
use crate::event::Event;
use crate::model::system::System;
use crate::text::source_line::SourceLine;
use crate::train::components::ComponentBuilder;
use crate::train::data::TrainingData;
use crate::train::training::Training;
use crate::translate::engine::Engine;
use crate::translate::statistical::{RERANKED_CANDIDATES, search};

/// One system goes without at most one line in this many, and so stays like the whole one.
const LINES_PER_HELD: usize = 5;
/// Lines are held out in runs, or the rest would know their documents better than it knows new ones.
const RUN: usize = 200;
/// Longer sentences cost more than they teach.
const MAX_WORDS: usize = 50;
/// The lists that are held with their features' names at one time.
const BATCH: usize = 1000;

/// The memory of a sentence's list, and of what the perceptrons learn from it, for each of its words.
const LIST_BYTES_PER_WORD: usize = 3_500;

/// What training a reranker holds beside `data`: a copy of that without the held lines, and the lists.
pub(crate) fn bytes_in_memory(data: &TrainingData, training: &Training) -> usize {
    let source = data.corpus.source();
    let held = training.held_out.min(source.len()) * source.tokens().len() / source.len();
    let dev = if training.spares_dev() { 0 } else { data.dev.words() };
    data.bytes_in_memory(training.views) + (held + dev) * LIST_BYTES_PER_WORD
}

/// Gives `model` a reranker, unless none gains or there is nothing to learn from. `unseen` is
/// the same system without the dev set's pairs.
pub(crate) fn train_reranker(
    model: &mut System,
    unseen: &System,
    data: &TrainingData,
    parts: ComponentBuilder,
) -> Result<Option<Report>> {
    let mut folds = folds(data.corpus.len(), parts.training.held_out);
    folds
        .retain(|held| (0..held.len()).any(|line| !held[line] && data.corpus.pair(line).is_some()));
    let done = |stages: usize| {
        (parts.observer)(Event::Progress(stages as f64 / (2 * folds.len() + 2) as f64))
    };
    let mut lists = TrainingLists::default();
    let criterion = data.dev.criterion;
    let uses_dev = !parts.training.spares_dev() && !data.dev.sentences.is_empty();
    if uses_dev {
        add_lists(&mut lists, 0, unseen, criterion, dev_sentences(&data.dev))?;
    }
    for (number, held) in folds.iter().enumerate() {
        done(2 * number + 1);
        // A user's own LM may have seen the held lines, so one is estimated in its place.
        let system = system_without(
            held,
            None,
            model,
            data,
            ComponentBuilder { observer: &|_| {}, ..parts },
        )?;
        done(2 * number + 2);
        let (source, target) = (data.corpus.source(), data.corpus.target());
        // The dev set's lines are in the lists already.
        let is_taken = |&line: &usize| {
            held[line]
                && data.withheld.get(line) != Some(&true)
                && data.corpus.pair(line).is_some_and(|(source, _)| source.len() <= MAX_WORDS)
        };
        let sentence = |line| {
            let reference = model.text.output(&target.words(line).join(" "));
            (SourceLine::tokenized(&source.words(line).join(" ")), [reference])
        };
        let sentences = (0..held.len()).filter(is_taken).map(sentence).collect_vec();
        let sentences = sentences.iter().map(|(source, references)| (source, &references[..]));
        add_lists(&mut lists, usize::from(uses_dev), &system, criterion, sentences.collect())?;
    }
    (!lists.is_empty()).then(|| fit(model, &lists, criterion, parts.training.seed)).transpose()
}

/// Gives `model` a reranker that is trained on `dev` alone, unless none gains.
pub(crate) fn rerank_on_dev(model: &mut System, dev: &DevSet, seed: u64) -> Result<Report> {
    let mut lists = TrainingLists::default();
    add_lists(&mut lists, 0, model, dev.criterion, dev_sentences(dev))?;
    fit(model, &lists, dev.criterion, seed)
}

fn dev_sentences(dev: &DevSet) -> Vec<(&SourceLine, &[String])> {
    dev.sentences.iter().map(|sentence| (&sentence.source, &sentence.references[..])).collect()
}

fn fit(
    model: &mut System,
    lists: &TrainingLists,
    criterion: Criterion,
    seed: u64,
) -> Result<Report> {
    let base_weights = Some(model.decoder.weights().clone());
    let settings = Settings {
        groups: Group::ALL.to_vec(),
        metric: criterion.metric,
        seed,
        base_weights,
        ..Settings::default()
    };
    let tables = model.grammar.lexical_tables();
    let (reranker, report) = hiero_rerank::train(lists, &settings, Some(tables))?;
    // The reranker has copied the lexical tables.
    model.check_unchanged()?;
    model.reranker = report.choice.map(|_| reranker.into());
    Ok(report)
}

/// For each system, which of the lines it goes without: about `wanted` in all, evenly spread.
fn folds(lines: usize, wanted: usize) -> Vec<Vec<bool>> {
    let most = lines / LINES_PER_HELD;
    if most == 0 || wanted == 0 {
        return Vec::new();
    }
    let count = wanted.div_ceil(most).min(LINES_PER_HELD);
    let size = (wanted / count).min(most);
    let run = RUN.min(size);
    let period = (lines / size).max(LINES_PER_HELD);
    (0..count).map(|fold| (0..lines).map(|line| line / run % period == fold).collect()).collect()
}

/// `model` with its grammar and LMs made from the lines that are not `held`. `given_lm` takes the
/// place of the first LM, so it must not have seen those lines.
pub(crate) fn system_without(
    held: &[bool],
    given_lm: Option<&LanguageModel>,
    model: &System,
    data: &TrainingData,
    parts: ComponentBuilder,
) -> Result<System> {
    let is_kept = |line: usize| held.get(line) != Some(&true);
    let rest = |corpus: &Corpus| corpus.select((0..corpus.len()).filter(|&line| is_kept(line)));
    let alignments = data.alignments.iter().map(|all| {
        let mut rest = hiero_align::Alignment::default();
        (0..all.len())
            .filter(|&line| is_kept(line))
            .for_each(|line| rest.push(all.links(line).iter().copied()));
        rest
    });
    let corpus = ParallelCorpus::new(rest(data.corpus.source()), rest(data.corpus.target()))?;
    let lms = parts.language_models(
        corpus.target(),
        data.all_target.as_ref().map(rest).as_ref(),
        given_lm,
    )?;
    let grammar = parts.grammar(&corpus, &alignments.collect_vec())?;
    let mut system = System::from_files(&grammar, &lms.iter().map(|(_, path)| path).collect_vec())?;
    system.decoder.set_weights(model.decoder.weights().values());
    (system.decoder.limits, system.text) = (model.decoder.limits, model.text);
    Ok(system)
}

fn add_lists(
    lists: &mut TrainingLists,
    set: usize,
    model: &System,
    criterion: Criterion,
    sentences: Vec<(&SourceLine, &[String])>,
) -> Result<()> {
    let engine = Engine::of_system(model);
    let request = Request { nbest: RERANKED_CANDIDATES, derivations: true, ..Request::default() };
    for batch in sentences.chunks(BATCH) {
        let judged: Vec<Judged> = engine.with_workers(|system, workers| {
            workers.map(batch, |worker, &(input, references)| {
                let pivot = worker.translate_first_leg(system, input, request);
                let source = pivot.as_ref().map_or(input, |pivot| &pivot.source);
                let candidates = search(
                    &mut worker.decoder,
                    system,
                    source,
                    request,
                    system.reranker.as_deref(),
                )
                .collect_vec();
                let texts = candidates.iter().map(|it| system.text.output(&it.text)).collect_vec();
                let (keys, names) =
                    (source.keys(system.text, &system.grammar), system.decoder.weights().names());
                List { source: &keys.forms(), names, candidates: &candidates }
                    .describe(&Group::ALL, Some(system.grammar.lexical_tables()))
                    .judged(criterion, references, &texts)
            })
        })?;
        lists.add(set, judged);
    }
    Ok(())
}
