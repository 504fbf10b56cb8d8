//! Cuts a grammar down to the rules that can apply to some sentences.

use std::collections::BTreeMap;
use std::io::{self, Write};

use hiero_corpus::WordId;
use rayon::prelude::*;

use crate::{Grammar, RuleSource, SourcePrefix, SourceSide, Symbol, key};

/// Source sides by their keys.
type Sides = BTreeMap<Vec<u8>, SourceSide>;

/// Writes `grammar` with only the source sides that match in `sentences`, whose unknown words are
/// `None`. A gap followed by a word may cover up to `max_gap` words. Returns the number of rules.
pub fn write_filtered(
    grammar: &Grammar,
    sentences: &[Vec<Option<WordId>>],
    max_gap: usize,
    out: &mut dyn Write,
) -> io::Result<u64> {
    let in_sentence = |mut sides: Sides, sentence: &Vec<Option<WordId>>| {
        let mut matcher = Matcher { max_gap, key: Vec::new(), sides: &mut sides };
        (0..sentence.len()).for_each(|start| matcher.go_on(grammar.root(), &sentence[start..]));
        sides
    };
    let sides =
        sentences.par_iter().fold(Sides::new, in_sentence).reduce(Sides::new, |mut a, mut b| {
            a.append(&mut b);
            a
        });
    grammar.write_only(sides.iter().map(|(key, &side)| (&key[..], side)), out)
}

struct Matcher<'a> {
    max_gap: usize,
    /// That of the current prefix.
    key: Vec<u8>,
    sides: &'a mut Sides,
}

impl Matcher<'_> {
    /// Adds `prefix`, and all that begins with it and goes on as `rest` does.
    fn go_on(&mut self, prefix: impl SourcePrefix, rest: &[Option<WordId>]) {
        if let Some(side) = prefix.side().filter(|_| !self.sides.contains_key(&self.key)) {
            self.sides.insert(self.key.clone(), side);
        }
        let (Some(&next), length) = (rest.first(), self.key.len()) else { return };
        if let Some((word, longer)) =
            next.and_then(|word| Some((word, prefix.then(Symbol::Word(word))?)))
        {
            self.key.extend(key::word_bytes(word));
            self.go_on(longer, &rest[1..]);
            self.key.truncate(length);
        }
        if let Some(longer) = prefix.then(Symbol::Gap) {
            // A first gap of one word stands for wider ones, since every start is tried.
            let widest = if length == 0 { 1 } else { self.max_gap.min(rest.len()) };
            self.key.push(key::GAP);
            (1..=widest).for_each(|width| self.go_on(longer, &rest[width..]));
            self.key.truncate(length);
        }
    }
}
