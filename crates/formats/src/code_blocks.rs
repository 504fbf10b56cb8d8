//! Finds the scripts, styles and preformatted text of HTML that is embedded in a message. They are
//! neither translated nor laid out anew.

use std::collections::HashMap;
use std::ops::Range;

/// The outermost such elements of `text`, in order. One that is never closed is not among them.
pub(crate) fn code_blocks(text: &str) -> Vec<Range<usize>> {
    let (mut blocks, mut starts) = (Vec::<Range<usize>>::new(), HashMap::new());
    for tag in regex!(r"(?i-u)<(/?)(pre|script|style)(?:\s(?u:[^<>])*)?>").captures_iter(text) {
        let (place, name) = (tag.get_match(), tag[2].to_ascii_lowercase());
        if tag[1].is_empty() {
            starts.insert(name, place.start());
        } else if let Some(mut start) = starts.remove(&name) {
            while let Some(overlapping) = blocks.pop_if(|block| block.end > start) {
                start = start.min(overlapping.start);
            }
            blocks.push(start..place.end());
        }
    }
    blocks
}

/// Whether `offset` is within one of `blocks`, and not at its start.
pub(crate) fn is_in_code(blocks: &[Range<usize>], offset: usize) -> bool {
    let next = blocks.partition_point(|block| block.end <= offset);
    blocks.get(next).is_some_and(|block| block.start < offset)
}
