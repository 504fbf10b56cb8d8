//! Joins spans with the text that is written together with them, as in `%d/%d`, `file_%s.txt` and
//! `H<sub>2</sub>O`, so that the whole is copied.

use crate::plain::split::is_word_character;
use crate::spans::class::Class;
use crate::spans::span::{Span, SpanKind, TagRole};

/// The most bytes between two placeholders that are joined.
const MAX_CONNECTOR_BYTES: usize = 3;
/// Fewer letters beside a placeholder are a unit or an ending, as in `{size}MB` and `{n}th`.
const MIN_WORD_LETTERS: usize = 3;

/// Widens each placeholder of `spans` to what is written together with it, and merges those that
/// then touch. One that touches an ordinary word, as in `{start}Open`, becomes a tag instead. Two such
/// around a phrase are a pair.
pub(crate) fn joined_with_their_words(text: &str, spans: Vec<Span>) -> Vec<Span> {
    let (mut joined, mut index) = (Vec::<Span>::new(), 0);
    // The index in `joined` of the latest such tag that begins a phrase.
    let mut opener = None;
    while let Some(Span { mut range, mut kind }) = spans.get(index).cloned() {
        let count = tags_within_a_token(text, &spans[index..]);
        if count == 0 && is_footnote(text, &spans[index..]) {
            let range = range.start..spans[index + 1].range.end;
            joined.push(Span { range, kind: SpanKind::inline_tag(TagRole::Alone) });
            index += 2;
            continue;
        }
        index += count.max(1);
        if count > 0 {
            (range.end, kind) = (spans[index - 1].range.end, SpanKind::Protected(Class::Literal));
        } else if !matches!(
            kind,
            SpanKind::Protected(Class::Placeholder | Class::Positional | Class::Entity)
        ) {
            joined.push(Span { range, kind });
            continue;
        }
        let before = &text[joined.last().map_or(0, |last| last.range.end)..range.start];
        let after = &text[range.end..spans.get(index).map_or(text.len(), |next| next.range.start)];
        let (prefix, suffix) = (attached_prefix(before), attached_suffix(after));
        let is_joinable = |last: &mut Span| {
            use Class::{Entity, Literal, Placeholder, Positional};
            is_connector(before)
                && matches!(
                    last.kind,
                    SpanKind::Protected(Placeholder | Positional | Literal | Entity)
                )
        };
        if kind == SpanKind::Protected(Class::Placeholder) && touches_prose(prefix, suffix) {
            // With no other tag between them, they cannot cross another pair.
            let is_innermost = |&opener: &usize| {
                !joined[opener + 1..].iter().any(|span| matches!(span.kind, SpanKind::Tag(_)))
            };
            let partner = opener.take().filter(|_| suffix.is_empty()).filter(is_innermost);
            if let Some(partner) = partner {
                joined[partner].kind = SpanKind::inline_tag(TagRole::Open);
            }
            opener = prefix.is_empty().then_some(joined.len());
            let role = if partner.is_some() { TagRole::Close } else { TagRole::Alone };
            joined.push(Span { range, kind: SpanKind::inline_tag(role) });
            continue;
        } else if let Some(last) = joined.pop_if(is_joinable) {
            range.start = last.range.start;
            if last.kind == SpanKind::Protected(Class::Positional) {
                kind = last.kind;
            }
        } else {
            range.start -= prefix.len();
        }
        joined.push(Span { range: range.start..range.end + suffix.len(), kind });
    }
    joined
}

/// A hyphen is not among these, since it joins words that can be translated. Nor is a colon, which
/// follows a label.
fn is_attached(c: char) -> bool {
    is_word_character(c) || r"/\_.=@#$%".contains(c)
}

/// The end of `before` that belongs to the span after it.
fn attached_prefix(before: &str) -> &str {
    let mut rest = before.trim_end_matches(is_attached);
    while let Some(scope) = rest.strip_suffix("::") {
        rest = scope.trim_end_matches(is_attached);
    }
    // The dashes of a flag, as in `-o<file>`.
    let undashed = rest.trim_end_matches('-');
    if undashed.ends_with(char::is_whitespace) {
        rest = undashed;
    }
    &before[rest.len()..]
}

/// The start of `after` that belongs to the span before it.
fn attached_suffix(after: &str) -> &str {
    after[..after.len() - after.trim_start_matches(is_attached).len()].trim_end_matches('.')
}

fn is_connector(between: &str) -> bool {
    between.len() <= MAX_CONNECTOR_BYTES
        && between.is_ascii()
        && !between.contains(|c: char| c.is_whitespace() || "()[]\"'".contains(c))
}

/// Whether what is attached to a placeholder is ordinary words, and no part of an identifier.
fn touches_prose(prefix: &str, suffix: &str) -> bool {
    let sides = [prefix.trim_end_matches('.'), suffix];
    let is_word =
        |side: &&str| side.chars().count() >= MIN_WORD_LETTERS && side.contains(char::is_lowercase);
    sides.iter().all(|side| side.chars().all(char::is_alphabetic)) && sides.iter().any(is_word)
}

fn is_inline_pair(open: &Span, close: &Span) -> bool {
    open.kind == SpanKind::inline_tag(TagRole::Open)
        && close.kind == SpanKind::inline_tag(TagRole::Close)
}

/// Whether `spans` begin with a footnote's mark, as in `report<sup>7</sup>`. It is no word of its
/// sentence, so it moves as one tag.
fn is_footnote(text: &str, spans: &[Span]) -> bool {
    let [open, close, ..] = spans else { return false };
    let before = text[..open.range.start].trim_end_matches(['.', ',']);
    is_inline_pair(open, close)
        && before.ends_with(|c: char| c.is_lowercase() || c.is_uppercase())
        && text[open.range.end..close.range.start].trim_end().parse::<u16>().is_ok()
}

/// The number of the first `spans` that are pairs of tags within one token, which links could not
/// place: a subscript or a superscript, or the parts of `<b>5</b>-<b>7</b>`.
fn tags_within_a_token(text: &str, spans: &[Span]) -> usize {
    let is_pair = |open: &Span, close: &Span| {
        is_inline_pair(open, close)
            && !text[open.range.end..close.range.start].contains(char::is_whitespace)
    };
    let between = |left: &Span, right: &Span| &text[left.range.end..right.range.start];
    match spans {
        [a, b, c, d, ..]
            if is_pair(a, b)
                && is_pair(c, d)
                && [between(a, b), between(c, d)].iter().all(|it| it.parse::<u64>().is_ok())
                && is_connector(between(b, c)) =>
        {
            4
        }
        [open, close, ..] if is_pair(open, close) => {
            // After a longer word, a superscript is a footnote's number.
            let before = &text[..open.range.start];
            let base = before.chars().rev().take(4).take_while(|&c| is_word_character(c)).count();
            let has_digit = between(open, close).starts_with(char::is_numeric)
                || before.ends_with(char::is_numeric);
            if (1..=3).contains(&base) && has_digit { 2 } else { 0 }
        }
        _ => 0,
    }
}
