//! A chart with a line for each system, as SVG that takes its colours from the style sheet.

use askama::Template;
use itertools::Itertools;

use super::axis::{Axis, Tick};
use super::label::Label;

/// A line with more points than this has a marker only at its last point.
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
    /// The `points` attribute of the SVG polyline. Its y values are negated, because the origin is
    /// at the bottom left and SVG's y axis points down.
    points: String,
    markers: Vec<Marker>,
}

/// The symbol drawn at a point. `x` and `y` are percentages of the axes, and `value` is shown in
/// its tooltip.
struct Marker {
    x: f64,
    y: f64,
    value: f64,
}

/// A point of a line, before the vertical axis is known.
pub(super) struct Point {
    /// The position on the horizontal axis, as a percentage.
    pub x: f64,
    /// The value to plot, which must be finite.
    pub value: f64,
}

impl LineChart {
    /// Fits a vertical axis to the values of `lines`. The caller has laid out the horizontal axis.
    pub fn new(
        title: String,
        x_name: &'static str,
        x_ticks: Vec<Tick>,
        lines: Vec<(Label, Vec<Point>)>,
    ) -> Self {
        let axis =
            Axis::around(lines.iter().flat_map(|(_, points)| points).map(|point| point.value));
        let lines = lines.into_iter().map(|(label, points)| {
            let marker = |&Point { x, value }: &Point| Marker { x, y: axis.position(value), value };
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
