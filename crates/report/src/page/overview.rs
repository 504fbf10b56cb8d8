//! The table of BLEU by system and direction, for a report of several comparisons.

use askama::Template;
use hiero_io::escape_controls;
use itertools::Itertools;

use super::label::{Label, Palette};
use super::score::Score;
use crate::Comparison;
use crate::comparison::SystemScores;

#[derive(Template)]
#[template(path = "overview.html")]
pub(super) struct Overview {
    /// The column headings: each comparison's title, which names its test set or direction.
    directions: Vec<String>,
    rows: Vec<Row>,
}

struct Row {
    label: Label,
    scores: Vec<Option<Score>>,
    /// The mean BLEU over all directions. It is `None` if the system is absent from any direction,
    /// since means over different directions are not comparable.
    mean: Option<f64>,
}

impl Overview {
    /// Returns `None` if there are fewer than two comparisons.
    pub fn new(comparisons: &[Comparison], palette: &Palette) -> Option<Self> {
        let systems = comparisons.iter().flat_map(|comparison| &comparison.systems);
        let rows = systems.map(|system| &system.name).unique().map(|name| {
            let score = |comparison: &Comparison| {
                Some(Score::new(
                    comparison.bleu(name)?,
                    comparison.systems.iter().map(SystemScores::bleu),
                ))
            };
            let sum: Option<f64> =
                comparisons.iter().map(|comparison| Some(comparison.bleu(name)?.score)).sum();
            Row {
                label: palette.label(name),
                scores: comparisons.iter().map(score).collect(),
                mean: sum.map(|sum| sum / comparisons.len() as f64),
            }
        });
        (comparisons.len() > 1).then(|| Self {
            directions: comparisons
                .iter()
                .map(|comparison| escape_controls(&comparison.title))
                .collect(),
            rows: rows.collect(),
        })
    }
}
