//! Parses dev and test sets: IWSLT's XML and WMT's SGML, which follow NIST's mteval, and the
//! `<dataset>` format that WMT has used since 2021.
//!
//! Each document is given an [`Origin`]: its *role* (source, reference or system's output), author
//! and language. In mteval's format these come from the *set element*, such as `<refset>`, that
//! encloses the documents. In a `<dataset>` they come from the `<src>`, `<ref>` and `<hyp>`
//! elements inside each `<doc>`.
//!
//! Everything between `<seg>` and `</seg>` is text, whatever it looks like. Elements may share a
//! line or span several, but each tag must be on one line.

use hiero_io::MAX_LINE_BYTES;
use rustc_hash::FxHashMap;

use super::error::MarkupError;
use super::segment::{Origin, Role, SegmentQueue};
use super::tag::{METADATA_ELEMENTS, SET_ELEMENTS, Tag, find_seg_tag, split_at_closing};
use crate::outline::DocumentId;

/// The elements that give their segments a role, in mteval's layout and in a `<dataset>`.
const SET_ROLES: [(&str, Role); 3] =
    [("srcset", Role::Source), ("refset", Role::Reference), ("tstset", Role::Hypothesis)];
const DATASET_ROLES: [(&str, Role); 4] = [
    ("src", Role::Source),
    ("ref", Role::Reference),
    ("hyp", Role::Hypothesis),
    ("supplemental", Role::SourceNotes),
];

/// Whether `line`, which precedes any sentence, shows that the file is a test set and not a
/// `train.tags` file.
pub(super) fn is_test_set_markup(line: &str) -> bool {
    let is_test_set_tag = |(tag, rest): (Tag, &str)| {
        let is_alone = rest.is_empty();
        if tag.is("doc") {
            !is_alone && tag.attribute("docid").is_some()
        } else if tag.is("seg") {
            !tag.is_closing && tag.attribute("id").is_some()
        } else {
            // A paragraph or a headline.
            tag.name_among(&["p", "hl", "h1"]).is_some()
                && (is_alone || find_seg_tag(rest).is_some())
        }
    };
    Tag::parse(line).is_some_and(is_test_set_tag)
}

/// What the parser is inside of. The state carries over from one line to the next.
#[derive(Default)]
enum State {
    /// Only a tag, a comment or a declaration may come next.
    #[default]
    BetweenTags,
    Comment {
        line: usize,
    },
    Metadata(&'static str),
    Segment(OpenSegment),
}

/// A `<seg>` whose closing tag has not been read yet.
struct OpenSegment {
    id: Option<String>,
    line: usize,
    text: String,
}

impl OpenSegment {
    fn unclosed_error(&self) -> MarkupError {
        let id = self.id.as_ref().map_or(String::new(), |id| format!(" id=\"{id}\""));
        MarkupError::at(self.line, format!("<seg{id}> has no </seg>"))
    }
}

#[derive(Default)]
pub(super) struct TestSetParser {
    state: State,
    /// The name of the set element, such as `srcset`, that has been opened and not closed.
    open_set: Option<&'static str>,
    /// The latest `<doc>` of a `<dataset>`. `None` if the file is not a `<dataset>`.
    dataset_doc: Option<DocumentId>,
    /// The author that the latest set names, for documents that name none.
    author: Option<String>,
    /// How often each set has been opened, by its `setid` and origin.
    times_opened: FxHashMap<(Option<String>, Origin), usize>,
}

impl TestSetParser {
    /// Whether the file is a `<dataset>`.
    pub fn is_dataset(&self) -> bool {
        self.dataset_doc.is_some()
    }

    /// Parses a trimmed `line`, and adds the segments that end on it to `queue`.
    pub fn parse_line(
        &mut self,
        line: &str,
        line_number: usize,
        queue: &mut SegmentQueue,
    ) -> Result<(), MarkupError> {
        let mut rest = line;
        while !rest.is_empty() {
            rest = match std::mem::take(&mut self.state) {
                State::BetweenTags => self.parse_tag(rest, line_number, queue)?,
                State::Segment(segment) => self.continue_segment(segment, rest, queue)?,
                State::Metadata(name) => self.skip_metadata(name, rest, queue),
                comment @ State::Comment { .. } => match rest.split_once("-->") {
                    Some((_, after)) => after,
                    None => {
                        self.state = comment;
                        ""
                    }
                },
            }
            .trim_ascii_start();
        }
        Ok(())
    }

    /// Parses the tag that `text` must begin with, and returns the rest.
    fn parse_tag<'a>(
        &mut self,
        text: &'a str,
        line: usize,
        queue: &mut SegmentQueue,
    ) -> Result<&'a str, MarkupError> {
        if let Some(rest) = text.strip_prefix("<!--") {
            self.state = State::Comment { line };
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
            return Err(MarkupError::at(line, message));
        };
        if let Some(set) = tag.name_among(SET_ELEMENTS).or(tag.name_among(&["dataset"])) {
            self.open_set = (!tag.is_closing && !tag.is_empty).then_some(set);
            if self.open_set.is_some() {
                self.begin_set(&tag, queue);
            }
        } else if tag.is("seg") {
            let id = tag.attribute("id");
            if tag.is_closing {
                return Err(MarkupError::at(line, "</seg> has no <seg>"));
            } else if tag.is_empty {
                queue.push("", id, line);
            } else {
                let id = id.map(str::to_owned);
                self.state = State::Segment(OpenSegment { id, line, text: String::new() });
            }
        } else if !tag.is_closing && !tag.is_empty {
            self.begin_element(&tag, queue);
            self.state =
                tag.name_among(METADATA_ELEMENTS).map_or(State::BetweenTags, State::Metadata);
        }
        Ok(rest)
    }

    fn begin_set(&mut self, tag: &Tag, queue: &mut SegmentQueue) {
        if tag.is("dataset") {
            self.dataset_doc.get_or_insert_default();
        }
        let Some(role) = role_of(tag, &SET_ROLES) else { return };
        let language = if role == Role::Source { "srclang" } else { "trglang" };
        self.author = first_attribute(tag, &["refid", "sysid"]);
        let origin = Origin {
            role: Some(role),
            author: self.author.clone(),
            language: first_attribute(tag, &[language]),
            repeat: 0,
        };
        let key = (first_attribute(tag, &["setid"]), origin.clone());
        let times_opened = self.times_opened.entry(key).or_default();
        queue.origin = Origin { repeat: *times_opened, ..origin };
        queue.new_document = Some(DocumentId::default());
        *times_opened += 1;
    }

    /// Handles an opening tag that is neither a set element nor a `<seg>`. Only `<doc>` and the
    /// elements of `DATASET_ROLES` have an effect.
    fn begin_element(&mut self, tag: &Tag, queue: &mut SegmentQueue) {
        match &mut self.dataset_doc {
            None if tag.is("doc") => {
                queue.begin_document(tag);
                queue.origin.author = self.author.clone().or(first_attribute(tag, &["sysid"]));
            }
            None => {}
            Some(doc) if tag.is("doc") => {
                doc.docid = first_attribute(tag, &["id"]);
                doc.ordinal += 1;
            }
            Some(doc) => {
                let Some(role) = role_of(tag, &DATASET_ROLES) else { return };
                queue.new_document = Some(doc.clone());
                queue.origin = Origin {
                    role: Some(role),
                    author: first_attribute(tag, &["translator", "system"]),
                    // WMT's own tools have used both attribute names.
                    language: first_attribute(tag, &["lang", "language"]),
                    repeat: 0,
                };
            }
        }
    }

    /// Appends `text` to `segment`, up to any `</seg>`, and returns what follows that tag.
    fn continue_segment<'a>(
        &mut self,
        mut segment: OpenSegment,
        text: &'a str,
        queue: &mut SegmentQueue,
    ) -> Result<&'a str, MarkupError> {
        let closing = split_at_closing(text, "seg");
        let (content, rest) = closing.unwrap_or((text, ""));
        if find_seg_tag(content).is_some() || segment.text.len() + content.len() > MAX_LINE_BYTES {
            return Err(segment.unclosed_error());
        }
        segment.text.push_str(content);
        if closing.is_some() {
            queue.push(&segment.text, segment.id.as_deref(), segment.line);
        } else {
            segment.text.push(' ');
            self.state = State::Segment(segment);
        }
        Ok(rest)
    }

    /// Skips the content of the metadata element `name`, and returns what follows it. A `<seg>`
    /// ends the element too, so that a missing closing tag cannot hide a segment.
    fn skip_metadata<'a>(
        &mut self,
        name: &'static str,
        text: &'a str,
        queue: &mut SegmentQueue,
    ) -> &'a str {
        let closing = split_at_closing(text, name);
        let (content, rest) = closing.unwrap_or((text, ""));
        if let Some(offset) = find_seg_tag(content) {
            return &text[offset..];
        }
        if closing.is_none() {
            self.state = State::Metadata(name);
        } else if name == "talkid"
            && let Some(document) = &mut queue.new_document
        {
            document.talkid = Some(content.trim_ascii().to_owned()).filter(|id| !id.is_empty());
        }
        rest
    }

    /// Fails if a segment, comment or set is still open. `line_number` is that of the last line.
    pub fn check_closed(&self, line_number: usize) -> Result<(), MarkupError> {
        match (&self.state, self.open_set) {
            (State::Segment(segment), _) => Err(segment.unclosed_error()),
            (State::Comment { line }, _) => Err(MarkupError::at(*line, "<!-- has no -->")),
            (_, Some(set)) => Err(MarkupError::at(
                line_number,
                format!("the file is truncated: it ends without </{set}>"),
            )),
            _ => Ok(()),
        }
    }
}

fn role_of(tag: &Tag, roles: &[(&str, Role)]) -> Option<Role> {
    roles.iter().find(|(name, _)| tag.is(name)).map(|&(_, role)| role)
}

/// The value of the first of these attributes that `tag` has.
fn first_attribute(tag: &Tag, names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| tag.attribute(name)).map(str::to_owned)
}
