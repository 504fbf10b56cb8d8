//! What `hiero train` and the step commands do alike, warnings included.

use std::path::PathBuf;

use hiero_align::{Alignment, AlignmentModel, Portions};
use hiero_lm::{Estimate, LmSettings};
use hiero_text::scratch::Scratch;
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

pub(crate) fn cut_for_aligning<'a>(
    corpus: &'a ParallelCorpus,
    model: AlignmentModel,
    scratch: &Scratch,
    observer: Observer,
) -> Result<Portions<'a>> {
    let portions = Portions::new(corpus, model, scratch)?;
    if portions.count() > 1 {
        observer(Event::Warning(&format!(
            "to keep to --memory, the corpus is aligned in {} portions, and rare words get worse links than in one",
            portions.count()
        )));
    }
    Ok(portions)
}

pub(crate) fn read_alignments(
    paths: &[PathBuf],
    corpus: &ParallelCorpus,
) -> Result<Vec<Alignment>> {
    paths.iter().map(|path| Alignment::read(&mut LineReader::open(path)?, corpus)).collect()
}

pub(crate) fn estimate_lm(
    text: &Corpus,
    settings: &LmSettings,
    scratch: &Scratch,
    observer: Observer,
) -> Result<Estimate> {
    let estimate = Estimate::new(text, settings, scratch, &progress(observer))?;
    // Every class is frequent, so the lower orders always take the fallback discounts.
    if settings.classes == 0 && !estimate.fallback_orders.is_empty() {
        observer(Event::Warning(&format!(
            "{} is too small or too repetitive to estimate discounts for order {}; the LM uses fallback discounts there",
            text.name(),
            estimate.fallback_orders.iter().join(", ")
        )));
    }
    Ok(estimate)
}
