//! Opens a user's input as bytes: a file or standard input, compressed or not.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::compression::Compression;
use crate::{Error, Result};

const BUFFER_BYTES: usize = 1 << 16;
const TAR_MAGIC_OFFSET: usize = 257;
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

/// A named stream of bytes, already decompressed.
pub struct Input {
    pub(crate) name: String,
    pub(crate) bytes: Box<dyn BufRead + Send>,
    /// The file, if it is a regular, uncompressed one and so can be memory-mapped.
    pub(crate) plain_file: Option<File>,
    /// Whether the input is anything but a regular file. The program that writes to it may be
    /// waiting for our output, so reading further than needed could deadlock.
    pub(crate) is_pipe: bool,
}

impl Input {
    /// Opens `path`, or standard input if it is `-`.
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            static STDIN_IS_TAKEN: AtomicBool = AtomicBool::new(false);
            if STDIN_IS_TAKEN.swap(true, Ordering::Relaxed) {
                return Err(Error::file("standard input", "only one input can be \"-\""));
            }
            return Self::new("standard input", io::stdin());
        }
        let io_error = |cause| Error::io(path.display(), cause);
        let file = File::open(path).map_err(io_error)?;
        let is_regular = file.metadata().map_err(io_error)?.is_file();
        let plain_file = is_regular.then(|| file.try_clone()).transpose().map_err(io_error)?;
        Self::with_file(path.display().to_string(), file, plain_file)
    }

    /// Reads from `reader`, and uses `name` for it in errors.
    pub fn new(name: &str, reader: impl Read + Send + 'static) -> Result<Self> {
        Self::with_file(name.to_owned(), reader, None)
    }

    pub(crate) fn from_text(name: &str, text: &str) -> Self {
        let bytes = Box::new(io::Cursor::new(text.to_owned()));
        Self { name: name.to_owned(), bytes, plain_file: None, is_pipe: false }
    }

    fn with_file(
        name: String,
        reader: impl Read + Send + 'static,
        plain_file: Option<File>,
    ) -> Result<Self> {
        let bytes = Box::new(BufReader::with_capacity(BUFFER_BYTES, reader));
        let mut input = Self { name, bytes, is_pipe: plain_file.is_none(), plain_file };
        let io_error = |cause| Error::io(&input.name, cause);
        if let Some(format) = Compression::from_magic(input.bytes.fill_buf().map_err(io_error)?) {
            let decoder = format.decoder(input.bytes).map_err(io_error)?;
            input.bytes = Box::new(BufReader::with_capacity(BUFFER_BYTES, decoder));
            input.plain_file = None;
        }
        let head = input.bytes.fill_buf().map_err(io_error)?;
        if head.starts_with(ZIP_MAGIC) {
            let message = "this is a zip archive, as .zip, .xlsx and .docx files are; unpack it, \
                           or save it as text";
            return Err(Error::file(&input.name, message));
        }
        // Text can have "ustar" at this offset too, but only a tar header also has NUL bytes.
        if head.get(TAR_MAGIC_OFFSET..).is_some_and(|rest| rest.starts_with(b"ustar"))
            && head.contains(&0)
        {
            return Err(Error::file(&input.name, "this is a tar archive; unpack it"));
        }
        Ok(input)
    }

    /// The input's name in errors.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the input is a regular, uncompressed file.
    pub fn is_plain_file(&self) -> bool {
        self.plain_file.is_some()
    }

    /// The first 64 KiB, or all that there is. It waits for them, and consumes nothing.
    pub fn head(&mut self) -> Result<Vec<u8>> {
        let mut head = Vec::new();
        let read = self.bytes.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut head);
        read.map_err(|cause| Error::io(&self.name, cause))?;
        let rest = std::mem::replace(&mut self.bytes, Box::new(io::empty()));
        self.bytes = Box::new(io::Cursor::new(head.clone()).chain(rest));
        Ok(head)
    }

    /// Whether the first bytes to arrive begin with `prefix`. Consumes nothing.
    pub fn starts_with(&mut self, prefix: &[u8]) -> Result<bool> {
        let head = self.bytes.fill_buf().map_err(|cause| Error::io(&self.name, cause))?;
        Ok(head.starts_with(prefix))
    }
}
