//! Aligning under a limit on memory: a corpus whose model would not fit is cut into equal runs of
//! lines, and each gets a model of its own. Runs keep a document's rare words together.
//!
//! The corpus and the limit alone decide the portions, so the thread count changes nothing.

use std::hash::BuildHasher;
use std::ops::Range;

use hiero_corpus::{ParallelCorpus, Shard};
use hiero_io::scratch::Scratch;
use hiero_io::{Progress, Result};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::{Alignment, AlignmentModel, hmm};

/// A copy of the text takes so much for each running word, and for each distinct one.
const COPY_WORD_BYTES: usize = 4;
const COPY_TYPE_BYTES: usize = 80;
/// For each running word in the diagonal model: where it occurs, and its link.
const DIAGONAL_WORD_BYTES: usize = 24;
/// For each distinct word in the diagonal model: its column, and each thread's count of it.
const DIAGONAL_TYPE_BYTES: usize = 240;
/// The diagonal model's counts, in both directions, for two words that occur together.
const COOCCURRENCE_BYTES: usize = 16;
/// Those are estimated from one in so many, chosen by their hash.
const SAMPLE: u64 = 256;
/// The steps of progress that a portion reports.
const STEPS: u64 = 1000;

/// A corpus cut into the portions that are aligned apart.
pub struct Portions<'a> {
    corpus: &'a ParallelCorpus,
    count: usize,
}

impl<'a> Portions<'a> {
    /// About the fewest on which `model` can be trained in the room that `scratch` has beside the
    /// corpus and its links.
    pub fn new(
        corpus: &'a ParallelCorpus,
        model: AlignmentModel,
        scratch: &Scratch,
    ) -> Result<Self> {
        let resident = corpus.bytes_in_memory() + Alignment::expected_bytes(corpus);
        let mut portions = Self { corpus, count: 1 };
        let Some(room) = scratch.beside(resident, "the text and its links")?.room() else {
            return Ok(portions);
        };
        while let Some(most) = portions.ranges().map(|lines| bytes(corpus, lines, model)).max()
            && most > room
            && portions.count < corpus.len()
        {
            portions.count = (portions.count * most).div_ceil(room).min(corpus.len());
        }
        Ok(portions)
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.count
    }

    fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        Shard::all(self.count).map(|shard| shard.range(self.corpus.len()))
    }

    /// The links that `align` gives each portion, joined.
    pub fn align(
        &self,
        align: impl Fn(&ParallelCorpus, Progress) -> Alignment,
        progress: Progress,
    ) -> Alignment {
        if self.count == 1 {
            return align(self.corpus, progress);
        }
        let mut whole = Alignment::default();
        for (lines, before) in self.ranges().zip(0..) {
            let progress = |done, total| {
                progress(before * STEPS + done * STEPS / total, self.count as u64 * STEPS)
            };
            let [source, target] =
                [self.corpus.source(), self.corpus.target()].map(|side| side.select(lines.clone()));
            // A portion may have only pairs that training skips.
            let links =
                ParallelCorpus::new(source, target).map(|portion| align(&portion, &progress));
            for line in 0..lines.len() {
                whole.push(links.iter().flat_map(|links| links.links(line)).copied());
            }
        }
        whole
    }
}

/// An estimate of the most memory that aligning these `lines` with `model` takes.
fn bytes(corpus: &ParallelCorpus, lines: Range<usize>, model: AlignmentModel) -> usize {
    let (mut words, mut types) = (0, 0);
    for side in [corpus.source(), corpus.target()] {
        let mut is_seen = vec![false; side.vocabulary().len()];
        for sentence in lines.clone().map(|line| side.sentence(line)) {
            words += sentence.len() + 1;
            sentence.iter().for_each(|word| is_seen[word.index()] = true);
        }
        types += is_seen.iter().filter(|&&is_seen| is_seen).count();
    }
    // The caller may align a respelt copy, and a portion is a copy itself.
    let copies = if lines.len() == corpus.len() { 1 } else { 2 };
    let text = copies * (words * COPY_WORD_BYTES + types * COPY_TYPE_BYTES);
    text + match model {
        AlignmentModel::Hmm => hmm::training_bytes(corpus, lines, words, types),
        AlignmentModel::Diagonal => {
            types * DIAGONAL_TYPE_BYTES
                + words * DIAGONAL_WORD_BYTES
                + cooccurrences(corpus, lines) * COOCCURRENCE_BYTES
        }
    }
}

/// About how many different pairs of words occur together in these `lines`.
fn cooccurrences(corpus: &ParallelCorpus, lines: Range<usize>) -> usize {
    let mut sample = FxHashSet::default();
    for (source, target) in lines.filter_map(|line| corpus.pair(line)) {
        for word in source {
            let hashes = target.iter().map(|other| FxBuildHasher.hash_one((word, other)));
            sample.extend(hashes.filter(|hash| hash.is_multiple_of(SAMPLE)));
        }
    }
    sample.len() * SAMPLE as usize
}
