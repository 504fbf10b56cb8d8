//! Filters a grammar down to the rules that can apply to a given set of sentences.
//!
//! A source side that matches anywhere keeps all its rules. The vocabularies, the lexical tables
//! and the orientation counts are copied whole, so the sentences translate as with the whole
//! grammar.

use std::collections::BTreeMap;
use std::io::{self, Write};

use hiero_corpus::WordId;
use hiero_io::scratch::Scratch;
use rayon::prelude::*;

use super::store::Grammar;
use super::writer::{EncodedRules, GrammarMetadata, GrammarWriter};
use crate::key;
use crate::source::{RuleSource, SourcePrefix, SourceSide};
use crate::symbol::Symbol;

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
    write_sides(grammar, &sides.reduce(SidesByKey::new, union), out)
}

/// Writes a copy of `grammar` that has only these `sides`.
fn write_sides(grammar: &Grammar, sides: &SidesByKey, out: &mut dyn Write) -> io::Result<u64> {
    let tables = grammar.lexical_tables();
    let mut writer = GrammarWriter::new(
        out,
        tables.vocabularies(),
        &tables.entries,
        &grammar.boundaries,
        &Scratch::default(),
    )?;
    for (key, &side) in sides {
        let mut encoded = EncodedRules::default();
        encoded.begin_side(key, grammar.rules(side).count());
        grammar.rules(side).for_each(|rule| encoded.push(&rule.stored));
        writer.append(&encoded)?;
    }
    let rule_count = writer.finish(GrammarMetadata {
        feature_names: grammar.feature_names().to_vec(),
        weights: grammar.weights.as_deref(),
        pair_fingerprints: grammar.pair_fingerprints.as_deref().unwrap_or_default(),
        origin: Some(grammar.origin()),
    })?;
    grammar.check_unchanged()?;
    Ok(rule_count)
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
