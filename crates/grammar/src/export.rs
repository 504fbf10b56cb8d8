//! Rules as text, in cdec's format.

use std::borrow::Cow;
use std::io::{self, Write};

use hiero_text::escape;
use itertools::Itertools;

use crate::{Grammar, Symbol};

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

/// Writes every rule as `[X] ||| source ||| target ||| Name=value ... ||| links`.
pub fn write_cdec(grammar: &Grammar, out: &mut dyn Write) -> io::Result<()> {
    grammar.try_for_each_side(|symbols, side| {
        let gaps = symbols.iter().filter(|&&symbol| symbol == Symbol::Gap).count();
        let source = source_text(symbols.iter().map(|&symbol| match symbol {
            Symbol::Word(word) => Some(grammar.source_words().word(word)),
            Symbol::Gap => None,
        }));
        grammar.rules(side).try_for_each(|(_, rule)| {
            let words = rule.target().map(|word| grammar.target_words().word(word));
            let target = target_text(words, gaps, rule.is_swapped());
            let features = grammar.feature_names().iter().zip(rule.features());
            let features =
                features.format_with(" ", |(name, value), f| f(&format_args!("{name}={value}")));
            let links =
                rule.links().format_with(" ", |(from, to), f| f(&format_args!("{from}-{to}")));
            writeln!(out, "[X] ||| {source} ||| {target} ||| {features} ||| {links}")
        })
    })
}
