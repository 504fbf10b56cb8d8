//! Recognizes the inline forms of Markdown, reStructuredText, BBCode and their like.

use std::ops::Range;

use crate::plain::split::is_word_character;
use crate::spans::class::Class;
use crate::spans::span::{Cursor, Delimiter, Found, Span, SpanKind, TagRole, regex};

/// reStructuredText's roles whose title, as in ``:ref:`the title <label>` ``, is prose.
const PROSE_ROLES: [&str; 6] = ["", "any", "doc", "numref", "ref", "term"];

/// How far the end of a formula or a shortcode is looked for, in bytes. The limit keeps the time
/// linear when many never end.
const MAX_CLOSER_DISTANCE: usize = 2000;

/// Text in backticks, with any role before it.
pub(crate) enum Interpreted {
    Protected(Found),
    /// A link whose `title` is translated. What is before and after the title is a pair of tags.
    Link {
        whole: Range<usize>,
        title: Range<usize>,
    },
}

/// What begins with the backtick or the colon at `cursor`.
pub(crate) fn at_backtick_or_role(cursor: Cursor) -> Option<Interpreted> {
    let rest = cursor.rest();
    let next = cursor.after(1)?;
    // A backtick within a word is someone's apostrophe.
    if cursor.previous().is_some_and(|c| is_word_character(c) || c == '`')
        || (rest.starts_with(':') && !next.is_ascii_alphabetic())
    {
        return None;
    }
    let opening = regex!(r"^(?::([A-Za-z][A-Za-z0-9_.+-]*(?::[A-Za-z0-9_.+-]+){0,2}):)?(`{1,5})")
        .captures(rest)?;
    let (role, ticks) = (opening.get(1).map_or("", |role| role.as_str()), &opening[2]);
    let start = opening[0].len();
    let content = &rest[start..start + rest[start..].find(ticks).filter(|&length| length > 0)?];
    let closed = &rest[start + content.len()..];
    let end = rest.len() - closed.trim_start_matches('`').trim_start_matches('_').len();
    let is_link = !role.is_empty() || rest[..end].ends_with('_');
    let title = content.rsplit_once(" <").filter(|_| content.ends_with('>') && ticks == "`");
    if let Some((title, _)) = title.filter(|_| is_link && PROSE_ROLES.contains(&role)) {
        let title = cursor.offset + start..cursor.offset + start + title.len();
        return Some(Interpreted::Link { whole: cursor.take(end), title });
    }
    // An underscore after a code span closes Markdown's emphasis.
    let end = if ticks == "`" && role.is_empty() && cursor.previous() != Some('_') {
        end
    } else {
        rest[..end].trim_end_matches('_').len()
    };
    let class = match role.rsplit(':').next() {
        Some("") | None => Class::Code,
        Some(name) => Class::Named(format!(":{}:", name.to_ascii_lowercase())),
    };
    Some(Interpreted::Protected(Found::protected(cursor.take(end), class)))
}

/// What begins with the `*`, `_` or `~` at `cursor`. With `emphasis_is_name`, one word in emphasis
/// is protected.
pub(crate) fn at_emphasis(cursor: Cursor, emphasis_is_name: bool) -> Option<Found> {
    let rest = cursor.rest();
    let sign = rest.chars().next().filter(|&sign| cursor.previous() != Some(sign))?;
    let length = rest.len() - rest.trim_start_matches(sign).len();
    let (before, after) = (cursor.previous(), cursor.after(length));
    let is_outside = |c: Option<char>| c.is_none_or(|c| !is_word_character(c));
    let is_inside = |c: Option<char>| c.is_some_and(|c| !c.is_whitespace());
    let (may_open, may_close) =
        (is_outside(before) && is_inside(after), is_inside(before) && is_outside(after));
    if length > 3 || (sign == '~' && length != 2) || !(may_open || may_close) {
        return None;
    }
    let is_whole = |length: usize| may_open && is_outside(cursor.after(length));
    if let Some(length) = emphasized_word(rest).map(str::len)
        && emphasis_is_name
        && is_whole(length)
    {
        return Some(Found::protected(cursor.take(length), Class::Named("name".to_owned())));
    }
    // `__init__` is far more often a name than bold text.
    if sign == '_'
        && let Some(name) = regex!(r"^__[a-z][a-z0-9_]*__(?:\(\))?").find(rest)
        && is_whole(name.len())
    {
        return Some(Found::protected(cursor.take(name.len()), Class::Literal));
    }
    Some(text_delimiter(cursor.take(length), &rest[..length], may_open, may_close))
}

/// The `*word*` with which `text` begins.
pub(crate) fn emphasized_word(text: &str) -> Option<&str> {
    regex!(r"^\*[A-Za-z0-9_][A-Za-z0-9_.=-]*\*").find(text).map(|word| word.as_str())
}

/// What begins with the backslash and the bracket at `cursor`: LaTeX's formula, or one of the
/// brackets that Markdown escapes in the same way around prose.
pub(crate) fn at_escaped_bracket(cursor: Cursor) -> Option<Found> {
    let bracket = cursor.after(1)?;
    let closer = if matches!(bracket, '(' | ')') { r"\)" } else { r"\]" };
    if matches!(bracket, ')' | ']') {
        return Some(text_delimiter(cursor.take(2), closer, false, true));
    }
    let (content, _) = nearby(&cursor.rest()[2..]).split_once(closer)?;
    let whole = cursor.take(2 + content.len() + 2);
    let has_command = regex!(r"\\[A-Za-z]").is_match(content);
    let is_prose = match content.contains(['^', '_', '=', '+']) {
        true => regex!(r"\p{L}{2,} \p{L}{2,} \p{L}{2}").is_match(content),
        false => regex!(r"\p{L}{3}").is_match(content),
    };
    Some(if is_prose && !has_command {
        text_delimiter(cursor.take(2), closer, true, false)
    // An ending or a citation, as in `file\(s\)`, stays beside its word.
    } else if cursor.previous().is_some_and(|c| c.is_ascii_alphabetic())
        && content.chars().all(char::is_alphanumeric)
    {
        Found::Span(Span { range: whole, kind: SpanKind::inline_tag(TagRole::Alone) })
    } else {
        Found::protected(whole, Class::Code)
    })
}

/// The start of `text`, as far as a closer is looked for.
fn nearby(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_CLOSER_DISTANCE)]
}

/// The tag of WordPress's shortcode at `cursor`, such as `[caption id="1"]` or `[/caption]`. Without
/// attributes, a word in brackets is a start tag only if its end tag follows.
fn at_shortcode(cursor: Cursor) -> Option<Found> {
    let shortcode = regex!(concat!(
        r"^\[(/?)([a-z][a-z0-9_-]*)",
        r#"((?: +[a-z_-]+=(?:"[^"\[\]]*"|'[^'\[\]]*'|[^\s"'\[\]]+))*)(?: ?/)?\]"#
    ));
    let (whole, [slash, name, attributes]) = shortcode.captures(cursor.rest())?.extract();
    let closes = !slash.is_empty();
    let is_tag =
        closes || !attributes.is_empty() || nearby(cursor.rest()).contains(&format!("[/{name}]"));
    let is_link = !closes && cursor.after(whole.len()) == Some('(');
    (is_tag && !is_link).then(|| {
        Found::Delimiter(Delimiter {
            range: cursor.take(whole.len()),
            name: format!("[{name}"),
            may_open: !closes,
            may_close: closes,
            is_block: false,
            unpaired: Some(SpanKind::inline_tag(TagRole::Alone)),
        })
    })
}

/// What begins with the `[`, `![`, `^[` or `]` at `cursor`: a part of a link or of Apple's
/// `^[text](inflect: true)`, a footnote, BBCode, or a shortcode.
pub(crate) fn at_square_bracket(cursor: Cursor) -> Option<Found> {
    let rest = cursor.rest();
    if rest.starts_with("![") || rest.starts_with("^[") {
        return Some(text_delimiter(cursor.take(2), "[", true, false));
    } else if rest.starts_with(']') {
        let destination = regex!(concat!(
            r#"^\](?:\((?:[^\s()]|\([^\s()]*\))*(?: "[^"]*")?\)|\[[A-Za-z0-9 _-]*\]"#,
            r"|\((?:inflect|agreeWith\w+|morphology): [^()]*\))"
        ));
        return Some(match destination.find(rest) {
            Some(destination) => text_delimiter(cursor.take(destination.len()), "[", false, true),
            None => text_delimiter(cursor.take(1), PLAIN_BRACKET, false, true),
        });
    } else if !rest.starts_with('[') {
        return None;
    }
    // Weblate sends this in place of each placeholder and tag.
    if let Some(placeholder) = regex!(r"^\[X[0-9]+X\]").find(rest) {
        return Some(Found::protected(cursor.take(placeholder.len()), Class::Placeholder));
    }
    // Drupal's token, unless it is the title of a link.
    if let Some(token) = regex!(r"^\[[a-z_-]+(?::[a-z_-]+)+\]").find(rest)
        && !matches!(cursor.after(token.len()), Some('(' | '['))
    {
        return Some(Found::protected(cursor.take(token.len()), Class::Placeholder));
    }
    // An index or a citation, as in `x[0]`, stays beside its word.
    if let Some(index) = regex!(r"^\[[0-9]+\]").find(rest)
        && cursor.previous().is_some_and(is_word_character)
        && !matches!(cursor.after(index.len()), Some('(' | '_'))
    {
        let kind = SpanKind::inline_tag(TagRole::Alone);
        return Some(Found::Span(Span { range: cursor.take(index.len()), kind }));
    }
    if let Some(note) =
        regex!(r"^\[(?:\^[A-Za-z0-9_-]+\]|[#*A-Za-z0-9_.-]+\]_|\[[^\[\]]+\]\])").find(rest)
    {
        return Some(Found::protected(cursor.take(note.len()), Class::Literal));
    }
    match regex!(r"^\[(/?)([bisu]|url|color|size|font|quote)(?:=[^\[\]]+)?\]").captures(rest) {
        Some(tag) if cursor.after(tag[0].len()) != Some('(') || !tag[1].is_empty() => {
            let (range, closes) = (cursor.take(tag[0].len()), !tag[1].is_empty());
            Some(text_delimiter(range, &format!("[{}", &tag[2]), !closes, closes))
        }
        _ => {
            at_shortcode(cursor).or_else(|| Some(text_delimiter(cursor.take(1), "[", true, false)))
        }
    }
}

/// The name of a `]` that no destination follows. It shows that its `[` begins no link.
pub(crate) const PLAIN_BRACKET: &str = "]";

/// A delimiter that is ordinary text unless it has a partner.
fn text_delimiter(range: Range<usize>, name: &str, may_open: bool, may_close: bool) -> Found {
    let name = name.to_owned();
    Found::Delimiter(Delimiter {
        range,
        name,
        may_open,
        may_close,
        is_block: false,
        unpaired: None,
    })
}

/// The length of the list marker, heading marker or enumerator with which `text` begins, such as
/// `- `, `## ` or `(16)`. White space or a tag must follow it, and is not counted.
pub(crate) fn block_marker_length(text: &str) -> Option<usize> {
    let marker = text.split(|c: char| c.is_whitespace() || c == '<').next()?;
    let label = marker.strip_suffix(')').map(|label| label.strip_prefix('(').unwrap_or(label));
    let is_number = |label: &str| {
        (1..=3).contains(&label.len()) && label.bytes().all(|byte| byte.is_ascii_digit())
    };
    let is_letter = |label: &str| {
        (label.len() == 1 && label.starts_with(char::is_lowercase))
            || ((2..=4).contains(&label.len()) && label.chars().all(|c| "ivx".contains(c)))
    };
    let is_marker = matches!(marker, "-" | "*" | "+" | "•" | "–" | "—" | ">" | "[x]")
        || (!marker.is_empty() && marker.chars().all(|c| c == '#'))
        || label.is_some_and(|label| is_number(label) || is_letter(label))
        || marker.strip_suffix('.').is_some_and(|label| label.split('.').all(is_number));
    (is_marker && !text[marker.len()..].trim().is_empty()).then_some(marker.len())
}
