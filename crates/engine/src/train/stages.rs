//! What `hiero train` and the step commands do alike, warnings included.

use std::path::PathBuf;

use hiero_align::{Alignment, AlignmentModel, Portions};
use hiero_corpus::{Corpus, ParallelCorpus};
use hiero_io::scratch::Scratch;
use hiero_io::{LineReader, Result};
use hiero_lm::{Estimate, LmSettings};
use itertools::Itertools;

use crate::event::{Event, Observer, progress};

/// Warns of the pairs that have an empty or overlong side.
pub fn warn_of_skipped(corpus: &ParallelCorpus, observer: Observer) {
    if let Some(skipped) = corpus.skipped() {
        observer(Event::Warning(&skipped.to_string()));
    }
}

/// Cuts `corpus` into as many portions as the limit on memory needs, with a warning if that is several.
pub fn cut_for_aligning<'a>(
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

/// Reads files of word links for `corpus`.
pub fn read_alignments(paths: &[PathBuf], corpus: &ParallelCorpus) -> Result<Vec<Alignment>> {
    paths.iter().map(|path| Alignment::read(&mut LineReader::open(path)?, corpus)).collect()
}

/// Estimates an LM, with a warning if `text` gives no Kneser-Ney discounts.
pub fn estimate_lm(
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
