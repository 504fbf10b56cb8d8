//! Prints the results of `hiero score`, as text or as JSON.

use hiero_io::Result;
use hiero_metrics::{Damage, MetricScore, Scores};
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
    damage: Option<&Damage>,
    json: bool,
    sentences: bool,
    console: &Console,
) -> Result<()> {
    if json {
        let entries =
            reports.iter().map(|report| (report.figures.kind.name(), report.json(sentences)));
        let damage = damage.map(|damage| ("damage", json!(damage)));
        return print(entries.chain(damage).collect::<Value>());
    }
    let totals = reports.iter().map(|report| report.figures.to_string());
    let mut totals = totals.chain(damage.map(Damage::to_string));
    if !sentences {
        return print(totals.join("\n"));
    }
    // Line N of standard output must belong to line N of the input, so everything else goes to
    // standard error.
    for (column, report) in reports.iter().enumerate() {
        let (label, signature) = (report.figures.label, report.scores.sentence_signature());
        console.note(&format!("column {}: {label} {signature}", column + 1));
    }
    totals.for_each(|total| console.note(&total));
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
