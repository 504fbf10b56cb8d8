//! The one reader of text. It gives a plain file's lines, or the sentences of a file with the
//! [markup](crate::markup) of IWSLT or WMT, each as soon as it has arrived whole.

use std::io::Cursor;
use std::path::Path;

use crate::file_lines::FileLines;
use crate::markup::{Markup, begins_markup, is_metadata};
use crate::{Error, Input, Outline, Result, Shard};

/// The words of a tokenized line.
///
/// Only ASCII white space separates words, as in the aligners and LM tools whose files we share:
/// a no-break space inside a word must not shift the positions that an alignment refers to.
pub fn words(line: &str) -> std::str::SplitAsciiWhitespace<'_> {
    line.split_ascii_whitespace()
}

/// What a file has shown itself to be.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// Only blank lines have come.
    Unknown,
    /// The name says `train.tags`, but no tag has come. Files derived from one keep such a name.
    NamedTags,
    Plain,
    Marked,
}

/// Reads text in UTF-8, or in the encoding that a byte order mark names.
///
/// In IWSLT's and WMT's files, the "lines" are the sentences, without the markup.
pub struct LineReader {
    lines: FileLines,
    form: Form,
    markup: Markup,
    line: String,
    /// The lines handed over, unless the file is plain.
    count: usize,
    /// The number of the last line to hand over.
    last: usize,
}

impl From<Input> for LineReader {
    fn from(input: Input) -> Self {
        Self {
            lines: input.into(),
            form: Form::Unknown,
            markup: Markup::default(),
            line: String::new(),
            count: 0,
            last: usize::MAX,
        }
    }
}

impl LineReader {
    /// Opens `path`, which may be gzipped, or standard input if it is `-`.
    pub fn open(path: &Path) -> Result<Self> {
        let mut reader = Self::from(Input::open(path)?);
        if path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("train.tags.")) {
            reader.form = Form::NamedTags;
        }
        Ok(reader)
    }

    /// Opens one `shard` of the lines at `path`, which keep their numbers.
    pub fn open_shard(path: &Path, shard: Shard) -> Result<Self> {
        let mut whole = Self::open(path)?;
        if path == Path::new("-") || !path.is_file() {
            let message = "--shard reads its input twice, so it needs a file and not a pipe";
            return Err(Error::file(whole.name(), message));
        }
        while whole.next_line()?.is_some() {}
        let lines = shard.range(whole.line_number());
        let mut reader = Self { last: lines.start, ..Self::open(path)? };
        while reader.next_line()?.is_some() {}
        Ok(Self { last: lines.end, ..reader })
    }

    /// Reads text held in memory, which errors will call `name`.
    pub fn from_text(name: &str, text: &str) -> Self {
        let bytes = Box::new(Cursor::new(text.to_owned()));
        Input { name: name.to_owned(), bytes, plain_file: None }.into()
    }

    /// The name that errors give this file.
    pub fn name(&self) -> &str {
        self.lines.name()
    }

    /// The number of the line last read, counted from 1. Markup does not count.
    pub fn line_number(&self) -> usize {
        if self.form == Form::Marked { self.count } else { self.lines.number() }
    }

    /// The talks and segments read so far.
    pub fn outline(&self) -> &Outline {
        self.markup.outline()
    }

    /// Checks that this file and `other`, which have both been read to their ends, pair up.
    pub fn check_pairing(&self, other: &Self) -> Result<()> {
        let [first, second] =
            [self, other].map(|file| (file.name(), file.line_number(), file.outline()));
        crate::check_pairing(first, second)
    }

    /// An error at the place in the file of the line last read.
    pub fn error(&self, message: impl ToString) -> Error {
        let last = self.line_number().checked_sub(1);
        Error::line(self.name(), last.map_or(0, |index| self.outline().line(index)), message)
    }

    /// The next line, or `None` at the end.
    pub fn next_line(&mut self) -> Result<Option<&str>> {
        let has_line = match self.form {
            _ if self.line_number() == self.last => false,
            Form::Plain => return self.lines.next_line(),
            Form::Marked => self.read_sentence()?,
            Form::Unknown | Form::NamedTags => self.read_undecided()?,
        };
        self.count += usize::from(has_line);
        Ok(has_line.then_some(&self.line))
    }

    /// All the remaining lines.
    pub fn read_all(&mut self) -> Result<Vec<String>> {
        std::iter::from_fn(|| self.next_line().map(|line| line.map(str::to_owned)).transpose())
            .collect()
    }

    /// Reads a line that may decide the form. It never waits for the next: a program may be
    /// waiting for its answer to this one.
    fn read_undecided(&mut self) -> Result<bool> {
        let Some(line) = self.lines.next_line()? else { return Ok(false) };
        line.clone_into(&mut self.line);
        let is_blank = self.line.trim_ascii().is_empty();
        let is_marked = if is_blank && self.count == 0 {
            self.lines
                .arrived()
                .trim_ascii_start()
                .split_once('\n')
                .is_some_and(|(next, _)| begins_markup(next))
        } else {
            begins_markup(&self.line) || (self.form == Form::NamedTags && is_metadata(&self.line))
        };
        if !is_marked {
            if !is_blank && self.form == Form::Unknown {
                self.form = Form::Plain;
            }
            return Ok(true);
        }
        if self.form == Form::Unknown && self.count > 0 {
            let message = "markup begins here, but the blank lines before it have been read as \
                           sentences; remove them";
            return Err(Error::line(self.name(), self.lines.number(), message));
        }
        self.form = Form::Marked;
        self.markup = Markup::after_sentences(self.count);
        let taken = self.markup.take(&self.line, self.lines.number());
        taken.map_err(|flaw| flaw.in_file(self.lines.name()))?;
        self.read_sentence()
    }

    fn read_sentence(&mut self) -> Result<bool> {
        loop {
            if let Some(sentence) = self.markup.next_sentence() {
                self.line = sentence;
                return Ok(true);
            }
            let number = self.lines.number();
            let outcome = match self.lines.next_line()? {
                Some(line) => self.markup.take(line, number + 1).map(|()| true),
                None => self.markup.finish(number).map(|()| false),
            };
            if !outcome.map_err(|flaw| flaw.in_file(self.lines.name()))? {
                return Ok(false);
            }
        }
    }
}
