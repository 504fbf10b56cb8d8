//! Writes a grammar in the text format of another toolkit.
//!
//! If no rule has a source word as its whole source side, hiero translates that word by its best
//! entry in the lexical tables. The text formats cannot hold those tables, so export writes each
//! such translation as a one-word rule. The rule has the feature `PassThrough`, which hiero charges
//! for any word without a rule, whether the word is then translated or copied.
//!
//! The *shape features* are `RuleCount`, `GappedRule` and `Swap`, whose values follow from a rule's
//! gaps alone. hiero computes them in its search and does not store them, so export adds them to
//! each rule.
//!
//! A word that would be read as syntax is escaped in one of two ways:
//! - By the toolkit's own escapes, such as Moses' `&#124;` for `|`. The rule then gets a *mark*: a
//!   sparse feature, such as `EscapedTarget0`, that tells import which word to unescape.
//! - By [`escape`], which puts a backslash before a reserved word such as `<s>`, `|||` or `[X]`.
//!   This needs no mark, and is not done for Moses.

use std::borrow::Cow;
use std::io::{self, Write};

use hiero_corpus::{StoredVocabulary, WordId, escape};
use itertools::Itertools;

use super::columns::{Column, exported_features};
use super::escaping::{Escaper, SOURCE_MARK_PREFIX, TARGET_MARK_PREFIX};
use super::toolkit::{PASS_THROUGH, Toolkit};
use crate::grammar::Grammar;
use crate::source::RuleSource;
use crate::symbol::Symbol;

const GAP_NAMES: [&str; 2] = ["[X,1]", "[X,2]"];

/// Formats a source side, such as `das [X,1]`. A symbol of `None` is a gap.
pub fn source_text<'a>(symbols: impl Iterator<Item = Option<&'a str>>) -> String {
    let mut gaps = GAP_NAMES.into_iter().cycle();
    symbols.filter_map(|symbol| symbol.map(escape).or_else(|| gaps.next().map(Cow::from))).join(" ")
}

/// Formats a target side, such as `the [X,1]`: its `words`, followed by `gap_count` gaps. Gaps are
/// numbered in source order, and `swapped` says that the target has them as `[X,2] [X,1]`.
pub fn target_text<'a>(
    words: impl Iterator<Item = &'a str>,
    gap_count: usize,
    swapped: bool,
) -> String {
    let mut names = GAP_NAMES;
    if swapped {
        names.reverse();
    }
    words.map(escape).chain(names.into_iter().take(gap_count).map(Cow::from)).join(" ")
}

/// Writes the rules of `grammar`, one to a line, in the format of `toolkit`.
pub fn write_text(grammar: &Grammar, toolkit: Toolkit, out: &mut dyn Write) -> io::Result<()> {
    let columns = exported_features(grammar, toolkit);
    let source_words = escape_vocabulary(grammar.source_words(), toolkit);
    let target_words = escape_vocabulary(grammar.target_words(), toolkit);
    let mut writer = RuleWriter { toolkit, columns: &columns, out };
    let mut has_own_rule = vec![false; source_words.len()];
    grammar.try_for_each_side(|symbols, mut rules| {
        if let [Symbol::Word(word)] = symbols {
            has_own_rule.get_mut(word.index()).into_iter().for_each(|has_rule| *has_rule = true);
        }
        let source = symbols.iter().map(|symbol| Some(word_with_id(&source_words, symbol.word()?)));
        let source = source.collect_vec();
        rules.try_for_each(|rule| {
            let values = rule.features().collect_vec();
            writer.write(ExportedRule {
                source: &source,
                target: rule.target().map(|word| word_with_id(&target_words, word)).collect(),
                swapped: rule.is_swapped(),
                values: columns
                    .iter()
                    .map(|column| values.get(column.stored_index?).copied())
                    .collect(),
                links: rule.links().collect(),
            })
        })
    })?;
    for word in (0..source_words.len() as u32).map(WordId) {
        if let (false, Some(best)) = (has_own_rule[word.index()], grammar.best_translation(word)) {
            let value = |column: &Column| (column.feature == PASS_THROUGH).then_some(1.0);
            writer.write(ExportedRule {
                source: &[Some(&source_words[word.index()])],
                target: vec![word_with_id(&target_words, best)],
                swapped: false,
                values: columns.iter().map(value).collect(),
                links: vec![(0, 0)],
            })?;
        }
    }
    Ok(())
}

struct ExportedWord<'a> {
    /// The word with the toolkit's own escapes. [`source_text`] and [`target_text`] add any
    /// backslash later.
    text: Cow<'a, str>,
    /// Whether the toolkit's escapes changed the word. If so, each rule that has the word marks it.
    is_escaped: bool,
}

/// Escapes each word of `vocabulary` once. The result is indexed by word id.
fn escape_vocabulary(vocabulary: &StoredVocabulary, toolkit: Toolkit) -> Vec<ExportedWord<'_>> {
    let words = (0..vocabulary.len() as u32).map(|id| vocabulary.word(WordId(id)));
    let escaper = Escaper::new(toolkit, vocabulary);
    let export = |word| match escaper.with_toolkit_escapes(word) {
        Some(text) => ExportedWord { text: Cow::Owned(text), is_escaped: true },
        None => ExportedWord { text: Cow::Borrowed(word), is_escaped: false },
    };
    words.map(export).collect()
}

/// A malformed file may have an id that is out of range. As in a vocabulary, that id gives `""`.
fn word_with_id<'a>(words: &'a [ExportedWord<'a>], id: WordId) -> &'a ExportedWord<'a> {
    words.get(id.index()).unwrap_or(&ExportedWord { text: Cow::Borrowed(""), is_escaped: false })
}

struct ExportedRule<'a> {
    /// `None` is a gap.
    source: &'a [Option<&'a ExportedWord<'a>>],
    target: Vec<&'a ExportedWord<'a>>,
    /// Whether the source's second gap comes first in the target.
    swapped: bool,
    /// The value of each column (each exported feature), before the shape features are added.
    /// `None` is written as 0, or left out for cdec, whose features are sparse.
    values: Vec<Option<f32>>,
    links: Vec<(usize, usize)>,
}

impl ExportedRule<'_> {
    /// The names of the sparse features that mark the rule's escaped words.
    fn escape_marks(&self) -> Vec<String> {
        let source = self.source.iter().positions(|word| word.is_some_and(|word| word.is_escaped));
        let target = self.target.iter().positions(|word| word.is_escaped);
        let source = source.map(|position| format!("{SOURCE_MARK_PREFIX}{position}"));
        source.chain(target.map(|position| format!("{TARGET_MARK_PREFIX}{position}"))).collect()
    }
}

struct RuleWriter<'a> {
    toolkit: Toolkit,
    columns: &'a [Column<'a>],
    out: &'a mut dyn Write,
}

impl RuleWriter<'_> {
    fn write(&mut self, rule: ExportedRule) -> io::Result<()> {
        let marks = rule.escape_marks();
        let ExportedRule { source, target, swapped, mut values, mut links } = rule;
        let mut gap_positions = source.iter().positions(Option::is_none).collect_vec();
        for (column, value) in self.columns.iter().zip(&mut values) {
            if column
                .shape_feature
                .is_some_and(|shape| shape.fires(!gap_positions.is_empty(), swapped))
            {
                *value.get_or_insert(0.0) += 1.0;
            }
        }
        let values = self.columns.iter().zip(values);
        // Moses' values are written as exponentials, so a feature whose values are too large for
        // that is scaled down, and its exported weight is scaled up to match. Other scales are 1.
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
                // Subtraction gives 0 for 0, where negation would print `-0`.
                (dense.map(|value| 0.0 - value).join(" ") + &marks, String::new())
            }
            Toolkit::Moses => {
                // Sparse features come after the field of counts, which is left empty.
                let fields = if marks.is_empty() { "" } else { " ||| |||" };
                let marks = marks.iter().map(|mark| format!(" {mark} 1")).join("");
                (dense.map(format_probability).join(" "), fields.to_owned() + &marks)
            }
        };
        let source = source.iter().map(|word| word.map(|word| &*word.text));
        let target = target.iter().map(|word| &*word.text);
        let sides = if self.toolkit == Toolkit::Moses {
            // Moses does not number its nonterminals, and pairs them by links.
            if swapped {
                gap_positions.reverse();
            }
            links.extend(gap_positions.iter().copied().zip(target.len()..));
            links.sort_unstable();
            let target = target.map(Some).chain(gap_positions.iter().map(|_| None));
            format!("{} ||| {}", moses_side(source), moses_side(target))
        } else {
            let target = target_text(target, gap_positions.len(), swapped);
            format!("[X] ||| {} ||| {target}", source_text(source))
        };
        let links = links.iter().format_with(" ", |(from, to), f| f(&format_args!("{from}-{to}")));
        writeln!(self.out, "{sides} ||| {values} ||| {links}{sparse_fields}")
    }
}

fn moses_side<'a>(symbols: impl Iterator<Item = Option<&'a str>>) -> String {
    symbols.map(|symbol| symbol.unwrap_or("[X][X]")).chain(["[X]"]).join(" ")
}

/// Formats `exp(log)` with enough digits for its logarithm to be the same `f32` again. The nearer
/// `log` is to 0, the more digits that takes.
fn format_probability(log: f32) -> String {
    if log == 0.0 {
        return "1".to_owned();
    }
    // An `f32` needs 9 significant digits, so 8 decimals. An `f64` has no use for more than 17.
    let digits = 8 + (-log.abs().log10()).ceil().clamp(0.0, 9.0) as usize;
    // The exponential of more than about 709 is infinite, which import would refuse. The cap is
    // well below `f64::MAX`, so the number stays finite however its digits are rounded.
    format!("{:.digits$e}", f64::from(log).exp().min(f64::MAX / 2.0))
}
