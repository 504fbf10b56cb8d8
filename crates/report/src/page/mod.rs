//! The HTML page. Each part is a template, with a struct that holds its figures ready to print.
//!
//! Templates escape all that is not itself a template. Sentences travel as JSON, which the page's
//! script puts into text nodes a few at a time; everything else can be read without scripts.

mod axis;
mod label;
mod line_chart;
mod overview;
mod plots;
mod score;
mod sentences;
mod test_set;
mod training;

use askama::Template;
use askama::filters::HtmlSafe;
use hiero_io::visible;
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

#[derive(Template)]
#[template(path = "page.html")]
pub(crate) struct Page<'a> {
    title: String,
    notes: Vec<String>,
    overview: Option<Overview>,
    test_sets: Vec<TestSet<'a>>,
    training: Option<Training>,
}

impl<'a> Page<'a> {
    pub fn new(report: &'a Report) -> Self {
        let palette = Palette::new(report);
        let test_sets = report.comparisons.iter().map(|one| TestSet::new(one, &palette));
        Self {
            title: visible(&report.title),
            notes: report.notes.iter().map(|note| note.lines().map(visible).join("\n")).collect(),
            overview: Overview::new(&report.comparisons, &palette),
            test_sets: test_sets.collect(),
            training: Training::new(report, &palette),
        }
    }
}

// These have escaped their own contents.
impl HtmlSafe for label::Label {}
impl HtmlSafe for line_chart::LineChart {}
impl HtmlSafe for Overview {}
impl HtmlSafe for plots::Plots {}
impl HtmlSafe for score::Score {}
impl HtmlSafe for TestSet<'_> {}
impl HtmlSafe for Training {}
