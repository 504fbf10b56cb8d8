//! The [`Engine`]: a model and the workers that translate with it.

use std::fmt;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use hiero_decoder::Request;
use hiero_io::{Error, Result};
use hiero_nbest::Candidate;
use hiero_tokenize::Line;

use crate::model::handle::{Model, ModelKind};
use crate::model::system::System;
use crate::translate::call::Call;
use crate::translate::candidates::{Candidates, ReadLine};
use crate::translate::hybrid::merge::DecodedLine;
use crate::translate::learning::new_records;
use crate::translate::options::Options;
use crate::translate::pool::{WorkerPool, Workers};
use crate::translate::stream::stream;
use crate::translate::translation::Translation;

/// Translates with one [`Model`] on many threads.
///
/// Create one engine and keep it: it caches the rules that it has scored, and so gets faster with
/// use. Clones share the model and the caches. Any number of threads may call an engine at once,
/// each with its own [`Options`]. A result depends only on the model with what it has learned,
/// the line and those options.
///
/// A thread's cache is for one value of [`Options::max_translations`], which [`Options::fast`] also
/// sets, and starts empty when that changes. To alternate between two values at full speed, keep an
/// engine for each, made from clones of one model.
#[derive(Clone)]
pub struct Engine {
    state: Arc<State>,
    pool: Arc<WorkerPool>,
}

struct State {
    /// The latest snapshot of the model. The lock is held only to clone or to replace it.
    model: Mutex<Model>,
    /// It is held while a new snapshot is made.
    learning: Mutex<()>,
}

impl Engine {
    /// An engine with a thread for each core.
    ///
    /// # Panics
    ///
    /// Panics if the threads cannot be started. [`Self::with_threads`] returns an error instead.
    pub fn new(model: Model) -> Self {
        Self::with_threads(model, 0).expect("the engine's threads cannot be started")
    }

    /// An engine with `threads` threads. With 0, it has one for each core.
    ///
    /// # Errors
    ///
    /// Fails if the threads cannot be started.
    pub fn with_threads(model: Model, threads: usize) -> Result<Self> {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let threads =
            threads.map_err(|cause| Error::io("a new thread", io::Error::other(cause)))?;
        Ok(Self { pool: WorkerPool::with_threads(threads).into(), ..Self::on_current_pool(model) })
    }

    /// An engine without threads of its own, which runs on rayon's current pool. The results of a
    /// stream must not be taken on that pool, whose threads would then wait for themselves.
    #[doc(hidden)]
    pub fn on_current_pool(model: Model) -> Self {
        let state = State { model: model.into(), learning: Mutex::default() };
        Self { state: state.into(), pool: Arc::default() }
    }

    /// The model that it translates with, as it is now. That snapshot does not change when the
    /// engine learns more.
    pub fn model(&self) -> Model {
        self.state.model.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Learns that `source` translates as `target`. Every translation that starts afterwards gives
    /// `target` for that line, and uses its words and phrases for others. If a line is learned
    /// twice, the later pair wins.
    ///
    /// The pair is stored in the model's directory before this returns, unless the model is
    /// [learning in memory](Model::learning_in_memory). Translations that are under way finish as
    /// they began, and do not wait. Pairs that other programs have stored meanwhile are taken in
    /// too.
    ///
    /// # Errors
    ///
    /// Fails if a side is empty, has a line break or has over 20,000 words; if the model is only a
    /// Transformer; or if the pair cannot be stored. Nothing is learned then.
    pub fn learn(&self, source: &str, target: &str) -> Result<()> {
        self.learn_all(&[(source, target)])
    }

    /// As [`Self::learn`], for many pairs from the oldest to the newest. It is faster than one call
    /// for each, and their words are aligned better. A thousand or more are taken as a corpus: their
    /// words compete with those of the training text by their counts, and do not override them.
    ///
    /// # Errors
    ///
    /// Fails as [`Self::learn`] does, and then learns none of them.
    pub fn learn_all(&self, pairs: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<()> {
        let records = new_records(pairs)?;
        self.update(|system| Ok((system.having_learned(records, &self.pool)?, ())))
    }

    /// Takes a learned pair out of the model and out of its directory. Returns whether the model had
    /// learned it. An earlier translation of the same line then holds again.
    ///
    /// # Errors
    ///
    /// Fails as [`Self::learn`] does, or if the model is learning in memory.
    pub fn forget(&self, source: &str, target: &str) -> Result<bool> {
        self.forget_all(&[(source, target)]).map(|count| count > 0)
    }

    /// As [`Self::forget`], for many pairs. Returns how many of them the model had learned.
    ///
    /// # Errors
    ///
    /// Fails as [`Self::forget`] does.
    pub fn forget_all(&self, pairs: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<usize> {
        let records = new_records(pairs)?;
        self.update(|system| system.having_forgotten(&records, &self.pool))
    }

    /// Takes in the pairs that other programs have learned into the model's directory, or have taken
    /// out of it, since the engine last read them.
    ///
    /// # Errors
    ///
    /// Fails if they cannot be read. The engine then stays as it was.
    pub fn refresh(&self) -> Result<()> {
        match self.model().kind {
            ModelKind::Statistical(_) => {
                self.update(|system| Ok((system.caught_up(&self.pool)?, ())))
            }
            ModelKind::Transformer(_) => Ok(()),
        }
    }

    /// Replaces the engine's system by the one that `change` makes of it.
    fn update<T>(&self, change: impl FnOnce(&System) -> Result<(System, T)>) -> Result<T> {
        let _learning = self.state.learning.lock().unwrap_or_else(PoisonError::into_inner);
        let ModelKind::Statistical(system) = self.model().kind else {
            let message = "a Transformer alone cannot learn single pairs; make a hybrid of it and a \
                           statistical system with `hiero train --nmt`";
            return Err(Error::Usage(message.to_owned()));
        };
        let (changed, result) = change(&system)?;
        *self.state.model.lock().unwrap_or_else(PoisonError::into_inner) =
            Model::from_system(changed);
        Ok(result)
    }

    /// Translates `lines` in parallel, and returns a result for each, in the same order.
    ///
    /// # Errors
    ///
    /// | [`Error::kind`] | cause |
    /// |---|---|
    /// | `InvalidInput` | the line has over 20,000 words; or the `options` do not suit the model, and every line fails |
    /// | `TimedOut` | the line was not started before [`Options::deadline`] |
    /// | `InvalidFile` | another program has overwritten a file of the model; all later calls fail too |
    pub fn translate(
        &self,
        lines: &[impl AsRef<str> + Sync],
        options: &Options,
    ) -> Vec<Result<Translation>> {
        let call = match Call::new(&self.model(), options) {
            Ok(call) => call,
            Err(error) => return lines.iter().map(|_| Err(error.duplicate())).collect(),
        };
        self.pool.run(|workers| {
            call.translate(workers, lines, |line| call.read(line.as_ref()), &|_, candidates| {
                candidates.into_translation()
            })
        })
    }

    /// Translates `lines` as they arrive, and yields a result for each, in the same order.
    ///
    /// `lines` is read on another thread, and only a bounded number of lines ahead of the results
    /// that have been taken. So the input may be endless, and it may wait for one line's
    /// translation before it gives the next line.
    ///
    /// # Errors
    ///
    /// Fails at once if the `options` do not suit the model. A line fails as in
    /// [`Self::translate`], and the stream goes on after it.
    pub fn translate_stream<L>(
        &self,
        lines: L,
        options: &Options,
    ) -> Result<impl Iterator<Item = Result<Translation>> + Send + use<L>>
    where
        L: IntoIterator<Item: AsRef<str> + Send + Sync + 'static, IntoIter: Send + 'static>,
    {
        let results = self.stream_candidates(lines.into_iter(), options, |_, candidates| {
            candidates.into_translation()
        })?;
        Ok(results.map(|(_, result)| result))
    }

    /// Like [`Self::translate_stream`], but yields each input with the value that `render` makes of
    /// its candidates. `render` runs on the engine's threads.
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
        let (engine, options, mut model) = (self.clone(), options.clone(), self.model());
        let mut call = Arc::new(Call::new(&model, &options)?);
        let latest_call = move || {
            let latest = engine.model();
            if !latest.is_same(&model) {
                let new = Call::new(&latest, &options)
                    .expect("learning does not change what suits a model");
                (call, model) = (new.into(), latest);
            }
            Arc::clone(&call)
        };
        stream(Arc::clone(&self.pool), latest_call, inputs, render)
    }

    /// Translates one `line` on the calling thread, and returns the value that `render` makes of its
    /// candidates.
    #[doc(hidden)]
    pub fn line_candidates<T: Send>(
        &self,
        line: &str,
        options: &Options,
        render: impl Fn(Candidates) -> T + Sync,
    ) -> Result<T> {
        let (call, workers) = (Call::new(&self.model(), options)?, self.pool.on_this_thread());
        call.translate(workers, &[line], |line| call.read(line), &|_, candidates| {
            render(candidates)
        })
        .remove(0)
    }

    /// Decodes each line, and merges its N-best list with the given tokenized translations from
    /// another system, as a hybrid does. Each candidate comes with its text.
    #[doc(hidden)]
    pub fn merge_lists(
        &self,
        lists: &[(Line, Vec<String>)],
    ) -> Result<Vec<Vec<(Candidate, String)>>> {
        self.with_workers(|system, workers| {
            workers.map(lists, |worker, (input, others)| {
                let read = |tokens: &String| match system.text.pretokenized {
                    true => Candidate { text: tokens.clone(), ..Candidate::default() },
                    false => {
                        let line =
                            system.text.target_reader().read(&system.text.form().output(tokens));
                        let part_ends =
                            line.sentences.iter().map(|sentence| sentence.end).collect();
                        Candidate { text: line.joined(), part_ends, ..Candidate::default() }
                    }
                };
                let mut merged = DecodedLine::new(worker, system, input, Request::default());
                merged.merge(system, &others.iter().map(read).collect::<Vec<_>>(), &[]);
                merged.keep_best(system, usize::MAX, false);
                let texts = merged.texts(system);
                merged.candidates.into_iter().zip(texts).collect()
            })
        })
    }

    /// An engine for the stages of training, which have a system and no model. It decodes every
    /// sentence, since a remembered translation says nothing of the weights.
    pub(crate) fn for_system(system: &System) -> Self {
        Self::on_current_pool(Model::from_system(system.clone().recalling(false)))
    }

    /// The best translation of each of `lines`, which are already tokenized.
    pub(crate) fn translate_tokens(&self, lines: &[&Line]) -> Result<Vec<String>> {
        let call = Call::new(&self.model(), &Options { links: false, ..Options::default() })?;
        let best = |_, candidates: Candidates| candidates.into_translation().text;
        let tokenize = |&line: &&Line| Ok(ReadLine { line: line.clone(), learned: None });
        self.pool
            .run(|workers| call.translate(workers, lines, tokenize, &best))
            .into_iter()
            .collect()
    }

    /// Calls `work` with the engine's statistical system and its workers, which hold each thread's
    /// decoding caches. This is for callers that need whole N-best lists.
    pub(crate) fn with_workers<T: Send>(
        &self,
        work: impl FnOnce(&System, Workers) -> T + Send,
    ) -> Result<T> {
        let ModelKind::Statistical(system) = &self.model().kind else {
            return Err(Error::Usage("this needs a statistical system".to_owned()));
        };
        system.failing_if_overwritten(|| self.pool.run(|workers| work(system, workers)))
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").field("model", &self.model()).finish_non_exhaustive()
    }
}
