//! `hiero.score`.

use hiero_io::{Error, Result, normalize_line};
use hiero_metrics::{
    Document, MetricKind, MetricScore, MetricSettings, PairedTest, Preprocessing, Resampling,
    Scores, Tokenization,
};
use pyo3::prelude::*;

use crate::threads;

/// Returns the corpus score and its signature.
#[pyfunction]
pub(crate) fn score(
    py: Python,
    hypotheses: Vec<String>,
    references: Vec<Vec<String>>,
    metric: &str,
    tokenize: Option<&str>,
    lowercase: bool,
) -> PyResult<(f64, String)> {
    threads::run(py, || {
        let kind = metric_named(metric)?;
        if let Some(other) = references.iter().find(|lines| lines.len() != hypotheses.len()) {
            let (count, other) = (hypotheses.len(), other.len());
            return Err(Error::Invalid(format!(
                "there are {count} hypotheses, but a list of references has {other}"
            )));
        } else if references.is_empty() || hypotheses.is_empty() {
            return Err(Error::Invalid("there must be hypotheses and references".to_owned()));
        }
        let hypotheses = document("hypotheses", &hypotheses);
        let references: Vec<_> =
            references.iter().map(|lines| document("references", lines)).collect();
        let tokenization = match tokenize {
            Some(name) => name.parse().map_err(|cause| Error::Invalid(format!("{cause}")))?,
            None => Tokenization::for_references(references.iter().flat_map(Document::iter)),
        };
        let settings = MetricSettings {
            preprocessing: Preprocessing { tokenization, lowercase },
            ..MetricSettings::default()
        };
        let metric = kind.build(settings, &references);
        hypotheses.check(&*metric, &references)?;
        let resampling = Resampling {
            intervals: false,
            test: PairedTest::Randomization,
            samples: None,
            seed: 1,
        };
        let figures = MetricScore::new(
            kind,
            &Scores::new(&*metric, &hypotheses, &references)?,
            None,
            resampling,
        )?;
        Ok((figures.score, figures.signature))
    })
}

fn metric_named(name: &str) -> Result<MetricKind> {
    MetricKind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name)).ok_or_else(
        || {
            Error::Invalid(format!(
                "the metrics are {}, and not {name:?}",
                MetricKind::ALL.map(MetricKind::name).join(", ")
            ))
        },
    )
}

/// `lines` as they would be read from a file.
fn document(name: &str, lines: &[String]) -> Document {
    let normalized: Vec<_> = lines.iter().map(|line| normalize_line(line).into_owned()).collect();
    let was_normalized =
        lines.iter().zip(&normalized).any(|(line, it)| hiero_io::trim_line_end_and_bom(line) != it);
    Document { name: name.to_owned(), lines: normalized, was_normalized, ..Document::default() }
}
