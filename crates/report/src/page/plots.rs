//! The plots of one comparison: intervals, BLEU by length, n-gram precisions and wrong language.

use askama::Template;
use hiero_io::visible;
use hiero_metrics::{BleuParts, Figures, Interval};
use itertools::{Itertools, izip};

use super::axis::{Axis, Tick};
use super::label::Label;
use super::line_chart::LineChart;
use crate::Comparison;
use crate::lengths::LengthGroup;

#[derive(Template)]
#[template(path = "plots.html")]
pub(super) struct Plots {
    intervals: Vec<IntervalPlot>,
    by_length: Option<LineChart>,
    /// The range and the size of each group of lengths.
    lengths: Vec<(String, usize)>,
    systems: Vec<SystemParts>,
    wrong_language: Vec<Share>,
    /// The languages that were looked for.
    languages: Vec<String>,
}

struct IntervalPlot {
    metric: &'static str,
    lower_is_better: bool,
    ticks: Vec<Tick>,
    rows: Vec<IntervalRow>,
}

/// Places on the axis. The first row is the baseline's.
struct IntervalRow {
    label: Label,
    value: String,
    low: f64,
    score: f64,
    high: f64,
}

struct SystemParts {
    label: Label,
    bleu_by_length: Vec<f64>,
    bleu: BleuParts,
    length_ratio: f64,
}

struct Share {
    label: Label,
    percent: f64,
    /// The lines in each of the languages.
    counts: Vec<usize>,
}

impl Plots {
    pub fn new(comparison: &Comparison, labels: &[Label]) -> Self {
        let labelled = || labels.iter().cloned().zip(&comparison.systems);
        let systems = labelled().map(|(label, system)| {
            let bleu = system.bleu().bleu.unwrap_or_default();
            let length_ratio = bleu.hypothesis_length as f64 / bleu.reference_length.max(1) as f64;
            SystemParts { label, bleu_by_length: system.bleu_by_length.clone(), bleu, length_ratio }
        });
        let systems = systems.collect_vec();
        let shares = labelled().filter_map(|(label, system)| {
            let wrong = system.wrong_language.as_ref()?;
            let counts = wrong.languages.iter().map(|(_, count)| *count).collect();
            Some(Share { label, percent: wrong.percent, counts })
        });
        let languages = comparison.systems[0].wrong_language.iter().flat_map(|one| &one.languages);
        let lengths = comparison.lengths.iter().map(|group| (range(group), group.sentences));
        let lengths = lengths.collect_vec();
        Self {
            intervals: comparison.by_metric().map(|all| IntervalPlot::new(&all, labels)).collect(),
            by_length: (lengths.len() > 1).then(|| length_chart(&lengths, &systems)),
            lengths,
            systems,
            wrong_language: shares.collect(),
            languages: languages.map(|(name, _)| visible(name)).collect(),
        }
    }
}

impl IntervalPlot {
    fn new(column: &[&Figures], labels: &[Label]) -> Self {
        let values = column.iter().map(|&&Figures { score, interval, .. }| {
            let Interval { low, high } = interval.unwrap_or(Interval { low: score, high: score });
            [low, score, high]
        });
        let axis = Axis::around(values.clone().flatten());
        let rows = izip!(labels, column, values).map(|(label, figures, values)| {
            let [low, score, high] = values.map(|value| axis.place(value));
            let value = format!("{:.*}", figures.kind.digits(), figures.score);
            IntervalRow { label: label.clone(), value, low, score, high }
        });
        let Figures { label: metric, lower_is_better, .. } = *column[0];
        Self { metric, lower_is_better, ticks: axis.ticks(), rows: rows.collect() }
    }
}

fn range(group: &LengthGroup) -> String {
    [group.shortest, group.longest].iter().dedup().join("–")
}

fn length_chart(lengths: &[(String, usize)], systems: &[SystemParts]) -> LineChart {
    let places = (0..lengths.len()).map(|group| ((100 * group + 50) / lengths.len()) as f64);
    let ticks =
        places.clone().zip(lengths).map(|(place, (text, _))| Tick { place, text: text.clone() });
    let lines = systems.iter().map(|system| {
        (system.label.clone(), places.clone().zip(system.bleu_by_length.iter().copied()).collect())
    });
    let x_axis = ("words in the reference", ticks.collect());
    LineChart::new("BLEU by sentence length".to_owned(), x_axis, lines.collect())
}
