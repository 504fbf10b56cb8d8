//! The settings of a reranker's training.

use hiero_learn::Objective;
use hiero_metrics::TuningMetric;
use hiero_nbest::Weights;
use serde::Serialize;

use crate::group::Group;

/// How the weights are updated from one list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Learner {
    /// From all its misranked pairs, as in Watanabe et al. (2006).
    #[default]
    Perceptron,
    /// Along the gradient of its expected score. Given thousands of lists, it learns more.
    Risk,
}

/// How the weight vectors that the learner passes through are combined into the final model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Combination {
    /// The voted perceptron: the weights after each epoch vote for a candidate.
    Voting,
    /// The averaged perceptron: the weights after each list are averaged.
    Averaging,
}

/// How to train. The [`Hyperparameters`] that are `None` are chosen by cross-validation.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The feature groups that were extracted from the lists.
    pub groups: Vec<Group>,
    /// The metric by which the lists were scored against their references.
    pub metric: TuningMetric,
    /// The kind of update.
    pub learner: Learner,
    /// The reranker keeps a sparse feature only if it varies in at least so many lists.
    pub min_lists: u32,
    /// Whether a candidate is scored alone, or within a document of other sentences' 1-best
    /// translations (the *approximated BLEU* of Watanabe et al. 2006).
    pub objective: Objective,
    /// Start from the dense weights that minimum risk training finds, and not from 0.
    pub warm_start: bool,
    /// See [`Hyperparameters::step`].
    pub step: Option<f32>,
    /// See [`Hyperparameters::epochs`].
    pub epochs: Option<usize>,
    /// See [`Hyperparameters::combination`].
    pub combination: Option<Combination>,
    /// The seed with which the lists are shuffled.
    pub seed: u64,
    /// The decoder's weights when it made the training lists. If given, the reranker stores them,
    /// and computes each candidate's score from its features alone, ignoring the decoder's total.
    /// Such a reranker stays valid when the decoder is tuned again.
    pub base_weights: Option<Weights>,
}

/// The settings that cross-validation can choose.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Hyperparameters {
    /// The learning rate, made independent of the data's scale. A sparse feature's rate is `step`
    /// times the standard deviation of the scores within a list, divided by the number of lists
    /// for the perceptron.
    pub step: f32,
    /// The number of passes over the lists, which is T in Watanabe et al. (2006).
    pub epochs: usize,
    /// Voting or averaging.
    pub combination: Combination,
}
