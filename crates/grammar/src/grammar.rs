//! A stored grammar: a rule table, and in an *indexed* grammar also the training text, from which
//! the rules that the table lacks are extracted on demand.

use std::path::Path;

use hiero_corpus::{StoredVocabulary, WordId};
use hiero_io::Result;
use hiero_io::store::{Section, Store};

use crate::enumeration::{MAX_GAPPED_SOURCE_SYMBOLS, MAX_PHRASE_SOURCE_WORDS};
use crate::features::untuned_weight;
use crate::index::extractor::Index;
use crate::index::memory::MemoryEntry;
use crate::index::stored::{StoredIndex, StoredText};
use crate::index::suffix_array::PhraseRange;
use crate::lexical_tables::LexicalTables;
use crate::orientation::{Boundary, BoundaryCounts, OrientationCounts, PerOrientation};
use crate::rule::MAX_GAPS;
use crate::rule_buffer::RuleBuffer;
use crate::source::{Revision, RuleSource, SourcePrefix, SourceSide};
use crate::symbol::Symbol;
use crate::table::{FORMAT, Header, Table, TablePrefix};

/// This bit is set in a [`SourceSide`] whose rules are extracted on demand. Any other is an offset
/// into the table.
const ON_DEMAND: u64 = 1 << 63;
/// About how many extracted phrases begin at one word of the training text, under all alignments.
const PHRASES_PER_WORD: u64 = 16;

/// A grammar's file, read in place. It is immutable, and can be shared between threads.
pub struct Grammar {
    store: Store,
    header: Header,
    tables: LexicalTables,
    pub(crate) table: Table,
    pub(crate) text: Option<StoredText>,
    index: Option<StoredIndex>,
    /// The number of occurrences of each source word, if the grammar is or was indexed.
    pub(crate) word_counts: Option<Section<u32>>,
    /// For each source word, the orientations of the phrases that had it at or beside an edge.
    pub(crate) boundaries: Section<BoundaryCounts>,
    /// The starting weights of an imported grammar.
    pub(crate) weights: Option<Vec<f32>>,
    /// The sorted hashes of the training sentence pairs, if the file records them.
    pub(crate) pair_fingerprints: Option<Section<u64>>,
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
            table: Table::open(&store)?,
            text: StoredText::open(&store)?,
            index: StoredIndex::open(&store)?,
            word_counts: (store.has_section("source.counts"))
                .then(|| store.section("source.counts"))
                .transpose()?,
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

    /// The number of sentence pairs of the training text that the file contains.
    pub fn contained_pairs(&self) -> usize {
        self.text.as_ref().map_or(0, |text| text.corpus.view().pair_count() as usize)
    }

    /// The target words of each of those pairs.
    pub fn contained_targets(&self) -> impl Iterator<Item = &[WordId]> {
        let numbers = 0..self.contained_pairs() as u32;
        numbers
            .filter_map(|number| Some(self.text.as_ref()?.corpus.view().pair(number)?.words.target))
    }

    /// Whether it extracts rules on demand.
    pub fn is_indexed(&self) -> bool {
        self.index().is_some()
    }

    #[inline]
    pub(crate) fn index(&self) -> Option<Index<'_>> {
        Some(self.index.as_ref()?.over(self.text.as_ref()?.corpus.view(), &self.tables.entries))
    }

    /// The usual translation of `sentence` in the training text, if the grammar contains that text
    /// and the pair aligns well.
    pub fn recall(&self, sentence: &[WordId]) -> Option<MemoryEntry> {
        self.text.as_ref()?.recall(sentence).map(MemoryEntry::from)
    }

    /// The number of rules in its table.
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

    /// About how often the source `word` occurred in training. A plain table has no such count, and
    /// gives the square of the word's number of rules, which grows about as the count does.
    pub fn frequency(&self, word: WordId) -> u64 {
        if let Some(counts) = &self.word_counts {
            return counts.get(word.index()).map_or(0, |&count| count.into());
        }
        let offset =
            self.table.then(self.table.root(), Symbol::Word(word)).and_then(|it| it.offset());
        offset.map_or(1, |offset| self.table.rules(offset).remaining() as u64).saturating_pow(2)
    }

    /// A number in proportion to how often the source `word` occurred in training.
    pub(crate) fn occurrences(&self, word: WordId) -> u64 {
        match &self.word_counts {
            Some(_) => self.frequency(word),
            None => self.boundary_counts(word, Boundary::First).total().div_ceil(PHRASES_PER_WORD),
        }
    }

    /// The most gaps in a rule, as far as the file tells.
    pub(crate) fn max_gaps(&self) -> usize {
        self.index.as_ref().map_or(MAX_GAPS, |index| index.settings.rules.max_gaps)
    }

    #[inline]
    pub(crate) fn empty_prefix(&self) -> GrammarPrefix<'_> {
        let contiguous = self.is_indexed().then(Contiguous::default);
        GrammarPrefix { grammar: self, in_table: Some(self.table.root()), contiguous }
    }

    /// Adds up to `most` rules of the side that has these `symbols` to those that `buffer` lists.
    pub fn list_rules_of(&self, symbols: &[Symbol], most: usize, buffer: &mut RuleBuffer) {
        let prefix = symbols.iter().try_fold(self.root(), |prefix, &symbol| prefix.then(symbol));
        if let Some(side) = prefix.and_then(|prefix| prefix.side()) {
            self.list(side, symbols, most, buffer);
        }
    }
}

impl RuleSource for Grammar {
    fn revision(&self) -> Revision {
        self.revision
    }

    #[inline]
    fn root(&self) -> impl SourcePrefix {
        self.empty_prefix()
    }

    #[inline]
    fn prefetch(&self, SourceSide(side): SourceSide) {
        if side & ON_DEMAND == 0 {
            self.table.prefetch(side);
        }
    }

    #[inline]
    fn list(&self, side: SourceSide, symbols: &[Symbol], most: usize, buffer: &mut RuleBuffer) {
        if side.0 & ON_DEMAND == 0 {
            for rule in self.table.rules(side.0).take(most) {
                buffer.listed.push(&rule);
            }
        } else if let Some(index) = self.index() {
            let phrase = Contiguous::phrase_of(side);
            if phrase.end as usize <= index.suffixes.positions.len() {
                buffer.list_extracted(&index, phrase, symbols, most);
            }
        }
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

/// A prefix of a source side that has no inner gap, and whose words occur in the training text.
#[derive(Clone, Copy, Default)]
struct Contiguous {
    left_gap: bool,
    /// `None` while it has no word.
    phrase: Option<PhraseRange>,
    right_gap: bool,
}

impl Contiguous {
    /// The bits of a handle, from the lowest: the phrase's first index in the suffix array, its
    /// number of occurrences, its length, and the two gaps.
    const OCCURRENCES_SHIFT: u32 = 32;
    const LENGTH_SHIFT: u32 = 52;
    const GAPS_SHIFT: u32 = 56;
    const MAX_OCCURRENCES: usize = (1 << (Self::LENGTH_SHIFT - Self::OCCURRENCES_SHIFT)) - 1;

    #[inline]
    fn side(self, phrase: PhraseRange) -> Option<SourceSide> {
        let gaps = u64::from(self.left_gap) << 1 | u64::from(self.right_gap);
        let symbols = phrase.length + gaps.count_ones() as u8;
        let side = ON_DEMAND
            | gaps << Self::GAPS_SHIFT
            | u64::from(phrase.length) << Self::LENGTH_SHIFT
            | (phrase.occurrences().min(Self::MAX_OCCURRENCES) as u64) << Self::OCCURRENCES_SHIFT
            | u64::from(phrase.start);
        (gaps == 0 || symbols <= MAX_GAPPED_SOURCE_SYMBOLS).then_some(SourceSide(side))
    }

    #[inline]
    fn phrase_of(SourceSide(side): SourceSide) -> PhraseRange {
        let occurrences = (side >> Self::OCCURRENCES_SHIFT) as u32 & Self::MAX_OCCURRENCES as u32;
        let (start, length) = (side as u32, (side >> Self::LENGTH_SHIFT) as u8 & 15);
        PhraseRange { start, end: start.saturating_add(occurrences), length }
    }
}

/// A prefix that the table has, or the training text, or both.
#[derive(Clone, Copy)]
pub(crate) struct GrammarPrefix<'g> {
    grammar: &'g Grammar,
    in_table: Option<TablePrefix<'g>>,
    contiguous: Option<Contiguous>,
}

impl GrammarPrefix<'_> {
    #[inline]
    fn contiguous_then(&self, symbol: Symbol) -> Option<Contiguous> {
        let prefix = self.contiguous.filter(|prefix| !prefix.right_gap)?;
        let Grammar { text, index, .. } = self.grammar;
        let suffixes = || Some(index.as_ref()?.suffixes(text.as_ref()?.corpus.view()));
        let phrase = match (symbol, prefix.phrase) {
            (Symbol::Gap, None) => {
                return (!prefix.left_gap).then_some(Contiguous { left_gap: true, ..prefix });
            }
            (Symbol::Gap, Some(_)) => return Some(Contiguous { right_gap: true, ..prefix }),
            (Symbol::Word(word), None) => suffixes()?.of_word(word)?,
            (Symbol::Word(word), Some(phrase)) => {
                let max_length = match prefix.left_gap {
                    true => MAX_GAPPED_SOURCE_SYMBOLS - 1,
                    false => MAX_PHRASE_SOURCE_WORDS,
                };
                suffixes().filter(|_| phrase.length < max_length)?.extended(phrase, word)?
            }
        };
        Some(Contiguous { phrase: Some(phrase), ..prefix })
    }
}

impl SourcePrefix for GrammarPrefix<'_> {
    #[inline]
    fn then(&self, symbol: Symbol) -> Option<Self> {
        let in_table = self.in_table.and_then(|prefix| self.grammar.table.then(prefix, symbol));
        let contiguous = self.contiguous_then(symbol);
        (in_table.is_some() || contiguous.is_some()).then_some(Self {
            in_table,
            contiguous,
            ..*self
        })
    }

    #[inline]
    fn side(&self) -> Option<SourceSide> {
        let in_table = self.in_table.and_then(|prefix| prefix.offset());
        in_table.map(|offset| SourceSide(offset & !ON_DEMAND)).or_else(|| {
            let (prefix, index) = (self.contiguous?, self.grammar.index.as_ref()?);
            let max_occurrences = index.settings.index.max_rare_occurrences;
            prefix.side(prefix.phrase.filter(|phrase| phrase.occurrences() <= max_occurrences)?)
        })
    }
}
