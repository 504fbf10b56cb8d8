//! Writes a grammar as text.
//!
//! A word that has no rule of its own gets one for its best translation in the lexical tables,
//! which is what the search gives it, since the text has no place for the tables.

use std::borrow::Cow;
use std::io::{self, Write};

use hiero_corpus::{StoredVocabulary, WordId, escape};
use itertools::Itertools;

use super::Toolkit;
use super::columns::{Column, PASS_THROUGH, exported_features};
use super::spelling::{SOURCE_MARK, Speller, TARGET_MARK};
use crate::{Grammar, RuleSource};

const GAP_NAMES: [&str; 2] = ["[X,1]", "[X,2]"];

/// A source side as text, from its words and gaps (`None`).
pub fn source_text<'a>(symbols: impl Iterator<Item = Option<&'a str>>) -> String {
    let mut gaps = GAP_NAMES.into_iter().cycle();
    symbols.filter_map(|symbol| symbol.map(escape).or_else(|| gaps.next().map(Cow::from))).join(" ")
}

/// A target side as text, from its words and the rule's gaps.
pub fn target_text<'a>(words: impl Iterator<Item = &'a str>, gaps: usize, swapped: bool) -> String {
    let mut names = GAP_NAMES;
    if swapped {
        names.reverse();
    }
    words.map(escape).chain(names.into_iter().take(gaps).map(Cow::from)).join(" ")
}

/// Writes every rule on a line, as `toolkit` reads it.
pub fn write_text(grammar: &Grammar, toolkit: Toolkit, out: &mut dyn Write) -> io::Result<()> {
    let columns = exported_features(grammar, toolkit);
    let source_words = spellings(grammar.source_words(), toolkit);
    let target_words = spellings(grammar.target_words(), toolkit);
    let mut writer = Writer { toolkit, columns: &columns, out };
    grammar.try_for_each_side(|symbols, side| {
        let source = symbols.iter().map(|symbol| Some(find(&source_words, symbol.word()?)));
        let source = source.collect_vec();
        grammar.rules(side).try_for_each(|rule| {
            let values = rule.features().collect_vec();
            writer.write(Rule {
                source: &source,
                target: rule.target().map(|word| find(&target_words, word)).collect(),
                swapped: rule.is_swapped(),
                values: columns.iter().map(|column| values.get(column.place?).copied()).collect(),
                links: rule.links().collect(),
            })
        })
    })?;
    for word in (0..source_words.len() as u32).map(WordId) {
        if let (None, Some(best)) = (grammar.side_of_word(word), grammar.best_translation(word)) {
            let value = |column: &Column| (column.feature == PASS_THROUGH).then_some(1.0);
            writer.write(Rule {
                source: &[Some(&source_words[word.index()])],
                target: vec![find(&target_words, best)],
                swapped: false,
                values: columns.iter().map(value).collect(),
                links: vec![(0, 0)],
            })?;
        }
    }
    Ok(())
}

struct Word<'a> {
    /// With the toolkit's own escapes, and without hiero's backslash.
    text: Cow<'a, str>,
    is_escaped: bool,
}

/// The words of a `vocabulary`, in the order of their ids.
fn spellings(vocabulary: &StoredVocabulary, toolkit: Toolkit) -> Vec<Word<'_>> {
    let words = (0..vocabulary.len() as u32).map(|id| vocabulary.word(WordId(id)));
    let speller = Speller::new(toolkit, vocabulary);
    let spell = |word| match speller.escaped(word) {
        Some(text) => Word { text: Cow::Owned(text), is_escaped: true },
        None => Word { text: Cow::Borrowed(word), is_escaped: false },
    };
    words.map(spell).collect()
}

/// As in a vocabulary, an id that a malformed file has made up is the empty word.
fn find<'a>(words: &'a [Word<'a>], id: WordId) -> &'a Word<'a> {
    words.get(id.index()).unwrap_or(&Word { text: Cow::Borrowed(""), is_escaped: false })
}

struct Rule<'a> {
    /// `None` is a gap.
    source: &'a [Option<&'a Word<'a>>],
    target: Vec<&'a Word<'a>>,
    swapped: bool,
    /// One for each column, without what the search counts. What the rule lacks is 0.
    values: Vec<Option<f32>>,
    links: Vec<(usize, usize)>,
}

impl Rule<'_> {
    /// The names of the sparse features that mark its escaped words.
    fn marks(&self) -> Vec<String> {
        let source = self.source.iter().positions(|word| word.is_some_and(|word| word.is_escaped));
        let target = self.target.iter().positions(|word| word.is_escaped);
        let source = source.map(|position| format!("{SOURCE_MARK}{position}"));
        source.chain(target.map(|position| format!("{TARGET_MARK}{position}"))).collect()
    }
}

struct Writer<'a> {
    toolkit: Toolkit,
    columns: &'a [Column<'a>],
    out: &'a mut dyn Write,
}

impl Writer<'_> {
    fn write(&mut self, rule: Rule) -> io::Result<()> {
        let marks = rule.marks();
        let Rule { source, target, swapped, mut values, mut links } = rule;
        let mut gaps = source.iter().positions(Option::is_none).collect_vec();
        for (column, value) in self.columns.iter().zip(&mut values) {
            if column.counted.is_some_and(|counted| counted.applies(!gaps.is_empty(), swapped)) {
                *value.get_or_insert(0.0) += 1.0;
            }
        }
        let values = self.columns.iter().zip(values);
        let dense = values.clone().map(|(column, value)| value.unwrap_or(0.0) / column.scale);
        let (values, sparse_fields) = match self.toolkit {
            Toolkit::Cdec => {
                let named = values.filter_map(|(column, value)| Some((&column.name, value?)));
                let named =
                    named.format_with(" ", |(name, value), f| f(&format_args!("{name}={value}")));
                (named.to_string(), String::new())
            }
            Toolkit::Joshua => {
                let marks = marks.iter().map(|mark| format!(" {mark}=1")).join("");
                (dense.map(|value| 0.0 - value).join(" ") + &marks, String::new())
            }
            Toolkit::Moses => {
                // Sparse features come after the field of counts, which is left empty.
                let fields = if marks.is_empty() { "" } else { " ||| |||" };
                let marks = marks.iter().map(|mark| format!(" {mark} 1")).join("");
                (dense.map(probability).join(" "), fields.to_owned() + &marks)
            }
        };
        let source = source.iter().map(|word| word.map(|word| &*word.text));
        let target = target.iter().map(|word| &*word.text);
        let sides = if self.toolkit == Toolkit::Moses {
            if swapped {
                gaps.reverse();
            }
            links.extend(gaps.iter().copied().zip(target.len()..));
            links.sort_unstable();
            let target = target.map(Some).chain(gaps.iter().map(|_| None));
            format!("{} ||| {}", moses_side(source), moses_side(target))
        } else {
            let target = target_text(target, gaps.len(), swapped);
            format!("[X] ||| {} ||| {target}", source_text(source))
        };
        let links = links.iter().format_with(" ", |(from, to), f| f(&format_args!("{from}-{to}")));
        writeln!(self.out, "{sides} ||| {values} ||| {links}{sparse_fields}")
    }
}

fn moses_side<'a>(symbols: impl Iterator<Item = Option<&'a str>>) -> String {
    symbols.map(|symbol| symbol.unwrap_or("[X][X]")).chain(["[X]"]).join(" ")
}

/// The exponential of `log`, with enough digits to give it back: more, the nearer it is to 1.
fn probability(log: f32) -> String {
    if log == 0.0 {
        return "1".to_owned();
    }
    let digits = 8 + (-log.abs().log10()).ceil().clamp(0.0, 9.0) as usize;
    format!("{:.digits$e}", f64::from(log).exp().min(f64::MAX / 2.0))
}
