//! HTML.
//!
//! A segment is a *run*: the text and the inline elements between two tags of block elements. The
//! values of attributes such as `alt` are segments too.

mod elements;
mod runs;
mod tokens;

use hiero_io::Result;

use crate::inline::Segment;
use crate::markup::{Chunk, MarkupSkeleton, Replacement, written_attributes};
use crate::skeleton::{Direction, Extraction, Original};
use elements::OpenElements;
use runs::Runs;
use tokens::{StartTag, Token, TokenKind};

/// The attributes whose values people read, on any element.
const TEXT_ATTRIBUTES: [&str; 6] =
    ["alt", "title", "placeholder", "label", "aria-label", "aria-description"];
/// The `<meta>` elements whose `content` people read.
const TEXT_METADATA: [&str; 6] = [
    "description",
    "keywords",
    "og:title",
    "og:description",
    "twitter:title",
    "twitter:description",
];

pub(crate) fn extract(original: &Original, direction: Direction) -> Result<Extraction> {
    let text = &original.text;
    // A browser does not take a page that declares no encoding for UTF-8.
    let is_ascii_only = !original.encoding.is_declared && text.is_ascii();
    let mut skeleton = MarkupSkeleton { is_ascii_only, ..MarkupSkeleton::default() };
    let (mut segments, mut open, mut runs) = (Vec::new(), OpenElements::default(), Runs::new(text));
    for Token { kind, range } in tokens::read(original)? {
        let translates = match &kind {
            TokenKind::Start(tag) => open.start(tag),
            TokenKind::End(name) => open.end(name),
            _ => open.translates(),
        };
        if let TokenKind::Start(tag) = &kind {
            for written in written_attributes(text, range.clone()) {
                let name = written.name.to_ascii_lowercase();
                let (Some(range), Some(value)) = (written.value, tag.attribute(&name)) else {
                    continue;
                };
                let chunk = match direction.languages.to {
                    Some(to)
                        if translates
                            && tag.name == "html"
                            && matches!(&*name, "lang" | "xml:lang") =>
                    {
                        Chunk::Value(to.to_owned())
                    }
                    _ if translates
                        && is_text(tag, &name)
                        && value.contains(char::is_alphabetic) =>
                    {
                        segments.push(Segment::of_text(range.start, &runs::collapse_space(value)));
                        Chunk::Translation(segments.len() - 1)
                    }
                    _ => continue,
                };
                let quote = || Chunk::Markup("\"".to_owned());
                skeleton
                    .attributes
                    .push(Replacement { range, chunks: vec![quote(), chunk, quote()] });
            }
        }
        match kind {
            TokenKind::Text(text) if translates && open.shows_line_breaks() => {
                runs.push_lines(&text, range);
            }
            kind => runs.push(Token { kind, range }, translates),
        }
    }
    for (range, parts) in runs.finish() {
        segments.push(Segment::new(range.start, parts));
        skeleton
            .content
            .push(Replacement { range, chunks: vec![Chunk::Translation(segments.len() - 1)] });
    }
    Ok(Extraction { segments, skeleton: Box::new(skeleton), notes: Default::default() })
}

/// Whether people read the value of the `attribute` of `tag`.
fn is_text(tag: &StartTag, attribute: &str) -> bool {
    let has = |name, values: &[&str]| {
        tag.attribute(name)
            .is_some_and(|value| values.iter().any(|it| it.eq_ignore_ascii_case(value)))
    };
    match (&*tag.name, attribute) {
        ("meta", "content") => has("name", &TEXT_METADATA) || has("property", &TEXT_METADATA),
        // The value of a button with a name is sent to the server.
        ("input", "value") => {
            has("type", &["button", "reset", "submit"]) && tag.attribute("name").is_none()
        }
        // There, a title names a set of style sheets.
        ("link" | "style", _) => false,
        _ => TEXT_ATTRIBUTES.contains(&attribute),
    }
}
