//! Dev and test sets in the layout of NIST's mteval: IWSLT's XML and WMT's SGML.
//!
//! All that stands between `<seg>` and `</seg>` is text, whatever it looks like. Elements may
//! share a line or span several, but a tag is on one line.

use super::tag::{Tag, find_segment, split_at_closing};
use super::{Flaw, METADATA, SETS, Sentences};
use crate::MAX_LINE_BYTES;

/// Whether `line` can be the first of a set.
pub(super) fn begins_set(line: &str) -> bool {
    let is_first = |(tag, _): (Tag, &str)| {
        !tag.is_closing
            && (tag.among(SETS).is_some() || (tag.is("seg") && tag.attribute("id").is_some()))
    };
    line.starts_with("<?xml ")
        || line.starts_with("<!DOCTYPE mteval")
        || Tag::parse(line).is_some_and(is_first)
}

/// Whether `line`, before any sentence, shows that the file is a set and no `train.tags` file.
pub(super) fn belongs_to_set(line: &str) -> bool {
    let is_structure = |(tag, rest): (Tag, &str)| {
        let is_alone = rest.is_empty();
        if tag.is("doc") {
            !is_alone && tag.attribute("docid").is_some()
        } else {
            tag.among(&["p", "hl", "h1"]).is_some() && (is_alone || find_segment(rest).is_some())
        }
    };
    begins_set(line) || Tag::parse(line).is_some_and(is_structure)
}

/// What the text read so far ends in.
#[derive(Default)]
enum Inside {
    #[default]
    Structure,
    Comment {
        line: usize,
    },
    Metadata(&'static str),
    Segment(Segment),
}

struct Segment {
    id: Option<String>,
    line: usize,
    text: String,
}

impl Segment {
    fn unclosed(&self) -> Flaw {
        let id = self.id.as_ref().map_or(String::new(), |id| format!(" id=\"{id}\""));
        Flaw(self.line, format!("<seg{id}> has no </seg>"))
    }
}

#[derive(Default)]
pub(super) struct Set {
    inside: Inside,
    /// The set that has begun and not ended.
    open: Option<&'static str>,
}

impl Set {
    /// Takes a `line` without padding.
    pub fn take(&mut self, line: &str, number: usize, out: &mut Sentences) -> Result<(), Flaw> {
        let mut rest = line;
        while !rest.is_empty() {
            rest = match std::mem::take(&mut self.inside) {
                Inside::Structure => self.structure(rest, number, out)?,
                Inside::Segment(segment) => self.segment(segment, rest, out)?,
                Inside::Metadata(name) => self.metadata(name, rest, out),
                comment @ Inside::Comment { .. } => match rest.split_once("-->") {
                    Some((_, after)) => after,
                    None => {
                        self.inside = comment;
                        ""
                    }
                },
            }
            .trim_ascii_start();
        }
        Ok(())
    }

    /// Takes the tag that `text` must begin with, and returns the rest.
    fn structure<'a>(
        &mut self,
        text: &'a str,
        line: usize,
        out: &mut Sentences,
    ) -> Result<&'a str, Flaw> {
        if let Some(rest) = text.strip_prefix("<!--") {
            self.inside = Inside::Comment { line };
            return Ok(rest);
        }
        if (text.starts_with("<?") || text.starts_with("<!DOCTYPE"))
            && let Some((_, rest)) = text.split_once('>')
        {
            return Ok(rest);
        }
        let Some((tag, rest)) = Tag::parse(text) else {
            let excerpt: String = text.chars().take(40).collect();
            let message = format!(
                "{excerpt:?} is outside any <seg>, in a file that begins as an XML or SGML test set"
            );
            return Err(Flaw(line, message));
        };
        if let Some(set) = tag.among(SETS) {
            self.open = (!tag.is_closing && !tag.is_empty).then_some(set);
        } else if tag.is("seg") {
            let id = tag.attribute("id");
            if tag.is_closing {
                return Err(Flaw(line, "</seg> has no <seg>".to_owned()));
            } else if tag.is_empty {
                out.push("", id, line);
            } else {
                let id = id.map(str::to_owned);
                self.inside = Inside::Segment(Segment { id, line, text: String::new() });
            }
        } else if !tag.is_closing && !tag.is_empty {
            if tag.is("doc") {
                out.begin_doc(&tag);
            }
            self.inside = tag.among(METADATA).map_or(Inside::Structure, Inside::Metadata);
        }
        Ok(rest)
    }

    /// Adds `text` to `segment`, and returns what follows its end.
    fn segment<'a>(
        &mut self,
        mut segment: Segment,
        text: &'a str,
        out: &mut Sentences,
    ) -> Result<&'a str, Flaw> {
        let closing = split_at_closing(text, "seg");
        let (part, rest) = closing.unwrap_or((text, ""));
        if find_segment(part).is_some() || segment.text.len() + part.len() > MAX_LINE_BYTES {
            return Err(segment.unclosed());
        }
        segment.text.push_str(part);
        if closing.is_some() {
            out.push(&segment.text, segment.id.as_deref(), segment.line);
        } else {
            segment.text.push(' ');
            self.inside = Inside::Segment(segment);
        }
        Ok(rest)
    }

    /// Passes over the element `name`, and returns what follows. Unclosed, it hides no segment.
    fn metadata<'a>(&mut self, name: &'static str, text: &'a str, out: &mut Sentences) -> &'a str {
        let closing = split_at_closing(text, name);
        let (part, rest) = closing.unwrap_or((text, ""));
        if let Some(at) = find_segment(part) {
            return &text[at..];
        }
        if closing.is_none() {
            self.inside = Inside::Metadata(name);
        } else if name == "talkid"
            && let Some(talk) = &mut out.heading
        {
            talk.talkid = Some(part.trim_ascii().to_owned()).filter(|id| !id.is_empty());
        }
        rest
    }

    /// Checks that the file may end after the line that has `number`.
    pub fn finish(&self, number: usize) -> Result<(), Flaw> {
        match (&self.inside, self.open) {
            (Inside::Segment(segment), _) => Err(segment.unclosed()),
            (Inside::Comment { line }, _) => Err(Flaw(*line, "<!-- has no -->".to_owned())),
            (_, Some(set)) => {
                Err(Flaw(number, format!("the file is truncated: it ends without </{set}>")))
            }
            _ => Ok(()),
        }
    }
}
