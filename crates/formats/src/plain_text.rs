//! Plain text, in which each line is a segment, or each sentence that is wrapped over several.

use crate::inline::Segment;
use crate::skeleton::{Extraction, Original, Skeleton, Translated};
use crate::wrapping::paragraphs;

pub(crate) fn extract(original: &Original) -> Extraction {
    let (mut segments, mut offset) = (Vec::new(), 0);
    for paragraph in paragraphs(&original.text) {
        let text = paragraph.lines.join("\n");
        segments.push(Segment::of_text(offset, text.trim_end_matches('\r')));
        offset += text.len() + 1;
    }
    Extraction { segments, skeleton: Box::new(LineEnds), notes: Default::default() }
}

/// The segments have all else of the file.
struct LineEnds;

impl Skeleton for LineEnds {
    fn merge(&self, original: &Original, translations: &[Translated]) -> Vec<u8> {
        let (mut merged, text) = (String::new(), &original.text);
        let starts = translations.iter().skip(1).map(|(segment, _)| segment.offset);
        for ((segment, translation), end) in translations.iter().zip(starts.chain([text.len()])) {
            let written = &text[segment.offset..end];
            let line_end = &written[written.trim_end_matches(['\r', '\n']).len()..];
            merged.extend([&segment.text(translation), line_end]);
        }
        original.encoding.encode(&merged)
    }
}
