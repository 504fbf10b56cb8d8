//! Reads a PO file one entry at a time, with the places of its parts. Obsolete entries are comments.

use std::io::{BufRead, Read};
use std::ops::Range;

use hiero_io::{CR_LINE_ENDS, Error, MAX_LINE_BYTES, Result, TextInput};

use super::format_strings::Syntax;
use super::strings;
use crate::message::excerpt;

#[derive(Default)]
pub(super) struct Entry {
    /// The line of its first keyword.
    pub line: usize,
    pub is_fuzzy: bool,
    pub syntax: Syntax,
    /// Where the flags begin in its `#,` comment, if it has one.
    pub flags: Option<usize>,
    /// Where such a comment belongs: after the others, but before `#|`.
    pub comments_end: usize,
    pub has_context: bool,
    pub id: String,
    pub plural: Option<String>,
    /// Its `msgstr`, or one for each plural form. There is at least one.
    pub translations: Vec<Field>,
}

impl Entry {
    pub fn is_header(&self) -> bool {
        self.id.is_empty() && !self.has_context
    }
}

/// A keyword and its strings.
pub(super) struct Field {
    pub keyword: String,
    pub text: String,
    pub range: Range<usize>,
}

pub(super) struct Entries {
    input: TextInput,
    /// The current line, its number and its offset in the file.
    line: String,
    number: usize,
    offset: usize,
    /// How much of the line has been read.
    column: usize,
}

impl Entries {
    pub fn new(input: TextInput) -> Self {
        Self { input, line: String::new(), number: 0, offset: 0, column: 0 }
    }

    /// The file's name in errors.
    pub fn name(&self) -> &str {
        self.input.name()
    }

    fn error(&self, message: impl ToString) -> Error {
        Error::line(self.name(), self.number, message)
    }

    /// Skips white space, and returns the rest of the line. That is empty at the end of the file.
    fn peek(&mut self) -> Result<&str> {
        loop {
            let rest = self.line[self.column..]
                .trim_start_matches(|c: char| c.is_ascii_whitespace() || c == '\u{feff}');
            self.column = self.line.len() - rest.len();
            if !rest.is_empty() || !self.read_line()? {
                return Ok(&self.line[self.column..]);
            }
        }
    }

    fn read_line(&mut self) -> Result<bool> {
        let mut line = Vec::new();
        let read = self.input.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line);
        if read.map_err(|cause| Error::io(self.name(), cause))? == 0 {
            return Ok(false);
        }
        (self.number, self.offset, self.column) =
            (self.number + 1, self.offset + self.line.len(), 0);
        let is_too_long = line.len() == MAX_LINE_BYTES;
        self.line = String::from_utf8_lossy(&line).into_owned();
        if regex!(r#"\r(?:msgid |msgstr )"#).is_match(&self.line) {
            return Err(self.error(CR_LINE_ENDS));
        } else if is_too_long {
            return Err(self.error("the line is longer than the limit of 16 MiB"));
        }
        Ok(true)
    }

    /// The next entry, or `None` at the end.
    pub fn next_entry(&mut self) -> Result<Option<Entry>> {
        let mut entry = self.read_comments()?;
        if self.peek()?.is_empty() {
            return Ok(None);
        }
        entry.line = self.number;
        entry.has_context = self.field("msgctxt")?.is_some();
        entry.id = self.required_field("msgid")?.text;
        entry.plural = self.field("msgid_plural")?.map(|field| field.text);
        entry.translations.push(self.required_field(if entry.plural.is_some() {
            "msgstr[0]"
        } else {
            "msgstr"
        })?);
        while entry.plural.is_some()
            && let Some(field) = self.field(&format!("msgstr[{}]", entry.translations.len()))?
        {
            entry.translations.push(field);
        }
        Ok(Some(entry))
    }

    /// An entry that has only what its comments say.
    fn read_comments(&mut self) -> Result<Entry> {
        let (mut entry, mut previous_id) = (Entry::default(), None);
        while self.peek()?.starts_with('#') {
            let (comment, start) = (&self.line[self.column..], self.offset + self.column);
            if let Some(flags) = comment.strip_prefix("#,") {
                entry.is_fuzzy |= flags.split(',').any(|flag| flag.trim() == "fuzzy");
                entry.syntax = flags
                    .split(',')
                    .find_map(|it| Syntax::of_flag(it.trim()))
                    .unwrap_or(entry.syntax);
                entry.flags = Some(start + "#,".len());
            } else if comment.starts_with("#|") {
                previous_id.get_or_insert(start);
            } else if comment.starts_with("#~") {
                // The comments so far were those of an obsolete entry.
                (entry, previous_id) = (Entry::default(), None);
            }
            self.column = self.line.len();
        }
        Ok(Entry { comments_end: previous_id.unwrap_or(self.offset + self.column), ..entry })
    }

    fn required_field(&mut self, keyword: &str) -> Result<Field> {
        if let Some(field) = self.field(keyword)? {
            return Ok(field);
        }
        let found = match self.peek()?.trim_end() {
            "" => "the file ends".to_owned(),
            found => format!("found {}", excerpt(found)),
        };
        Err(self.error(format!("expected {keyword}, but {found}")))
    }

    /// The next field, if it has this `keyword`.
    fn field(&mut self, keyword: &str) -> Result<Option<Field>> {
        let rest = self.peek()?.strip_prefix(keyword);
        if !rest.is_some_and(|it| {
            it.is_empty() || it.starts_with(|c: char| c == '"' || c.is_ascii_whitespace())
        }) {
            return Ok(None);
        }
        let (start, line) = (self.offset + self.column, self.number);
        self.column += keyword.len();
        let (mut text, mut end) = (String::new(), None);
        while self.peek()?.starts_with('"') {
            self.column += strings::parse(&self.line[self.column..], &mut text)
                .map_err(|it| self.error(it))?;
            end = Some(self.offset + self.column);
            if text.len() > MAX_LINE_BYTES {
                return Err(Error::line(
                    self.name(),
                    line,
                    "the string is longer than the limit of 16 MiB",
                ));
            }
        }
        let end = end.ok_or_else(|| {
            Error::line(self.name(), line, format!("{keyword} has no string in quotes"))
        })?;
        Ok(Some(Field { keyword: keyword.to_owned(), text, range: start..end }))
    }
}
