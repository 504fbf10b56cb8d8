//! Recognizes the messages that a program cuts into items at a separator.

/// The separator between the items of `text`, if it is such a list.
pub(crate) fn list_separator(text: &str) -> Option<&'static str> {
    if is_list_of_plural_forms(text) {
        Some("|")
    // Qt's filters: `Images (*.png);;All files (*)`.
    } else if text.contains(");;") {
        Some(";;")
    } else {
        is_keyword_list(text).then_some(";")
    }
}

/// Whether `text` is a plural message of Symfony or Laravel, such as `One file|%count% files`.
fn is_list_of_plural_forms(text: &str) -> bool {
    let count = regex!(r"%[a-z_]{3,}%|\{\{ \w+ \}\}|:count|\{count\}");
    // A bar in code, in an address or in brackets is between alternatives.
    let enclosed_bar = regex!(r"`[^`]*\|[^`]*`|://\S*\||\([^()]*\|[^()]*\)|\[[^\[\]]*\|[^\[\]]+\]");
    regex!(r"[^\s|]\|[^\s|]").is_match(text)
        && (interval_length(text) > 0 || (count.is_match(text) && !enclosed_bar.is_match(text)))
}

/// Whether `text` is the keywords of a desktop entry, such as `Text;Editor;`.
pub(crate) fn is_keyword_list(text: &str) -> bool {
    text.ends_with(';') && regex!(r"^(?:\w[\w -]*;){2,}$").is_match(text)
}

/// The length of the counts with which a plural form begins, such as `{0}` or `]1,Inf[`, or 0.
pub(crate) fn interval_length(text: &str) -> usize {
    let interval = regex!(r"^(?:\{[0-9, ]+\}|[\[\]]-?(?:[0-9]+|Inf), ?(?:[0-9]+|\+?Inf|\*)[\[\]])");
    interval.find(text).map_or(0, |found| found.len())
}
