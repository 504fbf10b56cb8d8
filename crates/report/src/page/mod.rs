//! Renders a [`Report`] as one HTML page. Each section is a template, with a struct that holds its
//! values ready to print.
//!
//! Templates escape every value that is not itself a template. The sentences are embedded as JSON,
//! and the page's script shows a few at a time as text nodes. Everything else is readable without
//! JavaScript.

mod axis;
mod browser_data;
mod label;
mod line_chart;
mod overview;
mod plots;
mod score;
mod test_set;
mod training;

use std::io::{self, Write};

use askama::Template;
use askama::filters::HtmlSafe;
use hiero_io::escape_controls;
use itertools::Itertools;
use label::Palette;
use overview::Overview;
use test_set::TestSet;
use training::Training;

use crate::Report;

const STYLE: &str = concat!(
    include_str!("../../assets/page.css"),
    include_str!("../../assets/figures.css"),
    include_str!("../../assets/sentences.css"),
);
const SCRIPT: &str = concat!(
    "'use strict';\n",
    include_str!("../../assets/text.js"),
    include_str!("../../assets/derivation.js"),
    include_str!("../../assets/selection.js"),
    include_str!("../../assets/sentence.js"),
    include_str!("../../assets/browser.js"),
    include_str!("../../assets/page.js"),
);

impl Report {
    /// Writes the report as an HTML page that needs no other file.
    pub fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        Page::new(self).write_into(out)
    }
}

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    title: String,
    notes: Vec<String>,
    overview: Option<Overview>,
    test_sets: Vec<TestSet<'a>>,
    training: Option<Training>,
}

impl<'a> Page<'a> {
    fn new(report: &'a Report) -> Self {
        let palette = Palette::new(report);
        let test_sets =
            report.comparisons.iter().map(|comparison| TestSet::new(comparison, &palette));
        Self {
            title: escape_controls(&report.title),
            notes: report
                .notes
                .iter()
                .map(|note| note.lines().map(escape_controls).join("\n"))
                .collect(),
            overview: Overview::new(&report.comparisons, &palette),
            test_sets: test_sets.collect(),
            training: Training::new(report, &palette),
        }
    }
}

// These templates escape their own contents, so an enclosing template must not escape them again.
impl HtmlSafe for label::Label {}
impl HtmlSafe for line_chart::LineChart {}
impl HtmlSafe for Overview {}
impl HtmlSafe for plots::Plots {}
impl HtmlSafe for score::Score {}
impl HtmlSafe for TestSet<'_> {}
impl HtmlSafe for Training {}
