//! The [`Engine`]: a model and the workers that translate with it.

use std::fmt;
use std::io;
use std::sync::Arc;

use hiero_decoder::Request;
use hiero_io::{Error, Result};
use hiero_nbest::Candidate;

use crate::model::handle::{Model, ModelKind};
use crate::model::system::System;
use crate::text::source_line::SourceLine;
use crate::translate::call::Call;
use crate::translate::candidates::Candidates;
use crate::translate::hybrid::merge::DecodedLine;
use crate::translate::options::Options;
use crate::translate::pool::{WorkerPool, Workers};
use crate::translate::stream::stream;
use crate::translate::translation::Translation;

/// Translates with one [`Model`] on many threads.
///
/// Keep it for many calls: its workers cache the rules that they have scored, and get faster. Clones
/// share the model and the workers, and any number of threads may call them at once, each with its
/// own [`Options`]. A result depends only on the model, the line and those options.
#[derive(Clone)]
pub struct Engine {
    model: Model,
    pool: Arc<WorkerPool>,
}

impl Engine {
    /// An engine that works on rayon's threads. Unless the program has set those up otherwise, there
    /// is one for each core.
    pub fn new(model: Model) -> Self {
        Self { model, pool: Arc::default() }
    }

    /// An engine with so many `threads` of its own. With 0, it has one for each core.
    ///
    /// # Errors
    ///
    /// Fails if the threads cannot be started.
    pub fn with_threads(model: Model, threads: usize) -> Result<Self> {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let threads =
            threads.map_err(|cause| Error::io("a new thread", io::Error::other(cause)))?;
        Ok(Self { model, pool: WorkerPool::with_threads(threads).into() })
    }

    /// Its model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Translates `lines`, and gives a result for each, in their order.
    ///
    /// # Errors
    ///
    /// | [`Error::kind`] | cause |
    /// |---|---|
    /// | `InvalidInput` | for one line, that it has over 20,000 words; for all, that the `options` do not suit the model |
    /// | `TimedOut` | the line was not started before [`Options::deadline`] |
    /// | `InvalidFile` | another program has overwritten a file of the model; all later calls fail too |
    pub fn translate(
        &self,
        lines: &[impl AsRef<str> + Sync],
        options: &Options,
    ) -> Vec<Result<Translation>> {
        let call = match Call::new(&self.model, options) {
            Ok(call) => call,
            Err(error) => return lines.iter().map(|_| Err(error.duplicate())).collect(),
        };
        self.pool.run(|workers| {
            call.translate(workers, lines, |line| call.read(line.as_ref()), &|_, it| {
                it.into_translation()
            })
        })
    }

    /// Translates `lines` as they come, and gives a result for each, in their order.
    ///
    /// `lines` is read on another thread, a bounded number ahead of the results that have been taken,
    /// so it may be endless, or wait for an answer before it goes on. Taking a result blocks, so do
    /// not take them on one of the engine's own threads.
    ///
    /// # Errors
    ///
    /// Fails at once if the `options` do not suit the model. A line fails as in [`Self::translate`],
    /// and the stream goes on after it.
    pub fn translate_stream<L>(
        &self,
        lines: L,
        options: &Options,
    ) -> Result<impl Iterator<Item = Result<Translation>> + Send + use<L>>
    where
        L: IntoIterator<Item: AsRef<str> + Send + Sync + 'static, IntoIter: Send + 'static>,
    {
        let results =
            self.stream_candidates(lines.into_iter(), options, |_, it| it.into_translation())?;
        Ok(results.map(|(_, result)| result))
    }

    /// The same stream, of each input with what `render` makes of its candidates. That runs on the
    /// engine's threads, and takes the candidates one at a time.
    #[doc(hidden)]
    pub fn stream_candidates<I, T, L, R>(
        &self,
        inputs: L,
        options: &Options,
        render: R,
    ) -> Result<impl Iterator<Item = (I, Result<T>)> + use<I, T, L, R>>
    where
        I: AsRef<str> + Send + Sync + 'static,
        T: Send + 'static,
        L: Iterator<Item = I> + Send + 'static,
        R: Fn(&I, Candidates) -> T + Send + Sync + 'static,
    {
        stream(Arc::clone(&self.pool), Call::new(&self.model, options)?, inputs, render)
    }

    /// For each source, the decoder's list merged with another system's translations of it, as a
    /// hybrid merges them.
    #[doc(hidden)]
    pub fn merge_lists(&self, lists: &[(SourceLine, Vec<String>)]) -> Result<Vec<Vec<Candidate>>> {
        self.with_workers(|system, workers| {
            workers.map(lists, |worker, (source, others)| {
                let mut decoded = DecodedLine::new(worker, system, source, Request::default());
                decoded.merge(system, others);
                decoded.candidates
            })
        })
    }

    /// For the stages of training, which work on a statistical system.
    pub(crate) fn of_system(system: &System) -> Self {
        Self::new(Model::of_system(system.clone()))
    }

    /// The best translation of each of some lines that are tokenized already.
    pub(crate) fn translate_tokens(&self, lines: &[&SourceLine]) -> Result<Vec<String>> {
        let call = Call::new(&self.model, &Options { links: false, ..Options::default() })?;
        let best = |_, candidates: Candidates| candidates.into_translation().text;
        let read = |&line: &&SourceLine| Ok(line.clone());
        self.pool.run(|workers| call.translate(workers, lines, read, &best)).into_iter().collect()
    }

    /// Lends its statistical system and its workers to `work`, for callers that need more of each
    /// list than a translation.
    pub(crate) fn with_workers<T: Send>(
        &self,
        work: impl FnOnce(&System, Workers) -> T + Send,
    ) -> Result<T> {
        let ModelKind::Statistical(system) = &self.model.kind else {
            return Err(Error::Usage("this needs a statistical system".to_owned()));
        };
        system.checked(|| self.pool.run(|workers| work(system, workers)))
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").field("model", &self.model).finish_non_exhaustive()
    }
}
