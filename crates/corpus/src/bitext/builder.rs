//! Builds a parallel corpus from one file's pairs, a batch at a time.

use std::borrow::Cow;

use hiero_io::Result;
use rayon::prelude::*;

use crate::{Corpus, Outline, ParallelCorpus};

/// How many pairs a thread tokenizes at a time.
const BLOCK_PAIRS: usize = 1024;

/// The pairs of one file that have been read so far.
pub struct CorpusBuilder {
    sides: [Corpus; 2],
    /// The line of the file at which each pair begins.
    lines: Vec<usize>,
}

impl CorpusBuilder {
    /// An empty corpus of the file `name`.
    pub fn new(name: &str) -> Self {
        let side = |side| Corpus::new(&format!("the {side} side of {name}"));
        Self { sides: ["source", "target"].map(side), lines: Vec::new() }
    }

    /// Adds `pairs`, each with its line in the file, and applies `tokenize` to each sentence.
    pub fn extend<S: AsRef<str> + Sync>(
        &mut self,
        pairs: &[(usize, [S; 2])],
        tokenize: &(impl Fn(&str) -> Cow<str> + Sync),
    ) {
        self.lines.extend(pairs.iter().map(|(line, _)| line));
        for (index, side) in self.sides.iter_mut().enumerate() {
            let convert = |pairs: &[(usize, [S; 2])]| {
                Corpus::from_lines("", pairs.iter().map(|(_, pair)| tokenize(pair[index].as_ref())))
            };
            let blocks: Vec<_> = pairs.par_chunks(BLOCK_PAIRS).map(convert).collect();
            blocks.iter().for_each(|block| side.extend(block));
        }
    }

    /// The corpus, unless it has no pair that is fit for training.
    pub fn finish(self) -> Result<ParallelCorpus> {
        let outline = Outline::of_lines(self.lines);
        let [source, target] = self.sides.map(|side| side.with_outline(&outline));
        ParallelCorpus::new(source, target)
    }
}
