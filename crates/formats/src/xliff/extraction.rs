//! Plans the `<target>`s that an XLIFF document lacks, each marked for review.

use std::collections::HashSet;
use std::ops::Range;

use hiero_io::{Error, Result, TextInput};
use itertools::Itertools;

use super::copies::Copies;
use super::dialects::{TRADOS_DRAFT, draft_attributes};
use super::segments::{self, UnitSegment, is_segment_mark};
use super::structure::{Scope, for_each_unit};
use crate::inline::Segment;
use crate::language::WantedLanguages;
use crate::markup::{
    Chunk, MarkupSkeleton, Replacement, attribute, start_tag_with, written_attributes,
};
use crate::skeleton::{Direction, Extraction, ExtractionNotes, Original};
use crate::xml::{Element, Tag};

/// The attributes of a new `<target>` in version 1.2.
const TARGET_FOR_REVIEW: [(&str, Option<&str>); 2] =
    [("state", Some("needs-review-translation")), ("state-qualifier", Some("mt-suggestion"))];
/// The attributes of its `<segment>` in version 2, where `translated` would mean that it is done.
const SEGMENT_FOR_REVIEW: [(&str, Option<&str>); 2] =
    [("state", Some("initial")), ("subState", None)];

pub(crate) fn extract(original: &Original, direction: Direction) -> Result<Extraction> {
    let copies = Copies::in_document(original)?;
    let mut planner = Planner {
        text: &original.text,
        segments: Vec::new(),
        skeleton: MarkupSkeleton::default(),
        notes: ExtractionNotes::default(),
    };
    // A document of version 1.2 may have files of several directions.
    let (mut mismatch, mut left_out, mut last_declaration) = (None, 0, None);
    for_each_unit(TextInput::from_text(&original.name, &original.text), |unit, scope| {
        let (kept, mut untranslated): (Vec<_>, Vec<_>) =
            segments::of(unit, scope).into_iter().partition(|it| copies.is_translated(it));
        planner.notes.kept += kept.len();
        untranslated.retain(|segment| !segment.status.is_locked);
        if untranslated.is_empty() {
            return Ok(());
        }
        let declared = &*scope.languages;
        let to = direction.languages.to.or(planner.notes.target_language.as_deref());
        let own =
            Direction { languages: WantedLanguages { to, ..direction.languages }, ..direction };
        let languages =
            WantedLanguages { from: declared.from.as_deref(), to: declared.to.as_deref() };
        if let Err(error) = own.check(languages, &original.name, declared.line) {
            mismatch.get_or_insert(error);
            left_out += untranslated.len();
            return Ok(());
        }
        let is_first_unit =
            last_declaration.replace(declared.tag.start) != Some(declared.tag.start);
        match (languages.to, to.map(str::to_owned)) {
            (Some(to), _) => _ = planner.notes.target_language.get_or_insert_with(|| to.to_owned()),
            (None, Some(to)) if is_first_unit => {
                planner.change_tag(declared.tag.clone(), &[(declared.target_attribute, Some(&to))]);
            }
            (None, None) if scope.is_version_2 => {
                let message = "XLIFF 2 with translations must name their language, and neither the \
                               file nor the model does; give it with --to";
                return Err(Error::line(&original.name, declared.line, message));
            }
            (None, _) => {}
        }
        planner.plan_unit(unit, scope, untranslated);
        Ok(())
    })?;
    let Planner { segments, mut skeleton, mut notes, .. } = planner;
    // Two segments with one id have one definition.
    skeleton.content = skeleton.content.into_iter().unique_by(|it| it.range.clone()).collect();
    match mismatch {
        Some(error) if segments.is_empty() => return Err(error),
        Some(error) => {
            notes.warning = Some(format!("left {left_out} of the segments untranslated: {error}"))
        }
        None => {}
    }
    Ok(Extraction { segments, skeleton: Box::new(skeleton), notes })
}

struct Planner<'a> {
    text: &'a str,
    segments: Vec<Segment>,
    skeleton: MarkupSkeleton,
    notes: ExtractionNotes,
}

impl Planner<'_> {
    fn plan_unit(&mut self, unit: &Element, scope: &Scope, untranslated: Vec<UnitSegment>) {
        if !scope.is_version_2 {
            return self.plan_version_1(unit, untranslated);
        }
        let mut orders = TargetOrders::of(unit);
        for segment in untranslated {
            let (holder, target) = (segment.holder, segment.target);
            self.change_tag(holder.tag.range.clone(), &SEGMENT_FOR_REVIEW);
            let order = orders.for_new_target(holder).map(|order| order.to_string());
            let changes = order.iter().map(|order| ("order", Some(order.as_str()))).collect_vec();
            let (source, content) = (segment.source, vec![self.translation(segment)]);
            self.put_target(source, target, &changes, content);
        }
    }

    fn plan_version_1(&mut self, unit: &Element, untranslated: Vec<UnitSegment>) {
        let changes = draft_attributes(&unit.tag);
        if !changes.is_empty() {
            self.change_tag(unit.tag.range.clone(), &changes);
        }
        let target = unit.child("target");
        let is_segmented = is_segment_mark(&untranslated[0].source.tag);
        if let Some(target) = target.filter(|_| is_segmented && untranslated[0].target.is_some()) {
            self.change_tag(target.tag.range.clone(), &TARGET_FOR_REVIEW);
            for segment in untranslated {
                let (source, mark, content) =
                    (segment.source, segment.target, vec![self.translation(segment)]);
                self.put_target(source, mark, &[], content);
            }
            return;
        }
        let last_source =
            unit.child("seg-source").or(unit.child("source")).expect("it has a source");
        // The target has what is between the segments of its source, with their marks.
        let whole = if is_segmented { last_source } else { untranslated[0].source }.content();
        let (mut content, mut start) = (Vec::new(), whole.start);
        for segment in untranslated {
            let range = segment.source.content();
            content.extend([Chunk::Original(start..range.start), self.translation(segment)]);
            start = range.end;
        }
        content.push(Chunk::Original(start..whole.end));
        self.put_target(last_source, target, &TARGET_FOR_REVIEW, content);
    }

    fn translation(&mut self, segment: UnitSegment) -> Chunk {
        if let Some(definition) = segment.status.definition {
            let mut chunks = start_tag_with(self.text, definition.tag.range.clone(), &TRADOS_DRAFT);
            if definition.end_tag.is_empty() {
                chunks.insert(chunks.len() - 1, Chunk::Markup("/".to_owned()));
            }
            self.skeleton.content.push(Replacement { range: definition.tag.range.clone(), chunks });
        }
        self.segments.push(Segment::of_message(
            segment.source.tag.range.start,
            segment.parts,
            false,
        ));
        Chunk::Translation(self.segments.len() - 1)
    }

    fn change_tag(&mut self, range: Range<usize>, changes: &[(&str, Option<&str>)]) {
        let chunks = start_tag_with(self.text, range.clone(), changes);
        self.skeleton.content.push(Replacement { range, chunks });
    }

    /// Gives the `existing` element this `content` and these `changes` of its attributes. Without
    /// one, a new `<target>` follows `source`.
    fn put_target(
        &mut self,
        source: &Element,
        existing: Option<&Element>,
        changes: &[(&str, Option<&str>)],
        content: Vec<Chunk>,
    ) {
        let (range, name, mut chunks) = match existing {
            Some(it) => {
                let start_tag = start_tag_with(self.text, it.tag.range.clone(), changes);
                (it.range(), it.tag.qualified_name.clone(), start_tag)
            }
            None => {
                let prefix = source.tag.qualified_name.strip_suffix(source.tag.name());
                let name = format!("{}target", prefix.unwrap_or_default());
                let start_tag = self.new_start_tag(&name, &source.tag, changes);
                (source.end_tag.end..source.end_tag.end, name, start_tag)
            }
        };
        chunks.extend(content);
        chunks.push(Chunk::Markup(format!("</{name}>")));
        self.skeleton.content.push(Replacement { range, chunks });
    }

    /// It is on a line of its own if the `source` is, and has that one's namespaces and `xml:space`.
    fn new_start_tag(
        &self,
        name: &str,
        source: &Tag,
        attributes: &[(&str, Option<&str>)],
    ) -> Vec<Chunk> {
        let before = &self.text[..source.range.start];
        let line_start = before.trim_end_matches([' ', '\t']).strip_suffix('\n');
        let line_end = line_start.map_or(before, |it| it.strip_suffix('\r').unwrap_or(it)).len();
        let mut chunks =
            vec![Chunk::Original(line_end..before.len()), Chunk::Markup(format!("<{name}"))];
        let inherited = written_attributes(self.text, source.range.clone()).into_iter();
        let inherited =
            inherited.filter(|it| it.name == "xml:space" || it.name.starts_with("xmlns"));
        chunks.extend(inherited.map(|it| Chunk::Original(it.range)));
        chunks.extend(
            attributes.iter().filter_map(|&(name, value)| Some(attribute(name, value?))).flatten(),
        );
        chunks.push(Chunk::Markup(">".to_owned()));
        chunks
    }
}

/// The places of a unit's targets in version 2. A target is at the place of its source, counted
/// from 1, unless its `order` says otherwise. No two may share a place.
struct TargetOrders {
    /// The places that `order`s have taken.
    taken: HashSet<usize>,
    /// The places that they have left free, from the last to the first.
    vacated: Vec<usize>,
    /// Where the element of each place starts.
    starts: Vec<usize>,
}

impl TargetOrders {
    fn of(unit: &Element) -> Self {
        let holders = unit
            .elements()
            .filter(|it| matches!(it.tag.name(), "segment" | "ignorable"))
            .collect_vec();
        let order = |holder: &Element| {
            holder.child("target")?.tag.attribute("order")?.parse::<usize>().ok()
        };
        let taken: HashSet<_> = holders.iter().filter_map(|it| order(it)).collect();
        let is_vacated =
            |place: &usize| order(holders[place - 1]).is_some() && !taken.contains(place);
        let vacated = (1..=holders.len()).rev().filter(is_vacated).collect();
        Self { taken, vacated, starts: holders.iter().map(|it| it.tag.range.start).collect() }
    }

    /// The `order` that a new target of `holder` needs, if its own place is taken.
    fn for_new_target(&mut self, holder: &Element) -> Option<usize> {
        let place = self.starts.partition_point(|&start| start <= holder.tag.range.start);
        (holder.child("target").is_none() && self.taken.contains(&place))
            .then(|| self.vacated.pop())?
    }
}
