//! Writes the file that `store` reads, block by block.

use std::io::{self, Write};

use hiero_corpus::StoredVocabulary;
use hiero_io::scratch::{ColumnWriter, Scratch};
use hiero_io::store::StoreWriter;
use serde::Serialize;

use crate::orientation::BoundaryCounts;
use crate::store::Header;
use crate::{Boundary, FORMAT, lexicon};

/// Consecutive blocks, made on any thread.
#[derive(Default)]
pub(crate) struct Blocks {
    bytes: Vec<u8>,
    keys: Vec<u8>,
    /// For each block, where its source side ends in `keys` and where it starts in `bytes`.
    directory: Vec<(usize, usize)>,
    rules: u64,
}

impl Blocks {
    pub fn begin(&mut self, source: &[u8], rules: usize) {
        self.keys.extend_from_slice(source);
        self.directory.push((self.keys.len(), self.bytes.len()));
        self.rules += rules as u64;
        self.push(&rules);
    }

    pub fn push(&mut self, item: &impl Serialize) {
        postcard::to_io(item, &mut self.bytes).expect("writing to memory succeeds");
    }
}

/// Writes a grammar whose blocks arrive in the order of their source sides.
pub(crate) struct GrammarWriter<W> {
    store: StoreWriter<W>,
    index: fst::MapBuilder<ColumnWriter>,
    written: u64,
    rules: u64,
    orientations: [u64; 5],
    /// The sorted fingerprints of the sentence pairs that the rules come from, if they are known.
    pub pairs: Vec<u64>,
    /// The checksum of the grammar that this one is filtered from.
    pub origin: Option<u32>,
}

impl<W: Write> GrammarWriter<W> {
    pub fn new(
        out: W,
        [source, target]: &[StoredVocabulary; 2],
        lexicon: &[lexicon::Entry],
        boundaries: &[BoundaryCounts],
        scratch: &Scratch,
    ) -> io::Result<Self> {
        let mut store = StoreWriter::new(out, FORMAT)?;
        source.write(&mut store, "source")?;
        target.write(&mut store, "target")?;
        store.section("lexicon", lexicon)?;
        store.section("boundaries", boundaries)?;
        store.begin("rules")?;
        let total = |event: usize| {
            boundaries.iter().map(|word| u64::from(word[Boundary::First as usize].0[event])).sum()
        };
        Ok(Self {
            store,
            index: fst::MapBuilder::new(ColumnWriter::new(scratch)).map_err(io_error)?,
            written: 0,
            rules: 0,
            orientations: std::array::from_fn(total),
            pairs: Vec::new(),
            origin: None,
        })
    }

    pub fn append(&mut self, blocks: &Blocks) -> io::Result<()> {
        let mut key_start = 0;
        for &(key_end, block) in &blocks.directory {
            self.index
                .insert(&blocks.keys[key_start..key_end], self.written + block as u64)
                .map_err(io_error)?;
            key_start = key_end;
        }
        self.written += blocks.bytes.len() as u64;
        self.rules += blocks.rules;
        self.store.write_all(&blocks.bytes)
    }

    /// Returns the number of rules.
    pub fn finish(
        mut self,
        feature_names: Vec<String>,
        weights: Option<&[f32]>,
    ) -> io::Result<u64> {
        self.store.begin("index")?;
        self.index.into_inner().map_err(io_error)?.finish()?.drain_to(&mut self.store)?;
        let header =
            Header { feature_names, rule_count: self.rules, orientations: self.orientations };
        self.store.record("header", &header)?;
        weights.iter().try_for_each(|weights| self.store.record("weights", weights))?;
        self.store.section("pairs", &self.pairs)?;
        self.origin.iter().try_for_each(|origin| self.store.record("origin", origin))?;
        self.store.finish().map(|()| self.rules)
    }
}

fn io_error(error: fst::Error) -> io::Error {
    match error {
        fst::Error::Io(cause) => cause,
        other => io::Error::other(other),
    }
}
