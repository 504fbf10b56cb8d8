//! Writes a table with some or all of a grammar's rules: those that can apply to a given set of
//! sentences, or all those of an indexed grammar, without its text.
//!
//! A source side that matches anywhere keeps all its rules. The vocabularies, the lexical tables,
//! the orientation counts and the sentences' entries in the translation memory are copied too, so
//! the sentences translate as with the whole grammar.

use std::collections::BTreeMap;
use std::io::{self, Write};

use hiero_corpus::WordId;
use hiero_io::Progress;
use hiero_io::scratch::Scratch;
use itertools::Itertools;
use rayon::prelude::*;

use crate::grammar::Grammar;
use crate::index::corpus::OwnedCorpus;
use crate::index::stored::StoredText;
use crate::key;
use crate::rule::TargetNormalizedRule;
use crate::rule_buffer::RuleBuffer;
use crate::source::{RuleSource, SourcePrefix, SourceSide};
use crate::symbol::Symbol;
use crate::table::{EncodedRules, GrammarMetadata, GrammarWriter, KeyOrder};

/// Source sides by their keys (their symbols encoded as bytes). The writer needs them in this
/// order.
type SidesByKey = BTreeMap<Vec<u8>, SourceSide>;

/// Writes `grammar` with only the source sides that match in `sentences`, whose unknown words are
/// `None`. A gap followed by a word may cover up to `max_gap` words. Returns the number of rules.
pub fn write_filtered(
    grammar: &Grammar,
    sentences: &[Vec<Option<WordId>>],
    max_gap: usize,
    out: &mut dyn Write,
) -> io::Result<u64> {
    let add_matches = |mut sides: SidesByKey, sentence: &Vec<Option<WordId>>| {
        let mut matcher = Matcher { max_gap, prefix_key: Vec::new(), sides: &mut sides };
        (0..sentence.len()).for_each(|start| matcher.search(grammar.root(), &sentence[start..]));
        sides
    };
    let union = |mut sides: SidesByKey, mut others: SidesByKey| {
        sides.append(&mut others);
        sides
    };
    let sides = sentences.par_iter().fold(SidesByKey::new, add_matches);
    let (mut writer, mut buffer) = (new_writer(grammar, out)?, RuleBuffer::default());
    for (key, side) in sides.reduce(SidesByKey::new, union) {
        buffer.clear();
        grammar.list(side, &key::symbols(&key).collect_vec(), usize::MAX, &mut buffer);
        let mut encoded = EncodedRules::default();
        encoded.copy_side(&key, buffer.listed.between(0..buffer.listed.end()));
        writer.append(&encoded)?;
    }
    let recalled = recalled_pairs(grammar, sentences)?;
    let memory = (0..recalled.view().pair_count()).collect_vec();
    let metadata = GrammarMetadata { origin: Some(grammar.origin()), ..metadata_of(grammar) };
    let rule_count = writer.finish_with(metadata, |store| match memory.is_empty() {
        true => Ok(()),
        false => StoredText::write(store, recalled.view(), &memory),
    })?;
    grammar.check_unchanged()?;
    Ok(rule_count)
}

/// A rule that occurs once, and has more source words than this, is a quotation of the text.
const MAX_UNQUOTED_WORDS: usize = 3;

/// Writes the rules of `grammar` as a table, without any training text or quotations of it. Rules
/// that were extracted fewer than `min_count` times are left out too, except those of a single
/// word. Returns the number of rules.
pub fn write_table(
    grammar: &Grammar,
    min_count: usize,
    out: &mut dyn Write,
    progress: Progress,
) -> io::Result<u64> {
    let (mut writer, mut encoded) = (new_writer(grammar, out)?, EncodedRules::default());
    // The sides are listed word by word, first those that begin with a gap and then the others.
    let words = (0..grammar.source_words().len() as u32).map(WordId);
    let total = 2 * words.map(|word| grammar.frequency(word)).sum::<u64>();
    let singleton = grammar.feature_names().iter().position(|name| name == "Singleton");
    let (mut done, mut latest_word) = (0, None);
    grammar.try_for_each_key(|source, rules| {
        let word = key::words(source).next();
        if let Some(finished) =
            std::mem::replace(&mut latest_word, word).filter(|&it| Some(it) != word)
        {
            done += grammar.frequency(finished);
            progress(done.min(total), total);
        }
        let is_one_word = key::symbols(source).count() == 1;
        let keeps = |rule: &TargetNormalizedRule| {
            let occurs_once =
                singleton.and_then(|at| rule.features().nth(at)).is_some_and(|it| it > 0.0);
            // One place in the text gives a rule with a gap many times, so its count shows nothing.
            let has_gap = key::symbols(source).any(|symbol| symbol == Symbol::Gap);
            let is_quotation =
                (occurs_once || has_gap) && key::words(source).count() > MAX_UNQUOTED_WORDS;
            !is_quotation && (is_one_word || rule.orientations().total().max(1) >= min_count as u64)
        };
        encoded.clear();
        encoded.copy_side(source, rules.filter(keeps));
        writer.append(&encoded)
    })?;
    // The hashes of the training pairs would let anyone test whether the text has a given pair.
    let rule_count =
        writer.finish(GrammarMetadata { pair_fingerprints: &[], ..metadata_of(grammar) })?;
    grammar.check_unchanged()?;
    Ok(rule_count)
}

fn new_writer<W: Write>(grammar: &Grammar, out: W) -> io::Result<GrammarWriter<W>> {
    let (tables, order) = (grammar.lexical_tables(), KeyOrder::Sorted);
    let (vocabularies, scratch) = (tables.vocabularies(), Scratch::default());
    GrammarWriter::new(out, vocabularies, &tables.entries, &grammar.boundaries, order, &scratch)
}

fn metadata_of(grammar: &Grammar) -> GrammarMetadata<'_> {
    GrammarMetadata {
        feature_names: grammar.feature_names().to_vec(),
        weights: grammar.weights.as_deref(),
        pair_fingerprints: grammar.pair_fingerprints.as_deref().unwrap_or_default(),
        word_counts: grammar.word_counts.as_deref(),
        origin: grammar.is_filtered().then(|| grammar.origin()),
    }
}

/// The entries that the translation memory has for `sentences`, sorted by their source words.
fn recalled_pairs(
    grammar: &Grammar,
    sentences: &[Vec<Option<WordId>>],
) -> hiero_io::Result<OwnedCorpus> {
    let known =
        sentences.iter().filter_map(|words| words.iter().copied().collect::<Option<Vec<_>>>());
    let mut corpus = OwnedCorpus::new();
    for sentence in known.sorted_unstable().dedup() {
        if let Some(pair) = grammar.text.as_ref().and_then(|text| text.recall(&sentence)) {
            corpus
                .push(pair.words, pair.alignments().take(1).map(|links| links.iter().copied()))?;
        }
    }
    Ok(corpus)
}

/// A depth-first search of the trie of source sides along one sentence.
struct Matcher<'a> {
    max_gap: usize,
    /// The key of the prefix that is being visited.
    prefix_key: Vec<u8>,
    sides: &'a mut SidesByKey,
}

impl Matcher<'_> {
    /// Adds each source side that consists of `prefix` and a match of zero or more words from the
    /// start of `rest`.
    fn search(&mut self, prefix: impl SourcePrefix, rest: &[Option<WordId>]) {
        if let Some(side) = prefix.side().filter(|_| !self.sides.contains_key(&self.prefix_key)) {
            self.sides.insert(self.prefix_key.clone(), side);
        }
        let Some(&next_word) = rest.first() else { return };
        let key_length = self.prefix_key.len();
        if let Some(word) = next_word
            && let Some(extended) = prefix.then(Symbol::Word(word))
        {
            self.prefix_key.extend(key::word_bytes(word));
            self.search(extended, &rest[1..]);
            self.prefix_key.truncate(key_length);
        }
        if let Some(extended) = prefix.then(Symbol::Gap) {
            // A leading gap only needs to cover one word, since the search starts at every
            // position.
            let max_width = if key_length == 0 { 1 } else { self.max_gap.min(rest.len()) };
            self.prefix_key.push(key::GAP);
            (1..=max_width).for_each(|width| self.search(extended, &rest[width..]));
            self.prefix_key.truncate(key_length);
        }
    }
}
