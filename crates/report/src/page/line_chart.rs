//! A line for each system, as SVG that takes its colours from the style sheet.

use askama::Template;
use itertools::Itertools;

use super::axis::{Axis, Tick};
use super::label::Label;

/// A line with more points than this has a marker on its last alone.
const MAX_MARKERS: usize = 8;

#[derive(Template)]
#[template(path = "line_chart.html")]
pub(super) struct LineChart {
    pub title: String,
    x_name: &'static str,
    x_ticks: Vec<Tick>,
    y_ticks: Vec<Tick>,
    lines: Vec<Line>,
}

struct Line {
    label: Label,
    points: String,
    markers: Vec<Marker>,
}

struct Marker {
    x: f64,
    y: f64,
    value: f64,
}

impl LineChart {
    /// The points of `lines` are places on the horizontal axis and finite values.
    pub fn new(
        title: String,
        (x_name, x_ticks): (&'static str, Vec<Tick>),
        lines: Vec<(Label, Vec<(f64, f64)>)>,
    ) -> Self {
        let axis = Axis::around(lines.iter().flat_map(|(_, points)| points).map(|point| point.1));
        let lines = lines.into_iter().map(|(label, points)| {
            let marker = |&(x, value): &(f64, f64)| Marker { x, y: axis.place(value), value };
            let mut markers = points.iter().map(marker).collect_vec();
            let points = markers.iter().map(|Marker { x, y, .. }| format!("{x},-{y}")).join(" ");
            if markers.len() > MAX_MARKERS {
                markers.drain(..markers.len() - 1);
            }
            Line { label, points, markers }
        });
        Self { title, x_name, x_ticks, lines: lines.collect(), y_ticks: axis.ticks() }
    }
}
