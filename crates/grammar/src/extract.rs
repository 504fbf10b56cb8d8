//! From an aligned corpus to a stored grammar, on all threads. The bytes written depend on the
//! input alone, and not on the threads, the memory or the shards.

use std::io::{self, Write};

use hiero_align::Alignment;
use hiero_corpus::{ParallelCorpus, StoredVocabulary};
use hiero_io::scratch::Scratch;
use hiero_io::store::Store;
use hiero_io::{Error, Progress, Result};
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::MAX_GAPS;
use crate::counts::Counts;
use crate::key::{self, Fields};
use crate::lexicon::Lexicon;
use crate::merge::{Links, merge};
use crate::orientation::BoundaryCounts;
use crate::runs::{Record, Run};
use crate::score::{Scorer, extracted_features};
use crate::totals::TargetTotals;
use crate::writer::{Blocks, GrammarWriter};

/// Progress is in thousandths, of which counting takes this many and scoring the rest.
const COUNTING_SHARE: u64 = 400;

/// What rules to extract. Those left out still count in the probabilities of the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ExtractSettings {
    /// The most gaps in a rule: 0 gives a phrase table.
    pub max_gaps: usize,
    /// The fewest occurrences, over all alignments, of a rule with gaps that is kept.
    pub min_gapped_count: usize,
    /// The same for any rule but those of a single source word, so that no word becomes unknown.
    pub min_count: usize,
}

impl Default for ExtractSettings {
    fn default() -> Self {
        Self { max_gaps: MAX_GAPS, min_gapped_count: 1, min_count: 1 }
    }
}

impl ExtractSettings {
    pub(crate) fn keeps(&self, fields: &Fields, rule: &Record) -> bool {
        let occurs = |least: usize| rule.orientations.total() >= least as u64;
        (occurs(self.min_gapped_count) || !fields.has_gaps())
            && (occurs(self.min_count) || key::symbols(fields.source).count() == 1)
    }
}

/// The counted rules of a corpus, ready to be scored and written.
pub struct Extraction<'a> {
    words: [StoredVocabulary; 2],
    boundaries: Vec<BoundaryCounts>,
    parts: Vec<Run>,
    pairs: Vec<u64>,
    /// The files that the counts are read from, which must not change until the grammar is written.
    sources: Vec<Store>,
    scorer: Scorer,
    scratch: Scratch,
    progress: Progress<'a>,
}

/// Counts the rules of `corpus` under each of its `alignments`, and pools them.
pub fn extract<'a>(
    corpus: &ParallelCorpus,
    alignments: &[Alignment],
    settings: ExtractSettings,
    scratch: &Scratch,
    progress: Progress<'a>,
) -> Result<Extraction<'a>> {
    let counting = |done, all| progress(done * COUNTING_SHARE / all, 1000);
    let (counts, scratch) =
        Counts::new((corpus, alignments), 0..corpus.len(), settings, scratch, &counting)?;
    Extraction::new(counts, scratch, progress)
}

impl<'a> Extraction<'a> {
    pub(crate) fn new(counts: Counts, scratch: Scratch, progress: Progress<'a>) -> Result<Self> {
        let Counts { settings, alignments, words, links, boundaries, runs, mut pairs } = counts;
        pairs.sort_unstable();
        pairs.dedup();
        let lexicon = Lexicon::estimate(links, words.each_ref().map(StoredVocabulary::len));
        let parts = scratch.install(|| merge(runs, Links::Commonest, &scratch))?;
        if parts.is_empty() {
            let message = "no rule could be extracted: the alignment has no links, or none that a phrase can hold";
            return Err(Error::Invalid(message.to_owned()));
        }
        let targets = scratch.install(|| TargetTotals::new(&parts, &scratch))?;
        let scorer = Scorer { lexicon, targets, alignments, settings };
        Ok(Self { words, boundaries, parts, pairs, sources: Vec::new(), scorer, scratch, progress })
    }

    pub(crate) fn read_from(self, sources: Vec<Store>) -> Self {
        Self { sources, ..self }
    }

    /// Scores the rules and writes the file that [`Grammar::open`](crate::Grammar::open) reads.
    /// Returns the number of rules in it.
    pub fn write(self, out: &mut (dyn Write + Send)) -> io::Result<u64> {
        let Self { words, boundaries, parts, pairs, sources, scorer, scratch, progress } = self;
        let mut writer =
            GrammarWriter::new(out, &words, &scorer.lexicon.entries(), &boundaries, &scratch)?;
        let (total, mut parts) = (parts.len() as u64, parts.into_iter().enumerate());
        let mut write_all = || {
            // The index is built in order on one thread, while the others score the next batch.
            let mut scored: Vec<Blocks> = Vec::new();
            while parts.len() > 0 || !scored.is_empty() {
                let batch = parts.by_ref().take(2 * rayon::current_num_threads()).collect_vec();
                let score = |(number, part)| scorer.score(number, &part);
                let (written, next) = rayon::join(
                    || scored.into_iter().try_for_each(|blocks| writer.append(&blocks)),
                    || batch.into_par_iter().map(score).collect::<Result<_>>(),
                );
                written?;
                scored = next?;
                let done = total - parts.len() as u64;
                progress(COUNTING_SHARE + (1000 - COUNTING_SHARE) * done / total, 1000);
            }
            io::Result::Ok(())
        };
        scratch.install(|| Ok(write_all()))??;
        sources.iter().try_for_each(Store::check_unchanged)?;
        writer.pairs = pairs;
        writer.finish(extracted_features().map(|feature| feature.0.to_owned()).collect(), None)
    }
}
