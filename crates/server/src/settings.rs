//! What the server is told, and what it tells.

use std::path::PathBuf;
use std::time::Duration;

use hiero_engine::internal::Languages;

/// What to serve, and to whom.
pub struct Settings {
    /// The directories of the models. Where several fit a request equally well, the first gets it.
    pub models: Vec<PathBuf>,
    /// The languages of any model that has no record of its own.
    pub languages: Option<Languages>,
    /// A file of terms, for each model whose languages it has.
    pub glossary: Option<PathBuf>,
    /// The name or address to listen on. Without a `token`, it must be of the loopback interface.
    pub host: String,
    /// With 0, the system chooses a free one.
    pub port: u16,
    /// The secret that clients must send.
    pub token: Option<String>,
    /// Whether clients may teach the models.
    pub learns: bool,
    /// The limits that can be changed.
    pub limits: Limits,
}

/// The limits on size, queue and time. Together they bound the memory that requests can take.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most bytes of text in one request.
    pub text_bytes: usize,
    /// The most requests that wait or are being translated.
    pub queue: usize,
    /// The most time from a request's arrival to its answer.
    pub answer_time: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { text_bytes: 100_000, queue: 256, answer_time: Duration::from_secs(30) }
    }
}

impl Limits {
    /// The most open connections. It is well below the usual limit of 1,024 open files.
    pub const CONNECTIONS: usize = 512;
    /// The most texts in one request.
    pub(crate) const TEXTS: usize = 1000;
    pub(crate) const ALTERNATIVES: usize = 20;
    /// The most bytes in a request's address and headers.
    pub(crate) const HEAD_BYTES: usize = 64 << 10;
    /// The most bytes in the body of OPUS-CAT's `Customize`, which is a translation memory.
    pub(crate) const MEMORY_BODY_BYTES: usize = 16 << 20;
    /// How long a client may take for a request's head, for its body, and to accept more of an answer.
    pub(crate) const CLIENT_TIME: Duration = Duration::from_secs(10);

    /// The most bytes in a body. JSON may write a byte of text as six.
    pub(crate) fn body_bytes(&self) -> usize {
        6 * self.text_bytes + (64 << 10)
    }

    /// The most bytes of all the bodies that are being read.
    pub(crate) fn all_body_bytes(&self) -> usize {
        (2 * self.body_bytes()).max(4 * Self::MEMORY_BODY_BYTES)
    }

    /// The most bytes of text in the queue.
    pub(crate) fn queued_text_bytes(&self) -> usize {
        self.text_bytes.max(Self::default().text_bytes) * 16
    }
}

/// A line for the server's log.
#[derive(Debug)]
pub enum Notice {
    /// Something has gone as it should.
    Note(String),
    /// Something has gone wrong, and the server goes on.
    Warning(String),
}

/// Receives notices, from any thread.
pub(crate) type Log<'a> = &'a (dyn Fn(Notice) + Sync);
