//! Trains a model's reranker: on the dev set, and on training sentences that are translated by
//! systems built without them. A system translates its own training text too well to learn from.

use std::sync::Arc;

use hiero_decoder::{Decoder, Request};
use hiero_rerank::{Group, Judged, List, Report, Reranker, Settings, TrainingLists, chance_gain};
use hiero_text::{Corpus, ParallelCorpus, Result, WordId};
use itertools::Itertools;

use crate::dev_set::DevSet;
use crate::parts::PartMaker;
use crate::source::SourceLine;
use crate::training_data::TrainingData;
use crate::translator::{Decoded, RERANKED};
use crate::{Event, Model, Training};

/// The default number of held-out sentences.
pub(crate) const DEFAULT_HELD_OUT: usize = 10_000;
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
    let dev = if training.spares_dev { 0 } else { data.dev.words() };
    data.bytes_in_memory(training.views) + (held + dev) * LIST_BYTES_PER_WORD
}

/// Gives `model` a reranker, unless none gains or there is nothing to learn from.
pub(crate) fn train_reranker(
    model: &mut Model,
    data: &TrainingData,
    parts: PartMaker,
) -> Result<Option<Report>> {
    let mut folds = folds(data.corpus.len(), parts.training.held_out);
    folds
        .retain(|held| (0..held.len()).any(|line| !held[line] && data.corpus.pair(line).is_some()));
    let done = |stages: usize| {
        (parts.observer)(Event::Progress(stages as f64 / (2 * folds.len() + 2) as f64))
    };
    let mut lists = TrainingLists::default();
    let uses_dev = !parts.training.spares_dev;
    if uses_dev {
        add_lists(&mut lists, 0, model, data.dev.sentences().collect());
    }
    for (number, held) in folds.iter().enumerate() {
        done(2 * number + 1);
        let system = system_without(held, model, data, PartMaker { observer: &|_| {}, ..parts })?;
        done(2 * number + 2);
        let pairs =
            (0..held.len()).filter(|&line| held[line]).filter_map(|line| data.corpus.pair(line));
        let sentence = |(source, target): (&[WordId], &[WordId])| {
            let source =
                SourceLine(spelt(data.corpus.source(), source).map(str::to_owned).collect());
            (source, vec![model.text.output(&spelt(data.corpus.target(), target).join(" "))])
        };
        let sentences = pairs.filter(|pair| pair.0.len() <= MAX_WORDS).map(sentence).collect_vec();
        add_lists(
            &mut lists,
            usize::from(uses_dev),
            &system,
            sentences.iter().map(|(source, references)| (source, &references[..])).collect(),
        );
    }
    (!lists.is_empty()).then(|| fit(model, &lists, parts.training.seed)).transpose()
}

/// Gives a `model` that was tuned again, to `dev_bleu`, the better on `dev` of its `old` reranker
/// and one trained there, or neither. The training text is not at hand. Says what it chose.
pub(crate) fn renew_reranker(
    model: &mut Model,
    old: Option<Arc<Reranker>>,
    dev: &DevSet,
    dev_bleu: f64,
    seed: u64,
) -> Result<String> {
    let old = Model { reranker: old, ..model.clone() };
    let old_gain = if old.reranker.is_some() { dev.bleu(&old) - dev_bleu } else { 0.0 };
    let mut lists = TrainingLists::default();
    add_lists(&mut lists, 0, model, dev.sentences().collect());
    let report = fit(model, &lists, seed)?;
    if old_gain >= report.unseen_gain.unwrap_or(0.0).max(chance_gain(report.lists)) {
        *model = old;
        return Ok(format!(
            "kept as it was; {old_gain:+.2} BLEU on this dev set, which it may have been trained on"
        ));
    }
    Ok(report.to_string())
}

fn fit(model: &mut Model, lists: &TrainingLists, seed: u64) -> Result<Report> {
    let base_weights = Some(model.decoder.weights().clone());
    let settings =
        Settings { groups: Group::ALL.to_vec(), seed, base_weights, ..Settings::default() };
    let tables = model.decoder.models().grammar().lexical_tables();
    let (reranker, report) = hiero_rerank::train(lists, &settings, Some(tables))?;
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

fn spelt<'a>(corpus: &'a Corpus, sentence: &'a [WordId]) -> impl Iterator<Item = &'a str> {
    sentence.iter().map(|&word| corpus.vocabulary().word(word))
}

/// `model` with its grammar and LMs made from the lines that are not `held`.
fn system_without(
    held: &[bool],
    model: &Model,
    data: &TrainingData,
    parts: PartMaker,
) -> Result<Model> {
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
    // A user's own LM may have seen the held lines, so one is estimated in its place.
    let lms = parts.language_models(
        corpus.target(),
        data.all_target.as_ref().map(rest).as_ref(),
        None,
    )?;
    let grammar = parts.grammar(&corpus, &alignments.collect_vec())?;
    let mut decoder: Decoder =
        Model::from_parts(&grammar, &lms.iter().map(|lm| &lm.1).collect_vec())?.decoder;
    decoder.set_weights(model.decoder.weights().values());
    decoder.limits = model.decoder.limits;
    Ok(Model::plain(decoder, model.text))
}

fn add_lists(
    lists: &mut TrainingLists,
    set: usize,
    model: &Model,
    sentences: Vec<(&SourceLine, &[String])>,
) {
    let grammar = model.decoder.models().grammar();
    for batch in sentences.chunks(BATCH) {
        let judged: Vec<Judged> = model.map_lines(batch, |translator, &(source, references)| {
            let request = Request { nbest: RERANKED, derivations: true, ..Request::default() };
            let Decoded { source, candidates } = translator.decode(source, request);
            let texts =
                candidates.iter().map(|candidate| model.text.output(&candidate.text)).collect_vec();
            let names = model.decoder.weights().names();
            let described = model.with_keys(&source, |source| {
                let list = List { source, names, candidates: &candidates };
                list.describe(&Group::ALL, Some(grammar.lexical_tables()))
            });
            described.judged(model.text.bleu(), references, &texts)
        });
        lists.add(set, judged);
    }
}
