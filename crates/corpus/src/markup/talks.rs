//! `train.tags` files: one sentence a line, between whole lines of metadata.
//!
//! A talk begins at `<doc>`, `<url>` or `<talkid>`. The other elements may stand anywhere.

use super::tag::{Tag, split_at_closing};
use super::{Flaw, METADATA, Sentences};

/// The name and text of the element of metadata that is all of `line`, if it is one.
pub(super) fn metadata(line: &str) -> Option<(&'static str, &str)> {
    let (tag, rest) = Tag::parse(line).filter(|(tag, _)| !tag.is_closing)?;
    let name = tag.among(METADATA)?;
    let (text, after) = if tag.is_empty { ("", rest) } else { split_at_closing(rest, name)? };
    after.is_empty().then_some((name, text.trim_ascii()))
}

#[derive(Default)]
pub(super) struct Talks {
    /// The line of a `<description>` that has not ended yet.
    description: Option<usize>,
    /// A `</doc>` has come, and no talk since.
    is_between_docs: bool,
}

impl Talks {
    /// Takes a `line` without padding.
    pub fn take(&mut self, line: &str, number: usize, out: &mut Sentences) -> Result<(), Flaw> {
        if self.description.is_some() {
            return self.go_on_with_description(line);
        }
        if let Some((name, text)) = metadata(line) {
            match name {
                "url" => _ = out.heading.get_or_insert_default(),
                "talkid" => {
                    out.heading.get_or_insert_default().talkid =
                        Some(text.to_owned()).filter(|id| !id.is_empty());
                }
                _ => {}
            }
            self.is_between_docs &= out.heading.is_none();
            return Ok(());
        }
        match Tag::parse(line) {
            Some((tag, "")) if tag.is("doc") => {
                self.is_between_docs = tag.is_closing;
                out.heading = None;
                if !tag.is_closing {
                    out.begin_doc(&tag);
                }
            }
            Some((tag, "")) if tag.is("transcript") => {}
            Some((tag, rest))
                if tag.is("description")
                    && !tag.is_closing
                    && out.heading.is_some()
                    && split_at_closing(rest, "description").is_none() =>
            {
                self.description = Some(number);
            }
            _ if line.is_empty() && self.is_between_docs => {}
            _ => {
                let text = line.strip_prefix("<transcript>").unwrap_or(line);
                out.push(text.strip_suffix("</transcript>").unwrap_or(text), None, number);
            }
        }
        Ok(())
    }

    /// If other metadata comes before its end, the lines passed over may have been sentences.
    fn go_on_with_description(&mut self, line: &str) -> Result<(), Flaw> {
        if metadata(line).is_some() {
            return self.finish();
        }
        match split_at_closing(line, "description") {
            Some((_, "")) => self.description = None,
            Some(_) => return self.finish(),
            None => {}
        }
        Ok(())
    }

    pub fn finish(&self) -> Result<(), Flaw> {
        let message = "no line ends this <description> with </description>";
        self.description.map_or(Ok(()), |line| Err(Flaw::at(line, message)))
    }
}
