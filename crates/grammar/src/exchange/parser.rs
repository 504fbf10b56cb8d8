//! Parses the lines of a cdec, Joshua or Moses grammar.
//!
//! Any well-formed rule is accepted, whether or not the decoder can use it. Its feature values are
//! converted to what the toolkit's model would multiply by their weights, so later code need not
//! know the toolkit. Errors are messages to which the caller adds the file and line.

use std::borrow::Cow;

use hiero_corpus::unescape;
use hiero_io::words;
use itertools::Itertools;

use super::escaping::{SOURCE_MARK_PREFIX, TARGET_MARK_PREFIX};
use super::toolkit::{PASS_THROUGH, Toolkit};

/// Moses raises any lower log probability to this one.
const MOSES_MIN_LOG: f64 = -100.0;
/// The greatest magnitude of a feature value. It is far above any useful value, and low enough that
/// no sentence's score overflows.
const MAX_VALUE: f64 = 1e9;

pub(super) enum Token<'a> {
    Word(Cow<'a, str>),
    /// A nonterminal. They are numbered from 0 in source order, and the target uses the same
    /// numbers.
    Gap(usize),
}

pub(super) enum FeatureName<'a> {
    /// The name that the line gives the value.
    Given(&'a str),
    /// The value has no name, and this index among the line's unnamed values.
    Numbered(Toolkit, usize),
}

pub(super) struct ParsedRule<'a> {
    /// Whether a nonterminal or the left-hand side has a label other than X.
    pub has_other_label: bool,
    pub source: Vec<Token<'a>>,
    pub target: Vec<Token<'a>>,
    /// Joshua's costs have been negated, and Moses' probabilities replaced by their logs.
    pub values: Vec<(FeatureName<'a>, f32)>,
    /// The links, as (source, target) positions. A nonterminal counts as one position.
    pub links: Vec<(usize, usize)>,
}

/// The layout of a grammar's first rule, which all its other rules must share.
#[derive(Clone, Copy)]
struct Layout {
    /// Whether the first field is a left-hand side, as for cdec and Joshua.
    starts_with_label: bool,
    /// The number of tokens in the third field, which for Moses are the scores.
    score_count: usize,
}

/// Parses the lines of one grammar, in their order.
pub(super) struct Parser {
    toolkit: Option<Toolkit>,
    layout: Option<Layout>,
}

impl Parser {
    /// Without a `toolkit`, the format is detected from the first line. Unnamed values in the
    /// format of cdec and Joshua are then an error, since their sign is ambiguous.
    pub fn new(toolkit: Option<Toolkit>) -> Self {
        Self { toolkit, layout: None }
    }

    /// Parses a `line` that is not blank.
    pub fn parse<'a>(&mut self, line: &'a str) -> Result<ParsedRule<'a>, String> {
        let tokens = words(line).collect_vec();
        let fields = tokens.split(|&token| token == "|||").collect_vec();
        let [first, _, third, ..] = fields[..] else {
            return Err("expected a rule, with ||| between its fields".to_owned());
        };
        let starts_with_label = matches!(first, [only] if label(only).is_some());
        let expected =
            *self.layout.get_or_insert(Layout { starts_with_label, score_count: third.len() });
        match (self.toolkit, expected.starts_with_label, starts_with_label) {
            (Some(Toolkit::Moses), true, _) => {
                Err("the left-hand side comes first, as for --format cdec or joshua".to_owned())
            }
            (Some(Toolkit::Cdec | Toolkit::Joshua), _, false) | (_, true, false) => {
                Err("expected a left-hand side such as [X] first; is it for --format moses?"
                    .to_owned())
            }
            (_, true, _) => parse_cdec_or_joshua(&fields, self.toolkit),
            _ if third.len() == expected.score_count => parse_moses(&fields),
            _ => Err(format!(
                "the first rule has {} scores, and this {}; is the file cut?",
                expected.score_count,
                third.len()
            )),
        }
    }
}

/// The text between the brackets of a nonterminal, or `None` if `token` is a word.
fn label(token: &str) -> Option<&str> {
    token.strip_prefix('[')?.strip_suffix(']').filter(|label| !label.is_empty())
}

/// The tokens of the field at `index`. A field that the line lacks has none.
fn field<'f, 'a>(fields: &[&'f [&'a str]], index: usize) -> impl Iterator<Item = &'a str> + 'f {
    fields.get(index).copied().unwrap_or_default().iter().copied()
}

/// A nonterminal of the source side in a cdec or Joshua rule.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SourceNonterminal {
    /// The index by which the target refers to it, such as the 2 of `[X,2]`.
    index: usize,
    /// Its number as a [`Token::Gap`].
    gap: usize,
}

/// Parses the fields of a line such as `[X] ||| das [X,1] ||| the [1] ||| Name=0.5 0.25 ||| 0-0`.
fn parse_cdec_or_joshua<'a>(
    fields: &[&[&'a str]],
    toolkit: Option<Toolkit>,
) -> Result<ParsedRule<'a>, String> {
    let mut has_other_label = fields[0] != ["[X]"];
    // `[X,1]` and `[1]` have the index 1, and `[X]` has none.
    let mut parse_index = |label: &'a str| {
        let is_only_index = label.bytes().all(|byte| byte.is_ascii_digit());
        let without_comma = if is_only_index { ("X", label) } else { (label, "") };
        let (name, index) = label.rsplit_once(',').unwrap_or(without_comma);
        has_other_label |= name != "X";
        index.parse::<usize>().ok()
    };
    let mut nonterminals = Vec::new();
    let source = parse_side(fields[1], |_, label| {
        let gap = nonterminals.len();
        nonterminals.push(SourceNonterminal { index: parse_index(label).unwrap_or(gap + 1), gap });
        Ok(gap)
    })?;
    nonterminals.sort_unstable();
    let target = parse_side(fields[2], |_, label| {
        let find = |index| nonterminals.binary_search_by_key(&index, |source| source.index).ok();
        let gap = parse_index(label).and_then(find).map(|found| nonterminals[found].gap);
        gap.ok_or_else(|| format!("the source has no [{label:.20}]"))
    })?;
    let (mut values, mut unnamed_indices) = (Vec::new(), 0..);
    for text in field(fields, 3).flat_map(|text| text.split(';')).filter(|text| !text.is_empty()) {
        values.push(match (text.split_once('='), toolkit) {
            (Some((name, value)), _) => {
                // Export renames hiero's `PassThrough` for cdec, which has its own of that name.
                let name =
                    if name == Toolkit::CDEC_LEXICAL_PASS_THROUGH { PASS_THROUGH } else { name };
                (FeatureName::Given(name), check_magnitude(parse_number(value)?)?)
            }
            (None, None) => {
                let message = "cdec and Joshua give unnamed values opposite signs; say with \
                               --format whose grammar this is";
                return Err(message.to_owned());
            }
            (None, Some(toolkit)) => {
                let value = check_magnitude(parse_number(text)?)?;
                let name =
                    FeatureName::Numbered(toolkit, unnamed_indices.next().unwrap_or_default());
                // Subtraction gives 0 for 0, where negation would give -0.
                (name, if toolkit == Toolkit::Joshua { 0.0 - value } else { value })
            }
        });
    }
    let links = parse_links(field(fields, 4), source.len(), target.len())?;
    let rule = check_gap_pairing(ParsedRule { has_other_label, source, target, values, links })?;
    if toolkit == Some(Toolkit::Joshua) {
        unescape_marked_words(rule, Toolkit::Joshua)
    } else {
        Ok(rule)
    }
}

/// Parses the fields of a line of a rule table, such as
/// `das [X][X] [X] ||| the [X][X] [X] ||| 0.5 0.25 ||| 0-0 1-1 ||| counts ||| Name 0.5`. A line of
/// a phrase table is the same, without the nonterminals and the label at the end of each side.
fn parse_moses<'a>(fields: &[&[&'a str]]) -> Result<ParsedRule<'a>, String> {
    let mut has_other_label = false;
    let [source, target] = [fields[0], fields[1]].map(|side| match side {
        [rest @ .., last] if label(last).is_some_and(|label| !label.contains("][")) => {
            has_other_label |= *last != "[X]";
            rest
        }
        _ => side,
    });
    let links = parse_links(field(fields, 3), source.len(), target.len())?;
    let mut next_gaps = 0..;
    let mut check_label = |label| has_other_label |= label != "X][X";
    let source = parse_side(source, |_, label| {
        check_label(label);
        Ok(next_gaps.next().unwrap_or_default())
    })?;
    // A nonterminal of the target has the number of the source nonterminal that is linked to it.
    let mut linked_gaps = vec![None; target.len()];
    for &(from, to) in &links {
        if let Token::Gap(gap) = source[from] {
            linked_gaps[to] = Some(gap);
        }
    }
    let target = parse_side(target, |position, label| {
        check_label(label);
        linked_gaps[position]
            .ok_or_else(|| "a nonterminal is not linked to one of the source".into())
    })?;
    let mut values = Vec::new();
    for (index, text) in field(fields, 2).enumerate() {
        let probability = parse_number(text)?;
        if probability < 0.0 {
            return Err(format!("{text:.20} is negative, and Moses' scores are probabilities"));
        }
        let log = check_magnitude(probability.ln().max(MOSES_MIN_LOG))?;
        values.push((FeatureName::Numbered(Toolkit::Moses, index), log));
    }
    for pair in fields.get(5).copied().unwrap_or_default().chunks(2) {
        let [name, value] = pair else { return Err("a sparse feature has no value".to_owned()) };
        values.push((FeatureName::Given(name), check_magnitude(parse_number(value)?)?));
    }
    unescape_marked_words(
        check_gap_pairing(ParsedRule { has_other_label, source, target, values, links })?,
        Toolkit::Moses,
    )
}

/// Undoes the escapes of `toolkit`, such as Moses' `&#124;`, in the words that hiero's export has
/// marked, and drops the marks. A mark is a sparse feature that names a word by its position, such
/// as `EscapedTarget0`.
fn unescape_marked_words(mut rule: ParsedRule, toolkit: Toolkit) -> Result<ParsedRule, String> {
    for (prefix, side) in
        [(SOURCE_MARK_PREFIX, &mut rule.source), (TARGET_MARK_PREFIX, &mut rule.target)]
    {
        let marked_position = |name: &FeatureName| match name {
            FeatureName::Given(name) => name.strip_prefix(prefix)?.parse::<usize>().ok(),
            FeatureName::Numbered(..) => None,
        };
        for position in rule.values.iter().filter_map(|(name, _)| marked_position(name)).unique() {
            let Some(Token::Word(word)) = side.get_mut(position) else {
                return Err(format!("{prefix}{position} marks no word of the rule"));
            };
            *word = toolkit.unescape(word).into_owned().into();
        }
        rule.values.retain(|(name, _)| marked_position(name).is_none());
    }
    Ok(rule)
}

/// Parses one side of a rule, and removes the backslash that hiero writes before a reserved word
/// such as `<s>`. `gap_number` is called with the position and the label of each nonterminal, from
/// left to right.
fn parse_side<'a>(
    tokens: &[&'a str],
    mut gap_number: impl FnMut(usize, &'a str) -> Result<usize, String>,
) -> Result<Vec<Token<'a>>, String> {
    let token = |(position, &text)| match label(text) {
        Some(label) => gap_number(position, label).map(Token::Gap),
        None => Ok(Token::Word(unescape(text).into())),
    };
    tokens.iter().enumerate().map(token).collect()
}

/// The numbers of the gaps of `side`, from left to right.
pub(super) fn gap_numbers(side: &[Token]) -> Vec<usize> {
    side.iter()
        .filter_map(|token| if let Token::Gap(gap) = *token { Some(gap) } else { None })
        .collect()
}

/// Each gap of the source must occur exactly once in the target.
fn check_gap_pairing(rule: ParsedRule) -> Result<ParsedRule, String> {
    if gap_numbers(&rule.target).into_iter().sorted_unstable().eq(gap_numbers(&rule.source)) {
        return Ok(rule);
    }
    Err("the nonterminals of the two sides do not pair up".to_owned())
}

fn parse_links<'a>(
    texts: impl Iterator<Item = &'a str>,
    source_length: usize,
    target_length: usize,
) -> Result<Vec<(usize, usize)>, String> {
    let link = |text: &str| {
        let link = text.split_once('-').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
        match link {
            Some((from, to)) if from < source_length && to < target_length => Ok((from, to)),
            Some(_) => Err(format!("the link {text:.20} is past the end of the rule")),
            None => Err(format!("expected a link such as 0-1, found \"{text:.20}\"")),
        }
    };
    texts.map(link).collect()
}

fn parse_number(text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| format!("\"{text:.20}\" is not a finite number"))
}

fn check_magnitude(value: f64) -> Result<f32, String> {
    let is_within = value.abs() <= MAX_VALUE;
    is_within.then_some(value as f32).ok_or_else(|| format!("{value:e} is beyond ±{MAX_VALUE:e}"))
}
