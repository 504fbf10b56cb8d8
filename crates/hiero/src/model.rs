//! A trained system: how it is opened, and shared between threads.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use hiero_decoder::{Decoder, Models, read_any_weights};
use hiero_grammar::Grammar;
use hiero_lm::LanguageModel;
use hiero_rerank::Reranker;
use hiero_text::{LineReader, Result};
use itertools::Itertools;

use crate::Translator;
use crate::hybrid::{Hybrid, Partner};
use crate::manifest::{BRIDGE, GRAMMAR, HYBRID, Manifest, RERANKER, TRANSFORMER, WEIGHTS};
use crate::preparation::Preparation;
use crate::source::SourceLine;

/// A trained system. It is immutable, and its large parts are mapped and not read.
#[derive(Clone)]
pub struct Model {
    pub(crate) decoder: Decoder,
    pub(crate) text: Preparation,
    pub(crate) reranker: Option<Arc<Reranker>>,
    /// The system that translates the input into this one's source language.
    pub(crate) bridge: Option<Arc<Model>>,
    pub(crate) hybrid: Option<Hybrid>,
}

/// What to open of a model.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Parts {
    All,
    /// Without a hybrid's Transformer.
    Statistical,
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
    /// Files of over 64 MiB are mapped without their checksums. Damage inside one, which
    /// `hiero info` finds, can give wrong translations or a panic.
    pub fn open(directory: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(directory.as_ref(), None, Parts::All)
    }

    /// The same, with other `weights` in place of its own.
    pub(crate) fn open_with(
        directory: &Path,
        weights: Option<&Path>,
        parts: Parts,
    ) -> Result<Self> {
        let manifest = Manifest::read(directory)?;
        let lms: Vec<_> =
            manifest.parts.language_models.iter().map(|name| directory.join(name)).collect();
        let mut model = Self::from_parts(&directory.join(GRAMMAR), &lms)?;
        model.read_weights(weights.unwrap_or(&directory.join(WEIGHTS)))?;
        model.decoder.limits = manifest.search;
        model.text = manifest.text;
        if manifest.reranked {
            model.reranker = Some(Reranker::open(&directory.join(RERANKER))?.into());
        }
        if manifest.pivots {
            let bridge = Self::open_with(&directory.join(BRIDGE), None, Parts::Statistical)?;
            model.bridge = Some(bridge.into());
        }
        if let Some(languages) = manifest.hybrid.filter(|_| parts == Parts::All) {
            let reranker = Reranker::open(&directory.join(HYBRID))?.into();
            let partner = Partner { directory: directory.join(TRANSFORMER), languages };
            model.hybrid = Some(Hybrid { transformer: partner.start(model.text)?, reranker });
        }
        Ok(model)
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
        Self { decoder, text, reranker: None, bridge: None, hybrid: None }
    }

    pub(crate) fn read_weights(&mut self, path: &Path) -> Result<()> {
        let weights = read_any_weights(self.decoder.weights(), &mut LineReader::open(path)?)?;
        self.decoder.set_weights(weights.values());
        Ok(())
    }

    /// The same system with the decoder's own ranking, which is faster and a little worse.
    pub fn without_reranker(self) -> Self {
        let bridge = self.bridge.map(|bridge| Arc::unwrap_or_clone(bridge).without_reranker());
        Self { bridge: bridge.map(Arc::new), ..Self::plain(self.decoder, self.text) }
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
    ) -> Vec<T> {
        // One translator for each thread, where a parallel iterator would start many with cold caches.
        let queue = Mutex::new(jobs.into_iter().enumerate());
        let results = rayon::broadcast(|_| {
            let mut translator = self.translator();
            let jobs = std::iter::from_fn(|| queue.lock().ok()?.next());
            jobs.map(|(index, job)| (index, work(&mut translator, job))).collect_vec()
        });
        results.into_iter().kmerge_by(|a, b| a.0 < b.0).map(|result| result.1).collect()
    }

    /// A translator for one thread. Keep it for many lines: it gets faster as its cache fills.
    pub fn translator(&self) -> Translator<'_> {
        Translator::new(self)
    }
}
