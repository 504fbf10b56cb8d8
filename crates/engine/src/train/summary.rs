//! What a training run reports.

use hiero_metrics::TuningMetric;
use serde::Serialize;

use crate::dev::set::Score;
use crate::train::hybrid::HybridReport;

/// The sizes, times and quality of a training run.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The sentence pairs trained on.
    pub pairs: usize,
    /// The rules in the grammar.
    pub rules: u64,
    /// The n-grams in the LMs.
    pub ngrams: u64,
    /// The size of the model directory.
    pub bytes: u64,
    /// The steps in order.
    pub steps: Vec<Step>,
    /// The sentences that the weights were tuned on. With none, they are untuned.
    pub dev_sentences: usize,
    /// The BLEU of the model on the dev set, before reranking.
    pub dev_bleu: f64,
    /// How that BLEU was computed.
    pub signature: String,
    /// Its score by the metric that it was tuned for, unless that is BLEU.
    pub dev_score: Option<Score>,
    #[doc(hidden)]
    pub reranking: Option<hiero_rerank::Report>,
    #[doc(hidden)]
    pub hybrid: Option<HybridReport>,
}

/// One step of a training run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// Its name.
    pub name: &'static str,
    /// Its wall time.
    pub seconds: f64,
}

impl Summary {
    #[doc(hidden)]
    pub fn bleu(&self) -> Score {
        Score {
            metric: TuningMetric::Bleu,
            score: self.dev_bleu,
            signature: self.signature.clone(),
        }
    }
}
