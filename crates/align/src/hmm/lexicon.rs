//! The lexical counts: how often each word generates each other word, in both directions. Each word
//! of the *generated* side is aligned to one word of the *given* side, or to NULL.
//!
//! Only word pairs that are currently linked have an entry, so there are never more entries than
//! tokens. The two directions share an entry, so that one hash lookup serves both.

use hiero_corpus::WordId;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::pair::AlignedPosition;
use crate::side::{PerSide, SOURCE, TARGET};

/// The rows are stored in this many stripes. See [`row_index`].
const STRIPES: usize = 64;

/// For one source word, the counts of its links to each target word, in each direction.
type Row = FxHashMap<WordId, PerSide<u32>>;

/// The counts of the current links. Each `PerSide` is indexed by the generated side.
pub(super) struct Lexicon {
    /// The row of each source word, at its [`row_index`].
    rows: Vec<Row>,
    /// How often each generated word is aligned to NULL.
    pub null_counts: PerSide<Vec<u32>>,
    /// The sums of `null_counts`.
    pub null_totals: PerSide<u64>,
    /// For each given word, the number of words that are aligned to it.
    pub given_totals: PerSide<Vec<u32>>,
}

/// The event that a given word generates `word`.
#[derive(Clone, Copy)]
pub(super) struct LexicalEvent {
    /// The side that `word` is on.
    pub side: u8,
    pub word: WordId,
    /// This is `None` for NULL.
    pub given: Option<WordId>,
}

impl LexicalEvent {
    pub fn new(
        side: usize,
        word: WordId,
        aligned_position: AlignedPosition,
        given: &[WordId],
    ) -> Self {
        Self { side: side as u8, word, given: aligned_position.position().map(|at| given[at]) }
    }
}

/// An amount to add to the count of an event.
#[derive(Clone, Copy)]
pub(super) struct CountChange {
    pub event: LexicalEvent,
    pub delta: i32,
}

/// Returns the index of the row of `source`, in a table with this number of `rows`.
///
/// Word `n` goes to stripe `n % STRIPES`, so the first stripe has the words 0, 64, 128 and so on.
/// Frequent words tend to have low ids, and this spreads them evenly over the threads, each of
/// which updates a contiguous range of rows.
fn row_index(source: WordId, rows: usize) -> usize {
    source.index() % STRIPES * (rows / STRIPES) + source.index() / STRIPES
}

/// Estimates the peak memory of a row that starts with this number of `entries`.
///
/// A hash table has a power of two of slots, each with a control byte, and fills at most seven in
/// eight. A table that is nearly full doubles while the sampler's first sweep replaces its entries,
/// so the estimate allows 3 slots for every 2 entries.
pub(super) fn row_bytes(entries: usize) -> usize {
    const SLOT_BYTES: usize = size_of::<(WordId, PerSide<u32>)>() + 1;
    const ALLOCATION_BYTES: usize = 32;
    if entries == 0 {
        return 0;
    }
    let slots = (entries * 3 / 2).next_power_of_two().max(4);
    slots * SLOT_BYTES + ALLOCATION_BYTES
}

impl Lexicon {
    pub fn new(vocabulary_sizes: PerSide<usize>) -> Self {
        Self {
            rows: vec![Row::default(); vocabulary_sizes[SOURCE].next_multiple_of(STRIPES)],
            null_counts: vocabulary_sizes.map(|size| vec![0; size]),
            null_totals: [0; 2],
            given_totals: [vec![0; vocabulary_sizes[TARGET]], vec![0; vocabulary_sizes[SOURCE]]],
        }
    }

    pub fn row(&self, source: WordId) -> &Row {
        &self.rows[row_index(source, self.rows.len())]
    }

    /// Applies `changes`. Each thread reads all of them, and applies those that fall in its own
    /// rows.
    pub fn add(&mut self, changes: impl Iterator<Item = CountChange> + Clone + Sync) {
        let Self { rows, null_counts, null_totals, given_totals } = self;
        let add_totals = || {
            for CountChange { event: LexicalEvent { side, word, given }, delta } in changes.clone()
            {
                let side = usize::from(side);
                let count = match given {
                    Some(given) => &mut given_totals[side][given.index()],
                    None => {
                        null_totals[side] = null_totals[side].saturating_add_signed(delta.into());
                        &mut null_counts[side][word.index()]
                    }
                };
                *count = count.saturating_add_signed(delta);
            }
        };
        let (row_count, rows_per_thread) =
            (rows.len(), rows.len().div_ceil(rayon::current_num_threads()));
        let add_links = |(thread, rows): (usize, &mut [Row])| {
            for CountChange { event: LexicalEvent { side, word, given }, delta } in changes.clone()
            {
                let (side, Some(given)) = (usize::from(side), given) else { continue };
                let (source, target) = if side == SOURCE { (word, given) } else { (given, word) };
                // A row before this thread's range wraps to a huge index, so `get_mut` finds only
                // the thread's own rows.
                if let Some(row) = rows
                    .get_mut(row_index(source, row_count).wrapping_sub(thread * rows_per_thread))
                {
                    let counts = row.entry(target).or_default();
                    counts[side] = counts[side].saturating_add_signed(delta);
                    if *counts == [0; 2] {
                        row.remove(&target);
                    }
                }
            }
        };
        rayon::join(add_totals, || {
            rows.par_chunks_mut(rows_per_thread).enumerate().for_each(add_links)
        });
    }

    /// Frees the capacity of removed entries. The random initial links need by far the most.
    pub fn shrink(&mut self) {
        self.rows.par_iter_mut().for_each(|row| row.shrink_to(2 * row.len()));
    }

    /// Yields every event whose count is not zero, with that count, in no particular order.
    pub fn events(&self) -> impl Iterator<Item = (LexicalEvent, u32)> {
        let null_counts = [SOURCE, TARGET].into_iter().flat_map(|side| {
            let event =
                move |word| LexicalEvent { side: side as u8, word: WordId(word), given: None };
            (0..).map(event).zip(self.null_counts[side].iter().copied())
        });
        let links = (0..self.rows.len() as u32).map(WordId).flat_map(|source| {
            self.row(source).iter().flat_map(move |(&target, counts)| {
                let event = |side: usize, word, given| {
                    (LexicalEvent { side: side as u8, word, given: Some(given) }, counts[side])
                };
                [event(SOURCE, source, target), event(TARGET, target, source)]
            })
        });
        null_counts.chain(links).filter(|&(_, count)| count > 0)
    }
}
