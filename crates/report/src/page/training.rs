//! The neural models' training curves, one plot for each quantity, and their context distances.

use askama::Template;
use hiero_io::visible;
use itertools::Itertools;

use super::axis::Axis;
use super::label::{Label, Palette};
use super::line_chart::LineChart;
use crate::{Curves, Report, Series};

/// About as many as a plot is pixels wide.
const MAX_POINTS: usize = 400;

#[derive(Template)]
#[template(path = "training.html")]
pub(super) struct Training {
    models: Vec<Label>,
    groups: Vec<(&'static str, Vec<LineChart>)>,
    distance_names: Vec<String>,
    distances: Vec<(Label, Vec<Option<f64>>)>,
}

impl Training {
    pub fn new(report: &Report, palette: &Palette) -> Option<Self> {
        let plotter = Plotter { models: &report.curves, palette };
        let losses = [
            plotter.chart("Training loss", |curves| &curves.training_loss),
            plotter.chart("Dev loss", |curves| &curves.dev_loss),
        ];
        let mut groups = vec![
            ("Loss", losses.into_iter().flatten().collect()),
            ("Dev BLEU", plotter.charts(|curves| &curves.dev_bleu)),
            (
                "Distances between context vectors",
                plotter.charts(|curves| &curves.context_distances),
            ),
        ];
        groups.retain(|(_, charts)| !charts.is_empty());

        let rows = report.context_distances.iter().filter(|row| !row.values.is_empty());
        let names = rows.clone().flat_map(|row| &row.values).map(|(name, _)| name).unique();
        let distances = rows.map(|row| {
            let value = |name| Some(row.values.iter().find(|(known, _)| known == name)?.1);
            (palette.label(&row.model), names.clone().map(value).collect())
        });
        let distances = distances.collect_vec();
        (!groups.is_empty() || !distances.is_empty()).then(|| Self {
            models: report.curves.iter().map(|curves| palette.label(&curves.model)).collect(),
            groups,
            distance_names: names.map(|name| visible(name)).collect(),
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
        let names = self.models.iter().flat_map(series).map(|one| &one.name).unique();
        let chart = |name: &String| {
            self.chart(name, |curves| {
                series(curves).iter().find(|one| one.name == *name).map_or(&[], |one| &one.points)
            })
        };
        names.filter_map(chart).collect()
    }

    /// `None` if no model has anything to draw.
    fn chart(
        &self,
        title: &str,
        points: impl Fn(&'a Curves) -> &'a [(u64, f64)],
    ) -> Option<LineChart> {
        let lines = self.models.iter().map(|curves| (&curves.model, thinned(points(curves))));
        let lines = lines.filter(|(_, points)| !points.is_empty()).collect_vec();
        let last_step = lines.iter().flat_map(|(_, points)| points).map(|point| point.0).max()?;
        let axis = Axis::around([0.0, last_step as f64]);
        let lines = lines.into_iter().map(|(model, points)| {
            let placed = points.into_iter().map(|(step, value)| (axis.place(step as f64), value));
            (self.palette.label(model), placed.collect())
        });
        Some(LineChart::new(visible(title), ("step", axis.ticks()), lines.collect()))
    }
}

/// The finite points. If there are too many, each run of them gives its last step and its mean.
fn thinned(points: &[(u64, f64)]) -> Vec<(u64, f64)> {
    let finite = points.iter().filter(|(_, value)| value.is_finite()).collect_vec();
    let runs = finite.chunks(finite.len().div_ceil(MAX_POINTS).max(1));
    runs.map(|run| (run[run.len() - 1].0, run.iter().map(|point| point.1 / run.len() as f64).sum()))
        .collect()
}
