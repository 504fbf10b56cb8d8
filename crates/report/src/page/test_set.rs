//! The section of the page for one comparison: its table of scores, its plots, and the data for the
//! *sentence browser*, which shows each sentence with every system's translation.

use askama::Template;
use hiero_io::escape_controls;
use hiero_metrics::{MetricScore, PairedTest};
use itertools::Itertools;

use super::browser_data::BrowserData;
use super::label::{Label, Palette};
use super::plots::Plots;
use super::score::Score;
use crate::Comparison;
use crate::comparison::SIGNIFICANCE_LEVEL;

#[derive(Template)]
#[template(path = "test_set.html")]
pub(super) struct TestSet<'a> {
    pub title: String,
    comparison: &'a Comparison,
    warnings: Vec<String>,
    /// The baseline's results, which are used only for the column headings.
    columns: &'a [MetricScore],
    rows: Vec<Row>,
    plots: Plots,
}

struct Row {
    label: Label,
    /// The score under each metric. BLEU is the first.
    scores: Vec<Score>,
}

impl<'a> TestSet<'a> {
    pub fn new(comparison: &'a Comparison, palette: &Palette) -> Self {
        let labels = comparison.systems.iter().map(|system| palette.label(&system.name));
        let labels = labels.collect_vec();
        let rows = comparison.systems.iter().zip(&labels).map(|(system, label)| {
            let scores = system.metrics.iter().zip(comparison.by_metric());
            let scores =
                scores.map(|(result, all_systems)| Score::new(result, all_systems.into_iter()));
            Row { label: label.clone(), scores: scores.collect() }
        });
        Self {
            title: escape_controls(&comparison.title),
            comparison,
            warnings: comparison
                .warnings()
                .iter()
                .map(|warning| escape_controls(warning))
                .collect(),
            columns: &comparison.systems[0].metrics,
            rows: rows.collect(),
            plots: Plots::new(comparison, &labels),
        }
    }

    /// The system with the highest BLEU, if there are several to choose from.
    fn best_system(&self) -> Option<&Row> {
        self.rows.iter().find(|row| row.scores[0].is_best).filter(|_| self.rows.len() > 1)
    }

    /// The paragraph that explains how the intervals and p-values were computed.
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

    /// The template calls this as it writes, so that only one test set's data is in memory at a
    /// time.
    fn browser_data(&self) -> BrowserData<'a> {
        BrowserData::new(self.comparison)
    }
}
