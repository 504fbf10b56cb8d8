//! Drives an extraction: [`extract`] counts and merges the rules, and [`Extraction::write`] scores
//! them as it writes the table.

use std::io::{self, Write};

use hiero_align::Alignment;
use hiero_corpus::{ParallelCorpus, StoredVocabulary};
use hiero_io::scratch::Scratch;
use hiero_io::store::Store;
use hiero_io::{Error, Progress, Result};
use itertools::Itertools;
use rayon::prelude::*;

use super::counts::Counts;
use super::merge::{LinkSets, merge};
use super::run::Run;
use super::scoring::Scorer;
use super::target_totals::TargetTotals;
use crate::features::extracted_features;
use crate::lexicon::Lexicon;
use crate::orientation::BoundaryCounts;
use crate::per_side::PerSide;
use crate::settings::ExtractSettings;
use crate::table::{EncodedRules, GrammarMetadata, GrammarWriter, KeyOrder};

/// Progress is reported on one scale, of which counting takes the first share and scoring the rest.
const TOTAL_PROGRESS: u64 = 1000;
const COUNTING_PROGRESS: u64 = 400;
const SCORING_PROGRESS: u64 = TOTAL_PROGRESS - COUNTING_PROGRESS;

pub(crate) const NO_RULES: &str =
    "no rule could be extracted: the alignment has no links, or none that a phrase can hold";

/// The counted rules of a corpus, ready to be scored and written.
pub struct Extraction<'a> {
    vocabularies: PerSide<StoredVocabulary>,
    /// For each source word, the orientations of the phrases that had it at or beside an edge.
    boundaries: Vec<BoundaryCounts>,
    /// The counts of all rules, sorted by source side and cut between sides into partitions.
    partitions: Vec<Run>,
    /// The sorted hashes of the sentence pairs that were counted.
    pair_fingerprints: Vec<u64>,
    /// If the corpus was counted in shards, the files of their counts. They must not change until
    /// the table is written.
    part_files: Vec<Store>,
    scorer: Scorer,
    scratch: Scratch,
    progress: Progress<'a>,
}

/// Counts the rules of `corpus` under each of its word `alignments`, and adds up the counts.
pub fn extract<'a>(
    corpus: &ParallelCorpus,
    alignments: &[Alignment],
    settings: ExtractSettings,
    scratch: &Scratch,
    progress: Progress<'a>,
) -> Result<Extraction<'a>> {
    let counting_progress =
        |done, total| progress(done * COUNTING_PROGRESS / total, TOTAL_PROGRESS);
    let (counts, scratch) =
        Counts::new(corpus, alignments, 0..corpus.len(), settings, scratch, &counting_progress)?;
    Extraction::new(counts, Vec::new(), scratch, progress)
}

impl<'a> Extraction<'a> {
    /// Merges the runs of `counts`, and computes the statistics that scoring needs.
    pub(super) fn new(
        counts: Counts,
        part_files: Vec<Store>,
        scratch: Scratch,
        progress: Progress<'a>,
    ) -> Result<Self> {
        let Counts {
            settings,
            alignment_count,
            vocabularies,
            links,
            boundaries,
            runs,
            mut pair_fingerprints,
        } = counts;
        pair_fingerprints.sort_unstable();
        pair_fingerprints.dedup();
        let lexicon = Lexicon::estimate(links, vocabularies.as_ref().map(StoredVocabulary::len));
        let partitions = scratch.install(|| merge(runs, LinkSets::KeepMostFrequent, &scratch))?;
        if partitions.is_empty() {
            return Err(Error::Invalid(NO_RULES.to_owned()));
        }
        let target_totals = scratch.install(|| TargetTotals::new(&partitions, &scratch))?;
        Ok(Self {
            vocabularies,
            boundaries,
            partitions,
            pair_fingerprints,
            part_files,
            scorer: Scorer { lexicon, target_totals, alignment_count, settings },
            scratch,
            progress,
        })
    }

    /// Scores the rules and writes the file that [`Grammar::open`](crate::Grammar::open) reads.
    /// Returns the number of rules in it.
    pub fn write(self, out: &mut (dyn Write + Send)) -> io::Result<u64> {
        let mut writer = GrammarWriter::new(
            out,
            self.vocabularies.as_ref(),
            &self.scorer.lexicon.entries(),
            &self.boundaries,
            KeyOrder::Sorted,
            &self.scratch,
        )?;
        self.scratch.install(|| {
            Ok(score_and_write(self.partitions, &self.scorer, &mut writer, self.progress))
        })??;
        self.part_files.iter().try_for_each(Store::check_unchanged)?;
        writer.finish(GrammarMetadata {
            feature_names: extracted_features().map(|(name, _)| name.to_owned()).collect(),
            weights: None,
            pair_fingerprints: &self.pair_fingerprints,
            word_counts: None,
            origin: None,
        })
    }
}

/// Scores the `partitions` in batches. The table's index of source sides must be built in order, so
/// one thread writes a batch while the others score the next.
fn score_and_write(
    partitions: Vec<Run>,
    scorer: &Scorer,
    writer: &mut GrammarWriter<impl Write + Send>,
    progress: Progress,
) -> io::Result<()> {
    let total = partitions.len() as u64;
    let mut remaining = partitions.into_iter().enumerate();
    let mut scored: Vec<EncodedRules> = Vec::new();
    while remaining.len() > 0 || !scored.is_empty() {
        let batch = remaining.by_ref().take(2 * rayon::current_num_threads()).collect_vec();
        let score = |(index, partition)| scorer.score(index, &partition);
        let (written, scored_next) = rayon::join(
            || scored.into_iter().try_for_each(|rules| writer.append(&rules)),
            || batch.into_par_iter().map(score).collect::<Result<_>>(),
        );
        written?;
        scored = scored_next?;
        let done = total - remaining.len() as u64;
        progress(COUNTING_PROGRESS + SCORING_PROGRESS * done / total, TOTAL_PROGRESS);
    }
    Ok(())
}
