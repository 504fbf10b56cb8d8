//! Decodes an [`Input`] as it arrives. The text is left as it is: nothing is normalized, and no line
//! end is changed.

use std::io::{self, BufRead, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

use crate::{Error, Input, Result};

/// What the input holds after the text decoded so far.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Remaining {
    More,
    End,
    /// Bytes that are not valid in the encoding.
    Malformed,
}

/// An input's text, which reads as UTF-8. Bytes that are invalid in its encoding are an error with
/// their line.
pub struct TextInput {
    pub(crate) input: Input,
    decoder: Decoder,
    pub(crate) decoded: String,
    /// Where the unread text starts in `decoded`.
    pub(crate) start: usize,
    pub(crate) remaining: Remaining,
    /// The number of line ends that have been consumed through [`BufRead`].
    line_ends: usize,
}

impl TextInput {
    /// Decodes `input` from `encoding`, unless a byte order mark names another.
    pub fn new(input: Input, encoding: &'static Encoding) -> Self {
        let (decoder, decoded) = (encoding.new_decoder(), String::new());
        Self { input, decoder, decoded, start: 0, remaining: Remaining::More, line_ends: 0 }
    }

    /// Reads text that is decoded already, and uses `name` for it in errors.
    pub fn from_text(name: &str, text: &str) -> Self {
        let empty = Self::new(Input::from_text(name, ""), UTF_8);
        Self { decoded: text.to_owned(), remaining: Remaining::End, ..empty }
    }

    /// The input's name in errors.
    pub fn name(&self) -> &str {
        self.input.name()
    }

    /// The line of the next unread byte, counted from 1.
    pub fn line_number(&self) -> usize {
        self.line_ends + 1
    }

    /// What is wrong when [`Remaining::Malformed`] is reached.
    pub(crate) fn malformed_message(&self) -> String {
        format!("not valid {}; save the file as UTF-8", self.decoder.encoding().name())
    }

    /// Drops the text that has been read, and decodes the next buffer of bytes.
    pub(crate) fn decode_more(&mut self) -> Result<()> {
        self.decoded.drain(..std::mem::take(&mut self.start));
        let Input { name, bytes, .. } = &mut self.input;
        let buffered = bytes.fill_buf().map_err(|cause| Error::io(name, cause))?;
        let is_last = buffered.is_empty();
        // The decoder writes only into spare capacity.
        let most = self.decoder.max_utf8_buffer_length_without_replacement(buffered.len());
        self.decoded.reserve(most.expect("a buffer is small"));
        let (result, read) =
            self.decoder.decode_to_string_without_replacement(buffered, &mut self.decoded, is_last);
        bytes.consume(read);
        self.remaining = match result {
            DecoderResult::Malformed(..) => Remaining::Malformed,
            DecoderResult::InputEmpty if is_last => Remaining::End,
            _ => Remaining::More,
        };
        Ok(())
    }
}

impl BufRead for TextInput {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.start == self.decoded.len() {
            match self.remaining {
                Remaining::More => self.decode_more()?,
                Remaining::End => break,
                Remaining::Malformed => {
                    let message = self.malformed_message();
                    return Err(Error::line(self.name(), self.line_number(), message).into());
                }
            }
        }
        Ok(&self.decoded.as_bytes()[self.start..])
    }

    fn consume(&mut self, length: usize) {
        let consumed = &self.decoded.as_bytes()[self.start..][..length];
        self.line_ends += consumed.iter().filter(|&&byte| byte == b'\n').count();
        self.start += length;
    }
}

impl Read for TextInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}
