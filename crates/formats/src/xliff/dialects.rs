//! Trados and memoQ keep the status of a segment in extensions of XLIFF 1.2, and not in `state`.

use std::collections::HashMap;

use crate::xml::Element;

/// The attributes of Trados' `<sdl:seg>` for a draft by machine translation.
pub(super) const TRADOS_DRAFT: [(&str, Option<&str>); 2] =
    [("conf", Some("Draft")), ("origin", Some("mt"))];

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
        let is_confirmed = unit
            .tag
            .attribute("mq:status")
            .map(|it| it.ends_with("Confirmed") || it == "Proofread");
        let of_unit = ToolStatus {
            is_confirmed,
            is_locked: unit.tag.attribute("mq:locked") == Some("locked"),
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
