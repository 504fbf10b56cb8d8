//! What every reader of documents gives: the segments, and a skeleton to merge their translations
//! into. A merge replaces ranges of the original text, and so leaves all else as it was.

use std::ops::Range;

use hiero_io::{Error, Result};

use crate::encoding::FileEncoding;
use crate::inline::Segment;
use crate::language::{Language, WantedLanguages};
use crate::message::excerpt;

/// The languages that a document is translated from and into.
#[derive(Clone, Copy, Debug, Default)]
pub struct Direction<'a> {
    /// Those that are known beforehand. A document may name the others.
    pub languages: WantedLanguages<'a>,
    /// Whether to translate a document even if it names other languages.
    pub skips_check: bool,
}

impl Direction<'_> {
    /// Fails if the languages that the file `name` declares at `line` are certainly other ones.
    pub(crate) fn check(&self, declared: WantedLanguages, name: &str, line: usize) -> Result<()> {
        let WantedLanguages { from, to } = self.languages;
        for (side, own, declared) in [("from", from, declared.from), ("into", to, declared.to)] {
            if let Some((own, declared)) = own.zip(declared).filter(|_| !self.skips_check)
                && Language::new(own).contradicts(&Language::new(declared))
            {
                let (own, declared) = (excerpt(own), excerpt(declared));
                let message = format!(
                    "the file is to be translated {side} {declared}, but the model translates {side} \
                     {own}; use another model, or --skip-checks"
                );
                return Err(Error::line(name, line, message));
            }
        }
        Ok(())
    }
}

/// A document before it is translated.
pub(crate) struct Original {
    /// Its name in errors.
    pub name: String,
    pub text: String,
    pub encoding: FileEncoding,
}

impl Original {
    /// The end of its first line, which new lines get too.
    pub fn line_end(&self) -> &'static str {
        let is_crlf = self.text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
        if is_crlf { "\r\n" } else { "\n" }
    }
}

pub(crate) struct Extraction {
    pub segments: Vec<Segment>,
    pub skeleton: Box<dyn Skeleton>,
    pub notes: ExtractionNotes,
}

/// What a bilingual document has besides the text to translate.
#[derive(Default)]
pub(crate) struct ExtractionNotes {
    /// The number of entries that have a translation already.
    pub kept: usize,
    /// The language that the document asks for.
    pub target_language: Option<String>,
    pub warning: Option<String>,
}

/// A segment with the engine's translation of its line.
pub(crate) type Translated<'a> = (&'a Segment, &'a str);

pub(crate) trait Skeleton: Send + Sync {
    /// The translated file. There is one of `translations` for each segment.
    fn merge(&self, original: &Original, translations: &[Translated]) -> Vec<u8>;
}

/// The replacement of a range of the original text.
pub(crate) struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

/// The `range` of `text`, with those of the sorted `edits` that are within it.
pub(crate) fn splice(text: &str, range: Range<usize>, edits: &[Edit]) -> String {
    let (mut spliced, mut start) = (String::new(), range.start);
    let first = edits.partition_point(|edit| edit.range.start < range.start);
    for edit in edits[first..].iter().take_while(|edit| edit.range.end <= range.end) {
        spliced.extend([&text[start..edit.range.start], &edit.text]);
        start = edit.range.end;
    }
    spliced + &text[start..range.end]
}
