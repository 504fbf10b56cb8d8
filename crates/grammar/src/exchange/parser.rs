//! One line of a grammar, as it is written: its rule may be of any shape.

use std::borrow::Cow;

use hiero_corpus::unescape;
use hiero_io::words;
use itertools::Itertools;

use super::Toolkit;
use super::columns::PASS_THROUGH;
use super::spelling::{SOURCE_MARK, TARGET_MARK};

/// Moses takes no log probability to be lower.
const MOSES_FLOOR: f64 = -100.0;
/// Far above any useful value, and low enough that no sentence's score overflows.
const MAX_VALUE: f64 = 1e9;

pub(super) enum Token<'a> {
    Word(Cow<'a, str>),
    /// A nonterminal, with its number among those of the source.
    Gap(usize),
}

pub(super) enum Name<'a> {
    Given(&'a str),
    Numbered(Toolkit, usize),
}

pub(super) struct WrittenRule<'a> {
    /// Whether a nonterminal or the left-hand side is another than X.
    pub is_labelled: bool,
    pub source: Vec<Token<'a>>,
    pub target: Vec<Token<'a>>,
    /// As they count in the model.
    pub values: Vec<(Name<'a>, f32)>,
    /// Between positions of the two sides, nonterminals included.
    pub links: Vec<(usize, usize)>,
}

/// Reads the lines of one grammar.
pub(super) struct Parser {
    toolkit: Option<Toolkit>,
    /// Whether the left-hand side comes first, and the number of scores, as the first line has them.
    first: Option<(bool, usize)>,
}

impl Parser {
    /// Without a `toolkit`, the lines must show whose they are.
    pub fn new(toolkit: Option<Toolkit>) -> Self {
        Self { toolkit, first: None }
    }

    /// The rule on a `line` that is not blank.
    pub fn parse<'a>(&mut self, line: &'a str) -> Result<WrittenRule<'a>, String> {
        let tokens = words(line).collect_vec();
        let fields = tokens.split(|&token| token == "|||").collect_vec();
        let [head, _, third, ..] = fields[..] else {
            return Err("expected a rule, with ||| between its fields".to_owned());
        };
        let has_label = matches!(head, [only] if label(only).is_some());
        let (is_indexed, scores) = *self.first.get_or_insert((has_label, third.len()));
        match (self.toolkit, is_indexed, has_label) {
            (Some(Toolkit::Moses), true, _) => {
                Err("the left-hand side comes first, as for --format cdec or joshua".to_owned())
            }
            (Some(Toolkit::Cdec | Toolkit::Joshua), _, false) | (_, true, false) => {
                Err("expected a left-hand side such as [X] first; is it for --format moses?"
                    .to_owned())
            }
            (_, true, _) => parse_indexed(&fields, self.toolkit),
            _ if third.len() == scores => parse_moses(&fields),
            _ => Err(format!(
                "the first rule has {scores} scores, and this {}; is the file cut?",
                third.len()
            )),
        }
    }
}

/// What is between the brackets of a nonterminal.
fn label(token: &str) -> Option<&str> {
    token.strip_prefix('[')?.strip_suffix(']').filter(|label| !label.is_empty())
}

fn field<'f, 'a>(fields: &[&'f [&'a str]], number: usize) -> impl Iterator<Item = &'a str> + 'f {
    fields.get(number).copied().unwrap_or_default().iter().copied()
}

/// `[X] ||| das [X,1] ||| the [1] ||| Name=0.5 0.25 ||| 0-0`
fn parse_indexed<'a>(
    fields: &[&[&'a str]],
    toolkit: Option<Toolkit>,
) -> Result<WrittenRule<'a>, String> {
    let mut is_labelled = fields[0] != ["[X]"];
    // The index of a nonterminal, unless it has none.
    let mut index = |label: &'a str| {
        let is_bare = label.bytes().all(|byte| byte.is_ascii_digit());
        let whole = if is_bare { ("X", label) } else { (label, "") };
        let (name, index) = label.rsplit_once(',').unwrap_or(whole);
        is_labelled |= name != "X";
        index.parse::<usize>().ok()
    };
    let mut indices = Vec::new();
    let source = side(fields[1], |_, label| {
        indices.push((index(label).unwrap_or(indices.len() + 1), indices.len()));
        Ok(indices.len() - 1)
    })?;
    indices.sort_unstable();
    let target = side(fields[2], |_, label| {
        let found = index(label).and_then(|it| indices.binary_search_by_key(&it, |at| at.0).ok());
        found.map(|at| indices[at].1).ok_or_else(|| format!("the source has no [{label:.20}]"))
    })?;
    let (mut values, mut unnamed) = (Vec::new(), 0..);
    for text in field(fields, 3).flat_map(|text| text.split(';')).filter(|text| !text.is_empty()) {
        values.push(match (text.split_once('='), toolkit) {
            (Some((name, value)), _) => {
                let name = if name == Toolkit::CDEC_STAND_IN { PASS_THROUGH } else { name };
                (Name::Given(name), bounded(number(value)?)?)
            }
            (None, None) => {
                let message = "cdec and Joshua give unnamed values opposite signs; say with \
                               --format whose grammar this is";
                return Err(message.to_owned());
            }
            (None, Some(toolkit)) => {
                let value = bounded(number(text)?)?;
                let name = Name::Numbered(toolkit, unnamed.next().unwrap_or_default());
                (name, if toolkit == Toolkit::Joshua { 0.0 - value } else { value })
            }
        });
    }
    let links = links(field(fields, 4), source.len(), target.len())?;
    let rule = paired(WrittenRule { is_labelled, source, target, values, links })?;
    if toolkit == Some(Toolkit::Joshua) { unescaped(rule, Toolkit::Joshua) } else { Ok(rule) }
}

/// `das [X][X] [X] ||| the [X][X] [X] ||| 0.5 0.25 ||| 0-0 1-1 ||| counts ||| Name 0.5`, or the
/// same without nonterminals in a phrase table.
fn parse_moses<'a>(fields: &[&[&'a str]]) -> Result<WrittenRule<'a>, String> {
    let mut is_labelled = false;
    let [source, target] = [fields[0], fields[1]].map(|side| match side {
        [rest @ .., last] if label(last).is_some_and(|label| !label.contains("][")) => {
            is_labelled |= *last != "[X]";
            rest
        }
        _ => side,
    });
    let links = links(field(fields, 3), source.len(), target.len())?;
    let mut gaps = 0..;
    let mut note = |label| is_labelled |= label != "X][X";
    let source = side(source, |_, label| {
        note(label);
        Ok(gaps.next().unwrap_or_default())
    })?;
    let mut linked_gaps = vec![None; target.len()];
    for &(from, to) in &links {
        if let Token::Gap(gap) = source[from] {
            linked_gaps[to] = Some(gap);
        }
    }
    let target = side(target, |position, label| {
        note(label);
        linked_gaps[position]
            .ok_or_else(|| "a nonterminal is not linked to one of the source".into())
    })?;
    let mut values = Vec::new();
    for (place, text) in field(fields, 2).enumerate() {
        let probability = number(text)?;
        if probability < 0.0 {
            return Err(format!("{text:.20} is negative, and Moses' scores are probabilities"));
        }
        let log = bounded(probability.ln().max(MOSES_FLOOR))?;
        values.push((Name::Numbered(Toolkit::Moses, place), log));
    }
    for pair in fields.get(5).copied().unwrap_or_default().chunks(2) {
        let [name, value] = pair else { return Err("a sparse feature has no value".to_owned()) };
        values.push((Name::Given(name), bounded(number(value)?)?));
    }
    unescaped(paired(WrittenRule { is_labelled, source, target, values, links })?, Toolkit::Moses)
}

/// Undoes the escapes of `toolkit` in the words that export has marked, and drops the marks.
fn unescaped(mut rule: WrittenRule, toolkit: Toolkit) -> Result<WrittenRule, String> {
    for (prefix, side) in [(SOURCE_MARK, &mut rule.source), (TARGET_MARK, &mut rule.target)] {
        let marked = |name: &Name| match name {
            Name::Given(name) => name.strip_prefix(prefix)?.parse::<usize>().ok(),
            Name::Numbered(..) => None,
        };
        for position in rule.values.iter().filter_map(|(name, _)| marked(name)).unique() {
            let Some(Token::Word(word)) = side.get_mut(position) else {
                return Err(format!("{prefix}{position} marks no word of the rule"));
            };
            *word = toolkit.without_escapes(word).into_owned().into();
        }
        rule.values.retain(|(name, _)| marked(name).is_none());
    }
    Ok(rule)
}

/// `gap` gives the number of the nonterminal at a position, with a label.
fn side<'a>(
    tokens: &[&'a str],
    mut gap: impl FnMut(usize, &'a str) -> Result<usize, String>,
) -> Result<Vec<Token<'a>>, String> {
    let token = |(position, &text)| match label(text) {
        Some(label) => gap(position, label).map(Token::Gap),
        None => Ok(Token::Word(unescape(text).into())),
    };
    tokens.iter().enumerate().map(token).collect()
}

/// The numbers of the gaps on a side, in its order.
pub(super) fn gaps(side: &[Token]) -> Vec<usize> {
    side.iter()
        .filter_map(|token| if let Token::Gap(gap) = *token { Some(gap) } else { None })
        .collect()
}

fn paired(rule: WrittenRule) -> Result<WrittenRule, String> {
    if gaps(&rule.target).into_iter().sorted_unstable().eq(gaps(&rule.source)) {
        return Ok(rule);
    }
    Err("the nonterminals of the two sides do not pair up".to_owned())
}

fn links<'a>(
    texts: impl Iterator<Item = &'a str>,
    source: usize,
    target: usize,
) -> Result<Vec<(usize, usize)>, String> {
    let link = |text: &str| {
        let link = text.split_once('-').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
        match link {
            Some((from, to)) if from < source && to < target => Ok((from, to)),
            Some(_) => Err(format!("the link {text:.20} is past the end of the rule")),
            None => Err(format!("expected a link such as 0-1, found \"{text:.20}\"")),
        }
    };
    texts.map(link).collect()
}

fn number(text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| format!("\"{text:.20}\" is not a finite number"))
}

fn bounded(value: f64) -> Result<f32, String> {
    let is_within = value.abs() <= MAX_VALUE;
    is_within.then_some(value as f32).ok_or_else(|| format!("{value:e} is beyond ±{MAX_VALUE:e}"))
}
