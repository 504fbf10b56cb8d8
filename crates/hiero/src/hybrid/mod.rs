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
use hiero_metrics::Statistics;
use hiero_nbest::{DETAILED_SCORES, NEURAL_SCORES, Question};
use hiero_rerank::{Group, List, Report, Reranker, Settings, TrainingLists};
use hiero_text::Result;
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::dev_set::{DevSentence, DevSet};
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

    /// For a model that may never need its Transformer.
    pub fn start_when_asked(&self, text: Preparation) -> Transformer {
        Transformer { partner: self.clone(), text, process: Arc::default() }
    }
}

/// A running Transformer, which threads take in turns.
#[derive(Clone)]
pub(crate) struct Transformer {
    partner: Partner,
    text: Preparation,
    /// `None` before it is started, and after a failure.
    process: Arc<Mutex<Option<Process>>>,
}

impl Transformer {
    /// Each source's merged list, with the [`Model::hybrid_names`], and its own translations.
    fn lists(
        &self,
        model: &Model,
        sources: &[&SourceLine],
        request: Request,
    ) -> Result<(Vec<Decoded>, Vec<Vec<String>>)> {
        let texts = sources.iter().map(|source| source.0.join(" ")).collect_vec();
        // Before the lock is taken, since a caller may itself be one of the threads that decode.
        let decoded = match sources {
            [source] => vec![model.checked(|| model.translator().scored_list(source, request))?],
            _ => model.map_lines(sources, |worker, source| worker.scored_list(source, request))?,
        };
        let others: Vec<Vec<String>> =
            self.ask(Question::Translate(NEURAL_CANDIDATES, texts.clone()))?;
        let pairs = decoded.par_iter().zip(&others);
        let mut lists: Vec<Decoded> =
            model.checked(|| pairs.map(|(own, others)| model.merge(own, others)).collect())?;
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
#[derive(Clone, Debug)]
pub(crate) struct HybridReport {
    neural_score: f64,
    /// Its gain is over the statistical system.
    reranker: Report,
}

impl HybridReport {
    /// The hybrid's score by cross-validation.
    pub fn unseen_score(&self) -> f64 {
        let gain = self.reranker.choice.and(self.reranker.unseen_gain);
        self.reranker.first_score + gain.unwrap_or(0.0)
    }
}

impl Serialize for HybridReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut figures = json!(self.reranker);
        figures[format!("neural_{}", self.reranker.metric.name())] = json!(self.neural_score);
        figures.serialize(serializer)
    }
}

impl fmt::Display for HybridReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { neural_score, reranker: reranker @ Report { first_score, metric, .. } } = self;
        write!(
            f,
            "from {first_score:.2} {metric}, beside the Transformer's {neural_score:.2}: {reranker}"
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
        let (names, sentences) = (model.hybrid_names(), &dev.sentences);
        let metric = dev.criterion.metric;
        let (mut lists, mut neural) = (TrainingLists::default(), Statistics::default());
        for (number, window) in sentences.chunks(WINDOW).enumerate() {
            observer(Event::Progress((number * WINDOW) as f64 / sentences.len() as f64));
            let sources = window.iter().map(|sentence| &sentence.source).collect_vec();
            let judge = |(Decoded { candidates, .. }, sentence): (Decoded, &DevSentence)| {
                let texts = candidates.iter().map(|one| model.text.output(&one.text)).collect_vec();
                List { source: &[], names: &names, candidates: &candidates }
                    .describe(&[Group::Scores], None)
                    .judged(dev.criterion, &sentence.references, &texts)
            };
            let (merged, own) = transformer.lists(model, &sources, Request::default())?;
            for (own, sentence) in own.iter().zip(window) {
                neural += sentence.prepared.statistics(&model.text.output(&own[0]));
            }
            lists.add(0, merged.into_iter().zip(window).map(judge));
        }
        let settings = Settings {
            groups: vec![Group::Scores],
            metric,
            warm_start: true,
            seed,
            ..Settings::default()
        };
        let (reranker, report) = hiero_rerank::train(&lists, &settings, None)?;
        let report = HybridReport { neural_score: neural.score(), reranker: report };
        if 3.0 * report.neural_score < report.reranker.first_score {
            observer(Event::Warning(&format!(
                "the Transformer has a dev {metric} of {:.2}, and the statistical system {:.2}; is it trained, and are --from and --to right?",
                report.neural_score, report.reranker.first_score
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
        let (mut lists, _) = self.transformer.lists(model, sources, request)?;
        let rerank =
            |list: &mut Decoded| drop(self.reranker.rerank(&[], &names, &mut list.candidates));
        model.checked(|| lists.iter_mut().for_each(rerank))?;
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
