//! Cuts a text into *cells*, the parts that the engine gets one by one, and that no sentence runs
//! through. Between them are line breaks, the gaps between columns, and the syntax of ICU's plurals
//! and selections. All that stays exactly as it is, and so does the white space around a cell.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;

use crate::wrapping::join;

/// The longest placeholder in braces, as in the engine.
const MAX_BRACED_BYTES: usize = 2000;

/// The cells of one text.
pub struct Cells {
    /// In bytes of the text. Each has a letter or a digit.
    pub ranges: Vec<Range<usize>>,
}

impl Cells {
    /// The cells of `text`. A tag or a placeholder is never cut.
    pub fn of(text: &str) -> Self {
        let marks = regex!(r"[\n\r\t]| {3,}|[{}]|<[/A-Za-z][^<>]*>");
        let message = regex!(
            r"^\{\s*\w+\s*,\s*(?:plural|select|selectordinal)\s*,(?:\s*offset:\s*[0-9]+)?\s*=?[\w-]+\s*\{"
        );
        let after_branch = regex!(r"^\}\s*(?:\}|=?[\w-]+\s*\{)");
        let (closers, mut ranges) = (closing_braces(text), Vec::new());
        // The end of each of ICU's branches that is open.
        let (mut start, mut offset, mut branch_ends) = (0, 0, Vec::<usize>::new());
        while let Some(mark) = marks.find_at(text, offset) {
            let (place, rest) = (mark.start(), &text[mark.start()..]);
            offset = mark.end();
            let syntax = match mark.as_str() {
                "{" => message.find(rest).filter(|_| closers.contains_key(&place)),
                "}" if branch_ends.pop_if(|end| *end == place).is_some() => after_branch.find(rest),
                _ => None,
            };
            if let Some(syntax) = syntax {
                offset = place + syntax.len();
                branch_ends.extend(closers.get(&(offset - 1)));
            } else if !rest.starts_with(char::is_whitespace) {
                let placeholder_end =
                    closers.get(&place).filter(|&&end| end - place < MAX_BRACED_BYTES);
                offset = placeholder_end.map_or(offset, |end| end + 1);
                continue;
            }
            ranges.push(start..place);
            start = offset;
        }
        let trimmed = ranges.into_iter().chain(std::iter::once(start..text.len())).map(|range| {
            let cell = &text[range.clone()];
            let start = range.end - cell.trim_start().len();
            start..start + cell.trim().len()
        });
        Self {
            ranges: trimmed
                .filter(|range| text[range.clone()].contains(char::is_alphanumeric))
                .collect(),
        }
    }

    /// Its cells of `text`.
    pub fn texts<'a>(&'a self, text: &'a str) -> impl ExactSizeIterator<Item = &'a str> {
        self.ranges.iter().map(|range| &text[range.clone()])
    }

    /// `text` with the next of `translations` in place of each cell, and where each of those begins.
    pub fn merge(
        &self,
        text: &str,
        translations: impl Iterator<Item = impl AsRef<str>>,
    ) -> (String, Vec<usize>) {
        let (mut merged, mut starts, mut end) = (String::new(), Vec::new(), 0);
        for (range, translation) in self.ranges.iter().zip(translations) {
            merged.push_str(&text[end..range.start]);
            starts.push(merged.len());
            // A model may drop the only word of a cell, and an empty target would be no translation.
            let translation = Some(translation.as_ref()).filter(|it| !it.trim().is_empty());
            merged.push_str(translation.unwrap_or(&text[range.clone()]));
            end = range.end;
        }
        (merged + &text[end..], starts)
    }
}

/// A text and its translation as pairs of single lines, which is what a model learns from. They are
/// cut into their [`Cells`] if they have equally many, and are otherwise one pair.
pub fn line_pairs(source: &str, target: &str) -> Vec<[String; 2]> {
    let one_line =
        |text: &str| join(text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()));
    let texts = [source, target];
    let [sources, targets] =
        texts.map(|text| Cells::of(text).texts(text).map(one_line).collect_vec());
    match sources.len() == targets.len() && !sources.is_empty() {
        true => sources.into_iter().zip(targets).map(Into::into).collect(),
        false => vec![texts.map(one_line)],
    }
}

/// The offset of the `}` for each `{` that has one, by the offset of that.
fn closing_braces(text: &str) -> HashMap<usize, usize> {
    let (mut closers, mut open) = (HashMap::new(), Vec::new());
    for (offset, brace) in text.match_indices(['{', '}']) {
        match brace {
            "{" => open.push(offset),
            _ => closers.extend(open.pop().map(|start| (start, offset))),
        }
    }
    closers
}
