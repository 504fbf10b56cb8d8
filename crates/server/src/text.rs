//! A text of a request: cuts it into the lines that the engine gets, and joins their translations.

use std::ops::Range;

use hiero_engine::{Alternative, Translation};
use hiero_formats::{Cells, Direction, Document, Format};
use itertools::Itertools;

use crate::response::Refusal;

/// The translation of one text. Its ranges are in bytes.
#[derive(Default)]
pub(crate) struct Answer {
    pub text: String,
    pub alternatives: Vec<String>,
    /// Each link's word in the source and in `text`. HTML has none.
    pub links: Vec<[Range<usize>; 2]>,
    pub unknown_words: Vec<Range<usize>>,
}

pub(crate) enum Text<'a> {
    Plain(&'a str, Cells),
    Html(Document),
}

impl<'a> Text<'a> {
    pub fn new(text: &'a str, is_html: bool) -> Result<Self, Refusal> {
        if is_html {
            let document = Document::from_text("q", text, Format::Html, Direction::default());
            return document.map(Self::Html).map_err(Refusal::bad_request);
        }
        Ok(Self::Plain(text, Cells::of(text)))
    }

    pub fn lines(&self) -> Vec<&str> {
        match self {
            Self::Plain(text, cells) => cells.texts(text).collect(),
            Self::Html(document) => document.lines().collect(),
        }
    }

    /// The text with these translations of its lines, and where each begins in a plain one.
    fn merge(&self, translations: &[&str]) -> (String, Vec<usize>) {
        match self {
            Self::Plain(text, cells) => cells.merge(text, translations.iter()),
            Self::Html(document) => {
                (String::from_utf8_lossy(&document.merge(translations)).into_owned(), Vec::new())
            }
        }
    }

    /// The k-th alternative of a text joins the k-th of each line, or its best where it has fewer.
    pub fn answer(&self, translations: &[Translation]) -> Answer {
        let (text, starts) =
            self.merge(&translations.iter().map(|it| it.text.as_str()).collect_vec());
        let alternative = |rank| {
            let lines = translations.iter().map(|it| {
                it.alternatives.get(rank).map_or(&*it.text, |other: &Alternative| &other.text)
            });
            self.merge(&lines.collect_vec()).0
        };
        let count = translations.iter().map(|it| it.alternatives.len()).max().unwrap_or(0);
        let alternatives = (0..count).map(alternative).filter(|it| *it != text).unique().collect();
        let mut answer = Answer { text, alternatives, ..Answer::default() };
        let Self::Plain(_, Cells { ranges }) = self else { return answer };
        let shift = |range: &Range<usize>, start: usize| start + range.start..start + range.end;
        for ((translation, line), start) in translations.iter().zip(ranges).zip(starts) {
            answer.links.extend(
                translation
                    .links
                    .iter()
                    .map(|it| [shift(&it.source, line.start), shift(&it.target, start)]),
            );
            answer
                .unknown_words
                .extend(translation.unknown_words.iter().map(|it| shift(it, line.start)));
        }
        answer
    }
}
