//! The rule store: an fst from source sides to blocks of rules, read in place.
//!
//! A block is its number of rules and then the rules, the most frequent first. The store names its
//! own features, so a reader assumes nothing about their number.

use std::io::{self, Write};
use std::path::Path;

use fst::Streamer;
use fst::raw::{Fst, Node, Output};
use hiero_corpus::{StoredVocabulary, WordId};
use hiero_io::Result;
use hiero_io::scratch::Scratch;
use hiero_io::store::{Format, Section, Store};
use serde::{Deserialize, Serialize};

use crate::orientation::BoundaryCounts;
use crate::source::{Revision, RuleSource, SourcePrefix, SourceSide};
use crate::writer::{Blocks, GrammarWriter};
use crate::{
    Boundary, LexicalTables, OrientationCounts, Symbol, TargetNormalizedRule, extracted_features,
    key, lexicon,
};

/// The format that a grammar is stored in. Version 1 lacks the sections `pairs` and `origin`.
pub const FORMAT: Format = Format { kind: "grammar", version: 2 };

#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    pub feature_names: Vec<String>,
    pub rule_count: u64,
    /// The sum over all words, for the first words of phrases.
    pub orientations: [u64; 5],
}

/// A grammar, immutable and shared between threads.
pub struct Grammar {
    store: Store,
    header: Header,
    tables: LexicalTables,
    index: Fst<Section<u8>>,
    rules: Section<u8>,
    boundaries: Section<BoundaryCounts>,
    /// The weights that an imported grammar starts from.
    weights: Option<Vec<f32>>,
    /// The sorted fingerprints of the sentence pairs that it was extracted from, if they are known.
    pairs: Option<Section<u64>>,
    origin: u32,
    revision: Revision,
}

impl Grammar {
    /// Maps the grammar at `path`.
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
            pairs: store.has_section("pairs").then(|| store.section("pairs")).transpose()?,
            origin: origin.unwrap_or(store.checksum()),
            revision: Revision::unique(),
            store,
        })
    }

    /// The checksum of its file or, if it was filtered, of the whole grammar's. A filtered grammar
    /// may stand in for that one.
    pub fn origin(&self) -> u32 {
        self.origin
    }

    /// Whether it has only the rules that can apply to some text.
    pub fn is_filtered(&self) -> bool {
        self.store.has_section("origin")
    }

    /// Checks that its file has not been overwritten, as [`Store::check_unchanged`] does.
    pub fn check_unchanged(&self) -> Result<()> {
        self.store.check_unchanged()
    }

    /// Whether it is known to have been extracted from the sentence pair with this
    /// [`pair_fingerprint`](hiero_corpus::checks::pair_fingerprint).
    pub fn has_seen_pair(&self, fingerprint: u64) -> bool {
        self.pairs.as_ref().is_some_and(|pairs| pairs.binary_search(&fingerprint).is_ok())
    }

    /// The names of the features that each rule has.
    pub fn feature_names(&self) -> &[String] {
        &self.header.feature_names
    }

    /// The number of rules.
    pub fn rule_count(&self) -> u64 {
        self.header.rule_count
    }

    /// The source language's words.
    pub fn source_words(&self) -> &StoredVocabulary {
        &self.tables.source
    }

    /// The target language's words.
    pub fn target_words(&self) -> &StoredVocabulary {
        &self.tables.target
    }

    /// The probabilities of words given words.
    pub fn lexical_tables(&self) -> &LexicalTables {
        &self.tables
    }

    /// Whether the source `word` was ever linked to a target word.
    pub fn is_translated(&self, word: WordId) -> bool {
        lexicon::translations(&self.tables.entries, word).next().is_some()
    }

    /// The source side that is `word` alone, if it has rules.
    pub fn side_of_word(&self, word: WordId) -> Option<SourceSide> {
        self.root().then(Symbol::Word(word))?.side()
    }

    /// The number of rules that `side` has.
    pub fn count_rules(&self, side: SourceSide) -> usize {
        self.block(side).0
    }

    fn block(&self, side: SourceSide) -> (usize, &[u8]) {
        let block = self.rules.get(side.0 as usize..).unwrap_or_default();
        postcard::take_from_bytes(block).unwrap_or_default()
    }

    /// Visits every source side with its symbols.
    pub fn try_for_each_side<E>(
        &self,
        mut visit: impl FnMut(&[Symbol], SourceSide) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut stream = self.index.stream();
        while let Some((bytes, block)) = stream.next() {
            visit(&key::symbols(bytes).collect::<Vec<_>>(), SourceSide(block.value()))?;
        }
        Ok(())
    }

    /// Writes a copy that has only these `sides`, which come with their keys and in their order.
    pub(crate) fn write_only<'a>(
        &self,
        sides: impl Iterator<Item = (&'a [u8], SourceSide)>,
        out: &mut dyn Write,
    ) -> io::Result<u64> {
        let LexicalTables { source, target, entries } = self.tables.clone();
        let (words, scratch) = ([source, target], Scratch::default());
        let mut writer = GrammarWriter::new(out, &words, &entries, &self.boundaries, &scratch)?;
        for (key, side) in sides {
            let mut block = Blocks::default();
            block.begin(key, self.rules(side).count());
            self.rules(side).for_each(|rule| block.push(rule.fields()));
            writer.append(&block)?;
        }
        writer.pairs = self.pairs.as_deref().unwrap_or_default().to_vec();
        writer.origin = Some(self.origin);
        let rules = writer.finish(self.header.feature_names.clone(), self.weights.as_deref())?;
        self.check_unchanged()?;
        Ok(rules)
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
        self.rules.prefetch((side.0 as usize).wrapping_add(64));
    }

    #[inline]
    fn rules(&self, side: SourceSide) -> impl Iterator<Item = TargetNormalizedRule<'_>> {
        let (count, mut rest) = self.block(side);
        (0..count).map_while(move |_| TargetNormalizedRule::take_from(&mut rest))
    }

    fn starting_weights(&self) -> impl Iterator<Item = (&str, f32)> {
        self.feature_names().iter().enumerate().map(|(index, name)| {
            let weight = match &self.weights {
                Some(weights) => weights.get(index).copied(),
                None => extracted_features().find(|(known, _)| known == name).map(|(_, it)| it),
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
        lexicon::best_translation(&self.tables.entries, word)
    }

    fn has_orientations(&self) -> bool {
        !self.boundaries.is_empty()
    }

    fn orientation_totals(&self) -> [u64; 5] {
        self.header.orientations
    }

    fn boundary_counts(&self, word: WordId, boundary: Boundary) -> OrientationCounts {
        let counts = self.boundaries.get(word.index());
        counts.map(|counts| counts[boundary as usize]).unwrap_or_default()
    }
}

/// A node of the fst, which is reached by the bytes of a prefix.
#[derive(Clone, Copy)]
struct FstPrefix<'g> {
    index: &'g Fst<Section<u8>>,
    node: Node<'g>,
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
