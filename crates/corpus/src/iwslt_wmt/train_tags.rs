//! Parses IWSLT's `train.tags` files, which have one sentence a line between whole lines of
//! metadata.
//!
//! A talk begins at `<doc>`, `<url>` or `<talkid>`. The other metadata elements may appear
//! anywhere.

use super::error::MarkupError;
use super::segment::SegmentQueue;
use super::tag::{METADATA_ELEMENTS, Tag, split_at_closing};

/// If `line` is exactly one metadata element, returns its name and its text.
pub(super) fn parse_metadata(line: &str) -> Option<(&'static str, &str)> {
    let (tag, rest) = Tag::parse(line).filter(|(tag, _)| !tag.is_closing)?;
    let name = tag.name_among(METADATA_ELEMENTS)?;
    let (text, after) = if tag.is_empty { ("", rest) } else { split_at_closing(rest, name)? };
    after.is_empty().then_some((name, text.trim_ascii()))
}

#[derive(Default)]
pub(super) struct TrainTagsParser {
    /// The line number of a multi-line `<description>` that has not been closed yet.
    open_description: Option<usize>,
    /// Whether no talk has begun since the last `</doc>`. A blank line there is not a sentence.
    is_between_docs: bool,
}

impl TrainTagsParser {
    /// Parses a trimmed `line`, and adds it to `queue` if it is a sentence.
    pub fn parse_line(
        &mut self,
        line: &str,
        line_number: usize,
        queue: &mut SegmentQueue,
    ) -> Result<(), MarkupError> {
        if self.open_description.is_some() {
            return self.continue_description(line);
        }
        if let Some((name, text)) = parse_metadata(line) {
            match name {
                // `new_document` is a talk that has no sentence yet, so that `<doc>`, `<url>` and
                // `<talkid>` in a row begin only one talk.
                "url" => _ = queue.new_document.get_or_insert_default(),
                "talkid" => {
                    queue.new_document.get_or_insert_default().talkid =
                        Some(text.to_owned()).filter(|id| !id.is_empty());
                }
                _ => {}
            }
            self.is_between_docs &= queue.new_document.is_none();
            return Ok(());
        }
        match Tag::parse(line) {
            Some((tag, "")) if tag.is("doc") => {
                self.is_between_docs = tag.is_closing;
                queue.new_document = None;
                if !tag.is_closing {
                    queue.begin_document(&tag);
                }
            }
            Some((tag, "")) if tag.is("transcript") => {}
            Some((tag, rest))
                if tag.is("description")
                    && !tag.is_closing
                    && queue.new_document.is_some()
                    && split_at_closing(rest, "description").is_none() =>
            {
                self.open_description = Some(line_number);
            }
            _ if line.is_empty() && self.is_between_docs => {}
            _ => {
                let text = line.strip_prefix("<transcript>").unwrap_or(line);
                queue.push(text.strip_suffix("</transcript>").unwrap_or(text), None, line_number);
            }
        }
        Ok(())
    }

    /// Skips a line of an open `<description>`. Other metadata inside it, or text after its closing
    /// tag, is an error, since the skipped lines may then have been sentences.
    fn continue_description(&mut self, line: &str) -> Result<(), MarkupError> {
        if parse_metadata(line).is_some() {
            return self.check_closed();
        }
        match split_at_closing(line, "description") {
            Some((_, "")) => self.open_description = None,
            Some(_) => return self.check_closed(),
            None => {}
        }
        Ok(())
    }

    /// Fails if a `<description>` is still open.
    pub fn check_closed(&self) -> Result<(), MarkupError> {
        let message = "no line ends this <description> with </description>";
        self.open_description.map_or(Ok(()), |line| Err(MarkupError::at(line, message)))
    }
}
