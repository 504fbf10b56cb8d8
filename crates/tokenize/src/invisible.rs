//! Removes the characters that do not show and are no part of a word's spelling, such as the soft
//! hyphen, which would make a known word unknown.

use crate::offsets::Rewritten;
use crate::plain::spacing::is_unspaced;

const ZERO_WIDTH_SPACE: char = '\u{200b}';
const JOINERS: [char; 2] = ['\u{200c}', '\u{200d}'];

/// `text` without its invisible characters.
pub(crate) fn without_invisible(text: &str) -> Rewritten<'_> {
    let characters = (!text.is_ascii()).then(|| text.char_indices()).into_iter().flatten();
    let removed = characters
        .filter(|&(offset, c)| is_removed(c, &text[..offset]))
        .map(|(offset, c)| (offset..offset + c.len_utf8(), ""));
    Rewritten::new(text, removed)
}

fn is_removed(c: char, before: &str) -> bool {
    match c {
        // The soft hyphen, the grapheme joiner, the word joiner, the invisible operators and a BOM.
        '\u{ad}' | '\u{34f}' | '\u{2060}'..='\u{2064}' | '\u{feff}' => true,
        // The marks, embeddings and isolates that set the direction of writing.
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' => true,
        '\u{2066}'..='\u{2069}' => true,
        // It is the only boundary between the words of Khmer or Thai. Those may end in a tone mark.
        ZERO_WIDTH_SPACE => !before.chars().rev().take(2).any(is_unspaced),
        // Joiners belong to the spelling of Arabic and Indic scripts, and to emoji. In Latin, Greek
        // and Cyrillic, which end at U+052F but for some extensions, they only control ligatures.
        _ if JOINERS.contains(&c) => before
            .chars()
            .next_back()
            .is_none_or(|last| matches!(last, '\0'..='\u{52f}' | '\u{1e00}'..='\u{206f}')),
        _ => false,
    }
}
