//! A model's counts as sections of a store.
//!
//! Each side has a sorted list of (word, given word, count), in which `u32::MAX` is no given word,
//! and a record of its jump and fertility counts. All else is derived from those on opening.

use std::io::{self, Write};

use hiero_corpus::WordId;
use hiero_io::Result;
use hiero_io::store::{Store, StoreWriter};

use super::lexicon::{Event, Lexicon};
use super::structure::{Counts, Structure};
use super::{Both, Model, SOURCE, TARGET};

const NO_WORD: u32 = u32::MAX;
const EVENTS: Both<&str> = ["source.events", "target.events"];
const STRUCTURES: Both<&str> = ["source.structure", "target.structure"];

impl Model {
    pub fn write(&self, store: &mut StoreWriter<impl Write>) -> io::Result<()> {
        let mut events = Both::<Vec<_>>::default();
        for (Event { side, word, given }, count) in self.lexicon.events() {
            events[usize::from(side)].push([word.0, given.map_or(NO_WORD, |given| given.0), count]);
        }
        for side in [SOURCE, TARGET] {
            events[side].sort_unstable();
            store.section(EVENTS[side], &events[side])?;
            store.record(STRUCTURES[side], &self.structures[side].counts)?;
        }
        store.record("seed", &self.seed)
    }

    /// Reads a model of vocabularies that have so many `words`.
    pub fn open(store: &Store, words: Both<usize>) -> Result<Self> {
        let sizes = words.map(|words| words + 1);
        let mut lexicon = Lexicon::new(sizes);
        let mut open = |side: usize| {
            let misfit = || store.damaged("its counts do not fit its vocabularies");
            let events = store.section::<[u32; 3]>(EVENTS[side])?;
            let events = events.iter().map(|&[word, given, count]| {
                let (word, given) = (WordId(word), (given != NO_WORD).then_some(WordId(given)));
                (Event { side: side as u8, word, given }, count as i32)
            });
            let fits = |(Event { word, given, .. }, count): (Event, i32)| {
                count > 0
                    && word.index() < words[side]
                    && given.is_none_or(|id| id.index() < words[1 - side])
            };
            if !events.clone().all(fits) {
                return Err(misfit());
            }
            lexicon.add(events);
            let counts: Counts = store.record(STRUCTURES[side])?;
            counts
                .fit(sizes[side], sizes[1 - side])
                .then(|| Structure::new(counts))
                .ok_or_else(misfit)
        };
        let structures = [open(SOURCE)?, open(TARGET)?];
        Ok(Self { lexicon, structures, seed: store.record("seed")? })
    }
}
