//! Recognizes the messages that a program cuts into items at a separator.

/// The separator between the items of `text`, if it is such a list.
pub(crate) fn list_separator(text: &str) -> Option<&'static str> {
    // The plural forms of Symfony and Laravel: `One file|%count% files`.
    let has_count = || regex!(r"%\w+%|\{\{ \w+ \}\}|:count|\{count\}").is_match(text);
    if regex!(r"[^\s|]\|[^\s|]").is_match(text) && (interval_length(text) > 0 || has_count()) {
        Some("|")
    // Qt's filters: `Images (*.png);;All files (*)`.
    } else if text.contains(");;") {
        Some(";;")
    // The keywords of a desktop entry: `Text;Editor;`.
    } else if text.ends_with(';') && regex!(r"^(?:\w[\w -]*;){2,}$").is_match(text) {
        Some(";")
    } else {
        None
    }
}

/// The length of the counts with which a plural form begins, such as `{0}` or `]1,Inf[`, or 0.
pub(crate) fn interval_length(text: &str) -> usize {
    let interval = regex!(r"^(?:\{[0-9, ]+\}|[\[\]]-?(?:[0-9]+|Inf), ?(?:[0-9]+|\+?Inf|\*)[\[\]])");
    interval.find(text).map_or(0, |found| found.len())
}
