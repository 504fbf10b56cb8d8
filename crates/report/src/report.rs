//! The contents of a report, as plain data. The `page` module renders it as HTML.

use serde::Serialize;

use crate::Comparison;

/// The contents of one page. A section without data is left out.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// The heading.
    pub title: String,
    /// One comparison for each test set or direction. A system's name decides its colour in all of
    /// them.
    pub comparisons: Vec<Comparison>,
    /// The training curves of each neural model. A model with a system's name shares its colour.
    pub curves: Vec<Curves>,
    /// The context distances of each trained neural model, which make one row of a table.
    pub context_distances: Vec<ContextDistances>,
    /// Lines of text, such as warnings and budgets. Each comparison shows its own warnings.
    pub notes: Vec<String>,
}

/// The training curves of one neural model. Each point is `(update step, value)`, in order of step.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Curves {
    /// The model's name.
    pub model: String,
    /// The loss on the training batches.
    pub training_loss: Vec<(u64, f64)>,
    /// The loss on the dev sets.
    pub dev_loss: Vec<(u64, f64)>,
    /// BLEU on the dev set of each direction.
    pub dev_bleu: Vec<Series>,
    /// One curve for each of the model's [`ContextDistances`].
    pub context_distances: Vec<Series>,
}

/// A named curve. Curves of different models that have the same name share a plot.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Series {
    /// What was measured, such as a direction.
    pub name: String,
    /// The points `(update step, value)`. Values that are not finite are not drawn.
    pub points: Vec<(u64, f64)>,
}

/// How differently one trained model treats its source languages. A *context distance* is the mean
/// cosine distance between the decoder's context vectors (the output of its last attention to the
/// source) for the same sentences in two source languages, while the same translation is
/// force-decoded.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ContextDistances {
    /// The model's name.
    pub model: String,
    /// Each distance's name and value. `de,en-fr` compares German and English sources of a French
    /// translation.
    pub values: Vec<(String, f64)>,
}
