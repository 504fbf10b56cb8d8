//! Decodes character entities, such as `&amp;`: those that Moses writes, or those of XML.
//!
//! Only one level is decoded, so `&amp;lt;` gives `&lt;`. An `&` that does not begin an entity of
//! the chosen set is an ordinary character, as in `R&D`.

use std::borrow::Cow;

use crate::offsets::Rewritten;

/// The entities with which Moses escapes its reserved characters, each with its character.
pub const MOSES_ENTITIES: [(&str, &str); 8] = [
    ("&amp;", "&"),
    ("&#124;", "|"),
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&apos;", "'"),
    ("&quot;", "\""),
    ("&#91;", "["),
    ("&#93;", "]"),
];

/// Which entities to decode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntitySet {
    /// The eight [`MOSES_ENTITIES`] of Moses.
    Moses,
    /// XML's five named entities, and numeric references such as `&#233;` and `&#xE9;`. A reference
    /// to LF or CR gives a space, so that a line stays one line. `&#0;` is not decoded.
    Xml,
}

impl EntitySet {
    /// The character that `entity`, with its `&` and `;`, stands for in this set.
    fn character(self, entity: &str) -> Option<char> {
        // Moses' entities are XML's five named ones and three numeric ones, so both sets have them.
        match MOSES_ENTITIES.iter().find(|&&(known, _)| known == entity) {
            Some((_, character)) => character.chars().next(),
            None if self == Self::Xml => numeric_reference(entity),
            None => None,
        }
    }
}

fn numeric_reference(entity: &str) -> Option<char> {
    let code = entity.strip_prefix("&#")?.strip_suffix(';')?;
    let (digits, radix) = code.strip_prefix(['x', 'X']).map_or((code, 10), |digits| (digits, 16));
    match char::from_u32(u32::from_str_radix(digits, radix).ok()?)? {
        '\0' => None,
        '\n' | '\r' => Some(' '),
        character => Some(character),
    }
}

/// `text` with Moses' entities decoded.
pub fn unescape(text: &str) -> Cow<'_, str> {
    decode_entities(text, EntitySet::Moses)
}

/// `text` with the entities of `set` decoded. It is borrowed if it has none.
pub fn decode_entities(text: &str, set: EntitySet) -> Cow<'_, str> {
    decode_entities_with_offsets(text, set).text
}

/// Like [`decode_entities`], with the mapping back to offsets in `text`.
pub(crate) fn decode_entities_with_offsets(text: &str, set: EntitySet) -> Rewritten<'_> {
    let entities = text.match_indices('&').filter_map(|(start, _)| {
        // Stopping at the next `&` keeps the time linear in text that has many of them and no `;`.
        let last = start + 1 + text[start + 1..].find([';', '&'])?;
        let range = start..last + 1;
        let character = set.character(&text[range.clone()])?;
        Some((range, character))
    });
    Rewritten::new(text, entities)
}

/// Whether the `words` of a corpus were all escaped by Moses' scripts: they have its entities, and
/// none of the characters that those stand for.
pub fn is_moses_escaped<'a>(mut words: impl Iterator<Item = &'a str> + Clone) -> bool {
    let has_entity = words.clone().any(|word| unescape(word) != word);
    let is_escaped = |word: &str| {
        let entities = word.matches('&').count();
        let decoded = word.match_indices('&').filter(|&(offset, _)| {
            MOSES_ENTITIES.iter().any(|(entity, _)| word[offset..].starts_with(entity))
        });
        !word.contains(['<', '>', '"', '\'']) && decoded.count() == entities
    };
    has_entity && words.all(is_escaped)
}
