//! The neural models' training curves, one plot for each quantity, and their context distances.
//!
//! A *context distance* is the mean cosine distance between the decoder's context vectors (the
//! output of its last attention to the source) for the same sentences in two source languages,
//! while the same translation is force-decoded.

use askama::Template;
use hiero_io::escape_controls;
use itertools::Itertools;

use super::axis::Axis;
use super::label::{Label, Palette};
use super::line_chart::{LineChart, Point};
use crate::{Curves, Report, Series};

/// The most points that a line has, which is about the width of a plot in pixels.
const MAX_POINTS: usize = 400;

#[derive(Template)]
#[template(path = "training.html")]
pub(super) struct Training {
    models: Vec<Label>,
    groups: Vec<ChartGroup>,
    distance_names: Vec<String>,
    distances: Vec<DistanceRow>,
}

/// Charts that share a heading and a legend.
struct ChartGroup {
    heading: &'static str,
    charts: Vec<LineChart>,
}

/// One model's row in the table of the trained models' context distances.
struct DistanceRow {
    label: Label,
    /// The value for each of `distance_names`, if the model has it.
    values: Vec<Option<f64>>,
}

impl Training {
    /// Returns `None` if the report has neither curves nor context distances.
    pub fn new(report: &Report, palette: &Palette) -> Option<Self> {
        let plotter = Plotter { models: &report.curves, palette };
        let losses = [
            plotter.chart("Training loss", |curves| &curves.training_loss),
            plotter.chart("Dev loss", |curves| &curves.dev_loss),
        ];
        let mut groups = vec![
            ChartGroup { heading: "Loss", charts: losses.into_iter().flatten().collect() },
            ChartGroup { heading: "Dev BLEU", charts: plotter.charts(|curves| &curves.dev_bleu) },
            ChartGroup {
                heading: "Distances between context vectors",
                charts: plotter.charts(|curves| &curves.context_distances),
            },
        ];
        groups.retain(|group| !group.charts.is_empty());

        let rows = report.context_distances.iter().filter(|row| !row.values.is_empty());
        let names = rows.clone().flat_map(|row| &row.values).map(|(name, _)| name).unique();
        let distances = rows.map(|row| {
            let value =
                |name| row.values.iter().find(|(known, _)| known == name).map(|&(_, value)| value);
            DistanceRow {
                label: palette.label(&row.model),
                values: names.clone().map(value).collect(),
            }
        });
        let distances = distances.collect_vec();
        (!groups.is_empty() || !distances.is_empty()).then(|| Self {
            models: report.curves.iter().map(|curves| palette.label(&curves.model)).collect(),
            groups,
            distance_names: names.map(|name| escape_controls(name)).collect(),
            distances,
        })
    }
}

struct Plotter<'a> {
    models: &'a [Curves],
    palette: &'a Palette<'a>,
}

impl<'a> Plotter<'a> {
    /// A chart for each name among the models' `series`.
    fn charts(&self, series: fn(&Curves) -> &Vec<Series>) -> Vec<LineChart> {
        let names = self.models.iter().flat_map(series).map(|curve| &curve.name).unique();
        let chart = |name: &String| {
            self.chart(name, |curves| {
                series(curves)
                    .iter()
                    .find(|curve| curve.name == *name)
                    .map_or(&[], |curve| &curve.points)
            })
        };
        names.filter_map(chart).collect()
    }

    /// A chart with each model's `points`, or `None` if no model has a finite point.
    fn chart(
        &self,
        title: &str,
        points: impl Fn(&'a Curves) -> &'a [(u64, f64)],
    ) -> Option<LineChart> {
        let lines = self.models.iter().map(|curves| (&curves.model, downsample(points(curves))));
        let lines = lines.filter(|(_, points)| !points.is_empty()).collect_vec();
        let last_step = lines.iter().flat_map(|(_, points)| points).map(|&(step, _)| step).max()?;
        let axis = Axis::around([0.0, last_step as f64]);
        let lines = lines.into_iter().map(|(model, points)| {
            let positioned = points
                .into_iter()
                .map(|(step, value)| Point { x: axis.position(step as f64), value });
            (self.palette.label(model), positioned.collect())
        });
        Some(LineChart::new(escape_controls(title), "step", axis.ticks(), lines.collect()))
    }
}

/// Drops the points that are not finite. If more than [`MAX_POINTS`] remain, each run of
/// consecutive points is replaced by one point with the run's last step and mean value.
fn downsample(points: &[(u64, f64)]) -> Vec<(u64, f64)> {
    let finite = points.iter().filter(|(_, value)| value.is_finite()).collect_vec();
    let runs = finite.chunks(finite.len().div_ceil(MAX_POINTS).max(1));
    runs.map(|run| {
        let &(last_step, _) = run[run.len() - 1];
        (last_step, run.iter().map(|(_, value)| value / run.len() as f64).sum())
    })
    .collect()
}
