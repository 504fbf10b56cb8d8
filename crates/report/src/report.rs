//! What a report holds.

use std::io::{self, Write};

use askama::Template;
use serde::Serialize;

use crate::Comparison;
use crate::page::Page;

/// The contents of one page. Parts that are empty are left out of it.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// The heading.
    pub title: String,
    /// One for each test set or direction. Systems of one name have one colour in all.
    pub comparisons: Vec<Comparison>,
    /// One for each neural model. A model named as a system is has that system's colour.
    pub curves: Vec<Curves>,
    /// One row of a table for each neural model.
    pub context_distances: Vec<ContextDistances>,
    /// Lines of text, such as warnings and budgets. Each comparison shows its own warnings.
    pub notes: Vec<String>,
}

/// How one neural model's training went. Points are steps and values, in order of step.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Curves {
    /// The model's name.
    pub model: String,
    /// The loss on the training batches.
    pub training_loss: Vec<(u64, f64)>,
    /// The loss on the dev sets.
    pub dev_loss: Vec<(u64, f64)>,
    /// BLEU on the dev set of each direction.
    pub dev_bleu: Vec<Series>,
    /// Each distance between context vectors.
    pub context_distances: Vec<Series>,
}

/// A named curve. The models' curves of one name share a plot.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Series {
    /// What was measured, such as a direction.
    pub name: String,
    /// Steps and values. Values that are not finite are not drawn.
    pub points: Vec<(u64, f64)>,
}

/// The distances between one trained model's context vectors.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ContextDistances {
    /// The model's name.
    pub model: String,
    /// Each distance's name and final value.
    pub values: Vec<(String, f64)>,
}

impl Report {
    /// Writes the page, which loads nothing else.
    pub fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        Page::new(self).write_into(out)
    }
}
