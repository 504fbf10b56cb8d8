//! Splits raw text into tokens, and marks those whose spacing is not the default. A *mark* is the
//! joiner `￭` for no space, or the spacer `▁` for a space, on one side of a token. The default
//! follows from the [`SpacingClass`]es of the two neighbours.
//!
//! Two kinds of token are marked even where the default is right. A quote that could either open or
//! close always has a mark, so that an unmarked quote is known to come from another tokenizer. A
//! token that begins or ends with a literal `￭` or `▁` gets a mark on both sides, so that this
//! character is not read as a mark: the `▁` of `a▁b` becomes `￭▁￭`.

use std::ops::Range;

use crate::entities::{EntitySet, decode_entities_with_offsets, unescape};
use crate::offsets::{Token, range_in};
use crate::plain::marks::{MARK_CHARACTERS, Mark, MarkedToken};
use crate::plain::spacing::SpacingClass;
use crate::plain::split::split;

/// A token as it is in the text, before it is marked.
#[derive(Clone, Copy)]
struct RawToken<'a> {
    text: &'a str,
    class: SpacingClass,
    has_space_before: bool,
}

/// The mark after `left` and the mark before `right`. At most one of the two is needed. It goes on
/// the token that attaches to the other by default, or else on the one whose class is later in
/// [`SpacingClass`]. `right` wins a tie.
fn marks_between(left: RawToken, right: RawToken) -> (Option<Mark>, Option<Mark>) {
    let has_space = right.has_space_before;
    if left.class.is_spaced_from(right.class) == has_space {
        (None, None)
    } else if right.class.attaches_left()
        || (!left.class.attaches_right() && right.class >= left.class)
    {
        (None, Some(Mark::new(has_space)))
    } else {
        (Some(Mark::new(has_space)), None)
    }
}

/// Splits a line of raw text into tokens, joined by single spaces.
pub fn tokenize(text: &str) -> String {
    tokenize_verbatim(&unescape(text))
}

/// Like [`tokenize`], but entities are not decoded, so that detokenizing gives them back.
pub fn tokenize_verbatim(text: &str) -> String {
    let mut line = String::with_capacity(text.len() + text.len() / 4);
    for_each_token(text, &[], |token| {
        line.extend((!line.is_empty()).then_some(' '));
        token.write(&mut line);
    });
    line
}

/// Like [`tokenize`], but returns each token with its byte range in `text`.
pub(crate) fn tokenize_with_offsets(text: &str) -> Vec<Token> {
    let unescaped = decode_entities_with_offsets(text, EntitySet::Moses);
    let mut tokens = Vec::new();
    for_each_token(&unescaped.text, &[], |token| {
        let range = unescaped.original_range(range_in(&unescaped.text, token.text));
        tokens.push(Token { text: token.to_token(), range });
    });
    tokens
}

/// A part of a text that is one token, whatever is beside it. It has no white space.
pub(crate) struct Atom {
    pub range: Range<usize>,
    pub class: SpacingClass,
}

/// Visits the tokens of `text`, whose entities have been decoded. `atoms` are in order.
pub(crate) fn for_each_token<'a>(
    text: &'a str,
    atoms: &[Atom],
    mut visit: impl FnMut(MarkedToken<'a>),
) {
    let (mut tokens, mut atoms) = (Vec::with_capacity(text.len() / 4), atoms.iter().peekable());
    for run in text.split_whitespace() {
        let mut has_space_before = true;
        let mut push = |text, class| {
            tokens.push(RawToken { text, class, has_space_before });
            has_space_before = false;
        };
        // The whole run is split first, so that a clitic beside an atom is found as beside a word.
        split(run, |token| {
            let Range { start: token_start, end } = range_in(text, token);
            let mut start = token_start;
            while let Some(Atom { range, class }) = atoms.next_if(|atom| atom.range.start < end) {
                if start < range.start {
                    split(&text[start..range.start], |part| push(part, SpacingClass::of(part)));
                }
                push(&text[range.clone()], *class);
                start = range.end;
            }
            if start == token_start {
                push(token, SpacingClass::of(token));
            } else if start < end {
                split(&text[start..end], |part| push(part, SpacingClass::of(part)));
            }
        });
    }

    let mut before = None;
    for (index, &token) in tokens.iter().enumerate() {
        let next = tokens.get(index + 1);
        let (after, before_next) = next.map_or((None, None), |&next| marks_between(token, next));
        let mut marked = MarkedToken { before, text: token.text, after };
        let is_literal_mark =
            token.text.starts_with(MARK_CHARACTERS) || token.text.ends_with(MARK_CHARACTERS);
        if is_literal_mark || (token.class == SpacingClass::Quote && marked.has_no_marks()) {
            marked.before = Some(Mark::new(token.has_space_before));
            marked.after = Some(Mark::new(next.is_none_or(|next| next.has_space_before)));
        }
        visit(marked);
        before = before_next;
    }
}
