//! A trained system: how it is opened, and shared between threads.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;
use std::sync::{Arc, Mutex};

use hiero_decoder::{Decoder, Models, Request, read_any_weights};
use hiero_grammar::Grammar;
use hiero_lm::LanguageModel;
use hiero_rerank::Reranker;
use hiero_text::{LineReader, Result};
use itertools::Itertools;

use crate::Translator;
use crate::hybrid::{Hybrid, WINDOW};
use crate::manifest::Languages;
use crate::preparation::Preparation;
use crate::source::SourceLine;
use crate::translator::Decoded;

/// A trained system. It is immutable, and its large parts are mapped and not read.
#[derive(Clone)]
pub struct Model {
    pub(crate) decoder: Decoder,
    pub(crate) text: Preparation,
    pub(crate) reranker: Option<Arc<Reranker>>,
    /// The system that translates the input into this one's source language.
    pub(crate) bridge: Option<Arc<Model>>,
    pub(crate) hybrid: Option<Hybrid>,
    pub(crate) languages: Option<Languages>,
}

/// What to open of a model.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Parts {
    All,
    /// Without a hybrid's Transformer.
    Statistical,
    /// Without that and without rerankers.
    Decoder,
}

// Programs share a model between threads, and move translators to them.
const _: () = {
    const fn is_shared<T: Send + Sync>() {}
    const fn is_sent<T: Send>() {}
    is_shared::<Model>();
    is_sent::<Translator>();
};

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rules = self.decoder.models().grammar().rule_count();
        f.debug_struct("Model").field("rules", &rules).finish_non_exhaustive()
    }
}

impl Model {
    /// Opens the directory that `hiero train` or [`Training`](crate::Training) wrote.
    /// A hybrid model starts a `hiero-nmt` process, which lasts as long as the model and its clones.
    ///
    /// Every file is read once, to verify its checksum. One that is damaged or belongs to another
    /// model is an error that names it.
    pub fn open(directory: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(directory.as_ref(), None, Parts::All)
    }

    /// The languages that it translates from and to, if they were given in training.
    pub fn languages(&self) -> Option<(&str, &str)> {
        self.languages.as_ref().map(|languages| (&*languages.from, &*languages.to))
    }

    /// An untuned system for tokenized text.
    pub(crate) fn from_parts(grammar: &Path, lms: &[impl AsRef<Path>]) -> Result<Self> {
        let grammar = Grammar::open(grammar)?;
        let lms =
            lms.iter().map(|path| LanguageModel::open(path.as_ref())).collect::<Result<_>>()?;
        Ok(Self::plain(Decoder::new(Models::new(grammar, lms)?), Preparation::NONE))
    }

    /// A system that is a decoder and no more.
    pub(crate) fn plain(decoder: Decoder, text: Preparation) -> Self {
        Self { decoder, text, reranker: None, bridge: None, hybrid: None, languages: None }
    }

    pub(crate) fn read_weights(&mut self, path: &Path) -> Result<()> {
        let weights = read_any_weights(self.decoder.weights(), &mut LineReader::open(path)?)?;
        self.decoder.set_weights(weights.values());
        Ok(())
    }

    /// The same system with the decoder's own ranking, which is faster and a little worse.
    pub fn without_reranker(self) -> Self {
        let bridge = self.bridge.map(|bridge| Arc::unwrap_or_clone(bridge).without_reranker());
        Self { bridge: bridge.map(Arc::new), reranker: None, hybrid: None, ..self }
    }

    /// Its hybrid part, unless that was found to gain nothing.
    pub(crate) fn active_hybrid(&self) -> Option<&Hybrid> {
        self.hybrid.as_ref().filter(|hybrid| !hybrid.reranker.keeps_ranking())
    }

    /// Checks that no other program has written to one of its mapped files.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        let models = self.decoder.models();
        models.grammar().check_unchanged()?;
        models.language_models().iter().try_for_each(LanguageModel::check_unchanged)?;
        let rerankers = self.reranker.iter().chain(self.hybrid.iter().map(|it| &it.reranker));
        rerankers.map(Arc::as_ref).try_for_each(Reranker::check_unchanged)?;
        self.bridge.iter().try_for_each(|bridge| bridge.check_unchanged())
    }

    /// The result of `work`, which reads this model, unless one of its files was overwritten before
    /// or during the work. Other bytes in place of a model's can also make the work panic.
    pub(crate) fn checked<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        self.check_unchanged()?;
        let outcome = catch_unwind(AssertUnwindSafe(work));
        self.check_unchanged()?;
        Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic)))
    }

    /// The best translation of each of `sources`, from all threads.
    pub(crate) fn translate_all(&self, sources: &[&SourceLine]) -> Result<Vec<String>> {
        let request = Request::default();
        let best = |decoded: Decoded| self.text.output(&decoded.candidates[0].text);
        let Some(hybrid) = self.active_hybrid() else {
            return self.map_lines(sources, |translator, it| best(translator.decode(it, request)));
        };
        let windows = sources.chunks(WINDOW).map(|window| hybrid.translate(self, window, request));
        windows.flatten_ok().map_ok(best).collect()
    }

    /// Calls `work` with the forms under which the grammar knows the words of `source`.
    pub(crate) fn with_keys<T>(&self, source: &SourceLine, work: impl FnOnce(&[&str]) -> T) -> T {
        let keys = source.keys(self.text, self.decoder.models().grammar());
        work(&keys.words().iter().map(|word| word.key).collect_vec())
    }

    /// The results of `work` on each of `jobs`, in their order, from all threads.
    pub(crate) fn map_lines<J, T: Send>(
        &self,
        jobs: impl IntoIterator<Item = J, IntoIter: Send>,
        work: impl Fn(&mut Translator, J) -> T + Sync,
    ) -> Result<Vec<T>> {
        // One translator for each thread, where a parallel iterator would start many with cold caches.
        let queue = Mutex::new(jobs.into_iter().enumerate());
        let results = self.checked(|| {
            rayon::broadcast(|_| {
                let mut translator = self.translator();
                let jobs = std::iter::from_fn(|| queue.lock().ok()?.next());
                jobs.map(|(index, job)| (index, work(&mut translator, job))).collect_vec()
            })
        })?;
        Ok(results.into_iter().kmerge_by(|a, b| a.0 < b.0).map(|result| result.1).collect())
    }

    /// A translator for one thread. Keep it for many lines: it gets faster as its cache fills.
    pub fn translator(&self) -> Translator<'_> {
        Translator::new(self)
    }
}
