//! How often each word generates each other word, in both directions.
//!
//! Only pairs of words that are linked now are held, so there are never more entries than tokens.
//! The directions share an entry, so that one probe serves both.

use hiero_text::WordId;
use rustc_hash::FxHashMap;

use super::pair::Origin;
use super::{Both, SOURCE, TARGET};

/// The link counts. Everything is indexed by the generated side.
pub(super) struct Lexicon {
    /// For each source word, the target words that it is linked to.
    rows: Vec<FxHashMap<WordId, Both<u32>>>,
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

impl Lexicon {
    pub fn new(words: Both<usize>) -> Self {
        Self {
            rows: vec![FxHashMap::default(); words[SOURCE]],
            nulls: words.map(|words| vec![0; words]),
            null_totals: [0; 2],
            totals: [vec![0; words[TARGET]], vec![0; words[SOURCE]]],
        }
    }

    pub fn row(&self, source: WordId) -> &FxHashMap<WordId, Both<u32>> {
        &self.rows[source.index()]
    }

    /// Changes the count of `event` by `change`.
    pub fn add(&mut self, event: Event, change: i32) {
        let (side, word) = (usize::from(event.side), event.word);
        let add = |count: &mut u32| *count = count.saturating_add_signed(change);
        let Some(given) = event.given else {
            add(&mut self.nulls[side][word.index()]);
            self.null_totals[side] = self.null_totals[side].saturating_add_signed(change.into());
            return;
        };
        add(&mut self.totals[side][given.index()]);
        let (source, target) = if side == SOURCE { (word, given) } else { (given, word) };
        let row = &mut self.rows[source.index()];
        let counts = row.entry(target).or_default();
        add(&mut counts[side]);
        if *counts == [0; 2] {
            row.remove(&target);
        }
    }

    /// Frees the room of entries that are gone. The first, random links need by far the most.
    pub fn shrink(&mut self) {
        self.rows.iter_mut().for_each(|row| row.shrink_to(2 * row.len()));
    }

    /// Every event that has happened, with its count, in no particular order.
    pub fn events(&self) -> impl Iterator<Item = (Event, u32)> {
        let nulls = [SOURCE, TARGET].into_iter().flat_map(|side| {
            let event = move |word| Event { side: side as u8, word: WordId(word), given: None };
            (0..).map(event).zip(self.nulls[side].iter().copied())
        });
        let links = (0..).map(WordId).zip(&self.rows).flat_map(|(source, row)| {
            row.iter().flat_map(move |(&target, counts)| {
                let event = |side: usize, word, given| {
                    (Event { side: side as u8, word, given: Some(given) }, counts[side])
                };
                [event(SOURCE, source, target), event(TARGET, target, source)]
            })
        });
        nulls.chain(links).filter(|&(_, count)| count > 0)
    }
}
