//! The plain line reader: a file's bytes as lines, whatever they look like.
//!
//! Only `\n` ends a line, and lines come out in NFC, without the line end or a byte order mark.
//! A line is handed over as soon as its `\n` has arrived.

use std::borrow::Cow;
use std::io::BufRead;
use std::path::Path;

use encoding_rs::{Decoder, DecoderResult, UTF_8};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use crate::{Error, Input, Result};

/// The longest line that any command reads.
pub const MAX_LINE_BYTES: usize = 16 << 20;
/// How much of a file is looked at to tell its format.
const PREVIEW_BYTES: usize = 1 << 16;
/// More CRs than this in the first line of a pipe are line ends.
const MAX_STRAY_CRS: usize = 3;
const CR_LINE_ENDS: &str =
    "the lines end in CR alone, as on old Macs; save the file with LF or CRLF line ends";

/// The words of a tokenized line.
///
/// Only ASCII white space separates words, as in the aligners and LM tools whose files we share:
/// a no-break space inside a word must not shift the positions that an alignment refers to.
pub fn words(line: &str) -> std::str::SplitAsciiWhitespace<'_> {
    line.split_ascii_whitespace()
}

/// `line` without its line end or a byte order mark.
pub fn without_line_marks(line: &str) -> &str {
    // Files joined with `cat` have byte order marks at the start of later lines too.
    line.trim_end_matches(['\n', '\r']).trim_start_matches('\u{feff}')
}

/// `line` in NFC, without its line end or a byte order mark.
pub fn clean(line: &str) -> Cow<'_, str> {
    let text = without_line_marks(line);
    if text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes {
        text.into()
    } else {
        text.nfc().collect()
    }
}

/// What follows the text decoded so far.
#[derive(Clone, Copy, PartialEq)]
enum Ahead {
    More,
    End,
    Malformed,
}

/// Reads lines of UTF-8, or of the encoding that a byte order mark names.
pub struct LineReader {
    input: Input,
    decoder: Decoder,
    decoded: String,
    /// Where the next line starts in `decoded`.
    start: usize,
    ahead: Ahead,
    line: String,
    number: usize,
    normalizes: bool,
    was_normalized: bool,
}

impl From<Input> for LineReader {
    fn from(input: Input) -> Self {
        Self {
            input,
            decoder: UTF_8.new_decoder(),
            decoded: String::new(),
            start: 0,
            ahead: Ahead::More,
            line: String::new(),
            number: 0,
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

    /// Reads text held in memory, which errors will call `name`.
    pub fn from_text(name: &str, text: &str) -> Self {
        Input::from_text(name, text).into()
    }

    /// Lines that are not put in NFC.
    pub(crate) fn verbatim(input: Input) -> Self {
        Self { normalizes: false, ..input.into() }
    }

    /// The name that errors give this file.
    pub fn name(&self) -> &str {
        self.input.name()
    }

    /// The number of the line last read, counted from 1.
    pub fn line_number(&self) -> usize {
        self.number
    }

    /// An error at the line last read.
    pub fn error(&self, message: impl ToString) -> Error {
        Error::line(self.name(), self.number, message)
    }

    /// The next line, or `None` at the end.
    pub fn next_line(&mut self) -> Result<Option<&str>> {
        let Some(length) = self.decode_line()? else { return Ok(None) };
        self.number += 1;
        let has_cr_line_ends = self.has_cr_line_ends(length)?;
        let raw = &self.decoded[self.start..self.start + length];
        self.start += length;
        if raw.contains('\0') {
            let message = "a NUL byte: this is not text, or it is UTF-16 without a byte order mark";
            return Err(self.error(message));
        }
        if has_cr_line_ends {
            return Err(self.error(CR_LINE_ENDS));
        }
        Ok(Some(match if self.normalizes { clean(raw) } else { without_line_marks(raw).into() } {
            Cow::Borrowed(line) => line,
            Cow::Owned(line) => {
                self.was_normalized |= line != without_line_marks(raw);
                self.line = line;
                &self.line
            }
        }))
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

    /// Whether more input may come only once the lines so far have been answered.
    pub fn is_pipe(&self) -> bool {
        self.input.is_pipe
    }

    /// The coming text, in whole lines unless the first is very long. Of a pipe it waits for one
    /// line, and no more. It consumes nothing.
    pub fn preview(&mut self) -> Result<&str> {
        while !(self.is_pipe() && self.decoded[self.start..].contains('\n'))
            && self.extend_preview()?
        {}
        let text = &self.decoded[self.start..];
        let last_line_end = text.rfind('\n').filter(|_| self.ahead != Ahead::End);
        Ok(last_line_end.map_or(text, |at| &text[..=at]))
    }

    /// Waits for more text to preview, and tells whether there may be any.
    pub fn extend_preview(&mut self) -> Result<bool> {
        let can_grow = self.ahead == Ahead::More && self.decoded.len() - self.start < PREVIEW_BYTES;
        if can_grow {
            self.decode_more()?;
        }
        Ok(can_grow)
    }

    /// Whether the coming line of this `length` is the rest of a file whose lines end in CR. A
    /// stray CR in a line of a file with LFs is no line end.
    fn has_cr_line_ends(&mut self, length: usize) -> Result<bool> {
        let raw = &self.decoded[self.start..self.start + length];
        let inner_crs = || without_line_marks(raw).matches('\r').count();
        if !raw.ends_with('\n') {
            return Ok(inner_crs() > 0 && (self.number == 1 || raw.ends_with('\r')));
        }
        // An editor, or `echo`, may have added one LF at the very end. A pipe's end cannot be waited for.
        Ok(match (self.number, self.is_pipe()) {
            (1, true) => inner_crs() > MAX_STRAY_CRS,
            (1, false) => inner_crs() > 1 && self.is_at_end(length)?,
            _ => false,
        })
    }

    /// Whether the input ends after so many more `bytes`.
    fn is_at_end(&mut self, bytes: usize) -> Result<bool> {
        while self.ahead == Ahead::More && self.decoded.len() == self.start + bytes {
            self.decode_more()?;
        }
        Ok(self.decoded.len() == self.start + bytes)
    }

    /// Decodes until a whole line is at `start`, and returns its length with its line end.
    fn decode_line(&mut self) -> Result<Option<usize>> {
        let mut searched = 0;
        loop {
            let rest = &self.decoded[self.start..];
            let line_end = rest[searched..].find('\n').map(|at| searched + at + 1);
            searched = line_end.unwrap_or(rest.len());
            let problem = match (line_end, self.ahead) {
                (None, _)
                    if searched > MAX_LINE_BYTES && without_line_marks(rest).contains('\r') =>
                {
                    CR_LINE_ENDS.to_owned()
                }
                _ if searched > MAX_LINE_BYTES => {
                    format!("the line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20)
                }
                (Some(_), _) | (None, Ahead::End) => return Ok((searched > 0).then_some(searched)),
                (None, Ahead::Malformed) => {
                    format!("not valid {}; save the file as UTF-8", self.decoder.encoding().name())
                }
                (None, Ahead::More) => {
                    self.decode_more()?;
                    continue;
                }
            };
            return Err(Error::line(self.name(), self.number + 1, problem));
        }
    }

    fn decode_more(&mut self) -> Result<()> {
        self.decoded.drain(..std::mem::take(&mut self.start));
        let Input { name, bytes, .. } = &mut self.input;
        let chunk = bytes.fill_buf().map_err(|cause| Error::io(name, cause))?;
        let last = chunk.is_empty();
        self.decoded.reserve(2 * chunk.len() + 16);
        let (result, read) =
            self.decoder.decode_to_string_without_replacement(chunk, &mut self.decoded, last);
        bytes.consume(read);
        self.ahead = match result {
            DecoderResult::Malformed(..) => Ahead::Malformed,
            DecoderResult::InputEmpty if last => Ahead::End,
            _ => Ahead::More,
        };
        Ok(())
    }
}
