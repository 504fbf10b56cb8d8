//! Finds the segments of a unit that are to be translated, and the state of their translations.

use std::collections::HashMap;

use super::dialects::{ToolStatus, ToolStatuses, with_phrase_codes};
use super::structure::Scope;
use crate::inline::{InlineReader, Part, has_words};
use crate::xml::{Element, Tag};

/// The states in which a target that equals its source is only a copy of it.
const UNTRANSLATED_STATES: [&str; 4] = ["initial", "new", "needs-translation", "needs-l10n"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TargetKind {
    /// There is none, or only one that holds the place of a translation.
    Missing,
    /// It equals its source, and nothing says whether it is meant to.
    Copy,
    Translation,
}

pub(super) struct UnitSegment<'a> {
    /// The `<segment>` or `<trans-unit>` that has its `<source>` and any `<target>`.
    pub holder: &'a Element,
    /// The elements whose content is its text and its translation. Each is a `<mrk>` if the unit is
    /// segmented in the manner of version 1.2.
    pub source: &'a Element,
    pub target: Option<&'a Element>,
    pub parts: Vec<Part>,
    pub preserves_space: bool,
    pub target_kind: TargetKind,
    pub is_fuzzy: bool,
    pub status: ToolStatus<'a>,
}

pub(super) fn of<'a>(unit: &'a Element, scope: &Scope) -> Vec<UnitSegment<'a>> {
    let (mut reader, statuses) = (InlineReader::new(scope.translates), ToolStatuses::of(unit));
    let mut segment = |holder: &'a Element, source: &'a Element, target: Option<&'a Element>| {
        let own_source = holder.child("source")?;
        let preserves_space = own_source.tag.preserves_space().unwrap_or(scope.preserves_space);
        let (translates, parts) = (reader.translates(), reader.read(source, preserves_space));
        let state_tag = if scope.is_version_2 { Some(holder) } else { holder.child("target") };
        let state = state_tag.and_then(|it| it.tag.attribute("state"));
        let (status, parts) = (statuses.get(source), with_phrase_codes(&unit.tag, parts));
        let is_confirmed = status.is_confirmed.or(holder.tag.flag("approved")) == Some(true);
        let target_kind = target_kind(source, target, state, is_confirmed);
        let is_fuzzy = status.is_confirmed.map_or_else(|| is_fuzzy(holder, state), |it| !it);
        let is_wanted = (translates || has_words(&parts))
            && !source.is_blank()
            && holder.tag.name() != "ignorable";
        is_wanted.then_some(UnitSegment {
            holder,
            source,
            target,
            parts,
            preserves_space,
            target_kind,
            is_fuzzy,
            status,
        })
    };
    if scope.is_version_2 {
        let holders = unit.elements().filter(|it| matches!(it.tag.name(), "segment" | "ignorable"));
        return holders
            .filter_map(|it| segment(it, it.child("source")?, it.child("target")))
            .collect();
    }
    if unit.tag.attribute("restype") == Some("x-gettext-domain-header") {
        return Vec::new();
    }
    let target = unit.child("target");
    let [sources, targets] =
        [unit.child("seg-source"), target].map(|it| it.map_or_else(Vec::new, segment_marks));
    // A translation without marks cannot be matched with the segments of its source.
    if sources.is_empty() || (targets.is_empty() && target.is_some_and(|it| !it.is_blank())) {
        return unit
            .child("source")
            .and_then(|source| segment(unit, source, target))
            .into_iter()
            .collect();
    }
    let id = |mark: &'a Element| mark.tag.attribute("mid");
    let by_id: HashMap<_, _> = targets.iter().map(|&mark| (id(mark), mark)).collect();
    let (has_unique_ids, mut in_order) = (by_id.len() == targets.len(), targets.iter());
    let mut by_id = by_id;
    let mut counterpart =
        |source| if has_unique_ids { by_id.remove(&id(source)) } else { in_order.next().copied() };
    // A segment that a segmented target lacks has been merged into another.
    let pairs = sources.into_iter().map(|source| (source, counterpart(source)));
    let pairs = pairs.filter(|(_, target)| target.is_some() || targets.is_empty());
    pairs.filter_map(|(source, target)| segment(unit, source, target)).collect()
}

fn target_kind(
    source: &Element,
    target: Option<&Element>,
    state: Option<&str>,
    is_confirmed: bool,
) -> TargetKind {
    let Some(target) = target.filter(|it| !it.is_blank()) else { return TargetKind::Missing };
    let (source, target) = (source.text(), target.text());
    let is_source = |text: &str| text.split_whitespace().eq(source.split_whitespace());
    let is_unfinished = state.map(|state| UNTRANSLATED_STATES.contains(&state));
    // Symfony's extractor writes this for a new message.
    let is_stub = target.strip_prefix("__").is_some_and(is_source);
    match is_unfinished {
        Some(true) if is_stub || is_source(&target) => TargetKind::Missing,
        None if is_stub && !is_confirmed => TargetKind::Missing,
        None if is_source(&target) && !is_confirmed => TargetKind::Copy,
        _ => TargetKind::Translation,
    }
}

pub(super) fn is_segment_mark(tag: &Tag) -> bool {
    tag.name() == "mrk" && tag.attribute("mtype") == Some("seg")
}

fn segment_marks(element: &Element) -> Vec<&Element> {
    element.find_all(is_segment_mark)
}

fn is_fuzzy(holder: &Element, state: Option<&str>) -> bool {
    let qualifier = holder.child("target").and_then(|it| it.tag.attribute("state-qualifier"));
    match (holder.tag.flag("approved"), state) {
        (Some(true), _) => false,
        (_, None | Some("translated")) if qualifier == Some("leveraged-mt") => true,
        (_, Some(state)) => {
            state.starts_with("needs-")
                || state.ends_with("rejected")
                || UNTRANSLATED_STATES.contains(&state)
        }
        // Converters from PO write a fuzzy entry so.
        (Some(false), None) => true,
        (None, None) => {
            qualifier.is_some_and(|it| it.ends_with("-suggestion") || it == "fuzzy-match")
        }
    }
}
