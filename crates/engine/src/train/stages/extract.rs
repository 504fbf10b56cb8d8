//! The `extract` stage: makes one grammar from the rules of all the alignments. It is an indexed
//! grammar, unless the settings ask for a full table.

use hiero_align::Alignment;
use hiero_corpus::ParallelCorpus;
use hiero_grammar::{ExtractSettings, IndexBuilder, IndexSettings, extract};
use hiero_io::{Result, write_file};

use crate::event::progress;
use crate::model::files::GRAMMAR;
use crate::train::components::{BuildContext, ComponentFile};
use crate::train::settings::TrainSettings;

pub(crate) fn extract_grammar(
    context: BuildContext,
    corpus: &ParallelCorpus,
    alignments: &[Alignment],
) -> Result<ComponentFile> {
    let TrainSettings { max_gaps, min_gapped_count, min_count, views, .. } =
        context.training.settings;
    // Each view is a differently preprocessed copy of the corpus, with an alignment of its own. A
    // rule with gaps (nonterminals) that only some views find, and in one sentence pair, adds to
    // the grammar's size and not to its quality.
    let default_gapped_count = if context.training.alignments.is_empty() { views } else { 1 };
    let min_gapped_count = min_gapped_count.unwrap_or(default_gapped_count);
    let settings = ExtractSettings { max_gaps, min_gapped_count, min_count };
    let index =
        context.training.index.then(|| IndexSettings::for_corpus(corpus.source().tokens().len()));
    let path = context.cached(GRAMMAR, (corpus, alignments, settings, index), |path| {
        let (scratch, progress) = (context.scratch, &progress(context.observer));
        if let Some(index) = index {
            let builder =
                IndexBuilder::new(corpus, alignments, (settings, index), scratch, progress)?;
            write_file(path, |out| builder.write(out).map(drop))
        } else {
            let extraction = extract(corpus, alignments, settings, scratch, progress)?;
            write_file(path, |out| extraction.write(out).map(drop))
        }
    })?;
    Ok(ComponentFile { name: GRAMMAR, path })
}
