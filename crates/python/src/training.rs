//! `hiero.train` and `hiero.align`. They run in a child process, so that Ctrl-C can end them at once.

use std::path::PathBuf;

use hiero_align::AlignSettings;
use hiero_corpus::{Corpus, ParallelCorpus};
use hiero_engine::internal::{DevPaths, warn_of_skipped};
use hiero_engine::{Event, TrainSettings, Training};
use hiero_formats::Bitext;
use hiero_io::{Error, Result, normalize_line};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::errors::exception;
use crate::threads::new_pool;

/// The files of a training, from a dictionary.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Files {
    src: Option<PathBuf>,
    tgt: Option<PathBuf>,
    bitext: Option<PathBuf>,
    columns: Option<String>,
    dev_src: Option<PathBuf>,
    dev_ref: Vec<PathBuf>,
    mono: Vec<PathBuf>,
    align: Vec<PathBuf>,
    lm: Option<PathBuf>,
    nmt: Option<PathBuf>,
    out: PathBuf,
}

/// Runs `work` on `threads` threads, with an observer that calls `report(kind, text)`.
fn observed<T: Send>(
    py: Python,
    threads: usize,
    report: Py<PyAny>,
    work: impl FnOnce(&(dyn Fn(Event) + Sync)) -> Result<T> + Send,
) -> PyResult<T> {
    let observer = |event: Event| {
        let message = match event {
            Event::Step(name) => ("stage", name),
            Event::Note(text) => ("note", text),
            Event::Warning(text) => ("warning", text),
            _ => return,
        };
        // It fails only if the parent has gone, and the process then ends anyway.
        Python::attach(|py| report.call1(py, message).ok());
    };
    py.detach(|| new_pool(threads)?.install(|| work(&observer))).map_err(exception)
}

/// Trains a model. `settings` and the summary that is returned are JSON.
#[pyfunction]
pub(crate) fn train(
    py: Python,
    report: Py<PyAny>,
    files: Files,
    settings: &str,
    threads: usize,
) -> PyResult<String> {
    let text = match (files.src, files.tgt, files.bitext) {
        (Some(source), Some(target), None) => Bitext::TwoFiles(source, target),
        (None, None, Some(path)) => Bitext::OneFile { path, columns: None },
        _ => return Err(PyTypeError::new_err("give src and tgt, or else bitext")),
    };
    if files.dev_src.is_some() == files.dev_ref.is_empty() {
        return Err(PyTypeError::new_err("give both dev_src and dev_ref, or neither"));
    }
    let mut training = Training::from_text(
        text,
        files.dev_src.map(|source| DevPaths { source, references: files.dev_ref }),
    );
    training.columns =
        files.columns.map(|it| it.parse()).transpose().map_err(PyValueError::new_err)?;
    (training.monolingual, training.alignments) = (files.mono, files.align);
    (training.language_model, training.transformer) = (files.lm, files.nmt);
    training.settings = parse_settings(settings)?;
    let summary = observed(py, threads, report, |observer| training.run(&files.out, observer))?;
    Ok(serde_json::json!(summary).to_string())
}

fn parse_settings(json: &str) -> PyResult<TrainSettings> {
    use serde_json::{Map, Value, from_str, from_value, json};

    let settings: Map<String, Value> =
        from_str(json).map_err(|cause| PyValueError::new_err(cause.to_string()))?;
    // Each is first parsed alone, since serde's errors do not name the key.
    for (name, value) in &settings {
        let Err(cause) = from_value::<TrainSettings>(json!({name: value})) else { continue };
        let name = name.replace('-', "_");
        return Err(match cause.to_string().starts_with("unknown field") {
            true => {
                PyTypeError::new_err(format!("train() got an unexpected keyword argument '{name}'"))
            }
            false => PyValueError::new_err(format!("{name}: {cause}")),
        });
    }
    from_value(settings.into()).map_err(|cause| PyValueError::new_err(cause.to_string()))
}

/// The links of each pair, as (source, target) positions.
#[pyfunction]
pub(crate) fn align(
    py: Python,
    report: Py<PyAny>,
    sources: Vec<String>,
    targets: Vec<String>,
    seed: u64,
    threads: usize,
) -> PyResult<Vec<Vec<(u16, u16)>>> {
    observed(py, threads, report, |observer| {
        if sources.len() != targets.len() {
            return Err(Error::Invalid(format!(
                "there are {} sources, but {} targets",
                sources.len(),
                targets.len()
            )));
        } else if sources.is_empty() {
            return Ok(Vec::new());
        }
        let side = |name, lines: &[String]| {
            Corpus::from_lines(name, lines.iter().map(|line| normalize_line(line)))
        };
        let corpus = ParallelCorpus::new(side("sources", &sources), side("targets", &targets))?;
        warn_of_skipped(&corpus, observer);
        let alignment = hiero_align::align(
            &corpus,
            &AlignSettings { seed, ..AlignSettings::default() },
            &|_, _| {},
        );
        let links =
            |line| alignment.links(line).iter().map(|link| (link.source, link.target)).collect();
        Ok((0..sources.len())
            .map(|line| if line < corpus.len() { links(line) } else { Vec::new() })
            .collect())
    })
}
