//! A file's bytes as lines. Only `\n` ends a line, and lines come out in NFC, without the line
//! end or a byte order mark. A line is handed over as soon as its `\n` has arrived.

use std::borrow::Cow;
use std::io::BufRead;

use encoding_rs::{Decoder, DecoderResult, UTF_8};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use crate::{Error, Input, Result};

/// The longest line that any command reads.
pub const MAX_LINE_BYTES: usize = 16 << 20;

fn bare(line: &str) -> &str {
    // Files joined with `cat` have byte order marks at the start of later lines too.
    line.trim_end_matches(['\n', '\r']).trim_start_matches('\u{feff}')
}

/// `line` in NFC, without its line end or a byte order mark.
pub fn clean(line: &str) -> Cow<'_, str> {
    let text = bare(line);
    if text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes {
        text.into()
    } else {
        text.nfc().collect()
    }
}

/// What follows the text decoded so far.
#[derive(Clone, Copy)]
enum Ahead {
    More,
    End,
    Malformed,
}

/// Reads lines of UTF-8, or of the encoding that a byte order mark names.
pub(crate) struct FileLines {
    input: Input,
    decoder: Decoder,
    decoded: String,
    /// Where the next line starts in `decoded`.
    start: usize,
    ahead: Ahead,
    line: String,
    number: usize,
    normalizes: bool,
}

impl From<Input> for FileLines {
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
        }
    }
}

impl FileLines {
    /// Lines that are not put in NFC.
    pub fn verbatim(input: Input) -> Self {
        Self { normalizes: false, ..input.into() }
    }

    pub fn name(&self) -> &str {
        self.input.name()
    }

    /// The number of the line last read, counted from 1.
    pub fn number(&self) -> usize {
        self.number
    }

    /// The text after the line last read, as far as it has arrived.
    pub fn arrived(&self) -> &str {
        &self.decoded[self.start..]
    }

    /// The next line, or `None` at the end.
    pub fn next_line(&mut self) -> Result<Option<&str>> {
        let Some(length) = self.decode_line()? else { return Ok(None) };
        self.number += 1;
        let raw = &self.decoded[self.start..self.start + length];
        self.start += length;
        if raw.contains('\0') {
            let message = "a NUL byte: this is not text, or it is UTF-16 without a byte order mark";
            return Err(Error::line(self.input.name(), self.number, message));
        }
        Ok(Some(match if self.normalizes { clean(raw) } else { bare(raw).into() } {
            Cow::Borrowed(line) => line,
            Cow::Owned(line) => {
                self.line = line;
                &self.line
            }
        }))
    }

    /// Decodes until a whole line is at `start`, and returns its length with its line end.
    fn decode_line(&mut self) -> Result<Option<usize>> {
        let mut searched = 0;
        loop {
            let rest = &self.decoded[self.start..];
            let line_end = rest[searched..].find('\n').map(|at| searched + at + 1);
            searched = line_end.unwrap_or(rest.len());
            let problem = match (line_end, self.ahead) {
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
