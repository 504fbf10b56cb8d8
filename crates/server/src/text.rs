//! A text of a request: cuts it into the lines that the engine gets, and joins their translations.

use hiero_engine::internal::{join_cells, join_lines};
use hiero_engine::{Model, Translation};
use hiero_formats::{Cells, Direction, Document, Format};

use crate::response::Refusal;

pub(crate) enum Text<'a> {
    Plain(&'a str, Cells),
    Html(Document),
}

impl<'a> Text<'a> {
    pub fn new(text: &'a str, is_html: bool, model: &Model) -> Result<Self, Refusal> {
        if is_html {
            let document = Document::from_text("q", text, Format::Html, Direction::default());
            return document.map(Self::Html).map_err(Refusal::bad_request);
        }
        Ok(Self::Plain(text, model.cells_of(text)))
    }

    pub fn lines(&self) -> Vec<&str> {
        match self {
            Self::Plain(text, cells) => cells.texts(text).collect(),
            Self::Html(document) => document.lines().collect(),
        }
    }

    /// Its translation, given those of its lines. That of HTML has no links.
    pub fn join(&self, lines: &[Translation]) -> Translation {
        match self {
            Self::Plain(text, cells) => join_cells(text, cells, lines),
            Self::Html(document) => join_lines(lines, |texts| {
                String::from_utf8_lossy(&document.merge(texts)).into_owned()
            }),
        }
    }
}
