//! Recognizes the placeholders of format strings and templates, which a program fills in later.

use crate::plain::split::is_word_character;
use crate::spans::class::Class;
use crate::spans::span::{Cursor, Found, Span, SpanKind, TagRole, regex};

/// The longest placeholder in braces, in bytes. The limit keeps the time linear when many braces
/// are never closed.
const MAX_BRACED_BYTES: usize = 2000;

/// The placeholder that begins at `cursor`.
pub(crate) fn at(cursor: Cursor) -> Option<Found> {
    let rest = cursor.rest();
    let starts_word = !cursor.previous().is_some_and(is_word_character);
    let (length, class) = match rest.chars().next()? {
        '%' => percent(cursor)?,
        // A template's control tags, and those of subtitles, stand for no word.
        '{' if ["{%", "{{#", "{{/", "{{^", "{/", "{\\"]
            .iter()
            .any(|start| rest.starts_with(start)) =>
        {
            let (range, kind) =
                (cursor.take(braced(rest)?.0), SpanKind::inline_tag(TagRole::Alone));
            return Some(Found::Span(Span { range, kind }));
        }
        '{' => braced(rest)?,
        // Whether `$1` is money or an argument, it is right to copy it.
        '$' if starts_word && regex!(r"^\$[0-9](?:[.,]?(?:[^0-9A-Za-z.,]|$))").is_match(rest) => {
            (2, Class::Literal)
        }
        '$' | '#' if rest[1..].starts_with('{') => (1 + braced(&rest[1..])?.0, Class::Placeholder),
        // `$50` is money, and so is `US$`.
        '$' if starts_word => {
            let name =
                regex!(r"^\$(?:[A-Za-z_][A-Za-z0-9_]*\$?|\([A-Za-z_][A-Za-z0-9_.]*\)|t\([^()]*\))");
            (name.find(rest)?.len(), Class::Placeholder)
        }
        '<' => (regex!(r"^<%[^<>]*%>").find(rest)?.len(), Class::Placeholder),
        ':' if starts_word && cursor.after(1)?.is_ascii_lowercase() => {
            // A parameter such as `:name`, or a shortcode such as `:smile:`.
            let is_spaced =
                cursor.previous().is_none_or(|c| c.is_whitespace() || "(\"'".contains(c));
            let name = regex!(r"^:[a-z][A-Za-z0-9_]+:?").find(rest).filter(|_| is_spaced)?;
            (name.len(), Class::Placeholder)
        }
        '|' if starts_word => (
            regex!(r"^\|[A-Za-z][A-Za-z0-9_.-]*(?: [A-Za-z0-9_.-]+){0,2}\|").find(rest)?.len(),
            Class::Placeholder,
        ),
        '⟪' => {
            let token = regex!(r"^⟪([a-z0-9:_.+-]+)⟫").captures(rest)?;
            (token[0].len(), Class::Named(token[1].to_owned()))
        }
        _ => return None,
    };
    Some(Found::protected(cursor.take(length), class))
}

fn percent(cursor: Cursor) -> Option<(usize, Class)> {
    let rest = cursor.rest();
    if rest[1..].starts_with('{') {
        return Some((1 + braced(&rest[1..])?.0, Class::Placeholder));
    } else if rest[1..].starts_with('%') {
        return Some((2, Class::Placeholder));
    }
    // The sign of a percentage, as in `100%ig`. printf's flag for a space, as in `% d`, is left out
    // of the patterns for the same reason.
    let digits = cursor.text[..cursor.offset].trim_end_matches(|c: char| c.is_ascii_digit());
    let is_whole = || regex!(r"^%[sd@](?:[^\p{L}'’]|$)").is_match(rest);
    if (digits.len() < cursor.offset && !digits.ends_with('%') && !is_whole())
        || cursor.after(1)? == ' '
    {
        return None;
    }
    if let Some(variable) = regex!(r"^%(?:[A-Z_][A-Z0-9_]+|[A-Za-z_][A-Za-z0-9_]{2,})%").find(rest)
    {
        return Some((variable.len(), Class::Placeholder));
    }
    let printf = regex!(concat!(
        r"^%(\([^\s()]+\)|<[A-Za-z0-9_]+>|[0-9]+\$|\[[0-9]+\])?[-+#0']*(?:[0-9]+|\*)?",
        r"(?:\.(?:[0-9]+|\*))?(?:hh|ll|[hlLzjt])?[A-Za-z@]"
    ));
    match printf.captures(rest) {
        Some(parts) if parts.get(1).is_some() => Some((parts[0].len(), Class::Placeholder)),
        Some(parts) => Some((parts[0].len(), Class::Positional)),
        // Qt's `%1`.
        None => Some((regex!(r"^%[0-9]+").find(rest)?.len(), Class::Placeholder)),
    }
}

/// The placeholder in braces with which `text` begins. Braces may nest, as in `{{name}}` and in
/// ICU's plural forms.
fn braced(text: &str) -> Option<(usize, Class)> {
    let mut depth = 0;
    let last = text.bytes().take(MAX_BRACED_BYTES).position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })?;
    let content = &text[1..last];
    // Several words in braces are prose.
    let is_prose =
        content.trim().contains(' ') && content.chars().all(|c| c.is_alphabetic() || c == ' ');
    let is_positional = content.is_empty() || content.starts_with([':', '!']);
    (!is_prose)
        .then_some((last + 1, if is_positional { Class::Positional } else { Class::Placeholder }))
}
