//! The `align` stage: makes one word alignment for each *view*, a copy of the corpus that is
//! preprocessed in one way, such as by cutting words to a prefix.

use std::path::{Path, PathBuf};

use hiero_align::{AlignSettings, Alignment, AlignmentModel, Portions};
use hiero_corpus::ParallelCorpus;
use hiero_io::scratch::Scratch;
use hiero_io::{LineReader, Progress, Result, write_file};

use crate::event::{Event, Observer, progress};
use crate::train::companions::Companions;
use crate::train::components::BuildContext;
use crate::train::views::VIEWS;

/// Aligns as many views of `corpus` as the settings ask for, each with a seed of its own. The
/// links of raw text are then mended.
pub(crate) fn align_views(
    context: BuildContext,
    corpus: &ParallelCorpus,
) -> Result<Vec<Alignment>> {
    let BuildContext { training, scratch, observer, .. } = context;
    let mut paths = Vec::new();
    for (index, view) in VIEWS.iter().take(training.views).enumerate() {
        let seed = training.seed.wrapping_add(index as u64);
        let progress = |done, total: u64| {
            progress(observer)(index as u64 * total + done, training.views as u64 * total)
        };
        let portions = cut_for_aligning(corpus, view.model(), scratch, observer)?;
        let settings = AlignSettings { seed, ..AlignSettings::default() };
        let align = |text: &_, progress: Progress| view.align(text, &settings, progress);
        let make = |path: &Path| {
            let alignment = scratch.install(|| Ok(portions.align(align, &progress)))?;
            write_file(path, |out| alignment.write(out))
        };
        let name = format!("view{}.align", index + 1);
        paths.push(context.cached(&name, (corpus, view, seed, portions.count()), make)?);
    }
    let mut alignments = read_alignments(&paths, corpus)?;
    if !training.pretokenized {
        let companions = Companions::new(corpus, &alignments[0]);
        alignments.iter_mut().for_each(|alignment| *alignment = companions.mend(alignment));
    }
    Ok(alignments)
}

/// Cuts `corpus` into *portions*, ranges of lines that can each be aligned within the limit on
/// memory. Warns if that takes more than one.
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

/// Reads a word alignment of `corpus` from each of `paths`.
pub fn read_alignments(paths: &[PathBuf], corpus: &ParallelCorpus) -> Result<Vec<Alignment>> {
    paths.iter().map(|path| Alignment::read(&mut LineReader::open(path)?, corpus)).collect()
}
