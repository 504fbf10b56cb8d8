//! The entities with which Moses escapes the characters that are syntax to it.

use std::borrow::Cow;

const ENTITIES: [(&str, char); 8] = [
    ("amp;", '&'),
    ("#124;", '|'),
    ("lt;", '<'),
    ("gt;", '>'),
    ("apos;", '\''),
    ("quot;", '"'),
    ("#91;", '['),
    ("#93;", ']'),
];

/// Undoes one level of escaping. Any other `&` is an ordinary character.
pub fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('&') {
        return text.into();
    }
    let mut parts = text.split('&');
    let mut plain = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let entity = ENTITIES.iter().find_map(|&(name, c)| Some((c, part.strip_prefix(name)?)));
        let (c, rest) = entity.unwrap_or(('&', part));
        plain.push(c);
        plain.push_str(rest);
    }
    plain.into()
}
