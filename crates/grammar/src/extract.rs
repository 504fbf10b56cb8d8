//! From an aligned corpus to a stored grammar, on all threads. The bytes written depend on the
//! input alone.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};

use hiero_align::Alignment;
use hiero_text::{Error, ParallelCorpus, Progress, Result, check_line_counts};
use rayon::prelude::*;

use crate::MAX_GAPS;
use crate::enumerate::AlignedPair;
use crate::key::Fields;
use crate::lexicon::Lexicon;
use crate::merge::merge;
use crate::orientation::{BoundaryCounts, BoundaryTable};
use crate::runs::{Record, Run, RunBuilder};
use crate::score::{Scorer, feature_names};
use crate::store::GrammarWriter;

const LINES_PER_TASK: usize = 2000;
/// Progress is in thousandths, of which counting takes this many and scoring the rest.
const COUNTING_SHARE: u64 = 400;

/// What rules to extract.
#[derive(Clone, Copy, Debug, Hash)]
pub struct ExtractSettings {
    /// The most gaps in a rule: 0 gives a phrase table.
    pub max_gaps: usize,
    /// The fewest occurrences, over all alignments, of a rule with gaps that is kept. Those left
    /// out still count in the probabilities of the others.
    pub min_gapped_count: usize,
}

impl Default for ExtractSettings {
    fn default() -> Self {
        Self { max_gaps: MAX_GAPS, min_gapped_count: 1 }
    }
}

impl ExtractSettings {
    pub(crate) fn keeps(&self, rule: &Record) -> bool {
        rule.orientations.total() >= self.min_gapped_count as u64
            || !Fields::of(rule.key).has_gaps()
    }
}

/// The counted rules of a corpus, ready to be scored and written.
pub struct Extraction<'a> {
    corpus: &'a ParallelCorpus,
    alignments: &'a [Alignment],
    settings: ExtractSettings,
    parts: Vec<Run>,
    boundaries: Vec<BoundaryCounts>,
    progress: Progress<'a>,
}

/// Counts the rules of `corpus` under each of its `alignments`, and pools them.
pub fn extract<'a>(
    corpus: &'a ParallelCorpus,
    alignments: &'a [Alignment],
    settings: ExtractSettings,
    progress: Progress<'a>,
) -> Result<Extraction<'a>> {
    for alignment in alignments {
        check_line_counts(
            (corpus.source().name(), corpus.len()),
            ("its alignment", alignment.len()),
        )?;
    }
    let boundaries = BoundaryTable::new(corpus.source().vocabulary().len());
    let tasks = corpus.len().div_ceil(LINES_PER_TASK);
    let done = AtomicU64::new(0);
    let count_task = |task: usize| {
        let mut builder = RunBuilder::default();
        for line in task * LINES_PER_TASK..corpus.len().min((task + 1) * LINES_PER_TASK) {
            let Some((source, target)) = corpus.pair(line) else { continue };
            for alignment in alignments {
                let counts = AlignedPair::new(source, target, alignment.links(line))
                    .extract(settings.max_gaps, &mut builder);
                source.iter().zip(&counts).for_each(|(&word, counts)| boundaries.add(word, counts));
            }
        }
        progress((done.fetch_add(1, Ordering::Relaxed) + 1) * COUNTING_SHARE / tasks as u64, 1000);
        builder.finish()
    };
    let runs: Vec<Run> = (0..tasks).into_par_iter().flat_map_iter(count_task).collect();
    let parts = merge(&runs);
    if parts.is_empty() {
        let message = "no rule could be extracted: the alignment has no links, or none that a phrase can hold";
        return Err(Error::Invalid(message.to_owned()));
    }
    Ok(Extraction {
        corpus,
        alignments,
        settings,
        parts,
        boundaries: boundaries.finish(),
        progress,
    })
}

impl Extraction<'_> {
    /// The number of distinct rules that are kept.
    pub fn rule_count(&self) -> u64 {
        self.parts
            .par_iter()
            .map(|part| part.iter().filter(|rule| self.settings.keeps(rule)).count() as u64)
            .sum()
    }

    /// Scores the rules and writes the file that [`Grammar::open`](crate::Grammar::open) reads.
    pub fn write(&self, out: &mut (dyn Write + Send)) -> io::Result<()> {
        let lexicon = Lexicon::estimate(self.corpus, self.alignments);
        let scorer = Scorer::new(&self.parts, &lexicon, self.alignments.len());
        let mut writer =
            GrammarWriter::new(out, self.corpus, &lexicon.entries(), &self.boundaries)?;
        // The index is built in order on one thread, while the others score the next batch.
        let batches = self.parts.chunks(4 * rayon::current_num_threads());
        let batch_count = batches.len() as u64;
        let mut scored = Vec::new();
        for (batch, done) in batches.chain([&[][..]]).zip(0..) {
            let (written, next) = rayon::join(
                || scored.iter().try_for_each(|blocks| writer.append(blocks)),
                || batch.par_iter().map(|part| scorer.score(part, self.settings)).collect(),
            );
            written?;
            scored = next;
            (self.progress)(COUNTING_SHARE + (1000 - COUNTING_SHARE) * done / batch_count, 1000);
        }
        writer.finish(feature_names(), self.rule_count())
    }
}
