//! What a training run reports.

use hiero_metrics::TuningMetric;
use serde::Serialize;

use crate::dev::set::Score;
use crate::train::stages::hybrid::HybridReport;

/// What [`Training::run`](crate::Training::run) reports: the model's size and dev scores, and the
/// time of each stage.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The number of sentence pairs that were trained on. Empty and overlong pairs are not counted.
    pub pairs: usize,
    /// The number of rules that the grammar lists. An indexed grammar extracts the others on demand.
    pub rules: u64,
    /// Whether the model contains its training text, as one with an indexed grammar does.
    pub contains_text: bool,
    /// The number of pairs that an earlier model in its place had learned, and that it has learned
    /// again.
    pub learned_pairs: usize,
    /// The number of n-grams in all language models together.
    pub ngrams: u64,
    /// The total size of the model's files, in bytes.
    pub bytes: u64,
    /// The stages that were run, in order.
    pub steps: Vec<Step>,
    /// The number of dev sentences that the weights were tuned on. If it is 0, they are untuned.
    pub dev_sentences: usize,
    /// The BLEU of the model on the dev set, before reranking.
    pub dev_bleu: f64,
    /// The settings of that BLEU, as a signature in the style of sacreBLEU.
    pub signature: String,
    /// The model's score on the dev set by the tuning metric, or `None` if that is BLEU.
    pub dev_score: Option<Score>,
    #[doc(hidden)]
    pub reranking: Option<hiero_rerank::Report>,
    #[doc(hidden)]
    pub hybrid: Option<HybridReport>,
}

/// One stage of a training run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// Its name, such as `align`, `extract` or `tune`, as [`Event::Step`](crate::Event::Step)
    /// announced it.
    pub name: &'static str,
    /// Its wall-clock time, in seconds.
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
