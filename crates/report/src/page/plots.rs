//! The plots of one comparison: confidence intervals, BLEU by reference length, n-gram precisions,
//! and the share of lines that are not in the references' language.

use askama::Template;
use hiero_io::escape_controls;
use hiero_metrics::{BleuDetails, Interval, MetricScore};
use itertools::{Itertools, izip};

use super::axis::{Axis, Tick};
use super::label::Label;
use super::line_chart::{LineChart, Point};
use crate::Comparison;
use crate::lengths::LengthGroup;

#[derive(Template)]
#[template(path = "plots.html")]
pub(super) struct Plots {
    intervals: Vec<IntervalPlot>,
    by_length: Option<LineChart>,
    lengths: Vec<LengthColumn>,
    systems: Vec<SystemBleu>,
    /// The kinds of damage that each of `damage` has a count of.
    damage_kinds: Vec<&'static str>,
    damage: Vec<DamageRow>,
    wrong_language: Vec<WrongLanguageRow>,
    /// The wrong languages that were looked for.
    languages: Vec<String>,
}

/// The sentences whose references lie in one range of lengths, as a column of the table of BLEU by
/// length.
struct LengthColumn {
    /// The lengths in the group, such as `5–9`.
    range: String,
    sentences: usize,
}

/// The scores and confidence intervals of all systems under one metric.
struct IntervalPlot {
    metric: &'static str,
    lower_is_better: bool,
    ticks: Vec<Tick>,
    rows: Vec<IntervalRow>,
}

/// One system's score and interval. `low`, `score` and `high` are positions on the axis, as
/// percentages, and `value` is the score as printed. The first row of a plot is the baseline's.
struct IntervalRow {
    label: Label,
    value: String,
    low: f64,
    score: f64,
    high: f64,
}

struct SystemBleu {
    label: Label,
    bleu_by_length: Vec<f64>,
    bleu: BleuDetails,
    length_ratio: f64,
}

struct DamageRow {
    label: Label,
    counts: Vec<String>,
}

struct WrongLanguageRow {
    label: Label,
    percent: f64,
    /// The number of lines in each of the wrong languages.
    counts: Vec<usize>,
}

impl Plots {
    pub fn new(comparison: &Comparison, labels: &[Label]) -> Self {
        let labelled = || labels.iter().cloned().zip(&comparison.systems);
        let systems = labelled().map(|(label, system)| {
            let bleu = system.bleu().bleu.unwrap_or_default();
            let length_ratio = bleu.hypothesis_length as f64 / bleu.reference_length.max(1) as f64;
            SystemBleu { label, bleu_by_length: system.bleu_by_length.clone(), bleu, length_ratio }
        });
        let systems = systems.collect_vec();
        let wrong_language_rows = labelled().filter_map(|(label, system)| {
            let wrong = system.wrong_language.as_ref()?;
            let counts = wrong.languages.iter().map(|(_, count)| *count).collect();
            Some(WrongLanguageRow { label, percent: wrong.percent, counts })
        });
        let languages =
            comparison.systems[0].wrong_language.iter().flat_map(|wrong| &wrong.languages);
        let lengths = comparison
            .lengths
            .iter()
            .map(|group| LengthColumn { range: length_range(group), sentences: group.sentences });
        let lengths = lengths.collect_vec();
        let damage = comparison.by_damage();
        let damage_row = |(system, label): (usize, &Label)| DamageRow {
            label: label.clone(),
            counts: damage.iter().map(|(_, counts)| counts[system].to_string()).collect(),
        };
        Self {
            damage_kinds: damage.iter().map(|&(kind, _)| kind).collect(),
            damage: labels.iter().enumerate().map(damage_row).collect(),
            intervals: comparison
                .by_metric()
                .map(|results| IntervalPlot::new(&results, labels))
                .collect(),
            by_length: (lengths.len() > 1).then(|| length_chart(&lengths, &systems)),
            lengths,
            systems,
            wrong_language: wrong_language_rows.collect(),
            languages: languages.map(|(name, _)| escape_controls(name)).collect(),
        }
    }
}

impl IntervalPlot {
    fn new(results: &[&MetricScore], labels: &[Label]) -> Self {
        let values = results.iter().map(|&&MetricScore { score, interval, .. }| {
            let Interval { low, high } = interval.unwrap_or(Interval { low: score, high: score });
            [low, score, high]
        });
        let axis = Axis::around(values.clone().flatten());
        let rows = izip!(labels, results, values).map(|(label, result, values)| {
            let [low, score, high] = values.map(|value| axis.position(value));
            let value = format!("{:.*}", result.kind.digits(), result.score);
            IntervalRow { label: label.clone(), value, low, score, high }
        });
        let MetricScore { label: metric, lower_is_better, .. } = *results[0];
        Self { metric, lower_is_better, ticks: axis.ticks(), rows: rows.collect() }
    }
}

fn length_range(group: &LengthGroup) -> String {
    [group.shortest, group.longest].iter().dedup().join("–")
}

fn length_chart(lengths: &[LengthColumn], systems: &[SystemBleu]) -> LineChart {
    // Each group gets an equal share of the axis, and lies at that share's middle.
    let positions = (0..lengths.len()).map(|group| ((100 * group + 50) / lengths.len()) as f64);
    let ticks = positions
        .clone()
        .zip(lengths)
        .map(|(position, column)| Tick { position, text: column.range.clone() });
    let lines = systems.iter().map(|system| {
        let points = positions.clone().zip(&system.bleu_by_length);
        (system.label.clone(), points.map(|(x, &value)| Point { x, value }).collect())
    });
    let title = "BLEU by sentence length".to_owned();
    LineChart::new(title, "words in the reference", ticks.collect(), lines.collect())
}
