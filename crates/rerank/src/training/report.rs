//! What a reranker's training reports, as text and as JSON.

use std::fmt;

use hiero_metrics::TuningMetric;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::training::settings::{Combination, Hyperparameters};

/// The outcome of training a reranker.
#[derive(Clone, Debug)]
pub struct Report {
    /// The metric of the scores.
    pub metric: TuningMetric,
    /// The number of N-best lists in all *sets*. A set, such as a dev set or held-out training
    /// text, is a group of lists that is scored as one corpus.
    pub lists: usize,
    /// The score of the first set without reranking.
    pub baseline_score: f64,
    /// The score of the first set with the best candidate of each list.
    pub oracle_score: f64,
    /// The cross-validated gain of the best hyperparameters, over all sets. It is `None` if the
    /// settings left nothing to choose.
    pub unseen_gain: Option<f64>,
    /// The hyperparameters that were used. `None` if none gains more than chance would, so that the
    /// reranker keeps each list's order.
    pub hyperparameters: Option<Hyperparameters>,
    /// In each group, the features whose weights are furthest from 0, among those that the lists
    /// have named.
    pub largest_weights: Vec<(String, f32)>,
}

/// A score's key ends in its metric, as in `first_bleu` and `oracle_chrf`.
impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("lists", &self.lists)?;
        map.serialize_entry(&format!("first_{}", self.metric.name()), &self.baseline_score)?;
        map.serialize_entry(&format!("oracle_{}", self.metric.name()), &self.oracle_score)?;
        map.serialize_entry("unseen_gain", &self.unseen_gain)?;
        map.serialize_entry("choice", &self.hyperparameters)?;
        map.end()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lists = self.lists;
        match self.hyperparameters {
            Some(Hyperparameters { step, epochs, combination }) => {
                let combination =
                    if combination == Combination::Voting { "voting" } else { "averaging" };
                write!(f, "{lists} lists, step {step}, {epochs} epochs, {combination}")?;
            }
            None => {
                write!(f, "none gains enough on {lists} lists, so the decoder's ranking is kept")?
            }
        }
        // A gain that may be chance promises nothing.
        self.hyperparameters
            .and(self.unseen_gain)
            .map_or(Ok(()), |gain| write!(f, "; {gain:+.2} {} on unseen lists", self.metric))
    }
}
