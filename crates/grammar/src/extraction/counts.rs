//! The counting pass: the links, rules and orientations of a range of lines of an aligned corpus.
//!
//! The counts of disjoint ranges add up to the counts of their union, which sharding relies on.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use hiero_align::Alignment;
use hiero_corpus::checks::pair_fingerprints;
use hiero_corpus::{ParallelCorpus, StoredVocabulary, check_line_counts};
use hiero_io::scratch::Scratch;
use hiero_io::{Progress, Result};
use rayon::prelude::*;

use super::run::Run;
use super::run_builder::RunBuilder;
use crate::boundaries::AtomicBoundaryTable;
use crate::enumeration::enumerate_rules;
use crate::lexicon::{BYTES_PER_WORD_PAIR, LinkCounts, count_links};
use crate::orientation::BoundaryCounts;
use crate::per_side::PerSide;
use crate::settings::ExtractSettings;

const LINES_PER_BLOCK: usize = 2000;

pub(super) struct Counts {
    pub settings: ExtractSettings,
    /// The number of word alignments of the corpus. Each sentence pair is counted once under each.
    pub alignment_count: usize,
    /// The vocabularies of the whole corpus, so that word ids agree between shards.
    pub vocabularies: PerSide<StoredVocabulary>,
    pub links: LinkCounts,
    /// For each source word by its id, the orientations of the phrases that had it at or beside an
    /// edge.
    pub boundaries: Vec<BoundaryCounts>,
    /// The rules' counts, as sorted lists. A rule may be in several of them.
    pub runs: Vec<Run>,
    /// The hashes of the sentence pairs that were counted.
    pub pair_fingerprints: Vec<u64>,
}

/// The memory for the boundary counts and the lexical tables, which cannot spill to disk. The
/// boundary counts are budgeted twice, for their atomic form and their plain one.
pub(super) fn table_bytes(source_words: usize, linked_word_pairs: usize) -> usize {
    2 * source_words * size_of::<BoundaryCounts>() + linked_word_pairs * BYTES_PER_WORD_PAIR
}

/// Estimates the memory that extraction from `corpus` cannot spill to disk, beyond the corpus and
/// its alignments. It needs only the vocabularies, so it can be called before the corpus is
/// aligned.
pub fn expected_table_bytes(corpus: &ParallelCorpus) -> usize {
    const LINKED_PAIRS_PER_WORD: usize = 5;
    let [source_words, target_words] =
        [corpus.source(), corpus.target()].map(|side| side.vocabulary().len());
    table_bytes(source_words, LINKED_PAIRS_PER_WORD * (source_words + target_words))
}

impl Counts {
    /// Counts these `lines` of `corpus`. Also returns the scratch space that remains when the
    /// corpus, its alignments and the tables of [`table_bytes`] are subtracted from the limit on
    /// memory.
    pub fn new(
        corpus: &ParallelCorpus,
        alignments: &[Alignment],
        lines: Range<usize>,
        settings: ExtractSettings,
        scratch: &Scratch,
        progress: Progress,
    ) -> Result<(Self, Scratch)> {
        for alignment in alignments {
            check_line_counts(
                (corpus.source().name(), corpus.len()),
                ("its alignment", alignment.len()),
            )?;
        }
        let [source, target] = [corpus.source(), corpus.target()].map(|side| side.vocabulary());
        let links = scratch.install(|| Ok(count_links(corpus, alignments, lines.clone())))?;
        let resident = corpus.bytes_in_memory()
            + alignments.iter().map(Alignment::bytes_in_memory).sum::<usize>()
            + table_bytes(source.len(), links.len());
        let scratch = scratch.with_resident(resident, "the corpus and its lexical tables")?;

        let boundaries = AtomicBoundaryTable::new(source.len());
        let (block_count, blocks_done) = (lines.len().div_ceil(LINES_PER_BLOCK), AtomicU64::new(0));
        let count_block = |block: usize| {
            let mut builder = RunBuilder::new(&scratch);
            let block_lines = lines.clone().skip(block * LINES_PER_BLOCK).take(LINES_PER_BLOCK);
            boundaries.count(corpus, alignments, block_lines, |pair, words| {
                enumerate_rules(pair, words, settings.max_gaps, &mut builder)
            });
            progress(blocks_done.fetch_add(1, Ordering::Relaxed) + 1, block_count as u64);
            builder.finish()
        };
        let runs_by_block: Vec<Vec<Run>> =
            scratch.install(|| (0..block_count).into_par_iter().map(count_block).collect())?;
        let counted_pairs = pair_fingerprints(corpus.source(), corpus.target())
            .filter(|&(line, _)| lines.contains(&line) && corpus.pair(line).is_some());
        let counts = Self {
            pair_fingerprints: counted_pairs.map(|(_, fingerprint)| fingerprint).collect(),
            settings,
            alignment_count: alignments.len(),
            vocabularies: PerSide { source: source.to_stored()?, target: target.to_stored()? },
            links,
            boundaries: boundaries.into_counts(),
            runs: runs_by_block.into_iter().flatten().collect(),
        };
        Ok((counts, scratch))
    }
}
