//! What `hiero train` and the step commands do alike, warnings included.

use std::path::PathBuf;

use hiero_align::Alignment;
use hiero_lm::LanguageModel;
use hiero_text::{Corpus, LineReader, ParallelCorpus, Result};
use itertools::Itertools;

use crate::Event;
use crate::event::{Observer, progress};

pub(crate) const DEFAULT_ORDER: usize = 5;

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

pub(crate) fn estimate_lm(
    text: &Corpus,
    order: usize,
    observer: Observer,
) -> Result<LanguageModel> {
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
