//! Writes a grammar's file in one pass, without holding its rules in memory.
//!
//! The file's index is an fst (a finite-state transducer) from each source side's key, its encoding
//! as bytes, to the offset of its rules. The fst is built in the order of the keys, so source sides
//! that arrive in another order are held until the end. `format` describes the file's sections.

use std::io::{self, Write};

use hiero_corpus::StoredVocabulary;
use hiero_io::scratch::{ColumnWriter, Scratch};
use hiero_io::store::StoreWriter;
use rayon::prelude::*;
use serde::Serialize;

use super::format::{FORMAT, Header};
use crate::lexical_tables::{LexicalEntry, write_lexical_tables};
use crate::orientation::{Boundary, BoundaryCounts, PerOrientation};
use crate::per_side::PerSide;
use crate::rule::{Rules, TargetNormalizedRule, encode};

/// The rules of consecutive source sides, encoded as in the section `rules`. Any thread can build
/// these, which leaves only the index to the thread that writes the file.
#[derive(Default)]
pub(crate) struct EncodedRules {
    bytes: Vec<u8>,
    /// The keys of the source sides, concatenated.
    keys: Vec<u8>,
    sides: Vec<SideOffsets>,
    rule_count: u64,
}

/// Locates one source side within an [`EncodedRules`].
#[derive(Clone, Copy)]
struct SideOffsets {
    key_end: usize,
    rules_start: usize,
}

impl EncodedRules {
    /// Starts the side with the key `source`. Exactly `rule_count` calls of [`Self::push`] must
    /// follow.
    pub fn begin_side(&mut self, source: &[u8], rule_count: usize) {
        self.keys.extend_from_slice(source);
        self.sides.push(SideOffsets { key_end: self.keys.len(), rules_start: self.bytes.len() });
        self.rule_count += rule_count as u64;
        encode(&rule_count, &mut self.bytes);
    }

    /// Adds a rule in either of its encodings.
    pub fn push(&mut self, rule: &impl Serialize) {
        encode(rule, &mut self.bytes);
    }

    /// Adds a side with copies of `rules`, unless there are none.
    pub fn copy_side<'a>(
        &mut self,
        source: &[u8],
        rules: impl Iterator<Item = TargetNormalizedRule<'a>> + Clone,
    ) {
        if let count @ 1.. = rules.clone().count() {
            self.begin_side(source, count);
            rules.for_each(|rule| self.bytes.extend_from_slice(rule.encoded));
        }
    }

    pub fn side_count(&self) -> usize {
        self.sides.len()
    }

    /// The key and the rules of the side with this `index`.
    #[inline]
    pub fn side(&self, index: usize) -> (&[u8], Rules<'_>) {
        let SideOffsets { key_end, rules_start } = self.sides[index];
        let key_start = index.checked_sub(1).map_or(0, |previous| self.sides[previous].key_end);
        (&self.keys[key_start..key_end], Rules::new(&self.bytes[rules_start..]))
    }

    pub fn sides(&self) -> impl Iterator<Item = (&[u8], Rules<'_>)> {
        (0..self.side_count()).map(|index| self.side(index))
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.keys.clear();
        self.sides.clear();
        self.rule_count = 0;
    }
}

/// The order in which a writer is given source sides.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum KeyOrder {
    Sorted,
    Any,
}

/// A source side that is not yet in the fst.
struct PendingSide {
    /// Where its key is in [`GrammarWriter::pending_keys`], after a byte with the key's length.
    key: usize,
    offset: u64,
}

/// The data that follows the rules and their index in the file.
pub(crate) struct GrammarMetadata<'a> {
    pub feature_names: Vec<String>,
    /// The starting weights of an imported grammar.
    pub weights: Option<&'a [f32]>,
    /// The sorted hashes of the training sentence pairs; empty if they are not known.
    pub pair_fingerprints: &'a [u64],
    /// The number of occurrences of each source word, if the grammar is or was indexed.
    pub word_counts: Option<&'a [u32]>,
    /// For a filtered grammar, the checksum of the unfiltered one.
    pub origin: Option<u32>,
}

pub(crate) struct GrammarWriter<W> {
    store: StoreWriter<W>,
    /// The fst is kept in scratch space until the section `rules` is complete.
    index: fst::MapBuilder<ColumnWriter>,
    order: KeyOrder,
    pending: Vec<PendingSide>,
    pending_keys: Vec<u8>,
    /// The length so far of the section `rules`.
    rule_bytes: u64,
    rule_count: u64,
    orientation_totals: PerOrientation<u64>,
}

impl<W: Write> GrammarWriter<W> {
    /// Writes the sections that precede the rules.
    pub fn new(
        out: W,
        vocabularies: PerSide<&StoredVocabulary>,
        lexical_entries: &[LexicalEntry],
        boundaries: &[BoundaryCounts],
        order: KeyOrder,
        scratch: &Scratch,
    ) -> io::Result<Self> {
        let mut store = StoreWriter::new(out, FORMAT)?;
        write_lexical_tables(&mut store, vocabularies, lexical_entries)?;
        store.section("boundaries", boundaries)?;
        store.begin("rules")?;
        Ok(Self {
            store,
            index: fst::MapBuilder::new(ColumnWriter::new(scratch)).map_err(io_error)?,
            order,
            pending: Vec::new(),
            pending_keys: Vec::new(),
            rule_bytes: 0,
            rule_count: 0,
            orientation_totals: orientation_totals(boundaries),
        })
    }

    pub fn append(&mut self, rules: &EncodedRules) -> io::Result<()> {
        let mut key_start = 0;
        for &SideOffsets { key_end, rules_start } in &rules.sides {
            let offset = self.rule_bytes + rules_start as u64;
            let key = &rules.keys[key_start..key_end];
            if self.order == KeyOrder::Sorted {
                self.index.insert(key, offset).map_err(io_error)?;
            } else {
                self.pending.push(PendingSide { key: self.pending_keys.len(), offset });
                self.pending_keys.push(key.len() as u8);
                self.pending_keys.extend_from_slice(key);
            }
            key_start = key_end;
        }
        self.rule_bytes += rules.bytes.len() as u64;
        self.rule_count += rules.rule_count;
        self.store.write_all(&rules.bytes)
    }

    /// Writes the index and the `metadata`. Returns the number of rules.
    pub fn finish(self, metadata: GrammarMetadata) -> io::Result<u64> {
        self.finish_with(metadata, |_| Ok(()))
    }

    /// As [`Self::finish`], with the sections that `add_sections` writes.
    pub fn finish_with(
        self,
        metadata: GrammarMetadata,
        add_sections: impl FnOnce(&mut StoreWriter<W>) -> io::Result<()>,
    ) -> io::Result<u64> {
        let Self { mut store, mut index, mut pending, pending_keys, .. } = self;
        let Self { rule_count, orientation_totals, .. } = self;
        let key =
            |side: &PendingSide| &pending_keys[side.key + 1..][..pending_keys[side.key].into()];
        pending.par_sort_unstable_by_key(key);
        pending
            .iter()
            .try_for_each(|side| index.insert(key(side), side.offset))
            .map_err(io_error)?;
        let GrammarMetadata { feature_names, weights, pair_fingerprints, word_counts, origin } =
            metadata;
        store.begin("index")?;
        index.into_inner().map_err(io_error)?.finish()?.drain_to(&mut store)?;
        let header = Header { feature_names, rule_count, orientations: orientation_totals };
        store.record("header", &header)?;
        if let Some(weights) = weights {
            store.record("weights", &weights)?;
        }
        store.section("pairs", pair_fingerprints)?;
        if let Some(word_counts) = word_counts {
            store.section("source.counts", word_counts)?;
        }
        add_sections(&mut store)?;
        if let Some(origin) = origin {
            store.record("origin", &origin)?;
        }
        store.finish().map(|()| rule_count)
    }
}

/// How often each orientation occurs among all phrases. `boundaries` has, for each source word, the
/// orientations of the phrases that had it at or beside an edge. Each phrase has exactly one first
/// word, so the sum over first words counts every phrase once.
fn orientation_totals(boundaries: &[BoundaryCounts]) -> PerOrientation<u64> {
    PerOrientation::from_fn(|orientation| {
        let as_first_word = boundaries.iter().map(|word| &word[Boundary::First as usize]);
        as_first_word.map(|counts| u64::from(counts.0[orientation as usize])).sum()
    })
}

fn io_error(error: fst::Error) -> io::Error {
    match error {
        fst::Error::Io(cause) => cause,
        other => io::Error::other(other),
    }
}
