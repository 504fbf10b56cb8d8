//! Joins the words of a translation and the tags of its source into text.
//!
//! A *gap* is a place between two words, numbered like the word after it.

use std::borrow::Cow;
use std::ops::Range;

use itertools::Itertools;

use crate::conventions::Conventions;
use crate::input::layout::{Layout, LiftedTag, SentenceGap};
use crate::input::line::Line;
use crate::numbers::GROUP_SPACE;
use crate::output::draft::{Draft, Origin, Word};
use crate::output::placement::{PlacedMark, SourceMark, place};
use crate::plain::detokenizer::Spacing;
use crate::plain::marks::MarkedToken;
use crate::plain::split::is_word_character;
use crate::spans::span::TagRole;

/// The text of `draft`, and the bytes of each of its words.
pub(crate) fn render(
    draft: &Draft,
    line: &Line,
    layout: &Layout,
    target: &Conventions,
) -> (String, Vec<Range<usize>>) {
    let marks = layout.tags.iter().map(|tag| SourceMark { role: tag.role, position: tag.position });
    let placed = place(&marks.collect_vec(), line, draft);
    let starts = [0].into_iter().chain(draft.sentence_ends()).collect_vec();
    let (mut text, mut ranges, mut spacing) = (String::new(), Vec::new(), Spacing::default());
    // The last word, and the words since the last space.
    let (mut previous, mut run) = (None::<&Word>, String::new());
    for (gap, word) in draft.words().map(Some).chain([None]).enumerate() {
        let written = word.map(|word| written(word, line, layout, target)).unwrap_or_default();
        let boundaries = &layout.gaps[starts.partition_point(|&start| start < gap)
            ..starts.partition_point(|&start| start <= gap)];
        let is_spaced = word.is_some_and(|word| {
            let is_spaced = spacing.is_spaced(&MarkedToken::parse(&word.token));
            is_spaced
                || previous
                    .is_some_and(|previous| must_be_apart(previous, word, line, &run, &written))
        });
        let space = match is_spaced {
            true if boundaries.is_empty() => {
                target.no_break_spaces.between(&run, &written).to_string()
            }
            true => " ".to_owned(),
            false => String::new(),
        };
        let here = &placed[placed.partition_point(|mark| mark.gap < gap)
            ..placed.partition_point(|mark| mark.gap <= gap)];
        write_gap(&mut text, here, boundaries, layout, &space);
        if is_spaced {
            run.clear();
        }
        ranges.extend(word.map(|_| text.len()..text.len() + written.len()));
        text.push_str(&written);
        run.push_str(&written);
        previous = word;
    }
    (text, ranges)
}

/// The text of one word.
fn written<'a>(
    word: &'a Word,
    line: &'a Line,
    layout: &Layout,
    target: &Conventions,
) -> Cow<'a, str> {
    if let Origin::Protected(position) = word.origin {
        return (&line.protected[&position].text).into();
    }
    let mut text = Cow::from(word.text());
    if text.contains(GROUP_SPACE) {
        let space = target.no_break_spaces.between("0", "0");
        text = text.replace(GROUP_SPACE, space.encode_utf8(&mut [0; 4])).into();
    }
    let entity = |c: char| {
        layout.escapes.iter().find(|(escaped, _)| *escaped == c).map(|(_, entity)| entity)
    };
    if text.contains(|c| entity(c).is_some()) {
        text = text
            .chars()
            .map(|c| entity(c).cloned().unwrap_or_else(|| c.to_string()))
            .collect::<String>()
            .into();
    }
    text
}

/// Whether two words need a space although their marks ask for none. A mark that was copied from
/// the source, or learned in another context, must not glue a placeholder or a number to a new
/// neighbour, or `%s` and `files` would become `%sfiles`.
fn must_be_apart(
    left: &Word,
    right: &Word,
    line: &Line,
    left_text: &str,
    right_text: &str,
) -> bool {
    let is_protected = |word: &Word| matches!(word.origin, Origin::Protected(_));
    let were_attached = left
        .sources
        .iter()
        .any(|&source| right.sources.contains(&(source + 1)) && line.is_attached(source + 1));
    let joins = |c: char| is_word_character(c) || r"/\_=@#$%*`<>{}&|~+^".contains(c);
    let is_glued = match (is_protected(left), is_protected(right)) {
        (true, true) => true,
        (true, false) => right_text.starts_with(joins),
        (false, true) => left_text.ends_with(|c| joins(c) || ".,:;!?".contains(c)),
        (false, false) if right_text.starts_with(['$', '£', '€', '#', '@']) => {
            left_text.ends_with(char::is_lowercase)
        }
        // The reader has split `cannot`, and its `not` attaches to nothing else.
        (false, false) if right_text.eq_ignore_ascii_case("not") => {
            left_text.ends_with(char::is_alphanumeric) && !left.text().eq_ignore_ascii_case("can")
        }
        (false, false) => {
            left_text.trim_end_matches(['.', ',']).ends_with(char::is_numeric)
                && right_text.starts_with(char::is_numeric)
        }
    };
    is_glued && !were_attached
}

/// Writes the tags `marks` and any `space` between two words. `boundaries` are those of the
/// source's gaps between sentences that fall here.
fn write_gap(
    text: &mut String,
    marks: &[PlacedMark],
    boundaries: &[SentenceGap],
    layout: &Layout,
    space: &str,
) {
    let own_tags = boundaries.iter().flat_map(|boundary| boundary.tags.clone());
    if !marks.is_empty() && own_tags.eq(marks.iter().map(|mark| mark.index)) {
        return text.extend(boundaries.iter().map(|boundary| boundary.text.as_str()));
    }
    let kept = boundaries
        .iter()
        .filter_map(|boundary| boundary.space.clone())
        .reduce(|all, next| all + &next);
    let tags = marks.iter().map(|mark| &layout.tags[mark.index]).collect_vec();
    // The space comes after the closing tags, and before the opening ones.
    let (closing, rest) =
        tags.split_at(tags.iter().take_while(|tag| tag.role == TagRole::Close).count());
    let (alone, opening) = rest.split_at(
        rest.len() - rest.iter().rev().take_while(|tag| tag.role == TagRole::Open).count(),
    );
    let write = |text: &mut String, tags: &[&LiftedTag]| {
        text.extend(tags.iter().map(|tag| tag.text.as_str()))
    };
    let space = kept.as_deref().unwrap_or(space);
    let (before, after) = match (alone.first(), alone.last()) {
        (Some(first), Some(last)) if kept.is_none() => {
            match (first.is_spaced_before, last.is_spaced_after) {
                (false, false) if alone.iter().any(|tag| tag.is_separator) => ("", ""),
                (true, true) => (space, space),
                (true, false) => (space, ""),
                (false, _) => ("", space),
            }
        }
        (Some(_), Some(last)) if text.is_empty() => {
            (space, if last.is_spaced_after { " " } else { "" })
        }
        _ => ("", space),
    };
    write(text, closing);
    text.push_str(before);
    write(text, alone);
    text.push_str(after);
    write(text, opening);
}
