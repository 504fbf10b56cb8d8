//! The `hybrid` stage: trains the reranker that chooses among the decoder's and the Transformer's
//! candidates.
//!
//! The statistical system's own reranker learns sparse weights from held-out training text. The
//! Transformer has seen that text, so this second reranker learns only dense weights, from the dev
//! set.

use std::fmt;

use hiero_decoder::Request;
use hiero_io::{Error, Result};
use hiero_metrics::Statistics;
use hiero_rerank::{Group, Learner, List, Report, Settings, TrainingLists};
use itertools::Itertools;
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::dev::set::DevSet;
use crate::event::{Event, Observer};
use crate::model::system::{DirectedTransformer, Hybrid, System};
use crate::translate::candidates::texts;
use crate::translate::engine::Engine;
use crate::translate::hybrid::lists::{HYBRID_BATCH_LINES, HybridList, ListKind, hybrid_lists};

/// The scores on the dev set from training a hybrid.
#[derive(Clone, Debug)]
pub struct HybridReport {
    /// The score of the Transformer alone.
    neural_score: f64,
    /// The report of the second reranker, whose baseline is the statistical system alone.
    reranker: Report,
}

impl HybridReport {
    /// The hybrid's score, as estimated by cross-validation.
    pub fn cross_validated_score(&self) -> f64 {
        // Without hyperparameters the gain was taken for chance, and no list is reranked.
        let gain = self.reranker.hyperparameters.and(self.reranker.unseen_gain);
        self.reranker.baseline_score + gain.unwrap_or(0.0)
    }
}

impl Serialize for HybridReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = json!(self.reranker);
        fields[format!("neural_{}", self.reranker.metric.name())] = json!(self.neural_score);
        fields.serialize(serializer)
    }
}

impl fmt::Display for HybridReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { neural_score, reranker: reranker @ Report { baseline_score, metric, .. } } =
            self;
        write!(
            f,
            "from {baseline_score:.2} {metric}, beside the Transformer's {neural_score:.2}: {reranker}"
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
    let (names, engine) = (ListKind::Guided.feature_names(system), Engine::for_system(system));
    let metric = dev.criterion.metric;
    let (mut lists, mut neural_statistics) = (TrainingLists::default(), Statistics::default());
    for (index, batch) in dev.sentences.chunks(HYBRID_BATCH_LINES).enumerate() {
        observer(Event::Progress((index * HYBRID_BATCH_LINES) as f64 / dev.sentences.len() as f64));
        let inputs = batch.iter().map(|sentence| &sentence.source).collect_vec();
        inputs
            .iter()
            .try_for_each(|line| transformer.translator.model.check_length(line))
            .map_err(Error::Invalid)?;
        let decoded = engine.with_workers(|system, workers| {
            hybrid_lists(
                workers,
                system,
                (&transformer, ListKind::Guided),
                &inputs,
                Request::default(),
            )
        })?;
        let scored = decoded.into_iter().zip(batch).map(
            |(HybridList { mut merged, neural_best }, sentence)| {
                let neural_text = &texts(system, merged.input, None, &[neural_best])[0];
                neural_statistics += sentence.prepared_references.statistics(neural_text);
                if merged.input.needs_links() {
                    merged.keep_best(system, usize::MAX, false);
                }
                let texts = merged.texts(system);
                List { source: &[], names: &names, candidates: &merged.candidates }
                    .extract_features(&[Group::Scores], None)
                    .score_against(dev.criterion, Learner::Perceptron, &sentence.references, &texts)
            },
        );
        lists.add(0, scored);
    }
    let settings = Settings {
        groups: vec![Group::Scores],
        metric,
        warm_start: true,
        seed,
        ..Settings::default()
    };
    let (reranker, report) = hiero_rerank::train(&lists, &settings, None)?;
    let report = HybridReport { neural_score: neural_statistics.score(), reranker: report };
    if 3.0 * report.neural_score < report.reranker.baseline_score {
        observer(Event::Warning(&format!(
            "the Transformer has a dev {metric} of {:.2}, and the statistical system {:.2}; is it trained, and are --from and --to right?",
            report.neural_score, report.reranker.baseline_score
        )));
    }
    if report.neural_score > report.cross_validated_score() {
        observer(Event::Warning(&format!(
            "the Transformer alone has a dev {metric} of {:.2}, and the hybrid only {:.2}; translate with the Transformer, or give the hybrid a larger dev set",
            report.neural_score,
            report.cross_validated_score()
        )));
    }
    Ok((Hybrid { transformer, reranker: reranker.into() }, report))
}
