//! Says, before the long work, about how much disk space a training run needs.

use std::path::Path;

use bytesize::ByteSize;

use crate::event::{Event, Observer};
use crate::train::budget::MemoryBudget;
use crate::train::machine::free_disk_bytes;
use crate::train::stages::read::TrainingData;
use crate::train::stages::rerank::fold_count;
use crate::train::training::Training;

/// These are bytes for each word of either side, and lie a little above what real corpora take. In a
/// small corpus, the LMs are not pruned and the table has more of the rules.
const INDEXED_MODEL: u64 = 36;
const SMALL_INDEXED_MODEL: u64 = 65;
const SMALL_CORPUS_WORDS: u64 = 4_000_000;
const MODEL_WITH_FULL_TABLE: u64 = 420;
/// The same for one alignment as text, and for the n-grams that spill while an LM is estimated.
const ALIGNMENT: u64 = 4;
const SPILLED_NGRAMS: u64 = 50;
/// The bytes of an LM for each word of monolingual text.
const MONOLINGUAL_LM: u64 = 30;

/// Notes the size of the model and the peak of the run, and warns if `directory` has less room.
pub(crate) fn announce_disk_space(
    training: &Training,
    data: &TrainingData,
    budget: &MemoryBudget,
    directory: &Path,
    observer: Observer,
) {
    let words = data.word_count() as u64;
    let monolingual = data.all_target.as_ref().map_or(0, |text| text.tokens().len() as u64);
    let model = MONOLINGUAL_LM * monolingual
        + match training.index {
            true => {
                (SMALL_INDEXED_MODEL * words.min(SMALL_CORPUS_WORDS)).max(INDEXED_MODEL * words)
            }
            false => MODEL_WITH_FULL_TABLE * words,
        };
    let folds = if training.rerank { fold_count(data.corpus.len(), budget.held_out) } else { 0 };
    let systems = 1 + folds as u64 + u64::from(!data.withheld.is_empty());
    let spilled = match (budget.is_limited(), training.index) {
        (false, _) => 0,
        (true, true) => SPILLED_NGRAMS * (words + 2 * monolingual),
        (true, false) => model,
    };
    let peak = systems * model + ALIGNMENT * training.views as u64 * words + spilled;
    let [model, peak] = [model, peak].map(ByteSize);
    observer(Event::Note(&format!(
        "disk: about {model} for the model, and up to {peak} while it is trained"
    )));
    if let Some(free) = free_disk_bytes(directory).map(ByteSize).filter(|&free| free < peak) {
        observer(Event::Warning(&format!(
            "training may need {peak} of disk space, and only {free} are free; if it fails for that, make room and run it again, and it resumes"
        )));
    }
}
