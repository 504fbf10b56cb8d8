//! Translates a batch of lines with any kind of model. Every public entry point calls this.
//!
//! A [`Call`] is a model with the checked options of one request. The decoder takes one line at a
//! time. A Transformer or a hybrid takes many together. A line that is invalid gets its own error,
//! and does not affect the others.
//!
//! A *hybrid* merges a Transformer's candidates with the decoder's, and reranks them together. A
//! *pivot* translates through a third language, and its *first leg* is the system into that
//! language.

use hiero_io::{Error, Result};
use hiero_nbest::Candidate;
use hiero_neural::TRANSLATION_FEATURES;
use itertools::Itertools;

use crate::model::system::Hybrid;
use crate::text::processing::TextProcessing;
use crate::text::source_line::SourceLine;
use crate::translate::call::{Call, CallKind, StatisticalCall, TransformerCall};
use crate::translate::candidates::{Candidates, mark_unknown};
use crate::translate::hybrid::lists::{
    HYBRID_BATCH_LINES, HybridInput, hybrid_feature_names, hybrid_lists,
};
use crate::translate::hybrid::merge::DecodedLine;
use crate::translate::pool::{Worker, Workers};
use crate::translate::statistical::search;

/// The number of lines that a Transformer is given at once, and sorts into batches of similar
/// lengths.
const TRANSFORMER_BATCH_LINES: usize = 2000;
/// A deadline is checked only between batches, so a call that has one uses small batches.
const BATCH_LINES_PER_THREAD_WITH_DEADLINE: usize = 16;

/// A callback that makes a line's result from its index in the batch and its candidates.
pub(crate) type Render<'a, T> = &'a (dyn Fn(usize, Candidates) -> T + Sync);

impl Call {
    /// The number of lines that the model is fastest with, or `None` if it takes them one at a
    /// time.
    pub fn preferred_batch_lines(&self) -> Option<usize> {
        match &self.kind {
            CallKind::Statistical(call) => call.system.active_hybrid().map(|_| HYBRID_BATCH_LINES),
            CallKind::Transformer(_) => Some(TRANSFORMER_BATCH_LINES),
        }
    }

    fn batch_lines(&self, preferred: usize) -> usize {
        let with_deadline = || BATCH_LINES_PER_THREAD_WITH_DEADLINE * rayon::current_num_threads();
        self.deadline.map_or(preferred, |_| with_deadline().min(preferred))
    }

    /// Tokenizes one of the user's lines.
    pub fn tokenize(&self, line: &str) -> Result<SourceLine> {
        SourceLine::new(line, self.text_processing())
    }

    fn text_processing(&self) -> TextProcessing {
        match &self.kind {
            CallKind::Statistical(call) => call.system.text,
            CallKind::Transformer(call) => {
                TextProcessing::of_form(call.translator.model.manifest.text)
            }
        }
    }

    /// Returns a result for each of `inputs`. `tokenize` gives an input's tokens.
    pub fn translate<I: Sync, T: Send>(
        &self,
        workers: Workers,
        inputs: &[I],
        tokenize: impl Fn(&I) -> Result<SourceLine> + Sync,
        render: Render<T>,
    ) -> Vec<Result<T>> {
        let tokenize = |input: &I| self.check_deadline().and_then(|()| tokenize(input));
        match &self.kind {
            CallKind::Statistical(call) => match call.system.active_hybrid() {
                None => workers.map(inputs.iter().enumerate(), |worker, (index, input)| {
                    let line = tokenize(input)?;
                    call.system.failing_if_overwritten(|| {
                        call.translate_line(worker, &line, |candidates| render(index, candidates))
                    })
                }),
                Some(hybrid) => in_batches(
                    inputs,
                    self.batch_lines(HYBRID_BATCH_LINES),
                    |input| HybridInput::new(tokenize(input)?, &hybrid.transformer),
                    |batch| {
                        call.system.failing_if_overwritten(|| {
                            call.translate_hybrid_batch(workers, hybrid, batch, render)
                        })
                    },
                ),
            },
            CallKind::Transformer(call) => {
                let with_subwords = |input: &I| {
                    let line = tokenize(input)?;
                    let subwords = call.translator.model.encode_line(&line.joined());
                    Ok(TransformerInput { line, subwords: subwords.map_err(Error::Invalid)? })
                };
                let translate = |batch: &[(usize, &TransformerInput)]| {
                    Ok(call.translate(batch, self.text_processing(), render))
                };
                in_batches(
                    inputs,
                    self.batch_lines(TRANSFORMER_BATCH_LINES),
                    with_subwords,
                    translate,
                )
            }
        }
    }
}

/// Calls `translate` on up to `size` inputs at a time. It gets the inputs for which `prepare`
/// succeeded, each with its index among all `inputs`, and must return a result for each.
fn in_batches<I, P, T>(
    inputs: &[I],
    size: usize,
    prepare: impl Fn(&I) -> Result<P>,
    translate: impl Fn(&[(usize, &P)]) -> Result<Vec<T>>,
) -> Vec<Result<T>> {
    let mut results = Vec::with_capacity(inputs.len());
    for batch in inputs.chunks(size) {
        let prepared = batch.iter().map(&prepare).collect_vec();
        let indexed = (results.len()..).zip(&prepared);
        let valid = indexed.filter_map(|(index, input)| Some((index, input.as_ref().ok()?)));
        let mut outcome = translate(&valid.collect_vec()).map(Vec::into_iter);
        results.extend(prepared.into_iter().map(|input| {
            input.and_then(|_| match &mut outcome {
                Ok(results) => Ok(results.next().expect("each valid input has a result")),
                Err(error) => Err(error.duplicate()),
            })
        }));
    }
    results
}

impl StatisticalCall {
    /// Decodes and reranks one line, through the first leg if the system is a pivot.
    fn translate_line<T>(
        &self,
        worker: &mut Worker,
        input: &SourceLine,
        render: impl FnOnce(Candidates) -> T,
    ) -> T {
        let (system, request) = (&*self.system, self.request);
        let pivot = worker.translate_first_leg(system, input, request);
        let source = pivot.as_ref().map_or(input, |pivot| &pivot.source);
        let mark = |candidate: &mut Candidate| {
            if self.marks_unknown {
                mark_unknown(std::slice::from_mut(candidate));
            }
        };
        let list = search(&mut worker.decoder, system, source, request, system.reranker.as_deref());
        let list = &mut list.update(mark).peekable();
        render(Candidates {
            input,
            feature_names: system.decoder.weights().names(),
            text: system.text,
            pivot: pivot.as_ref(),
            grammar: self.wants_links.then_some(&system.grammar),
            unknown_positions: list
                .peek()
                .into_iter()
                .flat_map(Candidate::unknown_positions)
                .collect(),
            list,
        })
    }

    /// Builds each line's merged list, and reranks it with the hybrid's reranker.
    fn translate_hybrid_batch<T: Send>(
        &self,
        workers: Workers,
        hybrid: &Hybrid,
        batch: &[(usize, &HybridInput)],
        render: Render<T>,
    ) -> Vec<T> {
        let (system, names) = (&*self.system, hybrid_feature_names(&self.system));
        let (indices, inputs): (Vec<_>, Vec<_>) = batch.iter().copied().unzip();
        let lists = hybrid_lists(workers, system, &hybrid.transformer, &inputs, self.request);
        workers.map(indices.into_iter().zip(lists), |_, (index, list)| {
            let DecodedLine { input, pivot, mut candidates } = list.merged;
            let unknown_positions = candidates[0].unknown_positions().collect();
            // This reranker uses only the candidates' feature values, and so needs no source.
            hybrid.reranker.rerank(&[], &names, &mut candidates);
            if self.marks_unknown {
                mark_unknown(&mut candidates);
            }
            let candidates = Candidates {
                input,
                feature_names: &names,
                text: system.text,
                list: &mut candidates.into_iter().take(self.request.nbest),
                pivot: pivot.as_ref(),
                grammar: self.wants_links.then_some(&system.grammar),
                unknown_positions,
            };
            render(index, candidates)
        })
    }
}

struct TransformerInput {
    line: SourceLine,
    subwords: Vec<hiero_neural::SubwordId>,
}

impl TransformerCall {
    fn translate<T>(
        &self,
        batch: &[(usize, &TransformerInput)],
        text: TextProcessing,
        render: Render<T>,
    ) -> Vec<T> {
        let mut sources = batch.iter().map(|(_, input)| input.subwords.clone()).collect_vec();
        if let Some(pivot) = self.pivot {
            sources = self.translator.translate_to_pivot(&sources, pivot, self.search);
        }
        let feature_names = TRANSLATION_FEATURES.map(String::from);
        let result = |(&(index, input), list): (&(usize, &TransformerInput), Vec<Candidate>)| {
            let candidates = Candidates {
                input: &input.line,
                feature_names: &feature_names,
                text,
                list: &mut list.into_iter().take(self.nbest),
                pivot: None,
                grammar: None,
                unknown_positions: Vec::new(),
            };
            render(index, candidates)
        };
        batch
            .iter()
            .zip(self.translator.translate(&sources, self.to, self.search))
            .map(result)
            .collect()
    }
}
