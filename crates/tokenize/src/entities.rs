//! The entities with which Moses escapes the characters that are syntax to it.

use std::borrow::Cow;

use crate::offsets::Rewritten;

/// Each entity, and the character that it stands for.
pub const ENTITIES: [(&str, &str); 8] = [
    ("&amp;", "&"),
    ("&#124;", "|"),
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&apos;", "'"),
    ("&quot;", "\""),
    ("&#91;", "["),
    ("&#93;", "]"),
];

/// Undoes one level of escaping. Any other `&` is an ordinary character.
pub fn unescape(text: &str) -> Cow<'_, str> {
    unescape_with_offsets(text).text
}

pub(crate) fn unescape_with_offsets(text: &str) -> Rewritten<'_> {
    let entity_at = |(start, _): (usize, &str)| {
        let (entity, character) = ENTITIES.iter().find(|(it, _)| text[start..].starts_with(it))?;
        Some((start..start + entity.len(), character))
    };
    Rewritten::new(text, text.match_indices('&').filter_map(entity_at))
}
