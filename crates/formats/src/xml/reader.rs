//! Turns quick-xml's events into ours, which have their places, and checks what it leaves unchecked:
//! that there is one root, that every element ends, and that every entity is declared.

use std::io::{BufRead, Read, Take};
use std::ops::Range;

use hiero_io::{Error, Result, TextInput, escape_controls};
use quick_xml::XmlVersion;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event as RawEvent};

use super::element::{Element, Node, Tag};
use crate::message::excerpt;

/// The most bytes in one event. Some tools embed the original document in XLIFF as one text.
const MAX_EVENT_BYTES: u64 = 256 << 20;
/// The most bytes in an element that is taken as a tree.
const MAX_ELEMENT_BYTES: usize = 16 << 20;
const MAX_DEPTH: usize = 200;

pub(crate) enum Event {
    /// An empty element gives an `End` too.
    Start(Tag),
    End(Range<usize>),
    /// Decoded, and with LF for its line ends. Several may come in a row.
    Text(String),
    /// A reference to an entity that the document's DTD may declare.
    Entity {
        name: String,
        range: Range<usize>,
    },
}

pub(crate) struct XmlReader {
    reader: quick_xml::Reader<Take<TextInput>>,
    buffer: Vec<u8>,
    /// The line at which the last event began.
    line: usize,
    /// The line of each open element.
    open: Vec<usize>,
    has_root: bool,
    has_doctype: bool,
}

impl XmlReader {
    pub fn new(mut text: TextInput) -> Result<Self> {
        // The decoder has taken the first. quick-xml would drop a second without counting its bytes.
        let name = text.name().to_owned();
        let head = text.fill_buf().map_err(|cause| Error::io(&name, cause))?;
        if head.starts_with("\u{feff}".as_bytes()) {
            return Err(Error::line(name, 1, malformed("there are two byte order marks")));
        }
        let mut reader = quick_xml::Reader::from_reader(text.take(0));
        reader.config_mut().expand_empty_elements = true;
        let (buffer, open) = (Vec::new(), Vec::new());
        Ok(Self { reader, buffer, line: 1, open, has_root: false, has_doctype: false })
    }

    /// The file's name in errors.
    pub fn name(&self) -> &str {
        self.reader.get_ref().get_ref().name()
    }

    /// An error at the line of the last event.
    pub fn error(&self, message: impl ToString) -> Error {
        Error::line(self.name(), self.line, message)
    }

    /// The root's tag, which must have the `name` of the root of this `format`.
    pub fn root(&mut self, name: &str, format: &str) -> Result<Tag> {
        match self.next_event()? {
            Some(Event::Start(tag)) if tag.name().eq_ignore_ascii_case(name) => Ok(tag),
            Some(Event::Start(tag)) => Err(self.error(format!(
                "this is not {format}: its root element is {}, and not \"{name}\"",
                excerpt(tag.name())
            ))),
            _ => unreachable!("the first event is the root's, or an error"),
        }
    }

    /// The next event, or `None` after the root's end.
    pub fn next_event(&mut self) -> Result<Option<Event>> {
        let mut buffer = std::mem::take(&mut self.buffer);
        let event = self.read_event(&mut buffer);
        self.buffer = buffer;
        event
    }

    fn read_event(&mut self, buffer: &mut Vec<u8>) -> Result<Option<Event>> {
        loop {
            buffer.clear();
            self.line = self.reader.get_ref().get_ref().line_number();
            self.reader.get_mut().set_limit(MAX_EVENT_BYTES);
            let start = self.reader.buffer_position() as usize;
            let raw = self.reader.read_event_into(buffer);
            if self.reader.get_ref().limit() == 0 {
                return Err(self.error("a text or a tag of over 256 MiB begins here"));
            }
            let raw = raw.map_err(|cause| self.read_error(cause))?;
            let range = start..self.reader.buffer_position() as usize;
            let is_outside = self.open.is_empty();
            return Ok(Some(match raw {
                RawEvent::Start(tag) if !(is_outside && self.has_root) => {
                    self.start(&tag, range)?
                }
                RawEvent::Text(text) if is_outside && text.trim().is_empty() => continue,
                RawEvent::Start(_)
                | RawEvent::Text(_)
                | RawEvent::CData(_)
                | RawEvent::GeneralRef(_)
                    if is_outside =>
                {
                    return Err(self.error(malformed("text outside the root element")));
                }
                RawEvent::End(_) => {
                    self.open.pop();
                    Event::End(range)
                }
                RawEvent::Text(text) => Event::Text(with_lf(&text)),
                RawEvent::CData(text) => Event::Text(with_lf(&text)),
                RawEvent::GeneralRef(reference) => self.resolve(&reference, range)?,
                RawEvent::DocType(_) => {
                    self.has_doctype = true;
                    continue;
                }
                RawEvent::Eof => return self.check_end().map(|()| None),
                _ => continue,
            }));
        }
    }

    fn read_error(&self, cause: quick_xml::Error) -> Error {
        let quick_xml::Error::Io(cause) = cause else { return self.error(malformed(cause)) };
        match cause.get_ref().and_then(|inner| inner.downcast_ref::<Error>()) {
            Some(error) => error.duplicate(),
            None => Error::io(self.name(), std::io::Error::new(cause.kind(), cause.to_string())),
        }
    }

    fn check_end(&self) -> Result<()> {
        match self.open.last() {
            Some(&line) => {
                Err(Error::line(self.name(), line, malformed("this element is never closed")))
            }
            None if !self.has_root => Err(self.error(malformed("there is no root element"))),
            None => Ok(()),
        }
    }

    fn start(&mut self, tag: &BytesStart, range: Range<usize>) -> Result<Event> {
        if self.open.len() == MAX_DEPTH {
            return Err(self.error(format!("elements are nested more than {MAX_DEPTH} deep")));
        }
        let qualified_name = tag.name().into_inner().to_owned();
        // quick-xml takes anything for a name, and needs no space between attributes.
        let well_formed = regex!(concat!(
            r"^[\w:.-]+(?:[ \t\r\n]+[\w:.-]+[ \t\r\n]*=[ \t\r\n]*",
            r#"(?:"[^"]*"|'[^']*'))*[ \t\r\n]*$"#
        ));
        if !well_formed.is_match(tag) {
            let cause =
                format!("{} is no tag; in text, write &lt;", excerpt(&format!("<{:.40}", &**tag)));
            return Err(self.error(malformed(cause)));
        }
        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|cause| self.error(malformed(cause)))?;
            let value = match attribute.normalized_value(XmlVersion::Implicit1_0) {
                Ok(value) => value.into_owned(),
                // It may refer to one of the DTD's entities.
                Err(_) if self.has_doctype => attribute.value.to_string(),
                Err(cause) => return Err(self.error(malformed(cause))),
            };
            attributes.push((attribute.key.into_inner().to_owned(), value));
        }
        self.has_root = true;
        self.open.push(self.line);
        Ok(Event::Start(Tag { qualified_name, attributes, range, line: self.line }))
    }

    fn resolve(&self, reference: &BytesRef, range: Range<usize>) -> Result<Event> {
        let character =
            reference.resolve_char_ref().map_err(|cause| self.error(malformed(cause)))?;
        let predefined = || resolve_xml_entity(reference).map(str::to_owned);
        match character.map(String::from).or_else(predefined) {
            Some(text) => Ok(Event::Text(text)),
            None if self.has_doctype => Ok(Event::Entity { name: reference.to_string(), range }),
            None => {
                let cause = format!("the entity {} is not declared", excerpt(reference));
                Err(self.error(malformed(cause)))
            }
        }
    }

    /// Reads the rest of the element whose `tag` was the last event.
    pub fn element(&mut self, tag: Tag) -> Result<Element> {
        let mut children = Vec::new();
        loop {
            let event = self.next_event()?.expect("an open element ends, or is an error");
            if self.reader.buffer_position() as usize - tag.range.start > MAX_ELEMENT_BYTES {
                let message = "this element is longer than the limit of 16 MiB";
                return Err(Error::line(self.name(), tag.line, message));
            }
            match (event, children.last_mut()) {
                (Event::End(end_tag), _) => return Ok(Element { tag, children, end_tag }),
                (Event::Start(tag), _) => children.push(Node::Element(self.element(tag)?)),
                (Event::Text(more), Some(Node::Text(text))) => text.push_str(&more),
                (Event::Text(text), _) => children.push(Node::Text(text)),
                (Event::Entity { range, .. }, _) => children.push(Node::Entity(range)),
            }
        }
    }
}

fn with_lf(text: &str) -> String {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.to_owned()
    }
}

fn malformed(cause: impl ToString) -> String {
    format!("not well-formed XML: {}", escape_controls(&format!("{:.200}", cause.to_string())))
}
