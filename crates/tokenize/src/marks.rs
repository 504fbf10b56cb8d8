//! Writing and reading the marks that record where text departs from the default spacing.
//!
//! A token has at most one mark on each side, and is never a mark alone. Two kinds of token are
//! marked even where the default is right. A quote always has a mark, so that a bare one is known
//! to come from another tokenizer. A literal mark character has both, so that it is not read as
//! one of them.

use std::borrow::Cow;
use std::ops::Range;

use crate::entities::{unescape, unescape_with_offsets};
use crate::offsets::{Token, range_in};
use crate::role::Role;
use crate::split::{may_hold_address, split};

const JOINER: char = '￭';
const SPACER: char = '▁';
const MARKS: [char; 2] = [JOINER, SPACER];

/// A token's text, and for each side that has a mark, whether it asks for a space.
struct Marked<'a> {
    before: Option<bool>,
    text: &'a str,
    after: Option<bool>,
}

impl<'a> Marked<'a> {
    fn parse(token: &'a str) -> Self {
        let inner = token.strip_prefix(MARKS).filter(|rest| !rest.is_empty());
        let before = inner.map(|_| token.starts_with(SPACER));
        let inner = inner.unwrap_or(token);
        let text = inner.strip_suffix(MARKS).filter(|rest| !rest.is_empty());
        let after = text.map(|_| inner.ends_with(SPACER));
        Self { before, text: text.unwrap_or(inner), after }
    }

    fn is_bare(&self) -> bool {
        self.before.is_none() && self.after.is_none()
    }

    fn write(&self, line: &mut String) {
        let mark = |space| if space { SPACER } else { JOINER };
        line.extend(self.before.map(mark));
        line.push_str(self.text);
        line.extend(self.after.map(mark));
    }
}

/// `token` without its marks, for the source side of a model, where spacing does not matter.
/// It is empty only if `token` is.
pub fn unmarked(token: &str) -> &str {
    Marked::parse(token).text
}

/// A token as it stands in the text.
#[derive(Clone, Copy)]
struct Unmarked<'a> {
    text: &'a str,
    role: Role,
    after_space: bool,
}

/// The marks between two neighbours: the one after `left`, and the one before `right`.
fn marks_between(left: Unmarked, right: Unmarked) -> (Option<bool>, Option<bool>) {
    let space = right.after_space;
    if left.role.spaced_from(right.role) == space {
        (None, None)
    } else if right.role.leans_left() || (!left.role.leans_right() && right.role >= left.role) {
        (None, Some(space))
    } else {
        (Some(space), None)
    }
}

/// Splits a line of raw text into tokens, joined by single spaces.
pub fn tokenize(text: &str) -> String {
    let mut line = String::with_capacity(text.len() + text.len() / 4);
    for_each_token(&unescape(text), |token| {
        line.extend((!line.is_empty()).then_some(' '));
        token.write(&mut line);
    });
    line
}

/// The same tokens, each with its bytes in `text`.
pub(crate) fn tokenize_with_offsets(text: &str) -> Vec<Token> {
    let (unescaped, mut tokens) = (unescape_with_offsets(text), Vec::new());
    for_each_token(&unescaped.text, |token| {
        let range = unescaped.original_range(range_in(&unescaped.text, token.text));
        let mut text = String::new();
        token.write(&mut text);
        tokens.push(Token { text, range });
    });
    tokens
}

/// Visits the tokens of `text`, whose entities have been undone.
fn for_each_token<'a>(text: &'a str, mut visit: impl FnMut(Marked<'a>)) {
    let mut tokens = Vec::with_capacity(text.len() / 4);
    for run in text.split_whitespace() {
        let mut after_space = true;
        split(run, |text| {
            tokens.push(Unmarked { text, role: Role::of(text), after_space });
            after_space = false;
        });
    }

    let mut before = None;
    for (index, &token) in tokens.iter().enumerate() {
        let next = tokens.get(index + 1);
        let (after, before_next) = next.map_or((None, None), |&next| marks_between(token, next));
        let mut marked = Marked { before, text: token.text, after };
        let is_literal_mark = token.text.starts_with(MARKS) || token.text.ends_with(MARKS);
        if is_literal_mark || (token.role == Role::Quote && marked.is_bare()) {
            marked.before = Some(token.after_space);
            marked.after = Some(next.is_none_or(|next| next.after_space));
        }
        visit(marked);
        before = before_next;
    }
}

/// Joins tokens into readable text. It undoes [`tokenize`], and also reads the output of Moses'
/// and similar tokenizers: bare quotes, entities and `@-@`.
pub fn detokenize(tokens: &str) -> String {
    detokenize_with_offsets(tokens, drop)
}

/// The same text. `on_token` is told the bytes of each token in it.
pub(crate) fn detokenize_with_offsets(
    tokens: &str,
    mut on_token: impl FnMut(Range<usize>),
) -> String {
    let mut line = String::with_capacity(tokens.len());
    let mut quotes = OpenQuotes::default();
    let mut previous: Option<(Role, Option<bool>)> = None;
    for token in tokens.split_ascii_whitespace() {
        let token = Marked::parse(if token == "@-@" { "￭-￭" } else { token });
        // An address is the only token of ours that can hold what looks like an entity.
        let text = match unescape(token.text) {
            Cow::Owned(_) if may_hold_address(token.text) => token.text.into(),
            text => text,
        };
        let mut role = Role::of(&text);
        if token.is_bare() {
            role = quotes.resolve(&text, role, &line);
        }
        if let Some((left, mark)) = previous {
            // A translation can put opposite marks side by side. A space does less harm.
            let marked = mark.max(token.before);
            if marked.unwrap_or_else(|| left.spaced_from(role)) {
                line.push(' ');
            }
        }
        on_token(line.len()..line.len() + text.len());
        line.push_str(&text);
        previous = Some((role, token.after));
    }
    line
}

/// Which kinds of quotation are open, in text whose quotes have no marks.
#[derive(Default)]
struct OpenQuotes {
    double: bool,
    single: bool,
    angle: bool,
}

impl OpenQuotes {
    /// The role of the token `text` after `line`: quotes open and close in turn.
    fn resolve(&mut self, text: &str, role: Role, line: &str) -> Role {
        let open = match text {
            // The possessive of an English plural.
            "'" if !self.single && line.ends_with('s') => return Role::Closing,
            "\"" | "“" | "”" | "„" => &mut self.double,
            "'" | "‘" | "’" | "‚" | "‹" | "›" => &mut self.single,
            "«" | "»" => &mut self.angle,
            _ => return role,
        };
        *open = if role == Role::Quote { !*open } else { role == Role::Opening };
        if *open { Role::Opening } else { Role::Closing }
    }
}
