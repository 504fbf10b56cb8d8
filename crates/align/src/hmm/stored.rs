//! Writes a model's counts as sections of a store, which is hiero's binary container, and reads
//! them back.
//!
//! Each direction has a sorted list of *events* `[f, e, count]`, which say how often the word f is
//! aligned to the *given* word e, and in which `u32::MAX` stands for NULL, and a record of its jump
//! and fertility counts. Everything else is derived from these when the model is opened.

use std::io::{self, Write};

use hiero_corpus::WordId;
use hiero_io::Result;
use hiero_io::store::{Store, StoreWriter};

use super::jump_fertility::{JumpFertilityCounts, JumpFertilityModel};
use super::lexicon::{CountChange, LexicalEvent, Lexicon};
use super::model::Model;
use crate::side::{PerSide, SOURCE, TARGET};

const NULL_WORD: u32 = u32::MAX;
const EVENTS: PerSide<&str> = ["source.events", "target.events"];
const JUMP_FERTILITY: PerSide<&str> = ["source.structure", "target.structure"];

impl Model {
    pub fn write(&self, store: &mut StoreWriter<impl Write>) -> io::Result<()> {
        let mut events = PerSide::<Vec<_>>::default();
        for (LexicalEvent { side, word, given }, count) in self.lexicon.events() {
            events[usize::from(side)].push([
                word.0,
                given.map_or(NULL_WORD, |given| given.0),
                count,
            ]);
        }
        for side in [SOURCE, TARGET] {
            events[side].sort_unstable();
            store.section(EVENTS[side], &events[side])?;
            store.record(JUMP_FERTILITY[side], &self.jump_fertility[side].counts)?;
        }
        store.record("seed", &self.seed)
    }

    /// Reads a model, and checks its word ids against the `vocabulary_sizes`.
    pub fn open(store: &Store, vocabulary_sizes: PerSide<usize>) -> Result<Self> {
        // Each side has one extra word id, which stands for all unknown words.
        let sizes_with_unknown = vocabulary_sizes.map(|size| size + 1);
        let mut lexicon = Lexicon::new(sizes_with_unknown);
        let mut open = |side: usize| {
            let mismatch = || store.damaged("its counts do not fit its vocabularies");
            let events = store.section::<[u32; 3]>(EVENTS[side])?;
            let events = events.iter().map(|&[word, given, count]| {
                let (word, given) = (WordId(word), (given != NULL_WORD).then_some(WordId(given)));
                let event = LexicalEvent { side: side as u8, word, given };
                CountChange { event, delta: count as i32 }
            });
            let is_valid = |CountChange { event: LexicalEvent { word, given, .. }, delta }| {
                delta > 0
                    && word.index() < vocabulary_sizes[side]
                    && given.is_none_or(|id| id.index() < vocabulary_sizes[1 - side])
            };
            if !events.clone().all(is_valid) {
                return Err(mismatch());
            }
            lexicon.add(events);
            let counts: JumpFertilityCounts = store.record(JUMP_FERTILITY[side])?;
            counts
                .match_vocabularies(sizes_with_unknown[side], sizes_with_unknown[1 - side])
                .then(|| JumpFertilityModel::new(counts))
                .ok_or_else(mismatch)
        };
        let jump_fertility = [open(SOURCE)?, open(TARGET)?];
        Ok(Self { lexicon, jump_fertility, seed: store.record("seed")? })
    }
}
