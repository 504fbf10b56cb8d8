//! Writes a grammar as text.
//!
//! A word that has no rule of its own gets one for its best translation in the lexical tables,
//! which is what the search gives it, since the text has no place for the tables.

use std::borrow::Cow;
use std::io::{self, Write};

use hiero_text::{WordId, escape};
use itertools::Itertools;

use super::Toolkit;
use crate::Grammar;

/// The search's feature for a word without a rule, which marks the rules that stand in for one.
const STAND_IN: &str = "PassThrough";
/// The features that Moses expects first, in its order.
const MOSES_ORDER: [&str; 4] =
    ["SourceGivenTarget", "LexSourceGivenTarget", "TargetGivenSource", "LexTargetGivenSource"];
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

/// The names of the values of a rule that is written for `toolkit`, in their order.
pub fn exported_features(grammar: &Grammar, toolkit: Toolkit) -> Vec<&str> {
    let own = grammar.feature_names().iter().map(String::as_str);
    let mut names = own.chain([STAND_IN]).unique().collect_vec();
    if toolkit == Toolkit::Moses {
        names.sort_by_key(|name| MOSES_ORDER.iter().take_while(|first| *first != name).count());
    }
    names
}

/// Writes every rule on a line, as `toolkit` reads it.
pub fn write_text(grammar: &Grammar, toolkit: Toolkit, out: &mut dyn Write) -> io::Result<()> {
    let names = exported_features(grammar, toolkit);
    let place = |name: &&str| grammar.feature_names().iter().position(|own| own == name);
    let places = names.iter().map(place).collect_vec();
    let [source_words, target_words] = [grammar.source_words(), grammar.target_words()];
    let mut writer = Writer { toolkit, names: &names, out };
    grammar.try_for_each_side(|symbols, side| {
        let source = symbols.iter().map(|symbol| Some(source_words.word(symbol.word()?)));
        let source = source.collect_vec();
        grammar.rules(side).try_for_each(|(_, rule)| {
            let values = rule.features().collect_vec();
            writer.write(Rule {
                source: &source,
                target: rule.target().map(|word| target_words.word(word)).collect(),
                swapped: rule.is_swapped(),
                values: places.iter().map(|&place| values.get(place?).copied()).collect(),
                links: rule.links().collect(),
            })
        })
    })?;
    for word in (0..source_words.len() as u32).map(WordId) {
        if let (None, Some(best)) = (grammar.side_of_word(word), grammar.best_translation(word)) {
            writer.write(Rule {
                source: &[Some(source_words.word(word))],
                target: vec![target_words.word(best)],
                swapped: false,
                values: names.iter().map(|&name| (name == STAND_IN).then_some(1.0)).collect(),
                links: vec![(0, 0)],
            })?;
        }
    }
    Ok(())
}

struct Rule<'a> {
    /// `None` is a gap.
    source: &'a [Option<&'a str>],
    target: Vec<&'a str>,
    swapped: bool,
    /// One for each name. What the rule lacks is 0.
    values: Vec<Option<f32>>,
    links: Vec<(usize, usize)>,
}

struct Writer<'a> {
    toolkit: Toolkit,
    names: &'a [&'a str],
    out: &'a mut dyn Write,
}

impl Writer<'_> {
    fn write(&mut self, rule: Rule) -> io::Result<()> {
        let Rule { source, target, swapped, values, mut links } = rule;
        let mut gaps = source.iter().positions(Option::is_none).collect_vec();
        let mut dense = values.iter().map(|value| value.unwrap_or(0.0));
        let values = match self.toolkit {
            Toolkit::Cdec => {
                let named = self.names.iter().zip(&values);
                let named = named.filter_map(|(name, &value)| Some((name, value?)));
                named
                    .format_with(" ", |(name, value), f| f(&format_args!("{name}={value}")))
                    .to_string()
            }
            Toolkit::Joshua => dense.map(|value| 0.0 - value).join(" "),
            Toolkit::Moses => dense.by_ref().map(probability).join(" "),
        };
        let sides = if self.toolkit == Toolkit::Moses {
            if swapped {
                gaps.reverse();
            }
            links.extend(gaps.iter().copied().zip(target.len()..));
            links.sort_unstable();
            let target = target.into_iter().map(Some).chain(gaps.iter().map(|_| None));
            format!("{} ||| {}", moses_side(source.iter().copied()), moses_side(target))
        } else {
            let target = target_text(target.into_iter(), gaps.len(), swapped);
            format!("[X] ||| {} ||| {target}", source_text(source.iter().copied()))
        };
        let links = links.iter().format_with(" ", |(from, to), f| f(&format_args!("{from}-{to}")));
        writeln!(self.out, "{sides} ||| {values} ||| {links}")
    }
}

fn moses_side<'a>(symbols: impl Iterator<Item = Option<&'a str>>) -> String {
    symbols.map(|symbol| symbol.map_or("[X][X]".into(), escape)).chain(["[X]".into()]).join(" ")
}

/// The exponential of `log`, with enough digits to give it back: more, the nearer it is to 1.
fn probability(log: f32) -> String {
    if log == 0.0 {
        return "1".to_owned();
    }
    let digits = 8 + (-log.abs().log10()).ceil().clamp(0.0, 9.0) as usize;
    format!("{:.digits$e}", f64::from(log).exp().min(f64::MAX / 2.0))
}
