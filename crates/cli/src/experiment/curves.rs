//! Reads a Transformer's training log into the curves that the report plots.
//!
//! A *context distance* measures how much the output of the decoder's attention depends on the
//! source language: see [`hiero_neural::analysis::context_distances`].

use std::collections::BTreeMap;
use std::path::Path;

use hiero_io::{LineReader, Result};
use hiero_report::{ContextDistances, Curves, Series};
use serde::Deserialize;

/// A line of the log. A training entry has `loss`, and a validation entry has the other fields.
#[derive(Deserialize)]
struct Entry {
    step: u64,
    loss: Option<f64>,
    dev_loss: Option<f64>,
    #[serde(default)]
    dev_bleu: BTreeMap<String, f64>,
    #[serde(default)]
    context_distances: BTreeMap<String, f64>,
}

/// Returns the curves in `log`, and the context distances at the validation with the best BLEU,
/// whose weights the model kept.
pub(super) fn read(model: &str, log: &Path) -> Result<(Curves, Option<ContextDistances>)> {
    let (mut reader, mut entries) = (LineReader::open(log)?, Vec::<Entry>::new());
    while let Some(line) = reader.next_line()? {
        entries.push(serde_json::from_str(line).map_err(|cause| reader.error(cause))?);
    }
    let points = |value: &dyn Fn(&Entry) -> Option<f64>| {
        entries.iter().filter_map(|entry| Some((entry.step, value(entry)?))).collect()
    };
    let total = |entry: &Entry| entry.dev_bleu.values().sum::<f64>();
    let validations = entries.iter().filter(|entry| entry.dev_loss.is_some());
    let best = validations.max_by(|a, b| total(a).total_cmp(&total(b)));
    let series = |values: fn(&Entry) -> &BTreeMap<String, f64>| {
        let one = |name: &String| Series {
            name: name.clone(),
            points: points(&|entry| values(entry).get(name).copied()),
        };
        best.into_iter().flat_map(|best| values(best).keys()).map(one).collect()
    };
    let curves = Curves {
        model: model.to_owned(),
        training_loss: points(&|entry| entry.loss),
        dev_loss: points(&|entry| entry.dev_loss),
        dev_bleu: series(|entry| &entry.dev_bleu),
        context_distances: series(|entry| &entry.context_distances),
    };
    let distances =
        best.filter(|best| !best.context_distances.is_empty()).map(|best| ContextDistances {
            model: model.to_owned(),
            values: best.context_distances.clone().into_iter().collect(),
        });
    Ok((curves, distances))
}
