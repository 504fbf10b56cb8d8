//! Aligns a corpus under a limit on memory.
//!
//! If the model of the whole corpus would not fit, the corpus is split into *portions*: equal
//! ranges of consecutive lines, each of which gets a model of its own. Consecutive lines are used
//! because a rare word tends to recur within one document.
//!
//! The portions depend only on the corpus and the limit, so the thread count changes nothing.

use std::hash::BuildHasher;
use std::ops::Range;

use hiero_corpus::{ParallelCorpus, Shard};
use hiero_io::scratch::Scratch;
use hiero_io::{Progress, Result};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::aligner::AlignmentModel;
use crate::alignment::Alignment;
use crate::hmm;

/// The bytes that a copy of the text takes for each token, and for each word type.
const COPY_TOKEN_BYTES: usize = 4;
const COPY_TYPE_BYTES: usize = 80;
/// The diagonal model's bytes for each token: its occurrence record and its link.
const DIAGONAL_TOKEN_BYTES: usize = 24;
/// The diagonal model's bytes for each word type: its column, and each thread's count of it.
const DIAGONAL_TYPE_BYTES: usize = 240;
/// The diagonal model's bytes for each pair of co-occurring words: a count in each direction.
const COOCCURRENCE_BYTES: usize = 16;
/// Co-occurring pairs are counted on a sample: those whose hash is a multiple of this number.
const SAMPLING_INTERVAL: u64 = 256;
/// The units of progress that each portion contributes to the total.
const PROGRESS_PER_PORTION: u64 = 1000;

/// A corpus split into ranges of lines that are aligned independently.
pub struct Portions<'a> {
    corpus: &'a ParallelCorpus,
    count: usize,
}

impl<'a> Portions<'a> {
    /// Splits `corpus` into about the fewest portions for which training `model` fits within the
    /// memory limit of `scratch`, less what the corpus and its links take.
    pub fn new(
        corpus: &'a ParallelCorpus,
        model: AlignmentModel,
        scratch: &Scratch,
    ) -> Result<Self> {
        let resident = corpus.bytes_in_memory() + Alignment::expected_bytes(corpus);
        let mut portions = Self { corpus, count: 1 };
        let Some(room) = scratch.with_resident(resident, "the text and its links")?.room() else {
            return Ok(portions);
        };
        while let Some(largest) =
            portions.ranges().map(|lines| estimate_peak_bytes(corpus, lines, model)).max()
            && largest > room
            && portions.count < corpus.len()
        {
            // This assumes that a portion's memory is proportional to its lines. The loop checks
            // the result.
            portions.count = (portions.count * largest).div_ceil(room).min(corpus.len());
        }
        Ok(portions)
    }

    /// The number of portions. It is 1 if the whole corpus fits.
    pub fn count(&self) -> usize {
        self.count
    }

    fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        Shard::all(self.count).map(|shard| shard.range(self.corpus.len()))
    }

    /// Calls `align` on each portion in turn, and concatenates the results.
    pub fn align(
        &self,
        align: impl Fn(&ParallelCorpus, Progress) -> Alignment,
        progress: Progress,
    ) -> Alignment {
        if self.count == 1 {
            return align(self.corpus, progress);
        }
        let mut whole = Alignment::default();
        for (lines, portions_done) in self.ranges().zip(0..) {
            let progress = |done, total| {
                progress(
                    portions_done * PROGRESS_PER_PORTION + done * PROGRESS_PER_PORTION / total,
                    self.count as u64 * PROGRESS_PER_PORTION,
                )
            };
            let [source, target] =
                [self.corpus.source(), self.corpus.target()].map(|side| side.select(lines.clone()));
            // `ParallelCorpus::new` fails if every pair of the portion has an empty or overlong
            // side. The portion's lines then get no links.
            let links =
                ParallelCorpus::new(source, target).map(|portion| align(&portion, &progress));
            for line in 0..lines.len() {
                whole.push(links.iter().flat_map(|links| links.links(line)).copied());
            }
        }
        whole
    }
}

/// Estimates the peak memory of aligning these `lines` with `model`.
fn estimate_peak_bytes(
    corpus: &ParallelCorpus,
    lines: Range<usize>,
    model: AlignmentModel,
) -> usize {
    let (mut tokens, mut types) = (0, 0);
    for side in [corpus.source(), corpus.target()] {
        let mut is_seen = vec![false; side.vocabulary().len()];
        for sentence in lines.clone().map(|line| side.sentence(line)) {
            tokens += sentence.len() + 1;
            sentence.iter().for_each(|word| is_seen[word.index()] = true);
        }
        types += is_seen.iter().filter(|&&is_seen| is_seen).count();
    }
    // The caller may align a preprocessed copy of the text, and a portion is a further copy.
    let copies = if lines.len() == corpus.len() { 1 } else { 2 };
    let text = copies * (tokens * COPY_TOKEN_BYTES + types * COPY_TYPE_BYTES);
    text + match model {
        AlignmentModel::Hmm => hmm::training_bytes(corpus, lines, tokens, types),
        AlignmentModel::Diagonal => {
            types * DIAGONAL_TYPE_BYTES
                + tokens * DIAGONAL_TOKEN_BYTES
                + estimate_cooccurrences(corpus, lines) * COOCCURRENCE_BYTES
        }
    }
}

/// Estimates the number of distinct pairs of a source and a target word that share one of `lines`.
fn estimate_cooccurrences(corpus: &ParallelCorpus, lines: Range<usize>) -> usize {
    let mut sample = FxHashSet::default();
    for (source, target) in lines.filter_map(|line| corpus.pair(line)) {
        for word in source {
            let hashes = target.iter().map(|other| FxBuildHasher.hash_one((word, other)));
            sample.extend(hashes.filter(|hash| hash.is_multiple_of(SAMPLING_INTERVAL)));
        }
    }
    sample.len() * SAMPLING_INTERVAL as usize
}
