//! Trains a hybrid's second voted perceptron, which chooses among both systems' candidates.
//!
//! The first reranker has the sparse weights, from held-out training text. A Transformer has seen
//! that text, so the second has only dense weights, from the dev set.

use std::fmt;

use hiero_decoder::Request;
use hiero_io::Result;
use hiero_metrics::Statistics;
use hiero_rerank::{Group, List, Report, Settings, TrainingLists};
use itertools::Itertools;
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::dev::set::DevSet;
use crate::event::{Event, Observer};
use crate::model::system::{DirectedTransformer, Hybrid, System};
use crate::translate::engine::Engine;
use crate::translate::hybrid::lists::{
    HYBRID_BATCH_LINES, HybridInput, HybridList, hybrid_feature_names, hybrid_lists,
};

/// What a hybrid's training found on the dev set.
#[derive(Clone, Debug)]
pub struct HybridReport {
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

/// Learns on `dev` how to choose among the candidates of `system` and of `transformer`.
pub(crate) fn train_hybrid(
    system: &System,
    transformer: DirectedTransformer,
    dev: &DevSet,
    seed: u64,
    observer: Observer,
) -> Result<(Hybrid, HybridReport)> {
    let (names, engine) = (hybrid_feature_names(system), Engine::of_system(system));
    let metric = dev.criterion.metric;
    let (mut lists, mut neural) = (TrainingLists::default(), Statistics::default());
    for (number, batch) in dev.sentences.chunks(HYBRID_BATCH_LINES).enumerate() {
        observer(Event::Progress(
            (number * HYBRID_BATCH_LINES) as f64 / dev.sentences.len() as f64,
        ));
        let inputs =
            batch.iter().map(|sentence| HybridInput::new(sentence.source.clone(), &transformer));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let found = engine.with_workers(|system, workers| {
            hybrid_lists(
                workers,
                system,
                &transformer,
                &inputs.iter().collect_vec(),
                Request::default(),
            )
        })?;
        let judged =
            found.into_iter().zip(batch).map(|(HybridList { merged, neural_best }, sentence)| {
                neural += sentence.prepared.statistics(&system.text.output(&neural_best));
                let texts =
                    merged.candidates.iter().map(|it| system.text.output(&it.text)).collect_vec();
                List { source: &[], names: &names, candidates: &merged.candidates }
                    .describe(&[Group::Scores], None)
                    .judged(dev.criterion, &sentence.references, &texts)
            });
        lists.add(0, judged);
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
    Ok((Hybrid { transformer, reranker: reranker.into() }, report))
}
