//! How often each word generates each other word, in both directions.
//!
//! Only pairs of words that are linked now are held, so there are never more entries than tokens.
//! The directions share an entry, so that one probe serves both.

use hiero_corpus::WordId;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::pair::Origin;
use super::{Both, SOURCE, TARGET};

/// Rows are dealt to so many runs, so that each run has its share of the frequent words.
const RUNS: usize = 64;

type Row = FxHashMap<WordId, Both<u32>>;

/// The link counts. Everything is indexed by the generated side.
pub(super) struct Lexicon {
    /// For each source word, the target words that it is linked to, at its [`place`].
    rows: Vec<Row>,
    /// How often each word comes from no word.
    pub nulls: Both<Vec<u32>>,
    /// The sums of `nulls`.
    pub null_totals: Both<u64>,
    /// How many words each word of the other side generates.
    pub totals: Both<Vec<u32>>,
}

/// One generated word and the word that it comes from.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub side: u8,
    pub word: WordId,
    pub given: Option<WordId>,
}

impl Event {
    pub fn new(side: usize, word: WordId, origin: Origin, given: &[WordId]) -> Self {
        Self { side: side as u8, word, given: origin.position().map(|at| given[at]) }
    }
}

/// Where among so many `rows` that of a `source` word is.
fn place(source: WordId, rows: usize) -> usize {
    source.index() % RUNS * (rows / RUNS) + source.index() / RUNS
}

/// The memory that a row of about so many first `entries` takes before it is shrunk.
///
/// A hash table has a power of two of slots, each with a control byte, and fills seven in eight.
/// One that is nearly full doubles while the first sweep replaces its entries.
pub(super) fn row_bytes(entries: usize) -> usize {
    const SLOT_BYTES: usize = size_of::<(WordId, Both<u32>)>() + 1;
    const ALLOCATION_BYTES: usize = 32;
    if entries == 0 {
        return 0;
    }
    let slots = (entries * 3 / 2).next_power_of_two().max(4);
    slots * SLOT_BYTES + ALLOCATION_BYTES
}

impl Lexicon {
    pub fn new(words: Both<usize>) -> Self {
        Self {
            rows: vec![Row::default(); words[SOURCE].next_multiple_of(RUNS)],
            nulls: words.map(|words| vec![0; words]),
            null_totals: [0; 2],
            totals: [vec![0; words[TARGET]], vec![0; words[SOURCE]]],
        }
    }

    pub fn row(&self, source: WordId) -> &Row {
        &self.rows[place(source, self.rows.len())]
    }

    /// Changes the count of each event by the number beside it. Each thread takes some of the rows.
    pub fn add(&mut self, changes: impl Iterator<Item = (Event, i32)> + Clone + Sync) {
        let Self { rows, nulls, null_totals, totals } = self;
        let add_totals = || {
            for (Event { side, word, given }, change) in changes.clone() {
                let side = usize::from(side);
                let count = match given {
                    Some(given) => &mut totals[side][given.index()],
                    None => {
                        null_totals[side] = null_totals[side].saturating_add_signed(change.into());
                        &mut nulls[side][word.index()]
                    }
                };
                *count = count.saturating_add_signed(change);
            }
        };
        let (all, share) = (rows.len(), rows.len().div_ceil(rayon::current_num_threads()));
        let add_links = |(number, rows): (usize, &mut [Row])| {
            for (Event { side, word, given }, change) in changes.clone() {
                let (side, Some(given)) = (usize::from(side), given) else { continue };
                let (source, target) = if side == SOURCE { (word, given) } else { (given, word) };
                if let Some(row) = rows.get_mut(place(source, all).wrapping_sub(number * share)) {
                    let counts = row.entry(target).or_default();
                    counts[side] = counts[side].saturating_add_signed(change);
                    if *counts == [0; 2] {
                        row.remove(&target);
                    }
                }
            }
        };
        rayon::join(add_totals, || rows.par_chunks_mut(share).enumerate().for_each(add_links));
    }

    /// Frees the room of entries that are gone. The first, random links need by far the most.
    pub fn shrink(&mut self) {
        self.rows.par_iter_mut().for_each(|row| row.shrink_to(2 * row.len()));
    }

    /// Every event that has happened, with its count, in no particular order.
    pub fn events(&self) -> impl Iterator<Item = (Event, u32)> {
        let nulls = [SOURCE, TARGET].into_iter().flat_map(|side| {
            let event = move |word| Event { side: side as u8, word: WordId(word), given: None };
            (0..).map(event).zip(self.nulls[side].iter().copied())
        });
        let links = (0..self.rows.len() as u32).map(WordId).flat_map(|source| {
            self.row(source).iter().flat_map(move |(&target, counts)| {
                let event = |side: usize, word, given| {
                    (Event { side: side as u8, word, given: Some(given) }, counts[side])
                };
                [event(SOURCE, source, target), event(TARGET, target, source)]
            })
        });
        nulls.chain(links).filter(|&(_, count)| count > 0)
    }
}
