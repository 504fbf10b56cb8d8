//! Walks a line from left to right, and finds its tags and protected spans. What begins first wins,
//! so nothing is looked for within code, an address or a tag.

use std::ops::Range;

use regex::Regex;

use crate::plain::split::{ADDRESS, is_word_character, may_hold_address};
use crate::spans::class::Class;
use crate::spans::lightweight::{self, Interpreted};
use crate::spans::literals::with_literals;
use crate::spans::pairing::pair_up;
use crate::spans::span::{Cursor, Found, Span, SpanKind, Tag, TagRole};
use crate::spans::{placeholders, tags};

/// A user's own patterns of text that must be copied unchanged.
#[derive(Clone, Debug, Default)]
pub struct Patterns(Vec<Regex>);

impl Patterns {
    /// No patterns.
    pub const NONE: Self = Self(Vec::new());

    /// Compiles regular expressions. The error is about the first that is invalid.
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, String> {
        let compile = |pattern: &str| {
            Regex::new(pattern).map_err(|cause| {
                // The parser's message has several lines, the last of which names the fault.
                let cause = cause.to_string();
                let fault = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
                format!("the pattern {pattern:?} is no valid regular expression: {fault}")
            })
        };
        patterns
            .into_iter()
            .map(|pattern| compile(pattern.as_ref()))
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// Their matches in `text`, without white space at their ends, in the order of their starts.
    pub(crate) fn matches(&self, text: &str) -> Vec<Range<usize>> {
        let matches = self.0.iter().flat_map(|pattern| pattern.find_iter(text));
        let trimmed = matches.map(|found| crate::offsets::range_in(text, found.as_str().trim()));
        let mut ranges: Vec<_> = trimmed.filter(|range| !range.is_empty()).collect();
        ranges.sort_by_key(|range| (range.start, std::cmp::Reverse(range.end)));
        ranges
    }
}

/// The spans of `text`, in order. With `emphasis_is_name`, one word in emphasis or as the title of
/// a link is protected.
pub(crate) fn scan(text: &str, patterns: &Patterns, emphasis_is_name: bool) -> Vec<Span> {
    let own = patterns.matches(text).into_iter().map(|range| (range, Class::Placeholder));
    let addresses = may_hold_address(text).then(|| ADDRESS.find_iter(text)).into_iter().flatten();
    let mut matches: Vec<_> =
        own.chain(addresses.map(|found| (found.range(), Class::Literal))).collect();
    matches.sort_by_key(|(range, _)| range.start);
    let mut scan = Scan { matches: &matches, emphasis_is_name, found: Vec::new() };
    scan.run(text, 0);
    with_literals(text, pair_up(scan.found))
}

struct Scan<'a> {
    /// The addresses and the matches of the user's patterns that have not been passed.
    matches: &'a [(Range<usize>, Class)],
    emphasis_is_name: bool,
    found: Vec<Found>,
}

impl Scan<'_> {
    /// Scans `text` from `offset` on.
    fn run(&mut self, text: &str, mut offset: usize) {
        // Whether only tags and white space have come since the start of a line of the document.
        let mut is_at_start = offset == 0;
        while let Some(c) = text[offset..].chars().next() {
            let (cursor, count) = (Cursor { text, offset }, self.found.len());
            while self.matches.first().is_some_and(|(range, _)| range.start < offset) {
                self.matches = &self.matches[1..];
            }
            let matched = self
                .matches
                .first()
                .filter(|(range, _)| range.start == offset && range.end <= text.len());
            if let Some((range, class)) = matched {
                self.found.push(Found::protected(range.clone(), class.clone()));
            } else if let Some(length) =
                is_at_start.then(|| lightweight::block_marker_length(cursor.rest())).flatten()
            {
                self.add_tag(cursor.take(length), TagRole::Alone, true);
            } else if !c.is_alphanumeric() && c != ' ' {
                self.add_at(cursor, c);
            }
            let last = self.found[count..].last();
            is_at_start = match last {
                Some(Found::Span(Span {
                    kind: SpanKind::Tag(Tag { is_block: true, .. }), ..
                })) => true,
                Some(Found::Delimiter(_)) if c == '<' => is_at_start,
                _ => is_at_start && c.is_whitespace(),
            };
            offset = last.map_or(offset + c.len_utf8(), |found| found.range().end);
        }
    }

    /// Adds what begins with the character `c` at `cursor`.
    fn add_at(&mut self, cursor: Cursor, c: char) {
        let rest = cursor.rest();
        if let Some(length) = operator_length(cursor) {
            return self.found.push(Found::protected(cursor.take(length), Class::Literal));
        }
        let found = match c {
            '<' => tags::at_angle_bracket(cursor).or_else(|| placeholders::at(cursor)),
            '&' => tags::at_ampersand(cursor),
            '*' | '_' | '~' => lightweight::at_emphasis(cursor, self.emphasis_is_name),
            '[' | ']' | '!' | '^' => lightweight::at_square_bracket(cursor),
            '%' | '{' | '$' | '#' | '⟪' => placeholders::at(cursor),
            '|' if !is_table_border(cursor) => placeholders::at(cursor),
            '|' | '\n' => return self.add_tag(cursor.take(1), TagRole::Alone, true),
            // reStructuredText's announcement of a literal block.
            ':' if rest.trim_end() == "::" => {
                return self.add_tag(cursor.take(2), TagRole::Alone, false);
            }
            '\\' if is_escaped_break(cursor) => {
                return self.add_tag(cursor.take(2), TagRole::Alone, true);
            }
            '\\' if rest[1..].starts_with(['(', ')', '[', ']']) => {
                lightweight::at_escaped_bracket(cursor)
            }
            '\\' if rest[1..].starts_with(['"', '\'']) => {
                let kind = SpanKind::Character(char::from(rest.as_bytes()[1]));
                Some(Found::Span(Span { range: cursor.take(2), kind }))
            }
            '`' | ':' => match lightweight::at_backtick_or_role(cursor) {
                Some(Interpreted::Link { whole, title }) => {
                    return self.add_link(cursor.text, whole, title);
                }
                Some(Interpreted::Protected(found)) => Some(found),
                None => placeholders::at(cursor),
            },
            _ => None,
        };
        self.found.extend(found);
    }

    fn add_tag(&mut self, range: Range<usize>, role: TagRole, is_block: bool) {
        self.found.push(Found::Span(Span { range, kind: SpanKind::Tag(Tag { role, is_block }) }));
    }

    fn add_link(&mut self, text: &str, whole: Range<usize>, title: Range<usize>) {
        if self.emphasis_is_name && !text[title.clone()].contains(' ') {
            return self.found.push(Found::protected(whole, Class::Code));
        }
        let mut inner = Scan { found: Vec::new(), ..*self };
        inner.run(&text[..title.end], title.start);
        self.add_tag(whole.start..title.start, TagRole::Open, false);
        // Nothing in the title may pair with a delimiter outside it.
        let within = pair_up(inner.found).into_iter().map(Found::Span);
        self.found.extend(within);
        self.add_tag(title.end..whole.end, TagRole::Close, false);
    }
}

/// The length of the operator, such as `!=` or `&&`, that stands between spaces at `cursor`.
fn operator_length(cursor: Cursor) -> Option<usize> {
    const OPERATORS: [&str; 16] = [
        "!=", "==", "===", "<=", ">=", "+=", "-=", "*=", "/=", ":=", "&&", "||", "->", "=>", "<-",
        "<>",
    ];
    let is_here = |operator: &&str| {
        cursor.rest().starts_with(operator) && cursor.after(operator.len()) == Some(' ')
    };
    (cursor.previous() == Some(' ')).then(|| OPERATORS.into_iter().find(is_here))?.map(str::len)
}

/// Whether the `|` at `cursor` is between two cells of a Markdown table.
fn is_table_border(cursor: Cursor) -> bool {
    cursor.text.starts_with('|')
        && cursor.text.ends_with('|')
        && cursor.text[1..].starts_with([' ', '-', ':'])
}

/// Whether the backslash at `cursor` begins the `\n` or `\t` of a string in a program, and is not
/// in a path such as `C:\new` or a command such as `\textbf`.
fn is_escaped_break(cursor: Cursor) -> bool {
    let before = cursor.text[..cursor.offset].trim_end_matches(is_word_character);
    let is_in_path = before.ends_with('\\')
        && !cursor.text[before.len()..].starts_with(['n', 'r', 't'])
        || before.strip_suffix(':').is_some_and(|drive| {
            drive.trim_end_matches(is_word_character).len() + 1 == drive.len()
        });
    let word = cursor.rest()[1..].split(|c| !is_word_character(c)).next().unwrap_or_default();
    let is_command = word.len() > 1 && cursor.after(1 + word.len()) == Some('{');
    word.starts_with(['n', 'r', 't']) && !is_in_path && !is_command
}
