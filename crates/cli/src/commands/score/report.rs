//! Prints the results of `hiero score`, as text or as JSON.

use hiero_io::Result;
use hiero_metrics::{MetricScore, Scores};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::console::{Console, print};

/// The results of one metric.
pub(super) struct Report<'a> {
    /// The corpus score, with any confidence interval and significance test.
    pub figures: MetricScore,
    /// The statistics of each sentence.
    pub scores: Scores<'a>,
}

pub(super) fn show(
    reports: &[Report],
    json: bool,
    sentences: bool,
    console: &Console,
) -> Result<()> {
    if json {
        let entries =
            reports.iter().map(|report| (report.figures.kind.name(), report.json(sentences)));
        return print(entries.collect::<Value>());
    }
    if !sentences {
        return print(reports.iter().map(|report| &report.figures).format("\n"));
    }
    // Line N of standard output must belong to line N of the input, so everything else goes to
    // standard error.
    for (column, report) in reports.iter().enumerate() {
        let (label, signature) = (report.figures.label, report.scores.sentence_signature());
        console.note(&format!("column {}: {label} {signature}", column + 1));
    }
    reports.iter().for_each(|report| console.note(&report.figures.to_string()));
    let columns =
        reports.iter().map(|report| report.scores.sentences().collect_vec()).collect_vec();
    let row =
        |index: usize| columns.iter().map(|column| format!("{:.4}", column[index])).join("\t");
    print((0..columns.first().map_or(0, Vec::len)).map(row).join("\n"))
}

impl Report<'_> {
    fn json(&self, sentences: bool) -> Value {
        let mut figures = json!(self.figures);
        if sentences {
            figures["sentences"] = self.scores.sentences().collect();
            figures["sentence_signature"] = json!(self.scores.sentence_signature());
        }
        figures
    }
}
