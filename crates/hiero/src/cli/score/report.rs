//! The figures of `hiero score`, as lines and as JSON.

use hiero_console::{Console, print};
use hiero_metrics::{BleuStatistics, Interval, MetricKind, PairedTest, Sampling, Scores};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::Result;

/// What one metric found.
pub(super) struct Report<'a> {
    pub kind: MetricKind,
    pub scores: Scores<'a>,
    pub reference_count: usize,
    pub interval: Option<(Interval, Sampling)>,
    pub comparison: Option<Comparison>,
}

/// The outcome of a paired test.
pub(super) struct Comparison {
    pub baseline: f64,
    pub p_value: f64,
    pub test: PairedTest,
    pub sampling: Sampling,
}

pub(super) fn show(
    reports: &[Report],
    json: bool,
    sentences: bool,
    console: &Console,
) -> Result<()> {
    if json {
        let entries = reports.iter().map(|report| (report.kind.name(), report.json(sentences)));
        return print(entries.collect::<Value>());
    }
    if !sentences {
        return print(reports.iter().map(Report::line).format("\n"));
    }
    // Line N of the output must answer line N of the input, so all else goes to standard error.
    for (column, report) in reports.iter().enumerate() {
        let (label, signature) = (report.scores.metric().label(), report.sentence_signature());
        console.note(&format!("column {}: {label} {signature}", column + 1));
    }
    reports.iter().for_each(|report| console.note(&report.line()));
    let columns =
        reports.iter().map(|report| report.scores.sentences().collect_vec()).collect_vec();
    let row =
        |index: usize| columns.iter().map(|column| format!("{:.4}", column[index])).join("\t");
    print((0..columns.first().map_or(0, Vec::len)).map(row).join("\n"))
}

impl Report<'_> {
    fn line(&self) -> String {
        // NIST's scale is a tenth of the others', and the field reports four decimals of it.
        let digits = if self.kind == MetricKind::Nist { 4 } else { 2 };
        let score = self.scores.corpus();
        let mut parts = vec![format!("{} {score:.digits$}", self.scores.metric().label())];
        if let Some((Interval { low, high }, _)) = self.interval {
            parts.push(format!("[{low:.digits$}, {high:.digits$}]"));
        }
        if let Some(Comparison { baseline, p_value, .. }) = self.comparison {
            // Rounding up keeps a small p-value from reading as 0.
            let (gain, p_value) = (score - baseline, (p_value * 1e4 - 1e-9).ceil() / 1e4);
            parts.push(format!(
                "(baseline {baseline:.digits$}, {gain:+.digits$}, p = {p_value:.4})"
            ));
        }
        if let Some(bleu) = self.bleu() {
            parts.push(format!(
                "({:.1}, BP {:.3}, length {}/{})",
                bleu.precisions().iter().format("/"),
                bleu.brevity_penalty(),
                bleu.hypothesis_length,
                bleu.reference_length,
            ));
        }
        parts.push(self.signature());
        parts.join(" ")
    }

    fn json(&self, sentences: bool) -> Value {
        let score = self.scores.corpus();
        let mut figures = json!({"score": score, "signature": self.signature()});
        if let Some(bleu) = self.bleu() {
            figures["precisions"] = json!(bleu.precisions());
            figures["brevity_penalty"] = json!(bleu.brevity_penalty());
            figures["hypothesis_length"] = json!(bleu.hypothesis_length);
            figures["reference_length"] = json!(bleu.reference_length);
        }
        if let Some((Interval { low, high }, _)) = self.interval {
            figures["interval"] = json!({"low": low, "high": high});
        }
        if let Some(Comparison { baseline, p_value, test, .. }) = self.comparison {
            figures["baseline"] = json!({
                "score": baseline,
                "difference": score - baseline,
                "test": test.name(),
                "p_value": p_value,
            });
        }
        if sentences {
            figures["sentences"] = self.scores.sentences().collect();
            figures["sentence_signature"] = json!(self.sentence_signature());
        }
        figures
    }

    fn bleu(&self) -> Option<BleuStatistics> {
        (self.kind == MetricKind::Bleu).then(|| BleuStatistics::from_row(&self.scores.total()))
    }

    /// The metric's signature, with the sampling after its first field, where sacreBLEU has it.
    fn signature(&self) -> String {
        let interval = self.interval.map(|(_, sampling)| (PairedTest::Bootstrap, sampling));
        let test =
            self.comparison.as_ref().map(|comparison| (comparison.test, comparison.sampling));
        let samplings = interval.into_iter().chain(test).dedup().collect_vec();
        let counts = samplings.iter().map(|(test, Sampling { samples, .. })| match test {
            PairedTest::Bootstrap => format!("|bs:{samples}"),
            PairedTest::Randomization => format!("|ar:{samples}"),
        });
        let seed = samplings.first().map(|(_, sampling)| format!("|seed:{}", sampling.seed));
        let fields: String = counts.chain(seed).collect();
        self.scores.metric().signature(self.reference_count).replacen('|', &(fields + "|"), 1)
    }

    fn sentence_signature(&self) -> String {
        self.scores.metric().sentence_signature(self.reference_count)
    }
}
