//! A score in a table, with its interval and its difference from the baseline.

use askama::Template;
use hiero_metrics::{Interval, MetricScore, PairedTestResult};

use crate::comparison::is_significant;

#[derive(Template)]
#[template(path = "score.html")]
pub(super) struct Score {
    pub value: String,
    pub interval: String,
    pub is_best: bool,
    /// The difference from the baseline, or `None` for the baseline itself.
    pub change: Option<Change>,
}

pub(super) struct Change {
    pub difference: String,
    pub p_value: String,
    /// `better` or `worse` if the difference is significant, and otherwise `similar`.
    pub verdict: &'static str,
}

impl Score {
    /// `all_systems` has every system's result under the same metric, to decide which is best.
    pub fn new<'a>(
        result: &MetricScore,
        mut all_systems: impl Iterator<Item = &'a MetricScore>,
    ) -> Self {
        let digits = result.kind.digits();
        let is_gain = |difference: f64| {
            if result.lower_is_better { difference < 0.0 } else { difference > 0.0 }
        };
        let interval = |Interval { low, high }| format!("{low:.digits$} – {high:.digits$}");
        let change = |test: PairedTestResult| Change {
            difference: format!("{:+.digits$}", test.difference).replace('-', "−"),
            p_value: format!("{:.4}", test.rounded_p_value()),
            verdict: match (is_significant(&test), is_gain(test.difference)) {
                (false, _) => "similar",
                (true, true) => "better",
                (true, false) => "worse",
            },
        };
        Self {
            value: format!("{:.digits$}", result.score),
            interval: result.interval.map(interval).unwrap_or_default(),
            is_best: !all_systems.any(|other| is_gain(other.score - result.score)),
            change: result.baseline.map(change),
        }
    }
}
