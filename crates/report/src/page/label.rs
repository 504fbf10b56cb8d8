//! A system's name, with the colour and marker shape that identify it throughout the page.

use askama::Template;
use hiero_io::escape_controls;
use itertools::{Itertools, chain};

use crate::Report;

/// The number of colours in `assets/page.css`, and of marker shapes in `templates/page.html`.
const STYLE_COUNT: usize = 10;

#[derive(Clone, Template)]
#[template(path = "label.html")]
pub(super) struct Label {
    pub name: String,
    pub colour: usize,
    pub shape: usize,
}

/// The names of the compared systems and of the neural models whose training is shown, in order of
/// appearance. A name's index decides its colour and shape.
pub(super) struct Palette<'a>(Vec<&'a String>);

impl<'a> Palette<'a> {
    pub fn new(report: &'a Report) -> Self {
        let systems = report.comparisons.iter().flat_map(|comparison| &comparison.systems);
        let names = chain!(
            systems.map(|system| &system.name),
            report.curves.iter().map(|curves| &curves.model),
            report.context_distances.iter().map(|row| &row.model),
        );
        Self(names.unique().collect())
    }

    pub fn label(&self, name: &str) -> Label {
        let index = self.0.iter().position(|known| *known == name).unwrap_or(0);
        // After every ten names the colours repeat, so the shapes are offset to give each of the
        // first hundred names its own combination.
        let shape = (index + index / STYLE_COUNT) % STYLE_COUNT;
        Label { name: escape_controls(name), colour: index % STYLE_COUNT, shape }
    }
}
