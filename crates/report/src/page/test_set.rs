//! All that the page shows of one comparison: its table, its plots and its sentences' data.

use askama::Template;
use hiero_io::visible;
use hiero_metrics::{Figures, PairedTest};
use itertools::Itertools;

use super::label::{Label, Palette};
use super::plots::Plots;
use super::score::Score;
use super::sentences::Sentences;
use crate::Comparison;
use crate::comparison::SIGNIFICANCE_LEVEL;

#[derive(Template)]
#[template(path = "test_set.html")]
pub(super) struct TestSet<'a> {
    pub title: String,
    comparison: &'a Comparison,
    warnings: Vec<String>,
    /// Any system's figures, for the names of the columns.
    columns: &'a [Figures],
    rows: Vec<Row>,
    plots: Plots,
}

struct Row {
    label: Label,
    /// BLEU is the first.
    scores: Vec<Score>,
}

impl<'a> TestSet<'a> {
    pub fn new(comparison: &'a Comparison, palette: &Palette) -> Self {
        let labels = comparison.systems.iter().map(|system| palette.label(&system.name));
        let labels = labels.collect_vec();
        let rows = comparison.systems.iter().zip(&labels).map(|(system, label)| {
            let scores = system.metrics.iter().zip(comparison.by_metric());
            let scores = scores.map(|(figures, rivals)| Score::new(figures, rivals.into_iter()));
            Row { label: label.clone(), scores: scores.collect() }
        });
        Self {
            title: visible(&comparison.title),
            comparison,
            warnings: comparison.warnings().iter().map(|warning| visible(warning)).collect(),
            columns: &comparison.systems[0].metrics,
            rows: rows.collect(),
            plots: Plots::new(comparison, &labels),
        }
    }

    /// The system with the highest BLEU, if there are several to choose from.
    fn leader(&self) -> Option<&Row> {
        self.rows.iter().find(|row| row.scores[0].is_best).filter(|_| self.rows.len() > 1)
    }

    fn method(&self) -> String {
        let resampling = self.comparison.resampling;
        let test = match resampling.test {
            PairedTest::Bootstrap => "the paired bootstrap",
            PairedTest::Randomization => "approximate randomization",
        };
        format!(
            "Intervals hold 95% of {} bootstrap samples of the sentences. Each system is tested \
             against the baseline by {test} with {} samples. A difference is significant if \
             p < {SIGNIFICANCE_LEVEL}, with no correction for the number of tests.",
            resampling.sampling(PairedTest::Bootstrap).samples,
            resampling.sampling(resampling.test).samples,
        )
    }

    /// Made while the page is written, so that one test set's are held at a time.
    fn sentences(&self) -> Sentences<'a> {
        Sentences::new(self.comparison)
    }
}
