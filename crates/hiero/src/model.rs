//! A trained system, and the means of translating text with it.

use std::path::Path;
use std::sync::{Arc, Mutex};

use hiero_decoder::{Decoder, Models, Request, SourceWord, Worker, read_any_weights};
use hiero_grammar::Grammar;
use hiero_lm::LanguageModel;
use hiero_nbest::Candidate;
use hiero_rerank::{List, Reranker};
use hiero_text::{Error, LineReader, Result, clean, words};
use itertools::Itertools;

use crate::hybrid::{Hybrid, Partner};
use crate::manifest::{BRIDGE, GRAMMAR, HYBRID, Manifest, RERANKER, TRANSFORMER, WEIGHTS};
use crate::preparation::Preparation;
use crate::source::SourceLine;

/// The candidates that a reranker chooses from.
pub(crate) const RERANKED: usize = 100;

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

/// A line's candidates, and the words that their derivations refer to.
pub(crate) struct Decoded {
    pub source: SourceLine,
    /// At least one, the best first.
    pub candidates: Vec<Candidate>,
}

impl Model {
    /// Opens the directory that `hiero train` or [`Training`](crate::Training) wrote.
    /// A hybrid model starts a `hiero-nmt` process, which lasts as long as the model and its clones.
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
        let bridge = self.bridge.as_ref().map(|bridge| bridge.translator().into());
        Translator { model: self, worker: Worker::new(&self.decoder), bridge }
    }
}

/// Translates with a [`Model`] on one thread.
pub struct Translator<'m> {
    pub(crate) model: &'m Model,
    worker: Worker<'m>,
    bridge: Option<Box<Self>>,
}

impl Translator<'_> {
    /// The translation of one sentence or line. The only errors are a line of over 20,000 words,
    /// and the failure of a hybrid model's `hiero-nmt` process.
    pub fn translate(&mut self, line: &str) -> Result<String> {
        let (model, request) = (self.model, Request::default());
        let source = SourceLine::new(&clean(line), model.text).map_err(Error::Invalid)?;
        let decoded = match &model.hybrid {
            None => self.decode(&source, request),
            Some(hybrid) => hybrid.translate(model, &[&source], request)?.remove(0),
        };
        Ok(model.text.output(&decoded.candidates[0].text))
    }

    /// The statistical system's translations.
    pub(crate) fn decode(&mut self, source: &SourceLine, request: Request) -> Decoded {
        let source = self.bridged(source, request);
        let candidates = self.search(&source, request, self.model.reranker.as_deref());
        Decoded { source, candidates }
    }

    /// `source` in the language of the grammar.
    pub(crate) fn bridged(&mut self, source: &SourceLine, request: Request) -> SourceLine {
        let Some(bridge) = &mut self.bridge else { return source.clone() };
        let request = Request { drop_unknown: request.drop_unknown, ..Request::default() };
        let best = &bridge.decode(source, request).candidates[0];
        SourceLine(words(&best.text).map(str::to_owned).collect())
    }

    /// At least one candidate for a `source` in the language of the grammar, the best first.
    pub(crate) fn search(
        &mut self,
        source: &SourceLine,
        request: Request,
        reranker: Option<&Reranker>,
    ) -> Vec<Candidate> {
        let keys = source.keys(self.model.text, self.model.decoder.models().grammar());
        let mut candidates = match reranker {
            None => self.worker.translate(&keys.words(), request),
            Some(reranker) => {
                let names = self.model.decoder.weights().names();
                let wider =
                    Request { nbest: request.nbest.max(RERANKED), derivations: true, ..request };
                self.worker.translate_reordered(
                    &keys.words(),
                    wider,
                    request.nbest,
                    |words, list| rerank(reranker, names, words, list),
                )
            }
        };
        candidates
            .iter_mut()
            .flat_map(|candidate| &mut candidate.derivation)
            .for_each(|step| keys.restore_positions(step));
        candidates
    }
}

/// Reorders the head of `list`, so that the best is the same however long a list is asked for.
fn rerank(reranker: &Reranker, names: &[String], words: &[SourceWord], list: &mut Vec<Candidate>) {
    let source = words.iter().map(|word| word.key).collect_vec();
    let head = ..list.len().min(RERANKED);
    let order = reranker.order(List { source: &source, names, candidates: &list[head] });
    let reordered = order.into_iter().map(|place| std::mem::take(&mut list[place])).collect_vec();
    list.splice(head, reordered);
}
