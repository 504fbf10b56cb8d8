//! Cuts HTML into tags and text, as the WHATWG's tokenizer does.

use std::ops::Range;

use hiero_io::{Error, Result};
use html5gum::{DefaultEmitter, Tokenizer};

use crate::message::line_at;
use crate::skeleton::Original;

pub(super) struct Token {
    pub kind: TokenKind,
    pub range: Range<usize>,
}

pub(super) enum TokenKind {
    Start(StartTag),
    End(String),
    /// Decoded text.
    Text(String),
    /// A comment, a doctype or a processing instruction.
    Other,
}

pub(super) struct StartTag {
    /// In lower case, as the names of the attributes are.
    pub name: String,
    /// In the order of their names.
    attributes: Vec<(String, String)>,
    pub is_self_closing: bool,
}

impl StartTag {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        let index = self.attributes.binary_search_by_key(&name, |(key, _)| key).ok()?;
        Some(&self.attributes[index].1)
    }
}

/// The tokens of the document, which cover all of it.
pub(super) fn read(original: &Original) -> Result<Vec<Token>> {
    let mut tokens = Vec::new();
    let mut start = Some(0);
    while let Some(offset) = start {
        start = read_from(original, offset, &mut tokens)?;
    }
    Ok(tokens)
}

/// Adds the tokens from `offset` on. Returns where to start again, if the tokenizer is about to take
/// markup for raw text.
fn read_from(original: &Original, offset: usize, tokens: &mut Vec<Token>) -> Result<Option<usize>> {
    use html5gum::{Error as Fault, Token as Raw};

    let mut emitter = DefaultEmitter::<usize>::new_with_span();
    emitter.naively_switch_states(true);
    let string = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    // The text since the last tag, and where that ended.
    let (text, mut decoded, mut end) = (&original.text, String::new(), offset);
    let mut unclosed = None;
    for Ok(token) in Tokenizer::new_with_emitter(&text[offset..], emitter) {
        let (kind, span) = match token {
            Raw::String(more) => {
                decoded.push_str(&string(&more.value));
                continue;
            }
            Raw::Error(fault) => {
                unclosed = match fault.value {
                    Fault::EofInTag => Some((end, "tag")),
                    Fault::EofInComment => Some((end, "comment")),
                    _ => unclosed,
                };
                continue;
            }
            Raw::StartTag(tag) => {
                let attributes =
                    tag.attributes.iter().map(|(name, value)| (string(name), string(&value.value)));
                let (name, attributes) = (string(&tag.name), attributes.collect());
                (
                    TokenKind::Start(StartTag {
                        name,
                        attributes,
                        is_self_closing: tag.self_closing,
                    }),
                    tag.span,
                )
            }
            Raw::EndTag(tag) => (TokenKind::End(string(&tag.name)), tag.span),
            Raw::Comment(comment) => (TokenKind::Other, comment.span),
            Raw::Doctype(doctype) => (TokenKind::Other, doctype.span),
            Raw::ProcessingInstruction(instruction) => (TokenKind::Other, instruction.span),
        };
        let place = |place: usize, least: usize| {
            text.floor_char_boundary(offset.saturating_add(place)).max(least)
        };
        let start = place(span.start, end);
        let range = start..place(span.end, start);
        if end < start {
            tokens.push(Token {
                kind: TokenKind::Text(std::mem::take(&mut decoded)),
                range: end..start,
            });
        }
        end = range.end;
        // XHTML and SVG have empty `<script/>`s and `<title/>`s, and `<noscript>` has markup.
        let restarts =
            matches!(&kind, TokenKind::Start(tag) if tag.is_self_closing || tag.name == "noscript");
        tokens.push(Token { kind, range });
        if restarts && end > offset {
            return Ok(Some(end));
        }
    }
    if let Some((after, what)) = unclosed {
        let start = regex!("<[/!A-Za-z]").find_at(text, after).map_or(after, |found| found.start());
        return Err(Error::line(
            &original.name,
            line_at(text, start),
            format!("this {what} never ends"),
        ));
    }
    if end < text.len() {
        tokens.push(Token { kind: TokenKind::Text(decoded), range: end..text.len() });
    }
    Ok(None)
}
