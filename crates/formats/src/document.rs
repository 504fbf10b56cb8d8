//! A document of any format: its lines to translate, and the file with their translations.

use std::io::Read;
use std::path::Path;

use hiero_io::{CR_LINE_ENDS, Error, Input, NUL_BYTE, Result, TextInput};

use crate::cells::Cells;
use crate::declaration::declared_encoding;
use crate::encoding::FileEncoding;
use crate::format::Format;
use crate::message::line_at;
use crate::skeleton::{Direction, Extraction, Original};
use crate::{html, plain_text, po, srt, xliff};

/// The largest document, which is held in memory.
const MAX_BYTES: usize = 256 << 20;

/// A file to translate.
pub struct Document {
    original: Original,
    extraction: Extraction,
}

impl Document {
    /// Reads the file at `path`, which may be compressed, or standard input if it is `-`. Without a
    /// `format`, its beginning and its name tell that.
    ///
    /// # Errors
    ///
    /// Fails if the file is malformed or too large, or is of other languages than `direction`.
    pub fn open(path: &Path, format: Option<Format>, direction: Direction) -> Result<Self> {
        Self::read(Input::open(path)?, format, direction)
    }

    /// As [`Self::open`], from any input.
    ///
    /// # Errors
    ///
    /// Fails as [`Self::open`] does.
    pub fn read(mut input: Input, format: Option<Format>, direction: Direction) -> Result<Self> {
        let (name, head) = (input.name().to_owned(), input.head()?);
        let format = format.map_or_else(|| Format::of_document(&name, &head), Ok)?;
        let (encoding, mut bytes) = (declared_encoding(&name, &head, format)?, Vec::new());
        let read = TextInput::new(input, encoding.encoding)
            .take(MAX_BYTES as u64 + 1)
            .read_to_end(&mut bytes);
        if read.map_err(|cause| Error::io(&name, cause))? > MAX_BYTES {
            return Err(Error::file(name, "the document is larger than the limit of 256 MiB"));
        }
        let text = String::from_utf8(bytes).expect("it has been decoded");
        Self::extract(Original { name, text, encoding }, format, direction)
    }

    /// A document that is in memory as `text`, whatever encoding it declares. Its translation is
    /// UTF-8. `name` is for errors.
    ///
    /// # Errors
    ///
    /// Fails as [`Self::open`] does.
    pub fn from_text(name: &str, text: &str, format: Format, direction: Direction) -> Result<Self> {
        let original = Original {
            name: name.to_owned(),
            text: text.to_owned(),
            encoding: FileEncoding::UTF_8,
        };
        Self::extract(original, format, direction)
    }

    fn extract(original: Original, format: Format, direction: Direction) -> Result<Self> {
        let Original { name, text, .. } = &original;
        if let Some(offset) = text.find('\0') {
            return Err(Error::line(name, line_at(text, offset), NUL_BYTE));
        }
        let extraction = match format {
            Format::Xliff => xliff::extract(&original, direction)?,
            Format::Html => html::extract(&original, direction)?,
            _ if text.trim_end().contains('\r')
                && !text.trim_end().contains('\n')
                && format != Format::Tmx =>
            {
                return Err(Error::line(name, 1, CR_LINE_ENDS));
            }
            Format::Po => po::extract(&original, direction)?,
            Format::Srt => srt::extract(&original)?,
            Format::Text => plain_text::extract(&original),
            Format::Tmx => {
                let message = "this is TMX, a translation memory, and has nothing to translate; give it \
                               to `hiero train` or `hiero learn` as --bitext";
                return Err(Error::file(name, message));
            }
        };
        Ok(Self { original, extraction })
    }

    /// The lines to translate, which are the [`Cells`] of its segments.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.extraction.segments.iter().flat_map(|segment| segment.cells.texts(&segment.line))
    }

    /// Makes one line of each segment for whose text and cells `is_whole` holds.
    pub fn keep_whole(&mut self, is_whole: impl Fn(&str, &Cells) -> bool) {
        for segment in &mut self.extraction.segments {
            if is_whole(&segment.line, &segment.cells) {
                segment.cells = Cells::whole(&segment.line);
            }
        }
    }

    /// An error about the one of [`Self::lines`] at `index`, with its place in the file.
    pub fn error(&self, index: usize, message: impl ToString) -> Error {
        let mut offsets = self
            .extraction
            .segments
            .iter()
            .flat_map(|it| it.cells.ranges.iter().map(|_| it.offset));
        Error::line(
            &self.original.name,
            line_at(&self.original.text, offsets.nth(index).unwrap_or(0)),
            message,
        )
    }

    /// The number of segments that have words to translate.
    pub fn untranslated(&self) -> usize {
        self.extraction.segments.iter().filter(|segment| !segment.cells.ranges.is_empty()).count()
    }

    /// The number of entries that have a translation already, and keep it.
    pub fn kept(&self) -> usize {
        self.extraction.notes.kept
    }

    /// The language that the document itself asks to be translated into.
    pub fn target_language(&self) -> Option<&str> {
        self.extraction.notes.target_language.as_deref()
    }

    /// What the user should know of the parts that will not be translated.
    pub fn warning(&self) -> Option<&str> {
        self.extraction.notes.warning.as_deref()
    }

    /// The file with these `translations`, of which there is one for each of [`Self::lines`].
    pub fn merge(&self, translations: &[impl AsRef<str>]) -> Vec<u8> {
        let (segments, mut translations) = (&self.extraction.segments, translations.iter());
        let texts: Vec<_> =
            segments.iter().map(|it| it.cells.merge(&it.line, translations.by_ref()).0).collect();
        let translated: Vec<_> = segments.iter().zip(texts.iter().map(String::as_str)).collect();
        self.extraction.skeleton.merge(&self.original, &translated)
    }
}
