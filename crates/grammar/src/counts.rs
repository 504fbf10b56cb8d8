//! All that is counted in an aligned corpus, or in a range of its lines. Counts of ranges add up.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use hiero_align::Alignment;
use hiero_corpus::checks::pair_fingerprints;
use hiero_corpus::{ParallelCorpus, StoredVocabulary, check_line_counts};
use hiero_io::scratch::Scratch;
use hiero_io::{Progress, Result};
use rayon::prelude::*;

use crate::ExtractSettings;
use crate::enumerate::AlignedPair;
use crate::lexicon::{BYTES_PER_PAIR, LinkCounts, count_links};
use crate::orientation::{BoundaryCounts, BoundaryTable};
use crate::runs::{Run, RunBuilder};

const LINES_PER_TASK: usize = 2000;

pub(crate) struct Counts {
    pub settings: ExtractSettings,
    /// The number of alignments pooled, and so how often a rule of one sentence pair is counted.
    pub alignments: usize,
    /// The source and the target words of the whole corpus.
    pub words: [StoredVocabulary; 2],
    pub links: LinkCounts,
    pub boundaries: Vec<BoundaryCounts>,
    pub runs: Vec<Run>,
    /// The fingerprints of the sentence pairs counted.
    pub pairs: Vec<u64>,
}

/// The memory for the tables about so many words and linked pairs of words.
pub(crate) fn table_bytes(source_words: usize, links: &LinkCounts) -> usize {
    2 * source_words * size_of::<BoundaryCounts>() + links.len() * BYTES_PER_PAIR
}

/// About how much memory extraction from `corpus` holds for its tables, before the links are known.
pub fn expected_table_bytes(corpus: &ParallelCorpus) -> usize {
    const LINKED_WORDS_PER_WORD: usize = 5;
    let [source, target] = [corpus.source(), corpus.target()].map(|side| side.vocabulary().len());
    2 * source * size_of::<BoundaryCounts>()
        + LINKED_WORDS_PER_WORD * (source + target) * BYTES_PER_PAIR
}

impl Counts {
    /// Counts the `lines` of `corpus`. Also returns the room that is left beside it and the tables.
    pub fn new(
        (corpus, alignments): (&ParallelCorpus, &[Alignment]),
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
            + table_bytes(source.len(), &links);
        let scratch = scratch.beside(resident, "the corpus and its lexical tables")?;

        let boundaries = BoundaryTable::new(source.len());
        let (tasks, done) = (lines.len().div_ceil(LINES_PER_TASK), AtomicU64::new(0));
        let count_task = |task: usize| {
            let mut builder = RunBuilder::new(&scratch);
            for line in lines.clone().skip(task * LINES_PER_TASK).take(LINES_PER_TASK) {
                let Some((source, target)) = corpus.pair(line) else { continue };
                for alignment in alignments {
                    let counts = AlignedPair::new(source, target, alignment.links(line))
                        .extract(settings.max_gaps, &mut builder);
                    let words = source.iter().zip(&counts);
                    words.for_each(|(&word, counts)| boundaries.add(word, counts));
                }
            }
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, tasks as u64);
            builder.finish()
        };
        let runs: Vec<Vec<Run>> =
            scratch.install(|| (0..tasks).into_par_iter().map(count_task).collect())?;
        let pairs = pair_fingerprints(corpus.source(), corpus.target())
            .filter(|&(line, _)| lines.contains(&line) && corpus.pair(line).is_some());
        let counts = Self {
            pairs: pairs.map(|(_, fingerprint)| fingerprint).collect(),
            settings,
            alignments: alignments.len(),
            words: [source.to_stored()?, target.to_stored()?],
            links,
            boundaries: boundaries.finish(),
            runs: runs.into_iter().flatten().collect(),
        };
        Ok((counts, scratch))
    }
}
