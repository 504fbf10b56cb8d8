//! Chooses what stands for each inline code in the line that the engine gets.
//!
//! A common tag of HTML or a simple placeholder stands for itself, so that a segment gives the same
//! line as the text that it was extracted from. Any other code gets a numbered stand-in:
//!
//! | code | stand-in |
//! |---|---|
//! | a pair | `<g1>` and `</g1>` |
//! | a standalone code, or half of a pair whose other half is elsewhere | `<x1/>` |
//! | a line break | `<br/>` |
//! | a placeholder | `<p1>` |
//! | protected text | `<code n="1"></code>` |

use std::collections::{HashMap, HashSet, VecDeque};

use regex::Regex;

use super::part::{Code, CodeKind, Part, Piece, protect_matches};

/// How far back the first half of a pair is looked for, which keeps the time linear.
const MAX_OPEN_PAIRS: usize = 100;

macro_rules! simple_placeholder {
    () => {
        r"%(?:[0-9]+\$)?[sdfS@]|\{[A-Za-z0-9_]*\}"
    };
}

/// Matches every stand-in, and some text besides.
pub(super) fn candidates() -> &'static Regex {
    regex!(concat!(r#"<code n="[0-9]+"></code>|<[/A-Za-z][^<>]*>|"#, simple_placeholder!()))
}

/// Whether `text` has the form of a numbered stand-in.
pub(super) fn is_numbered(text: &str) -> bool {
    regex!(r#"^<(?:/?g[0-9]+|x[0-9]+/|p[0-9]+|code n="[0-9]+"></code)>$"#).is_match(text)
}

/// The name of `tag`, if it is an inline tag of HTML that the engine will pass on unchanged.
fn simple_tag_name(tag: &str) -> Option<&str> {
    let simple = regex!(concat!(
        r"^</?(a|b|br|em|font|i|img|mark|small|span|strong|sub|sup|u)",
        r#"(?: [a-z-]+="[ !#-;=?-~]*")* ?/?>$"#
    ));
    Some(simple.captures(tag)?.get(1)?.as_str())
}

pub(super) struct StandIn {
    pub text: String,
    pub role: Role,
    /// What it is restored to.
    pub piece: Piece,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It opens a pair, which the stand-in at this index closes.
    Open(usize),
    Close,
    Alone,
}

/// A segment's parts, with a stand-in for each code.
pub(super) struct Substituted {
    parts: Vec<Part>,
    pub stand_ins: Vec<StandIn>,
    /// Whether the codes must stay in their order, since the format says so or their pairs overlap.
    pub keeps_order: bool,
}

impl Substituted {
    /// The numbers of its stand-ins begin at `first_number`.
    pub fn new(mut parts: Vec<Part>, first_number: usize) -> Self {
        let natives: HashSet<_> = codes(&parts).map(|code| code.native.clone()).collect();
        if !natives.is_empty() {
            // Text that looks like a stand-in must not be restored as a code.
            let is_ambiguous =
                |text: &str| is_numbered(text) || natives.contains(text) || text == "<br/>";
            parts = protect_matches(parts, candidates(), is_ambiguous);
        }
        let codes: Vec<_> = codes(&parts).collect();
        let (roles, pairs_overlap) = pair_up(&codes);
        let (mut texts, mut numbers) = (vec![String::new(); codes.len()], first_number..);
        for (index, code) in
            codes.iter().enumerate().filter(|&(index, _)| roles[index] != Role::Close)
        {
            let (number, tag) = (numbers.next().unwrap_or_default(), simple_tag_name(&code.native));
            let Role::Open(close) = roles[index] else {
                texts[index] = unpaired_stand_in(code, number);
                continue;
            };
            let is_simple = tag.is_some_and(|name| {
                codes[close].native == format!("</{name}>") && !code.native.starts_with("</")
            });
            [texts[index], texts[close]] = match is_simple {
                true => [code.native.clone(), codes[close].native.clone()],
                false => [format!("<g{number}>"), format!("</g{number}>")],
            };
        }
        let stand_in = |(text, (role, code)): (_, (_, &&Code))| StandIn {
            text,
            role,
            piece: code.piece.clone(),
        };
        let stand_ins =
            texts.into_iter().zip(roles.into_iter().zip(&codes)).map(stand_in).collect();
        let keeps_order = pairs_overlap || codes.iter().any(|code| code.is_fixed);
        Self { parts, stand_ins, keeps_order }
    }

    /// The text with its stand-ins.
    pub fn line(&self) -> String {
        let mut stand_ins = self.stand_ins.iter();
        let text = self.parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            Part::Code(_) => stand_ins.next().map(|it| it.text.as_str()),
        });
        text.collect()
    }

    /// The index and code of each stand-in that does not close a pair.
    fn leading(&self) -> impl Iterator<Item = (usize, &Code)> {
        codes(&self.parts)
            .enumerate()
            .filter(|&(index, _)| self.stand_ins[index].role != Role::Close)
    }
}

fn codes(parts: &[Part]) -> impl Iterator<Item = &Code> {
    parts.iter().filter_map(|part| match part {
        Part::Code(code) => Some(code),
        Part::Text(_) => None,
    })
}

fn unpaired_stand_in(code: &Code, number: usize) -> String {
    let is_void_tag = matches!(simple_tag_name(&code.native), Some("br" | "img"))
        && !code.native.starts_with("</");
    let is_placeholder =
        regex!(concat!("^(?:", simple_placeholder!(), ")$")).is_match(&code.native);
    match code.kind {
        CodeKind::LineBreak | CodeKind::Standalone if is_void_tag => code.native.clone(),
        CodeKind::LineBreak => "<br/>".to_owned(),
        CodeKind::Placeholder if is_placeholder => code.native.clone(),
        CodeKind::Placeholder => format!("<p{number}>"),
        CodeKind::Protected => format!("<code n=\"{number}\"></code>"),
        _ => format!("<x{number}/>"),
    }
}

/// The role of each code, such that the pairs are nested, and whether a pair had to be parted for
/// that.
fn pair_up(codes: &[&Code]) -> (Vec<Role>, bool) {
    let (mut roles, mut pairs_overlap) = (vec![Role::Alone; codes.len()], false);
    let (mut open, mut seen) = (Vec::new(), HashSet::new());
    for (index, code) in codes.iter().enumerate() {
        match &code.kind {
            CodeKind::Open(name) => {
                open.push((index, name));
                seen.insert(name);
            }
            CodeKind::Close(name) => {
                match open.iter().rev().take(MAX_OPEN_PAIRS).position(|&(_, it)| it == name) {
                    Some(within) => {
                        let depth = open.len() - 1 - within;
                        (roles[open[depth].0], roles[index]) = (Role::Open(index), Role::Close);
                        open.truncate(depth);
                    }
                    None => pairs_overlap |= seen.contains(name),
                }
            }
            _ => {}
        }
    }
    (roles, pairs_overlap)
}

/// A segment and its existing translation as two lines. A code of the target gets the stand-in of
/// the source's code with the same id, or else of the next unmatched one of its kind.
pub(crate) fn training_pair(source: Vec<Part>, target: Vec<Part>) -> [String; 2] {
    let source = Substituted::new(source, 1);
    let mut target = Substituted::new(target, source.stand_ins.len() + 1);
    // The index of each target code that has a counterpart, and the index of that.
    let (mut counterparts, mut taken) = (HashMap::new(), HashSet::new());
    for compares_ids in [true, false] {
        let key = |side: &Substituted, index: usize, code: &Code| {
            let id = if compares_ids { code.id.clone() } else { String::new() };
            (id, std::mem::discriminant(&code.kind), side.stand_ins[index].role == Role::Alone)
        };
        let mut unmatched = HashMap::<_, VecDeque<_>>::new();
        for (index, code) in source.leading().filter(|(index, _)| !taken.contains(index)) {
            unmatched.entry(key(&source, index, code)).or_default().push_back(index);
        }
        for (index, code) in target.leading() {
            if !counterparts.contains_key(&index)
                && let Some(queue) = unmatched.get_mut(&key(&target, index, code))
                && let Some(counterpart) = queue.pop_front()
            {
                counterparts.insert(index, counterpart);
                taken.insert(counterpart);
            }
        }
    }
    for (index, counterpart) in counterparts {
        let (own, other) = (&mut target.stand_ins, &source.stand_ins);
        own[index].text.clone_from(&other[counterpart].text);
        if let (Role::Open(close), Role::Open(other_close)) =
            (own[index].role, other[counterpart].role)
        {
            own[close].text.clone_from(&other[other_close].text);
        }
    }
    [source.line(), target.line()]
}
