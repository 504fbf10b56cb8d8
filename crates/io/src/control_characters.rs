//! Escapes users' text for display, so that it cannot move the cursor, break a line or reorder the
//! text that follows it.

/// `text` with its control characters written as escapes, such as `\u{1b}`.
pub fn escape_controls(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        // The line and paragraph separators, and the bidirectional embeddings, overrides and
        // isolates.
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Like [`escape_controls`], but text that has right-to-left characters is put between
/// left-to-right marks. Without them, a terminal would draw the numbers that follow it in reverse
/// order.
pub fn for_terminal(text: &str) -> String {
    let is_right_to_left = |c| {
        matches!(c, '\u{590}'..='\u{8ff}' | '\u{200f}' | '\u{fb1d}'..='\u{fdff}'
            | '\u{fe70}'..='\u{fefc}' | '\u{10800}'..='\u{10fff}' | '\u{1e800}'..='\u{1efff}')
    };
    let mark = if text.chars().any(is_right_to_left) { "\u{200e}" } else { "" };
    format!("{mark}{}{mark}", escape_controls(text))
}
