//! The hybrid system: a Transformer adds its own translations to the decoder's and scores them all,
//! and a second voted perceptron chooses.
//!
//! The first reranker has the sparse weights, from held-out training text. A Transformer has seen
//! that text, so the second has only dense weights, from the dev set.

mod agreement;
mod merge;
pub(crate) mod process;
mod splice;

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use hiero_decoder::Request;
use hiero_metrics::BleuStatistics;
use hiero_nbest::{DETAILED_SCORES, NEURAL_SCORES, Question, arrange};
use hiero_rerank::{Group, List, Report, Reranker, Settings, TrainingLists};
use hiero_text::Result;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use crate::dev_set::DevSet;
use crate::event::Observer;
use crate::manifest::Languages;
use crate::preparation::Preparation;
use crate::source::SourceLine;
use crate::translator::Decoded;
use crate::{Event, Model};
use process::Process;

/// The translations that the Transformer adds to a list.
const NEURAL_CANDIDATES: usize = 8;
/// The lines that go to the Transformer together.
pub(crate) const WINDOW: usize = 256;

/// A trained Transformer, and the direction in which it is to be used.
#[derive(Clone, Debug)]
pub(crate) struct Partner {
    pub directory: PathBuf,
    pub languages: Languages,
}

impl Partner {
    pub fn start(&self, text: Preparation) -> Result<Transformer> {
        let process = Some(Process::start(&self.directory, &self.languages, text)?);
        Ok(Transformer { partner: self.clone(), text, process: Arc::new(process.into()) })
    }
}

/// A running Transformer, which threads take in turns.
#[derive(Clone)]
pub(crate) struct Transformer {
    partner: Partner,
    text: Preparation,
    /// `None` after a failure.
    process: Arc<Mutex<Option<Process>>>,
}

impl Transformer {
    /// Each source's merged list, with the [`Model::hybrid_names`], and its own translations.
    fn lists(
        &self,
        model: &Model,
        sources: &[&SourceLine],
        request: Request,
        splicing: bool,
    ) -> Result<(Vec<Decoded>, Vec<Vec<String>>)> {
        let texts = sources.iter().map(|source| source.0.join(" ")).collect_vec();
        // Before the lock is taken, since a caller may itself be one of the threads that decode.
        let decoded = match sources {
            [source] => vec![model.translator().scored_list(source, request)],
            _ => model.map_lines(sources, |worker, source| worker.scored_list(source, request)),
        };
        let others: Vec<Vec<String>> =
            self.ask(Question::Translate(NEURAL_CANDIDATES, texts.clone()))?;
        let mut lists: Vec<Decoded> = decoded
            .par_iter()
            .zip(&others)
            .map(|(own, others)| model.merge(own, others, splicing))
            .collect();
        let candidates =
            |list: &Decoded| list.candidates.iter().map(|one| one.text.clone()).collect();
        let scores: Vec<([f32; 2], [f32; 3])> = self
            .ask(Question::Score(texts.into_iter().zip(lists.iter().map(candidates)).collect()))?;
        let candidates = lists.iter_mut().flat_map(|list| &mut list.candidates);
        for (candidate, (scores, details)) in candidates.zip(scores) {
            candidate.features.extend(scores.into_iter().chain(details));
        }
        Ok((lists, others))
    }

    fn ask<T: serde::de::DeserializeOwned>(&self, question: Question) -> Result<T> {
        let mut slot = self.process.lock().unwrap_or_else(PoisonError::into_inner);
        let Partner { directory, languages } = &self.partner;
        let restart = || Process::start(directory, languages, self.text);
        let mut process = slot.take().map_or_else(restart, Ok)?;
        let answer = process.ask(&question).and_then(|()| process.answer())?;
        *slot = Some(process);
        Ok(answer)
    }
}

/// What a hybrid's training found on the dev set.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct HybridReport {
    neural_bleu: f64,
    /// Its gain is over the statistical system.
    #[serde(flatten)]
    reranker: Report,
}

impl fmt::Display for HybridReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { neural_bleu, reranker } = self;
        write!(
            f,
            "from {:.2} BLEU, beside the Transformer's {neural_bleu:.2}: {reranker}",
            reranker.first_bleu
        )
    }
}

/// What makes a [`Model`] a hybrid.
#[derive(Clone)]
pub(crate) struct Hybrid {
    pub transformer: Transformer,
    pub reranker: Arc<Reranker>,
}

impl Hybrid {
    /// Learns on `dev` how to choose among the candidates of `model` and of `transformer`.
    pub fn train(
        model: &Model,
        transformer: Transformer,
        dev: &DevSet,
        seed: u64,
        observer: Observer,
    ) -> Result<(Self, HybridReport)> {
        let (names, sentences) = (model.hybrid_names(), dev.sentences().collect_vec());
        let (mut lists, mut neural) = (TrainingLists::default(), BleuStatistics::default());
        for (number, window) in sentences.chunks(WINDOW).enumerate() {
            observer(Event::Progress((number * WINDOW) as f64 / sentences.len() as f64));
            let sources = window.iter().map(|sentence| sentence.0).collect_vec();
            let judge = |(Decoded { candidates, .. }, sentence): (Decoded, &(_, &[String]))| {
                let texts = candidates.iter().map(|one| model.text.output(&one.text)).collect_vec();
                List { source: &[], names: &names, candidates: &candidates }
                    .describe(&[Group::Scores], None)
                    .judged(model.text.bleu(), sentence.1, &texts)
            };
            let (merged, own) = transformer.lists(model, &sources, Request::default(), true)?;
            for (own, (_, references)) in own.iter().zip(window) {
                let references =
                    model.text.bleu().references(references.iter().map(String::as_str));
                neural += references.statistics(&model.text.output(&own[0]));
            }
            lists.add(0, merged.into_iter().zip(window).map(judge));
        }
        let settings =
            Settings { groups: vec![Group::Scores], warm_start: true, seed, ..Settings::default() };
        let (reranker, report) = hiero_rerank::train(&lists, &settings, None)?;
        let report = HybridReport { neural_bleu: neural.score(), reranker: report };
        if 3.0 * report.neural_bleu < report.reranker.first_bleu {
            observer(Event::Warning(&format!(
                "the Transformer has a dev BLEU of {:.2}, and the statistical system {:.2}; is it trained, and are --from and --to right?",
                report.neural_bleu, report.reranker.first_bleu
            )));
        }
        Ok((Self { transformer, reranker: reranker.into() }, report))
    }

    /// For each source, all candidates, the best first.
    pub fn translate(
        &self,
        model: &Model,
        sources: &[&SourceLine],
        request: Request,
    ) -> Result<Vec<Decoded>> {
        let names = model.hybrid_names();
        // A reranker that has met no splice cannot judge one.
        let splicing = self.reranker.scores().iter().any(|name| name == merge::IS_SPLICED);
        let (mut lists, _) = self.transformer.lists(model, sources, request, splicing)?;
        for Decoded { candidates, .. } in &mut lists {
            let order = self.reranker.order(List { source: &[], names: &names, candidates });
            arrange(candidates, &order);
        }
        Ok(lists)
    }
}

impl Model {
    /// The names of a hybrid's features.
    pub(crate) fn hybrid_names(&self) -> Vec<String> {
        let neural = NEURAL_SCORES.into_iter().chain(DETAILED_SCORES).map(String::from);
        self.merged_names().into_iter().chain(neural).collect()
    }
}
