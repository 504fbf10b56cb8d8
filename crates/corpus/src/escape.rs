//! Words that grammar, N-best or ARPA text would read as syntax get a leading backslash.
//!
//! The same words are escaped in all three, so that a word in an exported grammar is still the
//! word of the exported LM to a toolkit that knows nothing of the escape.

use std::borrow::Cow;

/// Whether `word` is syntax, or syntax behind backslashes, which must stay apart from its escape.
fn is_reserved(word: &str) -> bool {
    let bare = word.trim_start_matches('\\');
    matches!(bare, "<s>" | "</s>" | "<unk>" | "<UNK>")
        || bare.starts_with("|||")
        || (bare.len() > 2 && bare.starts_with('[') && bare.ends_with(']'))
}

/// `word` as it is written in grammar, N-best and ARPA text.
pub fn escape(word: &str) -> Cow<'_, str> {
    if is_reserved(word) { format!("\\{word}").into() } else { word.into() }
}

/// The inverse of [`escape`].
pub fn unescape(word: &str) -> &str {
    word.strip_prefix('\\').filter(|rest| is_reserved(rest)).unwrap_or(word)
}
