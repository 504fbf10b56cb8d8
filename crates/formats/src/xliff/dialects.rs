//! Trados, memoQ and Phrase keep the status of a segment in extensions of XLIFF 1.2, and not in
//! `state`. Phrase also writes its inline codes as text.

use std::collections::HashMap;

use crate::inline::{CodeKind, Part, codes_for_matches};
use crate::xml::{Element, Tag};

/// The attributes of Trados' `<sdl:seg>` for a draft by machine translation.
pub(super) const TRADOS_DRAFT: [(&str, Option<&str>); 2] =
    [("conf", Some("Draft")), ("origin", Some("mt"))];
/// The attributes of a `<trans-unit>` that say how far it is done, with their values for a draft.
const UNIT_DRAFT: [(&str, &str); 3] =
    [("approved", "no"), ("mq:status", "MachineTranslated"), ("m:confirmed", "0")];

/// The changes of its attributes that make `unit` a draft.
pub(super) fn draft_attributes(unit: &Tag) -> Vec<(&'static str, Option<&'static str>)> {
    let differs =
        |&(name, draft): &(&str, &str)| unit.attribute(name).is_some_and(|it| it != draft);
    UNIT_DRAFT.into_iter().filter(differs).map(|(name, draft)| (name, Some(draft))).collect()
}

/// `parts`, with a pair of codes for each `{1>…<1}` or `{b>…<b}` if `unit` is of Phrase.
pub(super) fn with_phrase_codes(unit: &Tag, parts: Vec<Part>) -> Vec<Part> {
    if unit.attribute("m:confirmed").is_none() {
        return parts;
    }
    codes_for_matches(parts, regex!(r"\{(?:[0-9]+|[biu^_]+)>|<(?:[0-9]+|[biu^_]+)\}"), |tag| {
        let kind = if tag.starts_with('{') { CodeKind::Open } else { CodeKind::Close };
        Some(kind(tag[1..tag.len() - 1].to_owned()))
    })
}

/// What a tool says of one segment.
#[derive(Clone, Copy, Default)]
pub(super) struct ToolStatus<'a> {
    /// Whether a translator has confirmed it, if the tool says.
    pub is_confirmed: Option<bool>,
    pub is_locked: bool,
    /// Trados' `<sdl:seg>` for it.
    pub definition: Option<&'a Element>,
}

/// The statuses of one unit's segments.
pub(super) struct ToolStatuses<'a> {
    of_unit: ToolStatus<'a>,
    /// Trados' definitions, by their ids.
    definitions: HashMap<&'a str, &'a Element>,
}

impl<'a> ToolStatuses<'a> {
    pub fn of(unit: &'a Element) -> Self {
        let tag = &unit.tag;
        let in_memoq = |status: &str| status.ends_with("Confirmed") || status == "Proofread";
        // Phrase gives the step of its workflow in which the unit was confirmed.
        let in_phrase = tag.attribute("m:confirmed").map(|step| step != "0");
        let of_unit = ToolStatus {
            is_confirmed: tag.attribute("mq:status").map(in_memoq).or(in_phrase),
            is_locked: tag.attribute("mq:locked") == Some("locked")
                || tag.flag("m:locked") == Some(true),
            definition: None,
        };
        let definitions = unit.child("seg-defs").into_iter().flat_map(Element::elements);
        Self {
            of_unit,
            definitions: definitions.filter_map(|it| Some((it.tag.attribute("id")?, it))).collect(),
        }
    }

    /// The status of the segment whose text is in `source`.
    pub fn get(&self, source: &Element) -> ToolStatus<'a> {
        // The halves of a split segment have ids such as `1 a`, which is escaped in the mark.
        let id = source.tag.attribute("mid").unwrap_or_default().replace("_x0020_", " ");
        let Some(&definition) = self.definitions.get(id.as_str()) else { return self.of_unit };
        let level = definition.tag.attribute("conf").unwrap_or_default();
        let is_confirmed = Some(level == "Translated" || level.starts_with("Approved"));
        ToolStatus {
            is_confirmed,
            is_locked: definition.tag.flag("locked") == Some(true),
            definition: Some(definition),
        }
    }
}
