//! Opens a user's input as bytes: a file or standard input, gzipped or not.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use flate2::bufread::MultiGzDecoder;

use crate::{Error, Result};

const BUFFER_BYTES: usize = 1 << 16;
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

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
        if input.starts_with(GZIP_MAGIC)? {
            let unzipped = MultiGzDecoder::new(input.bytes);
            input.bytes = Box::new(BufReader::with_capacity(BUFFER_BYTES, unzipped));
            input.plain_file = None;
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
