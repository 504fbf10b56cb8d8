//! A system's name, with the colour and the shape that it has all over the page.

use askama::Template;
use hiero_io::visible;
use itertools::{Itertools, chain};

use crate::Report;

/// The colours in the style sheet, and the shapes in the page.
const STYLES: usize = 10;

#[derive(Clone, Template)]
#[template(path = "label.html")]
pub(super) struct Label {
    pub name: String,
    pub colour: usize,
    pub shape: usize,
}

/// The names of the systems and models, in order of appearance.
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
        let place = self.0.iter().position(|known| *known == name).unwrap_or(0);
        // When the colours come round again, they meet other shapes.
        let shape = (place + place / STYLES) % STYLES;
        Label { name: visible(name), colour: place % STYLES, shape }
    }
}
