//! Aligning under a limit on memory: a corpus whose model would not fit is cut into equal runs of
//! lines, and each gets a model of its own. Runs keep a document's rare words together.
//!
//! The corpus and the limit alone decide the portions, so the thread count changes nothing.

use std::hash::BuildHasher;
use std::ops::Range;

use hiero_text::scratch::Scratch;
use hiero_text::{ParallelCorpus, Progress, Result, Shard};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::{Alignment, AlignmentModel};

/// For each running word: copies of it, its links, and for the HMM an entry of the lexicon, which
/// the first, random links come near to filling.
const HMM_WORD_BYTES: usize = 44;
const DIAGONAL_WORD_BYTES: usize = 32;
/// For each word of a vocabulary: its spelling, its row or column, and its fertilities.
const TYPE_BYTES: usize = 400;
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

/// An estimate, from above, of the memory that `model` takes for these `lines`.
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
    if model == AlignmentModel::Hmm {
        return types * TYPE_BYTES + words * HMM_WORD_BYTES;
    }
    let mut sample = FxHashSet::default();
    for (source, target) in lines.filter_map(|line| corpus.pair(line)) {
        for word in source {
            let hashes = target.iter().map(|other| FxBuildHasher.hash_one((word, other)));
            sample.extend(hashes.filter(|hash| hash.is_multiple_of(SAMPLE)));
        }
    }
    let cooccurrences = sample.len() * SAMPLE as usize;
    types * TYPE_BYTES + words * DIAGONAL_WORD_BYTES + cooccurrences * COOCCURRENCE_BYTES
}
