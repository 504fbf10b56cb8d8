//! Maps a function over the pairs of a corpus in parallel, and yields the results in line order.

use hiero_corpus::ParallelCorpus;
use rayon::prelude::*;

/// The number of lines in a batch. Only one batch of results is in memory at a time.
const BATCH_LINES: usize = 1 << 13;

/// Yields `work(buffers, line)` for each line, or the default value if training skips the line
/// because a side is empty or overlong. Each thread reuses its own `Buffers`.
pub(crate) fn map_pairs<Buffers: Default, T: Default + Send>(
    corpus: &ParallelCorpus,
    work: impl Fn(&mut Buffers, usize) -> T + Sync,
) -> impl Iterator<Item = T> {
    (0..corpus.len()).step_by(BATCH_LINES).flat_map(move |start| {
        let lines = start..corpus.len().min(start + BATCH_LINES);
        let work = |buffers: &mut Buffers, line| {
            corpus.pair(line).map(|_| work(buffers, line)).unwrap_or_default()
        };
        lines.into_par_iter().map_init(Buffers::default, work).collect::<Vec<_>>()
    })
}
