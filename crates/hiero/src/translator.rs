//! One thread's way from a line to its candidates: the pivot, the search and the reranker.

use std::fmt;

use hiero_decoder::{Request, Reranking, SourceWord, Worker};
use hiero_nbest::Candidate;
use hiero_rerank::Reranker;
use hiero_text::{Error, Result, clean, words};
use itertools::Itertools;

use crate::Model;
use crate::source::SourceLine;

/// The candidates that a reranker chooses from.
pub(crate) const RERANKED: usize = 100;

/// A line's candidates, and the words that their derivations refer to.
pub(crate) struct Decoded {
    pub source: SourceLine,
    /// At least one, the best first.
    pub candidates: Vec<Candidate>,
}

/// Translates with a [`Model`] on one thread.
pub struct Translator<'m> {
    pub(crate) model: &'m Model,
    worker: Worker<'m>,
    bridge: Option<Box<Self>>,
}

impl fmt::Debug for Translator<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Translator").field("model", self.model).finish_non_exhaustive()
    }
}

impl<'m> Translator<'m> {
    pub(crate) fn new(model: &'m Model) -> Self {
        let bridge = model.bridge.as_ref().map(|bridge| Self::new(bridge).into());
        Self { model, worker: Worker::new(&model.decoder), bridge }
    }

    /// The translation of one sentence or line. A line of over 20,000 words is an error, and so
    /// is the failure of a hybrid model's `hiero-nmt` process, which the next call starts anew. If
    /// another program overwrites a file of the model, this and all later calls fail and name it.
    pub fn translate(&mut self, line: &str) -> Result<String> {
        let (model, request) = (self.model, Request::default());
        let source = SourceLine::new(&clean(line), model.text).map_err(Error::Invalid)?;
        let decoded = match model.active_hybrid() {
            None => model.checked(|| self.decode(&source, request))?,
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
        self.candidates(source, request, reranker).collect()
    }

    /// The same, each put together only when it is taken.
    pub(crate) fn candidates<'s>(
        &mut self,
        source: &'s SourceLine,
        request: Request,
        reranker: Option<&Reranker>,
    ) -> impl Iterator<Item = Candidate> + use<'m, 's> {
        let keys = source.keys(self.model.text, self.model.decoder.models().grammar());
        let weights = self.model.decoder.weights();
        let (names, is_reranked) = (weights.names(), reranker.is_some());
        let rerank = reranker.map(|reranker| {
            move |words: &[SourceWord], list: &mut [Candidate]| rerank(reranker, names, words, list)
        });
        let reranking = rerank.as_ref().map(|rerank| Reranking { head: RERANKED, rerank });
        self.worker.translations(&keys.words(), request, reranking).update(move |candidate| {
            candidate.decoder_score = is_reranked.then(|| weights.score(&candidate.features));
            candidate.derivation.iter_mut().for_each(|step| keys.restore_positions(step));
        })
    }
}

/// Reranks the head of `list`, so that the best is the same however long a list is asked for. The
/// rest keeps its order and its distances, below the head.
fn rerank(reranker: &Reranker, names: &[String], words: &[SourceWord], list: &mut [Candidate]) {
    let source = words.iter().map(|word| word.key).collect_vec();
    let (head, rest) = list.split_at_mut(RERANKED.min(list.len()));
    let lowest = |head: &[Candidate]| head.last().map_or(0.0, |candidate| candidate.score);
    let lowest_before = lowest(head);
    reranker.rerank(&source, names, head);
    for candidate in rest {
        candidate.score = lowest(head) + (candidate.score - lowest_before);
    }
}
