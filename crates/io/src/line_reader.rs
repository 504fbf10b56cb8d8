//! Reads a file as plain lines, without interpreting their contents.
//!
//! Only `\n` ends a line. Lines are returned in NFC, without the line end or a byte order mark. A
//! line of a pipe is returned as soon as its `\n` has arrived, since the writer may be waiting for
//! a reply. Here a *pipe* is any input but a regular file or text in memory.

use std::borrow::Cow;
use std::path::Path;

use encoding_rs::UTF_8;

use crate::text_input::{Remaining, TextInput};
use crate::{Error, Input, Result, normalize_line, trim_line_end_and_bom};

/// The longest line that any command reads.
pub const MAX_LINE_BYTES: usize = 16 << 20;
/// How much of a file may be read ahead to detect its format.
const PREVIEW_BYTES: usize = 1 << 16;
/// If the first line of a pipe has more CRs than this inside it, the input is refused as having
/// lines that end in CR alone.
const MAX_STRAY_CRS: usize = 3;
/// The message for a file whose lines end in CR alone.
pub const CR_LINE_ENDS: &str =
    "the lines end in CR alone, as on old Macs; save the file with LF or CRLF line ends";
/// The message for text with a NUL in it.
pub const NUL_BYTE: &str =
    "a NUL byte: this is not text, or it is UTF-16 without a byte order mark";

/// Reads lines of UTF-8, or of the encoding that a byte order mark names.
pub struct LineReader {
    text: TextInput,
    /// The line last read, if normalizing it required a copy.
    line: String,
    /// That line before it was normalized, if that changed it.
    unnormalized: Option<String>,
    line_number: usize,
    normalizes: bool,
    was_normalized: bool,
}

impl From<Input> for LineReader {
    fn from(input: Input) -> Self {
        Self {
            text: TextInput::new(input, UTF_8),
            line: String::new(),
            unnormalized: None,
            line_number: 0,
            normalizes: true,
            was_normalized: false,
        }
    }
}

impl LineReader {
    /// Opens `path`, which may be compressed, or standard input if it is `-`.
    pub fn open(path: &Path) -> Result<Self> {
        Input::open(path).map(Self::from)
    }

    /// Reads text held in memory, and uses `name` for it in errors.
    pub fn from_text(name: &str, text: &str) -> Self {
        Input::from_text(name, text).into()
    }

    /// A reader that does not normalize lines to NFC.
    pub(crate) fn without_normalization(input: Input) -> Self {
        Self { normalizes: false, ..input.into() }
    }

    /// The file's name in errors.
    pub fn name(&self) -> &str {
        self.text.input.name()
    }

    /// The number of the line last read, counted from 1.
    pub fn line_number(&self) -> usize {
        self.line_number
    }

    /// An error at the line last read.
    pub fn error(&self, message: impl ToString) -> Error {
        Error::line(self.name(), self.line_number, message)
    }

    /// The next line, or `None` at the end.
    pub fn next_line(&mut self) -> Result<Option<&str>> {
        let Some(length) = self.decode_line()? else { return Ok(None) };
        self.line_number += 1;
        let has_cr_line_ends = self.has_cr_line_ends(length)?;
        let raw = &self.text.decoded[self.text.start..self.text.start + length];
        self.text.start += length;
        if raw.contains('\0') {
            return Err(self.error(NUL_BYTE));
        }
        if has_cr_line_ends {
            return Err(self.error(CR_LINE_ENDS));
        }
        let line =
            if self.normalizes { normalize_line(raw) } else { trim_line_end_and_bom(raw).into() };
        self.unnormalized = None;
        Ok(Some(match line {
            Cow::Borrowed(line) => line,
            Cow::Owned(line) => {
                self.unnormalized =
                    Some(trim_line_end_and_bom(raw)).filter(|raw| *raw != line).map(str::to_owned);
                self.was_normalized |= self.unnormalized.is_some();
                self.line = line;
                &self.line
            }
        }))
    }

    /// The line last read as the file has it, if normalizing it to NFC changed it.
    pub fn unnormalized_line(&self) -> Option<&str> {
        self.unnormalized.as_deref()
    }

    /// All the remaining lines.
    pub fn read_all(&mut self) -> Result<Vec<String>> {
        std::iter::from_fn(|| self.next_line().map(|line| line.map(str::to_owned)).transpose())
            .collect()
    }

    /// Whether putting the lines in NFC has changed any of them.
    pub fn was_normalized(&self) -> bool {
        self.was_normalized
    }

    /// Whether the input is a pipe, whose writer may wait for our output before it sends more.
    pub fn is_pipe(&self) -> bool {
        self.text.input.is_pipe
    }

    /// The start of the unread text, without consuming it. It has only whole lines, unless the
    /// first is very long. On a pipe, this waits for one line and no more.
    pub fn preview(&mut self) -> Result<&str> {
        while !(self.is_pipe() && self.text.decoded[self.text.start..].contains('\n'))
            && self.extend_preview()?
        {}
        let text = &self.text.decoded[self.text.start..];
        let last_line_end = text.rfind('\n').filter(|_| self.text.remaining != Remaining::End);
        Ok(last_line_end.map_or(text, |index| &text[..=index]))
    }

    /// Waits for more text to preview. Returns false if the input has ended or the preview is full.
    pub fn extend_preview(&mut self) -> Result<bool> {
        let can_grow = self.text.remaining == Remaining::More
            && self.text.decoded.len() - self.text.start < PREVIEW_BYTES;
        if can_grow {
            self.text.decode_more()?;
        }
        Ok(can_grow)
    }

    /// Whether the next line, of `length` bytes, is really several lines that end in CR alone. A
    /// stray CR in a file with LF line ends does not count.
    fn has_cr_line_ends(&mut self, length: usize) -> Result<bool> {
        let raw = &self.text.decoded[self.text.start..self.text.start + length];
        let inner_crs = || trim_line_end_and_bom(raw).matches('\r').count();
        if !raw.ends_with('\n') {
            // This is the last line, and it has no LF. Its CRs are line ends if it is also the
            // first line, or if it ends in a CR.
            return Ok(inner_crs() > 0 && (self.line_number == 1 || raw.ends_with('\r')));
        }
        // An editor or `echo` may have added one LF at the very end of such a file. On a pipe we
        // cannot wait to see whether this LF is the end, so the CRs are only counted.
        Ok(match (self.line_number, self.is_pipe()) {
            (1, true) => inner_crs() > MAX_STRAY_CRS,
            (1, false) => inner_crs() > 1 && self.ends_after(length)?,
            _ => false,
        })
    }

    /// Whether the input ends `length` bytes after `start`.
    fn ends_after(&mut self, length: usize) -> Result<bool> {
        while self.text.remaining == Remaining::More
            && self.text.decoded.len() == self.text.start + length
        {
            self.text.decode_more()?;
        }
        Ok(self.text.decoded.len() == self.text.start + length)
    }

    /// Decodes until a whole line is at `start`, and returns its length with its line end.
    fn decode_line(&mut self) -> Result<Option<usize>> {
        let mut searched = 0;
        loop {
            let rest = &self.text.decoded[self.text.start..];
            let line_end = rest[searched..].find('\n').map(|index| searched + index + 1);
            searched = line_end.unwrap_or(rest.len());
            let problem = match (line_end, self.text.remaining) {
                (None, _)
                    if searched > MAX_LINE_BYTES && trim_line_end_and_bom(rest).contains('\r') =>
                {
                    CR_LINE_ENDS.to_owned()
                }
                _ if searched > MAX_LINE_BYTES => {
                    format!("the line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20)
                }
                (Some(_), _) | (None, Remaining::End) => {
                    return Ok((searched > 0).then_some(searched));
                }
                (None, Remaining::Malformed) => self.text.malformed_message(),
                (None, Remaining::More) => {
                    self.text.decode_more()?;
                    continue;
                }
            };
            return Err(Error::line(self.name(), self.line_number + 1, problem));
        }
    }
}
