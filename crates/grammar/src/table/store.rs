//! Reads the rule table in place, from a memory-mapped file whose layout `format` describes.
//!
//! An fst (a minimal finite-state transducer) maps the key of each source side, which is its
//! symbols encoded as bytes, to the offset of its rules. The fst serves as the trie of a
//! [`RuleSource`]: a prefix is one of its nodes, and a [`SourceSide`] is such an offset. Rules are
//! decoded only when they are listed.

use std::path::Path;

use fst::Streamer;
use fst::raw::{Fst, Node, Output};
use hiero_corpus::{StoredVocabulary, WordId};
use hiero_io::Result;
use hiero_io::store::{Section, Store};

use super::format::{FORMAT, Header};
use crate::features::untuned_weight;
use crate::key;
use crate::lexical_tables::LexicalTables;
use crate::orientation::{Boundary, BoundaryCounts, OrientationCounts, PerOrientation};
use crate::rule::TargetNormalizedRule;
use crate::source::{Revision, RuleSource, SourcePrefix, SourceSide};
use crate::symbol::Symbol;

const CACHE_LINE_BYTES: usize = 64;

/// A stored rule table. It is immutable, and can be shared between threads.
pub struct Grammar {
    store: Store,
    header: Header,
    tables: LexicalTables,
    index: Fst<Section<u8>>,
    rules: Section<u8>,
    /// For each source word, the orientations of the phrases that had it at or beside an edge.
    pub(super) boundaries: Section<BoundaryCounts>,
    /// The starting weights of an imported grammar.
    pub(super) weights: Option<Vec<f32>>,
    /// The sorted hashes of the training sentence pairs, if the file records them.
    pub(super) pair_fingerprints: Option<Section<u64>>,
    origin: u32,
    revision: Revision,
}

impl Grammar {
    /// Maps the file at `path` into memory.
    pub fn open(path: &Path) -> Result<Self> {
        Self::from_store(Store::open(path, FORMAT)?)
    }

    /// Opens a copy of a grammar file's bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_store(Store::from_bytes("the grammar", bytes, FORMAT)?)
    }

    fn from_store(store: Store) -> Result<Self> {
        let origin = store.has_section("origin").then(|| store.record("origin")).transpose()?;
        Ok(Self {
            header: store.record("header")?,
            tables: LexicalTables::open(&store)?,
            index: Fst::new(store.section("index")?).map_err(|cause| store.damaged(cause))?,
            rules: store.section("rules")?,
            boundaries: store.section("boundaries")?,
            weights: store.has_section("weights").then(|| store.record("weights")).transpose()?,
            pair_fingerprints: store
                .has_section("pairs")
                .then(|| store.section("pairs"))
                .transpose()?,
            origin: origin.unwrap_or(store.checksum()),
            revision: Revision::unique(),
            store,
        })
    }

    /// The checksum of the grammar's file. A filtered grammar returns the checksum of the
    /// unfiltered file, so that a model accepts it in place of that file.
    pub fn origin(&self) -> u32 {
        self.origin
    }

    /// Whether [`write_filtered`](crate::write_filtered) wrote this grammar.
    pub fn is_filtered(&self) -> bool {
        self.store.has_section("origin")
    }

    /// Checks that the file has not been overwritten, as [`Store::check_unchanged`] does.
    pub fn check_unchanged(&self) -> Result<()> {
        self.store.check_unchanged()
    }

    /// Whether the grammar records that its training text has a sentence pair with this
    /// [`pair_fingerprint`](hiero_corpus::checks::pair_fingerprint).
    pub fn has_seen_pair(&self, fingerprint: u64) -> bool {
        self.pair_fingerprints
            .as_ref()
            .is_some_and(|sorted| sorted.binary_search(&fingerprint).is_ok())
    }

    /// The names of the features that each rule has.
    pub fn feature_names(&self) -> &[String] {
        &self.header.feature_names
    }

    /// The number of rules.
    pub fn rule_count(&self) -> u64 {
        self.header.rule_count
    }

    /// The source vocabulary.
    pub fn source_words(&self) -> &StoredVocabulary {
        &self.tables.source
    }

    /// The target vocabulary.
    pub fn target_words(&self) -> &StoredVocabulary {
        &self.tables.target
    }

    /// The word translation probabilities in both directions.
    pub fn lexical_tables(&self) -> &LexicalTables {
        &self.tables
    }

    /// Whether the source `word` was ever aligned to a target word in training.
    pub fn is_translated(&self, word: WordId) -> bool {
        self.tables.translations(word).next().is_some()
    }

    /// The source side that is `word` alone, if it has rules.
    pub fn side_of_word(&self, word: WordId) -> Option<SourceSide> {
        self.root().then(Symbol::Word(word))?.side()
    }

    /// The number of rules that `side` has.
    pub fn count_rules(&self, side: SourceSide) -> usize {
        let (count, _) = self.encoded_rules(side);
        count
    }

    /// The number of rules of `side`, and the bytes that begin with its first rule. A side whose
    /// offset is malformed has no rules.
    fn encoded_rules(&self, side: SourceSide) -> (usize, &[u8]) {
        let bytes = self.rules.get(side.0 as usize..).unwrap_or_default();
        postcard::take_from_bytes(bytes).unwrap_or_default()
    }

    /// Visits every source side with its symbols, in the order of their keys.
    pub fn try_for_each_side<E>(
        &self,
        mut visit: impl FnMut(&[Symbol], SourceSide) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut stream = self.index.stream();
        while let Some((bytes, offset)) = stream.next() {
            visit(&key::symbols(bytes).collect::<Vec<_>>(), SourceSide(offset.value()))?;
        }
        Ok(())
    }
}

impl RuleSource for Grammar {
    fn revision(&self) -> Revision {
        self.revision
    }

    #[inline]
    fn root(&self) -> impl SourcePrefix {
        FstPrefix { index: &self.index, node: self.index.root(), output: Output::zero() }
    }

    #[inline]
    fn prefetch(&self, side: SourceSide) {
        self.rules.prefetch(side.0 as usize);
        self.rules.prefetch((side.0 as usize).wrapping_add(CACHE_LINE_BYTES));
    }

    #[inline]
    fn rules(&self, side: SourceSide) -> impl Iterator<Item = TargetNormalizedRule<'_>> {
        let (count, mut rest) = self.encoded_rules(side);
        (0..count).map_while(move |_| TargetNormalizedRule::take_from(&mut rest))
    }

    fn starting_weights(&self) -> impl Iterator<Item = (&str, f32)> {
        self.feature_names().iter().enumerate().map(|(index, name)| {
            let weight = match &self.weights {
                Some(weights) => weights.get(index).copied(),
                None => untuned_weight(name),
            };
            (name.as_str(), weight.unwrap_or(0.0))
        })
    }

    fn source_word_id(&self, word: &str) -> Option<WordId> {
        self.tables.source.id(word)
    }

    fn target_word_id(&self, word: &str) -> Option<WordId> {
        self.tables.target.id(word)
    }

    fn target_word(&self, id: WordId) -> &str {
        self.tables.target.word(id)
    }

    fn best_translation(&self, word: WordId) -> Option<WordId> {
        self.tables.best_translation(word)
    }

    fn has_orientations(&self) -> bool {
        !self.boundaries.is_empty()
    }

    fn orientation_totals(&self) -> PerOrientation<u64> {
        self.header.orientations
    }

    fn boundary_counts(&self, word: WordId, boundary: Boundary) -> OrientationCounts {
        let counts = self.boundaries.get(word.index());
        counts.map(|counts| counts[boundary as usize]).unwrap_or_default()
    }
}

/// The node of the fst that the key bytes of a prefix lead to.
#[derive(Clone, Copy)]
struct FstPrefix<'g> {
    index: &'g Fst<Section<u8>>,
    node: Node<'g>,
    /// The sum of the outputs on the path to `node`.
    output: Output,
}

impl FstPrefix<'_> {
    #[inline]
    fn then_byte(&self, byte: u8) -> Option<Self> {
        let transition = self.node.transition(self.node.find_input(byte)?);
        Some(Self {
            index: self.index,
            node: self.index.node(transition.addr),
            output: self.output.cat(transition.out),
        })
    }
}

impl SourcePrefix for FstPrefix<'_> {
    #[inline]
    fn then(&self, symbol: Symbol) -> Option<Self> {
        match symbol {
            Symbol::Gap => self.then_byte(key::GAP),
            Symbol::Word(word) => {
                key::word_bytes(word).try_fold(*self, |prefix, byte| prefix.then_byte(byte))
            }
        }
    }

    #[inline]
    fn side(&self) -> Option<SourceSide> {
        self.node.is_final().then(|| SourceSide(self.output.cat(self.node.final_output()).value()))
    }
}
