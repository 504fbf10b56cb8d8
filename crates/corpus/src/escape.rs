//! Escapes, with a leading backslash, the words that grammar, N-best or ARPA files would read as
//! syntax.
//!
//! The same words are escaped in all three formats. A toolkit that knows nothing of the escape thus
//! still finds the words of an exported grammar in the exported LM.

use std::borrow::Cow;

/// Whether `word`, after any leading backslashes, would be read as an LM's special token, a field
/// separator or a nonterminal such as `[X,1]`. A word with such backslashes must be escaped too,
/// for escaping to be reversible: `<s>` becomes `\<s>`, so `\<s>` must become `\\<s>`.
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
