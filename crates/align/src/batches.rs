//! Works on the pairs of a corpus in parallel, and hands on the results in the order of the lines.

use hiero_corpus::ParallelCorpus;
use rayon::prelude::*;

/// The lines worked on at a time, which bounds the results that wait to be taken.
const BATCH_LINES: usize = 1 << 13;

/// For each line, what `work` makes of it, or the default if training skips it. Each thread has a
/// scratch value `S` to work with.
pub(crate) fn map_pairs<S: Default, T: Default + Send>(
    corpus: &ParallelCorpus,
    work: impl Fn(&mut S, usize) -> T + Sync,
) -> impl Iterator<Item = T> {
    (0..corpus.len()).step_by(BATCH_LINES).flat_map(move |start| {
        let lines = start..corpus.len().min(start + BATCH_LINES);
        let work = |scratch: &mut S, line| {
            corpus.pair(line).map(|_| work(scratch, line)).unwrap_or_default()
        };
        lines.into_par_iter().map_init(S::default, work).collect::<Vec<_>>()
    })
}
