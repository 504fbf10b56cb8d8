//! A whole report as one short table for a terminal.

use hiero_io::for_terminal;
use hiero_metrics::{Interval, MetricKind, MetricScore};
use itertools::{Itertools, chain};

use crate::comparison::{SIGNIFICANCE_LEVEL, SystemScores, is_significant};
use crate::table::aligned;
use crate::{Comparison, Report};

/// The metrics that the table of one comparison has beside BLEU.
const OTHER_METRICS: [MetricKind; 2] = [MetricKind::Chrf, MetricKind::Ter];

impl Report {
    /// The main scores. With one comparison there is a row for each system, and with several, a row
    /// of BLEU scores for each comparison.
    pub fn summary(&self) -> String {
        let (rows, baseline) = match &self.comparisons[..] {
            [only] => (rows_by_system(only), "the first system"),
            all => (rows_by_comparison(all), "the row's baseline"),
        };
        let parent_tests = self.comparisons.iter().filter_map(|comparison| {
            let test = comparison.parent_test.as_ref()?;
            Some(for_terminal(&format!("{}: {test}", comparison.title)))
        });
        let key = format!("* differs in BLEU from {baseline}, p < {SIGNIFICANCE_LEVEL}");
        let bleu_signatures = self.comparisons.iter().map(|it| &it.systems[0].bleu().signature);
        let signatures = bleu_signatures.unique().map(|signature| format!("BLEU {signature}"));
        chain!([aligned(&rows, 1), String::new()], parent_tests, [key], signatures).join("\n")
    }
}

/// The score, followed by a `*` if it differs significantly from the baseline's, or else a space.
fn marked(bleu: &MetricScore) -> String {
    let mark = if bleu.baseline.as_ref().is_some_and(is_significant) { '*' } else { ' ' };
    format!("{:.2}{mark}", bleu.score)
}

fn other_metrics(system: &SystemScores) -> impl Iterator<Item = &MetricScore> {
    system.metrics.iter().filter(|result| OTHER_METRICS.contains(&result.kind))
}

fn rows_by_system(comparison: &Comparison) -> Vec<Vec<String>> {
    let baseline = &comparison.systems[0];
    let header = chain!(
        [&*for_terminal(&comparison.title), "BLEU ", "95% interval"].map(str::to_owned),
        other_metrics(baseline).map(|result| result.label.to_owned()),
        baseline.wrong_language.as_ref().map(|_| "wrong language".to_owned()),
    );
    let row = |system: &SystemScores| {
        let interval = |Interval { low, high }| format!("[{low:.2}, {high:.2}]");
        let interval = system.bleu().interval.map(interval).unwrap_or_default();
        chain!(
            [for_terminal(&system.name), marked(system.bleu()), interval],
            other_metrics(system).map(|result| format!("{:.2}", result.score)),
            system.wrong_language.as_ref().map(|wrong| format!("{:.1}%", wrong.percent)),
        )
        .collect()
    };
    chain([header.collect()], comparison.systems.iter().map(row)).collect()
}

fn rows_by_comparison(comparisons: &[Comparison]) -> Vec<Vec<String>> {
    let systems = comparisons.iter().flat_map(|comparison| &comparison.systems);
    let names = systems.map(|system| &system.name).unique().collect_vec();
    let header = names.iter().map(|name| for_terminal(name) + " ");
    let row = |comparison: &Comparison| {
        let score = |name: &&String| comparison.bleu(name).map_or_else(|| "- ".to_owned(), marked);
        let baseline = for_terminal(&comparison.systems[0].name);
        chain!([for_terminal(&comparison.title)], names.iter().map(score), [baseline]).collect()
    };
    let header = chain!(["BLEU".to_owned()], header, ["baseline".to_owned()]);
    chain([header.collect()], comparisons.iter().map(row)).collect()
}
