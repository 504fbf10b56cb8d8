//! Finds what is protected by its look alone: paths, flags and identifiers, and the text that is
//! written together with a placeholder, as in `%d/%d` or `file_%s.txt`.

use std::ops::Range;

use crate::casing::is_camel_case;
use crate::numbers::GROUP_SPACES;
use crate::plain::split::is_word_character;
use crate::spans::class::Class;
use crate::spans::span::{Span, SpanKind, TagRole};

/// Whether `c` may be part of a literal, as the sentence's punctuation and quotes may not.
fn is_literal_character(c: char) -> bool {
    is_word_character(c) || r"/\_-.~@#$&*+=:^%".contains(c)
}

/// Adds the literals of `text` to its `spans`. Both are in order.
pub(crate) fn with_literals(text: &str, spans: Vec<Span>) -> Vec<Span> {
    let (mut all, mut end) = (Vec::new(), 0);
    for span in joined_with_their_words(text, spans) {
        add_literals(text, end..span.range.start, &mut all);
        end = span.range.end;
        all.push(span);
    }
    add_literals(text, end..text.len(), &mut all);
    all
}

/// Widens each placeholder to what is written together with it, and merges those that then touch.
/// A word with a digit and a pair of tags inside, such as `H<sub>2</sub>O`, becomes one literal.
fn joined_with_their_words(text: &str, spans: Vec<Span>) -> Vec<Span> {
    let (mut joined, mut index) = (Vec::<Span>::new(), 0);
    while let Some(Span { mut range, mut kind }) = spans.get(index).cloned() {
        index += 1;
        if let Some(close) =
            spans.get(index).filter(|close| is_script(text, &spans[index - 1], close))
        {
            (range.end, kind) = (close.range.end, SpanKind::Protected(Class::Literal));
            index += 1;
        } else if !matches!(
            kind,
            SpanKind::Protected(Class::Placeholder | Class::Positional | Class::Entity)
        ) {
            joined.push(Span { range, kind });
            continue;
        }
        let before = &text[joined.last().map_or(0, |last| last.range.end)..range.start];
        let after = &text[range.end..spans.get(index).map_or(text.len(), |next| next.range.start)];
        // A hyphen joins words that can be translated, and a colon follows a label.
        let is_attached = |c: char| is_word_character(c) || r"/\_.=@#$%".contains(c);
        let is_connector = before.len() <= 3
            && !before.contains(|c: char| c.is_whitespace() || "()[]\"'".contains(c))
            && before.is_ascii();
        let is_joinable = |last: &mut Span| {
            is_connector
                && matches!(
                    last.kind,
                    SpanKind::Protected(
                        Class::Placeholder | Class::Positional | Class::Literal | Class::Entity
                    )
                )
        };
        if let Some(last) = joined.pop_if(is_joinable) {
            range.start = last.range.start;
            if last.kind == SpanKind::Protected(Class::Positional) {
                kind = last.kind;
            }
        } else {
            range.start -= before.len() - before.trim_end_matches(is_attached).len();
        }
        let suffix = &after[..after.len() - after.trim_start_matches(is_attached).len()];
        range.end += suffix.trim_end_matches('.').len();
        joined.push(Span { range, kind });
    }
    joined
}

/// Whether `open` and `close` are a subscript or a superscript of the word before them.
fn is_script(text: &str, open: &Span, close: &Span) -> bool {
    let content = &text[open.range.end..close.range.start];
    // After a longer word, a superscript is a footnote's number.
    let base = text[..open.range.start].chars().rev().take(5).take_while(|&c| is_word_character(c));
    open.kind == SpanKind::inline_tag(TagRole::Open)
        && close.kind == SpanKind::inline_tag(TagRole::Close)
        && !content.contains(char::is_whitespace)
        && (1..=3).contains(&base.count())
        && (content.starts_with(char::is_numeric)
            || text[..open.range.start].ends_with(char::is_numeric))
}

/// Adds the literals and the numbers with spaces within `range` of `text` to `spans`.
fn add_literals(text: &str, range: Range<usize>, spans: &mut Vec<Span>) {
    let (text, mut start) = (&text[..range.end], range.start);
    while let Some(skipped) = text[start..].find(is_literal_character) {
        start += skipped;
        let rest = &text[start..];
        let run = &rest[..rest.find(|c| !is_literal_character(c)).unwrap_or(rest.len())];
        let word = run.trim_end_matches(['.', ':']);
        let call = call_length(word, &rest[word.len()..]);
        let found = if let Some(length) = spaced_number_length(rest) {
            Some((length, SpanKind::SpacedNumber))
        } else if call > 0 || is_literal(word) {
            Some((word.len() + call, SpanKind::Protected(Class::Literal)))
        } else {
            None
        };
        let length = found.as_ref().map_or(run.len(), |(length, _)| *length);
        spans.extend(found.map(|(_, kind)| Span { range: start..start + length, kind }));
        start += length;
    }
}

/// The length of the arguments or the index that follow `word`, as in `print()` or `argv[0]`. It is
/// 0 for the `(s)` of `file(s)`.
fn call_length(word: &str, after: &str) -> usize {
    let closing = match after.chars().next() {
        Some('(') if word.ends_with(char::is_alphabetic) => ')',
        Some('[') if word.ends_with(char::is_alphabetic) => ']',
        _ => return 0,
    };
    let inner = after[1..].trim_start_matches(|c| is_literal_character(c) || c == ',');
    let is_code = after[1..].starts_with(closing) || is_literal(word);
    if is_code && inner.starts_with(closing) { after.len() - inner.len() + 1 } else { 0 }
}

fn is_literal(word: &str) -> bool {
    if word.chars().all(char::is_alphanumeric) {
        return word.starts_with(char::is_lowercase) && is_camel_case(word);
    } else if !word.contains(char::is_alphabetic) {
        return false;
    }
    let is_name = |name: &str| name.starts_with(|c: char| c.is_ascii_alphabetic());
    let is_flag = word.strip_prefix("--").is_some_and(is_name)
        || word.strip_prefix('-').is_some_and(|name| name.len() == 1 && is_name(name));
    let is_path = ["/", "./", "../", "~/"].iter().any(|start| word.starts_with(start));
    // `@user`, `#tag`, `*args`, `.NET` and `$HOME`.
    let has_sigil = word.starts_with(['@', '#', '*', '$'])
        && is_name(word.trim_start_matches(['@', '#', '*', '$']))
        || word.strip_prefix('.').is_some_and(is_name);
    // `os.path` and `notes.txt`, but neither `e.g` nor two sentences with no space between them.
    let is_dotted = word.rsplit_once('.').is_some_and(|(stem, extension)| {
        stem.ends_with(char::is_alphanumeric)
            && stem.contains(char::is_alphabetic)
            && extension.starts_with(|c: char| c.is_ascii_lowercase())
            && stem.split('.').all(|part| part.len() > 1)
    });
    let is_joined = |sign: char| {
        word.split_once(sign).is_some_and(|(left, right)| !left.is_empty() && !right.is_empty())
    };
    is_flag
        || is_path
        || has_sigil
        || is_dotted
        || word.contains(['_', '\\'])
        || word.contains("::")
        || word.ends_with("++")
        || word.ends_with('#')
        || is_joined('&')
        || is_joined('=')
}

/// The length of the number such as `10 000` or `2 702,13` with which `text` begins.
fn spaced_number_length(text: &str) -> Option<usize> {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let first =
        Some(digits(text)).filter(|count| (1..=3).contains(count) && !text.starts_with('0'))?;
    let mut rest = &text[first..];
    while let Some(group) = rest.strip_prefix(GROUP_SPACES).filter(|group| digits(group) == 3) {
        rest = &group[3..];
    }
    if rest.len() + first == text.len() {
        return None;
    }
    if let Some(fraction) = rest.strip_prefix(['.', ',']).filter(|fraction| digits(fraction) > 0) {
        rest = &fraction[digits(fraction)..];
    }
    let continues = rest.starts_with(is_word_character)
        || rest.strip_prefix(['-', '/', '.', ',', ':']).is_some_and(|next| digits(next) > 0);
    (!continues).then_some(text.len() - rest.len())
}
