//! Parts of error messages.

/// The start of `text`, quoted for a message.
pub(crate) fn excerpt(text: &str) -> String {
    format!("\"{}\"", hiero_io::escape_controls(&format!("{text:.40}")))
}

/// The line of `text`, counted from 1, that has the byte at `offset`.
pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}
