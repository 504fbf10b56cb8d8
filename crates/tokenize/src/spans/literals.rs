//! Finds what is protected by its look alone: paths, flags, identifiers and operators.

use std::ops::Range;

use crate::casing::is_camel_case;
use crate::numbers::GROUP_SPACES;
use crate::plain::split::is_word_character;
use crate::spans::class::Class;
use crate::spans::joining::joined_with_their_words;
use crate::spans::span::{Span, SpanKind, regex};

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
        } else if call > 0 || is_literal(word) || is_notation(word, &text[..start]) {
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
    if is_code && inner.starts_with(closing) {
        return after.len() - inner.len() + 1;
    }
    regex!(r"^\([A-Za-z0-9_.=*]+(?:, [A-Za-z0-9_.=*]+)+\)").find(after).map_or(0, |list| list.len())
}

/// Whether `word` is a short flag, a number in a program's notation, a keyboard shortcut, or a code
/// such as `COVID-19`.
fn is_notation(word: &str, before: &str) -> bool {
    // After a stop or at the start of a line, a dash begins a speaker's turn.
    let follows_word = || {
        before.ends_with(' ')
            && before.trim_end().ends_with(|c: char| c.is_alphanumeric() || c == ',')
    };
    word.contains(['-', '.', ':', '/', '+'])
        && (regex!(concat!(
            r"^(?:-?\.[0-9]+|-?[0-9.]+[eE][-+][0-9]+|[A-Z]+[0-9]*(?:-[A-Z]+)*-[0-9][0-9/-]*",
            r"|(?:(?:Alt|Cmd|Ctrl|Shift|Strg)\+)+[A-Za-z0-9]+",
            r"|[a-z]+:[0-9]{2,5}|\*\.[A-Za-z0-9]+|[A-Z]{2,}\.[A-Z]{2,4}",
            r"|(?:application|image|multipart|text)/(?:[a-z]+[-+.][a-z0-9.+-]+|css|csv|gif|html|jpeg|json|mixed|pdf|plain|png|xml|zip))$"
        ))
        .is_match(word)
            || (follows_word() && regex!(r"^-(?:[a-z]{2}|[A-Z][A-Za-z0-9]*)$").is_match(word)))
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
    // `os.path`, `java.util.List` and `Console.WriteLine`, but neither `e.g` nor two sentences with
    // no space between them.
    let is_dotted = word.rsplit_once('.').is_some_and(|(stem, extension)| {
        let is_member = extension.starts_with(|c: char| c.is_ascii_uppercase())
            && extension.contains(char::is_lowercase)
            && (stem.contains('.') || extension[1..].contains(char::is_uppercase));
        stem.ends_with(char::is_alphanumeric)
            && stem.contains(char::is_alphabetic)
            && (extension.starts_with(|c: char| c.is_ascii_lowercase()) || is_member)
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
