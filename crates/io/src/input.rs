//! Opens a user's input as bytes: a file or standard input, compressed or not.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::compression::Compression;
use crate::{Error, Result};

const BUFFER_BYTES: usize = 1 << 16;
const TAR_MAGIC_AT: usize = 257;
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

/// A named stream of bytes, already decompressed.
pub struct Input {
    pub(crate) name: String,
    pub(crate) bytes: Box<dyn BufRead + Send>,
    /// The file itself, if it is a regular one that holds these very bytes and so can be mapped.
    pub(crate) plain_file: Option<File>,
    /// Its writer may be waiting for an answer, so nothing may be read ahead of need.
    pub(crate) is_pipe: bool,
}

impl Input {
    /// Opens `path`, or standard input if it is `-`.
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            static TAKEN: AtomicBool = AtomicBool::new(false);
            if TAKEN.swap(true, Ordering::Relaxed) {
                return Err(Error::file("standard input", "only one input can be \"-\""));
            }
            return Self::new("standard input", io::stdin());
        }
        let failed = |cause| Error::io(path.display(), cause);
        let file = File::open(path).map_err(failed)?;
        let regular = file.metadata().map_err(failed)?.is_file();
        let handle = regular.then(|| file.try_clone()).transpose().map_err(failed)?;
        Self::with_file(path.display().to_string(), file, handle)
    }

    /// Reads from `reader`, which errors will call `name`.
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
        let failed = |cause| Error::io(&input.name, cause);
        if let Some(format) = Compression::of_bytes(input.bytes.fill_buf().map_err(failed)?) {
            let decoder = format.decoder(input.bytes).map_err(failed)?;
            input.bytes = Box::new(BufReader::with_capacity(BUFFER_BYTES, decoder));
            input.plain_file = None;
        }
        let head = input.bytes.fill_buf().map_err(failed)?;
        if head.starts_with(ZIP_MAGIC) {
            let message = "this is a zip archive, as .zip, .xlsx and .docx files are; unpack it, \
                           or save it as text";
            return Err(Error::file(&input.name, message));
        }
        if head.get(TAR_MAGIC_AT..).is_some_and(|rest| rest.starts_with(b"ustar"))
            && head.contains(&0)
        {
            return Err(Error::file(&input.name, "this is a tar archive; unpack it"));
        }
        Ok(input)
    }

    /// The name that errors give this input.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether its bytes are those of a regular file.
    pub fn is_plain_file(&self) -> bool {
        self.plain_file.is_some()
    }

    /// Whether the first bytes to arrive begin with `prefix`. Consumes nothing.
    pub fn starts_with(&mut self, prefix: &[u8]) -> Result<bool> {
        let head = self.bytes.fill_buf().map_err(|cause| Error::io(&self.name, cause))?;
        Ok(head.starts_with(prefix))
    }
}
