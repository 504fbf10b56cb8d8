//! The reader of sentences. It gives a plain file's lines, or one [side](Side) of a file with the
//! [markup](crate::markup) of IWSLT or WMT.
//!
//! A plain line or a source segment is handed over as soon as it has arrived, since a program may
//! be waiting for its translation. Other sides are known only once the whole file has been read.

use std::path::Path;

use hiero_io::{Error, LineReader, Result};

use crate::markup::{self, Markup, Opening, Segment};
use crate::{Extent, Outline, Shard, Side};

/// How many lines of a pipe may be answered as text, and still prove to have opened markup.
const MAX_OPENING_LINES: usize = 64;

/// What a file has shown itself to be.
enum Form {
    Plain,
    /// A pipe whose lines so far, kept here, could still be the opening of markup.
    Undecided(String),
    /// The name says `train.tags`, but no tag has come. Files derived from one keep such a name.
    NamedTags,
    /// Markup that is read as it arrives.
    Streamed(Box<Markup>),
    /// One text of a file that has been read to its end.
    Collected(std::vec::IntoIter<Segment>),
}

/// Reads one sentence at a time.
pub struct SentenceReader {
    name: String,
    lines: LineReader,
    form: Form,
    outline: Outline,
    sentence: String,
    /// The sentences handed over.
    count: usize,
    /// How many of the last of them were blank.
    trailing_blanks: usize,
    /// The count at which to stop.
    limit: usize,
    was_normalized: bool,
}

impl SentenceReader {
    /// Opens a `side` of `path`, which may be compressed, or of standard input if it is `-`.
    pub fn open(path: &Path, side: Side) -> Result<Self> {
        Self::new(LineReader::open(path)?, side)
    }

    /// Reads a `side` of `lines`. It is an error if the file has several texts for that side.
    pub fn new(lines: LineReader, side: Side) -> Result<Self> {
        let mut all = Self::all(lines, &side, false)?;
        Ok(all.swap_remove(0))
    }

    /// Opens each text that `path` has for a `side`, such as each of its references. There is at
    /// least one.
    pub fn open_all(path: &Path, side: Side) -> Result<Vec<Self>> {
        Self::all(LineReader::open(path)?, &side, true)
    }

    /// Opens one `shard` of the sentences at `path`, which keep their numbers.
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

    /// Reads the only text of a file held in memory, which errors will call `name`.
    pub fn from_text(name: &str, text: &str) -> Result<Self> {
        Self::new(LineReader::from_text(name, text), Side::Only)
    }

    fn with_form(lines: LineReader, form: Form) -> Self {
        Self {
            name: lines.name().to_owned(),
            lines,
            form,
            outline: Outline::default(),
            sentence: String::new(),
            count: 0,
            trailing_blanks: 0,
            limit: usize::MAX,
            was_normalized: false,
        }
    }

    fn all(mut lines: LineReader, side: &Side, allows_several: bool) -> Result<Vec<Self>> {
        let is_named_tags = Path::new(lines.name())
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with("train.tags."));
        let mut opening = Opening::of(lines.preview()?);
        while opening == Opening::Prolog && lines.extend_preview()? {
            opening = Opening::of(lines.preview()?);
        }
        let form = match opening {
            Opening::Foreign(format) => return Err(foreign(lines.name(), format)),
            Opening::Set | Opening::Prolog => {
                return Self::of_markup(lines, Markup::of_set(), side, allows_several);
            }
            Opening::Talk => {
                return Self::of_markup(lines, Markup::default(), side, allows_several);
            }
            _ if is_named_tags => Form::NamedTags,
            Opening::Undecided if lines.is_pipe() => Form::Undecided(String::new()),
            Opening::Undecided | Opening::Plain => Form::Plain,
        };
        Ok(vec![Self::with_form(lines, form)])
    }

    fn of_markup(
        mut lines: LineReader,
        mut markup: Markup,
        side: &Side,
        allows_several: bool,
    ) -> Result<Vec<Self>> {
        if markup.start_streaming(&mut lines, side)? {
            return Ok(vec![Self::with_form(lines, Form::Streamed(Box::new(markup)))]);
        }
        let texts = markup.collect(&mut lines, side, allows_several)?;
        let reader = |segments: Vec<Segment>| Self {
            was_normalized: lines.was_normalized(),
            ..Self::with_form(
                LineReader::from_text(lines.name(), ""),
                Form::Collected(segments.into_iter()),
            )
        };
        Ok(texts.into_iter().map(reader).collect())
    }

    /// The name that errors give this file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of the sentence last read, counted from 1. Markup does not count.
    pub fn line_number(&self) -> usize {
        self.count
    }

    /// The talks and segments read so far.
    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// What [`check_pairing`](crate::check_pairing) needs to know of the sentences read so far.
    pub fn extent(&self) -> Extent<'_> {
        let Self { name, count, trailing_blanks, outline, .. } = self;
        Extent { name, count: *count, trailing_blanks: *trailing_blanks, outline }
    }

    /// Whether putting the text in NFC has changed any of it.
    pub fn was_normalized(&self) -> bool {
        self.was_normalized || self.lines.was_normalized()
    }

    /// An error at the place in the file of the sentence last read.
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

    /// All the remaining sentences.
    pub fn read_all(&mut self) -> Result<Vec<String>> {
        std::iter::from_fn(|| self.next_line().map(|line| line.map(str::to_owned)).transpose())
            .collect()
    }

    /// Puts the next sentence in `self.sentence`, if there is one.
    fn read_sentence(&mut self) -> Result<bool> {
        let segment = match &mut self.form {
            Form::Streamed(markup) => markup.next_streamed(&mut self.lines)?,
            Form::Collected(segments) => segments.next(),
            Form::Plain | Form::Undecided(_) | Form::NamedTags => return self.read_line(),
        };
        let Some(segment) = segment else { return Ok(false) };
        self.outline.push(segment.talk, segment.id, segment.line, segment.is_missing);
        self.sentence = segment.text;
        Ok(true)
    }

    fn read_line(&mut self) -> Result<bool> {
        let Some(line) = self.lines.next_line()? else { return Ok(false) };
        line.clone_into(&mut self.sentence);
        match &mut self.form {
            Form::NamedTags if markup::is_talk_markup(&self.sentence) => {
                (1..=self.count).for_each(|line| self.outline.push(None, None, line, false));
                let mut markup = Markup::of_talks();
                markup.take(&self.sentence, &self.lines)?;
                self.form = Form::Streamed(Box::new(markup));
                return self.read_sentence();
            }
            Form::Undecided(opening) => {
                opening.extend([&self.sentence, "\n"]);
                match Opening::of(opening) {
                    Opening::Undecided | Opening::Prolog if self.count < MAX_OPENING_LINES => {}
                    Opening::Undecided | Opening::Prolog | Opening::Plain => {
                        self.form = Form::Plain;
                    }
                    Opening::Foreign(format) => return Err(foreign(&self.name, format)),
                    Opening::Set | Opening::Talk => {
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

fn foreign(name: &str, format: &str) -> Error {
    let message = format!(
        "this is {format} file, which this command does not read; export its text with one \
         sentence a line"
    );
    Error::file(name, message)
}
