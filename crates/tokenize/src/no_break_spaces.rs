//! Learns where a language writes a no-break space, as French does before a colon.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

const NO_BREAK_SPACES: [char; 3] = ['\u{a0}', '\u{202f}', '\u{2009}'];
/// The fewest no-break spaces in a context from which it is learned.
const MIN_COUNT: usize = 2;

/// The space of each context in which most spaces do not break. A *context* is what stands before
/// and after the space, with `0` for any number and `*` for anything: `* :`, `« *`, `0 km`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct NoBreakSpaces(BTreeMap<String, char>);

/// The contexts of a space between `left` and `right`, the most specific first.
fn contexts(left: &str, right: &str) -> impl Iterator<Item = String> {
    let is_sign = |c: char| !c.is_alphanumeric();
    let left = match left.char_indices().next_back() {
        Some((_, last)) if last.is_numeric() => "0",
        Some((offset, last)) if is_sign(last) && last != '.' => &left[offset..],
        _ => left.rsplit(|c| is_sign(c) && c != '.').next().unwrap_or_default(),
    };
    let right = match right.chars().next() {
        Some(first) if first.is_numeric() => "0",
        Some(first) if is_sign(first) => &right[..first.len_utf8()],
        _ => right.split(is_sign).next().unwrap_or_default(),
    };
    let with_number = (left == "0" || right == "0").then(|| format!("{left} {right}"));
    with_number.into_iter().chain([format!("* {right}"), format!("{left} *")])
}

/// Each space of `lines`, with the text before and after it as far as the next spaces.
fn spaces<'a>(
    lines: impl Iterator<Item = &'a &'a str>,
) -> impl Iterator<Item = (&'a str, char, &'a str)> {
    lines.flat_map(|line| {
        let runs = line.split_inclusive(char::is_whitespace);
        runs.clone().zip(runs.skip(1)).filter_map(|(left, right)| {
            let (space, left, right) =
                (left.chars().next_back()?, left.trim_end(), right.trim_end());
            (!left.is_empty() && !right.is_empty()).then_some((left, space, right))
        })
    })
}

impl NoBreakSpaces {
    pub fn learn(lines: &[&str]) -> Self {
        let mut seen = FxHashMap::<String, Vec<char>>::default();
        let unusual = spaces(lines.iter().filter(|line| line.contains(NO_BREAK_SPACES)));
        for (left, space, right) in unusual.filter(|(_, space, _)| NO_BREAK_SPACES.contains(space))
        {
            contexts(left, right).for_each(|context| seen.entry(context).or_default().push(space));
        }
        seen.retain(|_, spaces| spaces.len() >= MIN_COUNT);
        let mut ordinary = FxHashMap::<String, usize>::default();
        for (left, _, right) in
            spaces(lines.iter().filter(|_| !seen.is_empty())).filter(|&(_, space, _)| space == ' ')
        {
            for context in contexts(left, right).filter(|context| seen.contains_key(context)) {
                *ordinary.entry(context).or_default() += 1;
            }
        }
        let usual = |(context, spaces): (String, Vec<char>)| {
            let count = |space: &char| spaces.iter().filter(|&it| it == space).count();
            let space = NO_BREAK_SPACES.into_iter().max_by_key(count)?;
            (spaces.len() > ordinary.get(&context).copied().unwrap_or(0))
                .then_some((context, space))
        };
        Self(seen.into_iter().filter_map(usual).collect())
    }

    /// The space to write between `left`, which is the text since the last space, and `right`.
    pub fn between(&self, left: &str, right: &str) -> char {
        let contexts = (!self.0.is_empty()).then(|| contexts(left, right)).into_iter().flatten();
        contexts.filter_map(|context| self.0.get(&context).copied()).next().unwrap_or(' ')
    }
}
