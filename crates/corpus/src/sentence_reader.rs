//! Reads sentences: the lines of a plain file, or one [side](Side) of an [IWSLT or WMT
//! file](crate::iwslt_wmt). Such a file has *markup*, and may hold several *texts*: a source,
//! references and systems' outputs. The side says which of them is wanted.
//!
//! A plain line or a source segment is returned as soon as it has arrived, since a program may be
//! waiting for its translation. Other sides are known only once the whole file has been read.

use std::path::Path;

use hiero_io::{Error, LineReader, Result};

use crate::iwslt_wmt::{
    DetectedFormat, ForeignFormat, MarkupParser, Segment, is_train_tags_markup,
};
use crate::{FileSummary, Outline, Shard, Side};

/// After this many lines, a pipe whose format is still undecided is taken to be plain text.
const MAX_UNDECIDED_LINES: usize = 64;

/// How the file is being read.
enum Mode {
    Plain,
    /// A pipe that is read as plain text, although its lines so far could be the start of markup.
    /// Those lines are kept here, so that an error can be reported if later ones show that they
    /// were markup.
    Undecided(String),
    /// A file named `train.tags.*`, as IWSLT's training files are, that has had no tag yet. It is
    /// read as plain text until one comes, since files that were derived from IWSLT's often keep
    /// the name.
    NamedTrainTags,
    /// Markup that is read as it arrives.
    Streamed(Box<MarkupParser>),
    /// One text of a file that has been read to its end.
    Collected(std::vec::IntoIter<Segment>),
}

/// Reads one sentence at a time.
pub struct SentenceReader {
    name: String,
    lines: LineReader,
    mode: Mode,
    outline: Outline,
    sentence: String,
    /// The number of sentences read.
    count: usize,
    /// The number of consecutive blank sentences at the end of those.
    trailing_blanks: usize,
    /// The `count` at which reading stops, for a shard.
    limit: usize,
    /// In `Mode::Collected`, where `lines` is an empty stand-in, whether NFC changed the file.
    was_normalized: bool,
}

impl SentenceReader {
    /// Opens a `side` of `path`, which may be compressed, or of standard input if it is `-`.
    pub fn open(path: &Path, side: Side) -> Result<Self> {
        Self::new(LineReader::open(path)?, side)
    }

    /// Reads a `side` of `lines`. It is an error if the file has several texts for that side.
    pub fn new(lines: LineReader, side: Side) -> Result<Self> {
        let mut readers = Self::open_texts(lines, &side, false)?;
        Ok(readers.swap_remove(0))
    }

    /// Opens each text that `path` has for a `side`, such as each of its references. There is at
    /// least one.
    pub fn open_all(path: &Path, side: Side) -> Result<Vec<Self>> {
        Self::open_texts(LineReader::open(path)?, &side, true)
    }

    /// Opens one `shard` of the sentences at `path`, which keep their numbers in the whole file.
    pub fn open_shard(path: &Path, side: Side, shard: Shard) -> Result<Self> {
        let mut whole = Self::open(path, side.clone())?;
        if path == Path::new("-") || !path.is_file() {
            let message = "--shard reads its input twice, so it needs a file and not a pipe";
            return Err(Error::file(whole.name(), message));
        }
        while whole.next_line()?.is_some() {}
        let range = shard.range(whole.count);
        let mut reader = Self { limit: range.start, ..Self::open(path, side)? };
        while reader.next_line()?.is_some() {}
        Ok(Self { limit: range.end, ..reader })
    }

    /// Reads the only text of a file held in memory, and uses `name` for it in errors.
    pub fn from_text(name: &str, text: &str) -> Result<Self> {
        Self::new(LineReader::from_text(name, text), Side::Only)
    }

    fn with_mode(lines: LineReader, mode: Mode) -> Self {
        Self {
            name: lines.name().to_owned(),
            lines,
            mode,
            outline: Outline::default(),
            sentence: String::new(),
            count: 0,
            trailing_blanks: 0,
            limit: usize::MAX,
            was_normalized: false,
        }
    }

    /// Detects the format of `lines`, and returns a reader for each of its texts of `side`.
    fn open_texts(mut lines: LineReader, side: &Side, allows_several: bool) -> Result<Vec<Self>> {
        let is_named_train_tags = Path::new(lines.name())
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with("train.tags."));
        let mut format = DetectedFormat::of(lines.preview()?);
        while format == DetectedFormat::Prolog && lines.extend_preview()? {
            format = DetectedFormat::of(lines.preview()?);
        }
        let mode = match format {
            DetectedFormat::Unsupported(name) => {
                return Err(unsupported_format_error(lines.name(), name));
            }
            DetectedFormat::TestSet | DetectedFormat::Prolog => {
                return Self::open_markup_texts(
                    lines,
                    MarkupParser::for_test_set(),
                    side,
                    allows_several,
                );
            }
            DetectedFormat::Document => {
                return Self::open_markup_texts(
                    lines,
                    MarkupParser::default(),
                    side,
                    allows_several,
                );
            }
            _ if is_named_train_tags => Mode::NamedTrainTags,
            DetectedFormat::Undecided if lines.is_pipe() => Mode::Undecided(String::new()),
            DetectedFormat::Undecided | DetectedFormat::Plain => Mode::Plain,
        };
        Ok(vec![Self::with_mode(lines, mode)])
    }

    fn open_markup_texts(
        mut lines: LineReader,
        mut parser: MarkupParser,
        side: &Side,
        allows_several: bool,
    ) -> Result<Vec<Self>> {
        if parser.start_streaming(&mut lines, side)? {
            return Ok(vec![Self::with_mode(lines, Mode::Streamed(Box::new(parser)))]);
        }
        let texts = parser.read_side(&mut lines, side, allows_several)?;
        let reader = |segments: Vec<Segment>| Self {
            was_normalized: lines.was_normalized(),
            ..Self::with_mode(
                LineReader::from_text(lines.name(), ""),
                Mode::Collected(segments.into_iter()),
            )
        };
        Ok(texts.into_iter().map(reader).collect())
    }

    /// The file's name in errors.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of the sentence last read, counted from 1. Markup does not count.
    pub fn line_number(&self) -> usize {
        self.count
    }

    /// The positions in the file of the sentences read so far.
    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// What [`check_pairing`](crate::check_pairing) needs to know of the sentences read so far.
    pub fn summary(&self) -> FileSummary<'_> {
        let Self { name, count, trailing_blanks, outline, .. } = self;
        FileSummary { name, count: *count, trailing_blanks: *trailing_blanks, outline }
    }

    /// Whether normalization to NFC has changed any of the text.
    pub fn was_normalized(&self) -> bool {
        self.was_normalized || self.lines.was_normalized()
    }

    /// An error at the line of the file on which the sentence last read begins.
    pub fn error(&self, message: impl ToString) -> Error {
        let last = self.count.checked_sub(1);
        Error::line(&self.name, last.map_or(0, |index| self.outline.line(index)), message)
    }

    /// The next sentence, or `None` at the end.
    pub fn next_line(&mut self) -> Result<Option<&str>> {
        if self.count == self.limit || !self.read_sentence()? {
            return Ok(None);
        }
        self.count += 1;
        let is_blank = self.sentence.trim_ascii().is_empty();
        self.trailing_blanks = if is_blank { self.trailing_blanks + 1 } else { 0 };
        Ok(Some(&self.sentence))
    }

    /// The sentence last read. A line of plain text is given as the file has it, and not in NFC.
    pub fn sentence_as_written(&self) -> &str {
        let is_plain = self.outline.segment_count() == 0;
        self.lines.unnormalized_line().filter(|_| is_plain).unwrap_or(&self.sentence)
    }

    /// All the remaining sentences.
    pub fn read_all(&mut self) -> Result<Vec<String>> {
        std::iter::from_fn(|| self.next_line().map(|line| line.map(str::to_owned)).transpose())
            .collect()
    }

    /// Reads the next sentence into `self.sentence`. Returns false at the end.
    fn read_sentence(&mut self) -> Result<bool> {
        let segment = match &mut self.mode {
            Mode::Streamed(parser) => parser.next_streamed(&mut self.lines)?,
            Mode::Collected(segments) => segments.next(),
            Mode::Plain | Mode::Undecided(_) | Mode::NamedTrainTags => {
                return self.read_plain_line();
            }
        };
        let Some(segment) = segment else { return Ok(false) };
        self.outline.push(segment.document, segment.id, segment.line, segment.is_missing);
        self.sentence = segment.text;
        Ok(true)
    }

    /// Like [`Self::read_sentence`] for plain text, which may yet turn out to be markup.
    fn read_plain_line(&mut self) -> Result<bool> {
        let Some(line) = self.lines.next_line()? else { return Ok(false) };
        line.clone_into(&mut self.sentence);
        match &mut self.mode {
            Mode::NamedTrainTags if is_train_tags_markup(&self.sentence) => {
                // The lines before the first tag become a document without an id.
                (1..=self.count).for_each(|line| self.outline.push(None, None, line, false));
                let mut parser = MarkupParser::for_train_tags();
                parser.feed_line(&self.sentence, &self.lines)?;
                self.mode = Mode::Streamed(Box::new(parser));
                return self.read_sentence();
            }
            Mode::Undecided(first_lines) => {
                first_lines.extend([&self.sentence, "\n"]);
                match DetectedFormat::of(first_lines) {
                    DetectedFormat::Undecided | DetectedFormat::Prolog
                        if self.count < MAX_UNDECIDED_LINES => {}
                    DetectedFormat::Undecided | DetectedFormat::Prolog | DetectedFormat::Plain => {
                        self.mode = Mode::Plain;
                    }
                    DetectedFormat::Unsupported(format) => {
                        return Err(unsupported_format_error(&self.name, format));
                    }
                    DetectedFormat::TestSet | DetectedFormat::Document => {
                        return Err(self.lines.error(
                            "this line shows that the input has markup, but the lines before it \
                             came alone and have been read as sentences; give it as a file",
                        ));
                    }
                }
            }
            _ => {}
        }
        Ok(true)
    }
}

fn unsupported_format_error(name: &str, format: ForeignFormat) -> Error {
    const BILINGUAL: &str = "give it to `hiero translate`, or as --bitext";
    let (format, remedy) = match format {
        ForeignFormat::Tmx => ("a TMX", "give it as --bitext"),
        ForeignFormat::Xliff => ("an XLIFF", BILINGUAL),
        ForeignFormat::Po => ("a PO", BILINGUAL),
        ForeignFormat::Tbx => ("a TBX", "give it as --glossary"),
        ForeignFormat::Xml => ("an XML", "export its text with one sentence a line"),
    };
    Error::file(
        name,
        format!("this is {format} file, and lines of text are expected here; {remedy}"),
    )
}
