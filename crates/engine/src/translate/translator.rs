//! The [`Translator`]: one line at a time, on the caller's own thread.

use std::fmt;

use hiero_io::Result;

use crate::model::handle::Model;
use crate::translate::call::Call;
use crate::translate::options::Options;
use crate::translate::pool::WorkerPool;

/// Translates with a [`Model`] on the calling thread, with the default options. For options, links
/// or many threads, use an [`Engine`](crate::Engine).
pub struct Translator<'m> {
    model: &'m Model,
    pool: WorkerPool,
}

impl Model {
    /// Creates a translator that works on the calling thread. Keep it for many lines, since it gets
    /// faster as its cache fills.
    pub fn translator(&self) -> Translator<'_> {
        Translator { model: self, pool: WorkerPool::default() }
    }
}

impl Translator<'_> {
    /// Returns the best translation of one line.
    ///
    /// # Errors
    ///
    /// Fails for the same reasons as [`Engine::translate`](crate::Engine::translate).
    pub fn translate(&mut self, line: &str) -> Result<String> {
        let call = Call::new(
            self.model,
            &Options { links: false, keep_whitespace: false, ..Options::default() },
        )?;
        let workers = self.pool.on_this_thread();
        call.translate(workers, &[line], |line| call.read(line), &|_, candidates| {
            candidates.into_translation().text
        })
        .remove(0)
    }
}

impl fmt::Debug for Translator<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Translator").field("model", self.model).finish_non_exhaustive()
    }
}
