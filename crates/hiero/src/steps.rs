//! What `hiero train` and the step commands do alike, warnings included.

use std::path::PathBuf;

use hiero_align::Alignment;
use hiero_lm::LanguageModel;
use hiero_text::{Corpus, LineReader, ParallelCorpus, Result};
use itertools::Itertools;

use crate::Event;
use crate::event::{Observer, progress};

pub(crate) const DEFAULT_SEED: u64 = 1;
pub(crate) const DEFAULT_ORDER: usize = 5;
pub(crate) const DEFAULT_CLASSES: usize = 100;
pub(crate) const CLASS_ORDER: usize = 7;
pub(crate) const DEFAULT_VIEWS: usize = 3;

pub(crate) fn warn_of_skipped(corpus: &ParallelCorpus, observer: Observer) {
    if let Some(skipped) = corpus.skipped() {
        observer(Event::Warning(&skipped.to_string()));
    }
}

pub(crate) fn read_alignments(
    paths: &[PathBuf],
    corpus: &ParallelCorpus,
) -> Result<Vec<Alignment>> {
    paths.iter().map(|path| Alignment::read(&mut LineReader::open(path)?, corpus)).collect()
}

/// An LM over this many word classes, or over the words themselves for 0.
pub(crate) fn estimate_lm(
    text: &Corpus,
    order: usize,
    classes: usize,
    observer: Observer,
) -> Result<LanguageModel> {
    if classes > 0 {
        // Every class is frequent, so the lower orders always take the fallback discounts.
        return Ok(LanguageModel::estimate_over_classes(
            text,
            classes,
            order,
            &progress(observer),
        )?
        .model);
    }
    let estimate = LanguageModel::estimate(text, order, &progress(observer))?;
    if !estimate.fallback_orders.is_empty() {
        observer(Event::Warning(&format!(
            "{} is too small or too repetitive to estimate discounts for order {}; the LM uses fallback discounts there",
            text.name(),
            estimate.fallback_orders.iter().join(", ")
        )));
    }
    Ok(estimate.model)
}
