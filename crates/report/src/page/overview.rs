//! The table of BLEU by system and direction, for a report of several comparisons.

use askama::Template;
use hiero_io::visible;
use itertools::Itertools;

use super::label::{Label, Palette};
use super::score::Score;
use crate::Comparison;
use crate::comparison::Outcome;

#[derive(Template)]
#[template(path = "overview.html")]
pub(super) struct Overview {
    directions: Vec<String>,
    rows: Vec<Row>,
}

struct Row {
    label: Label,
    scores: Vec<Option<Score>>,
    /// Only a system that translated every direction has one, since other means do not compare.
    mean: Option<f64>,
}

impl Overview {
    pub fn new(comparisons: &[Comparison], palette: &Palette) -> Option<Self> {
        let systems = comparisons.iter().flat_map(|comparison| &comparison.systems);
        let rows = systems.map(|system| &system.name).unique().map(|name| {
            let score = |comparison: &Comparison| {
                Some(Score::new(
                    comparison.bleu(name)?,
                    comparison.systems.iter().map(Outcome::bleu),
                ))
            };
            let sum: Option<f64> = comparisons.iter().map(|one| Some(one.bleu(name)?.score)).sum();
            Row {
                label: palette.label(name),
                scores: comparisons.iter().map(score).collect(),
                mean: sum.map(|sum| sum / comparisons.len() as f64),
            }
        });
        (comparisons.len() > 1).then(|| Self {
            directions: comparisons.iter().map(|comparison| visible(&comparison.title)).collect(),
            rows: rows.collect(),
        })
    }
}
