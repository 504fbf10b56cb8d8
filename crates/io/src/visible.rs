//! Users' names and notes as text that cannot move the cursor, break a line or reorder what follows.

/// `text`, with each character that would be obeyed written as an escape, such as `\u{1b}`.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        // The line and paragraph separators, then the embeddings, overrides and isolates.
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// [`visible`], and with right-to-left text between left-to-right marks. Without them a terminal
/// would draw the figures that follow it in reverse order.
pub fn for_terminal(text: &str) -> String {
    let is_right_to_left = |c| {
        matches!(c, '\u{590}'..='\u{8ff}' | '\u{200f}' | '\u{fb1d}'..='\u{fdff}'
            | '\u{fe70}'..='\u{fefc}' | '\u{10800}'..='\u{10fff}' | '\u{1e800}'..='\u{1efff}')
    };
    let mark = if text.chars().any(is_right_to_left) { "\u{200e}" } else { "" };
    format!("{mark}{}{mark}", visible(text))
}
