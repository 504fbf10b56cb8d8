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
use hiero_nbest::{Candidate, join_by_rank};
use hiero_neural::{NeuralList, TRANSLATION_FEATURES, Translator};
use itertools::Itertools;

use crate::model::system::Hybrid;
use crate::translate::call::{Call, CallKind, StatisticalCall, TransformerCall};
use crate::translate::candidates::{Candidates, LearnedInput, PivotLine, ReadLine};
use crate::translate::hybrid::lists::{HYBRID_BATCH_LINES, ListKind, hybrid_lists};
use crate::translate::hybrid::merge::DecodedLine;
use crate::translate::pool::{Worker, Workers};
use crate::translate::recall::memory_matches;
use crate::translate::statistical::{request_for, search};
use crate::translate::translation::{MemoryMatch, MemoryOrigin};
use crate::translate::unknown_words::{mark_unknown, unknown_ranges};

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

    /// Returns a result for each of `inputs`. `tokenize` gives an input's tokens.
    pub fn translate<I: Sync, T: Send>(
        &self,
        workers: Workers,
        inputs: &[I],
        tokenize: impl Fn(&I) -> Result<ReadLine> + Sync,
        render: Render<T>,
    ) -> Vec<Result<T>> {
        let tokenize = |input: &I| self.check_deadline().and_then(|()| tokenize(input));
        let tokenize_for = |translator: &Translator, input: &I| {
            let line = tokenize(input)?;
            translator.model.check_length(&line.line).map(|()| line).map_err(Error::Invalid)
        };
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
                    |input| tokenize_for(&hybrid.transformer.translator, input),
                    |batch| {
                        call.system.failing_if_overwritten(|| {
                            call.translate_hybrid_batch(workers, hybrid, batch, render)
                        })
                    },
                ),
            },
            CallKind::Transformer(call) => in_batches(
                inputs,
                self.batch_lines(TRANSFORMER_BATCH_LINES),
                |input| tokenize_for(&call.translator, input),
                |batch| Ok(call.translate(batch, render)),
            ),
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
        read: &ReadLine,
        render: impl FnOnce(Candidates) -> T,
    ) -> T {
        let input = &read.line;
        let (system, request) = (&*self.system, request_for(input, self.request));
        let pivot = worker.translate_first_leg(system, input, request);
        let source = pivot.as_ref().map_or(input, |pivot| &pivot.source);
        let mark = |candidate: &mut Candidate| {
            if self.marks_unknown {
                mark_unknown(std::slice::from_mut(candidate));
            }
        };
        let list = search(&mut worker.decoder, system, source, request, system.reranker.as_deref());
        let list = &mut list.update(mark).peekable();
        let unknown = list.peek().into_iter().flat_map(Candidate::unknown_positions).collect();
        self.render(read, pivot.as_ref(), unknown, system.decoder.weights().names(), list, render)
    }

    /// Calls `render` with the candidates of `list`. `unknown` has the positions of the words that
    /// the decoder could not translate.
    fn render<T>(
        &self,
        ReadLine { line: input, learned }: &ReadLine,
        pivot: Option<&PivotLine>,
        unknown: Vec<usize>,
        feature_names: &[String],
        list: &mut dyn Iterator<Item = Candidate>,
        render: impl FnOnce(Candidates) -> T,
    ) -> T {
        let wants_links = self.wants_links;
        let unknown_words = if wants_links && learned.is_none() {
            unknown_ranges(&self.system, input, pivot, unknown)
        } else {
            Vec::new()
        };
        let memory = match learned {
            Some(learned) => {
                vec![MemoryMatch { source: learned.source.clone(), origin: MemoryOrigin::Learned }]
            }
            None => memory_matches(&self.system, input, pivot.map_or(input, |pivot| &pivot.source)),
        };
        let first = list.next().map(|best| self.put_first(learned.as_ref(), best, pivot.is_some()));
        let is_other =
            |it: &Candidate| learned.as_ref().is_none_or(|learned| learned.tokens != it.text);
        let list =
            &mut first.into_iter().flatten().chain(list.filter(is_other)).take(self.request.nbest);
        self.system.with_writer(|writer| {
            render(Candidates {
                input,
                feature_names,
                list,
                memory,
                learned: learned.as_ref(),
                unknown_words,
                is_truncated: false,
                writer,
                pivot,
                wants_links,
            })
        })
    }

    /// The head of a line's list: its `best` candidate, after any `learned` translation of the whole
    /// line that differs from that.
    fn put_first(
        &self,
        learned: Option<&LearnedInput>,
        best: Candidate,
        is_pivot: bool,
    ) -> Vec<Candidate> {
        let Some(learned) = learned.filter(|learned| learned.tokens != best.text) else {
            return vec![best];
        };
        let features = match self.system.active_hybrid() {
            Some(_) => vec![0.0; best.features.len()],
            None => self.system.decoder.features_of_whole(hiero_io::words(&learned.tokens)),
        };
        // The links of a pivot's candidates begin in the pivot language.
        let links = if is_pivot { Vec::new() } else { learned.links.clone() };
        let text = learned.tokens.clone();
        vec![Candidate { text, features, score: best.score, links, ..Candidate::default() }, best]
    }

    /// Builds each sentence's merged list, and reranks it with the hybrid's reranker.
    fn translate_hybrid_batch<T: Send>(
        &self,
        workers: Workers,
        hybrid: &Hybrid,
        batch: &[(usize, &ReadLine)],
        render: Render<T>,
    ) -> Vec<T> {
        let (system, kind) = (&*self.system, ListKind::of(&hybrid.reranker));
        let names = kind.feature_names(system);
        let sentences = batch
            .iter()
            .flat_map(|(_, ReadLine { line, .. })| {
                line.sentences.iter().map(|span| line.sentence(span.clone()))
            })
            .collect_vec();
        // A batch of long lines has many sentences, whose whole lists would fill the memory.
        let mut chosen = sentences.chunks(HYBRID_BATCH_LINES).flat_map(|sentences| {
            let lists = hybrid_lists(
                workers,
                system,
                (&hybrid.transformer, kind),
                &sentences.iter().collect_vec(),
                self.request,
            );
            workers.map(lists, |_, list| {
                let mut merged = list.merged;
                let unknown = merged.candidates[0].unknown_positions().collect_vec();
                // This reranker uses only the candidates' feature values, and so needs no source.
                hybrid.reranker.rerank(&[], &names, &mut merged.candidates);
                merged.restore_learned();
                merged.keep_best(system, self.request.nbest, self.marks_unknown);
                (merged, unknown)
            })
        });
        let lines = batch.iter().map(|&(index, input)| {
            (index, input, chosen.by_ref().take(input.line.sentences.len()).collect_vec())
        });
        workers.map(lines, |_, (index, read, mut sentences)| {
            let input = &read.line;
            let pivots = input
                .sentences
                .iter()
                .zip(&mut sentences)
                .filter_map(|(span, (merged, _))| Some((span.start, merged.pivot.take()?)));
            let pivot = system.first_leg.is_some().then(|| PivotLine::join(pivots));
            let starts = pivot
                .as_ref()
                .map_or(input, |pivot| &pivot.source)
                .sentences
                .iter()
                .map(|span| span.start);
            let (mut lists, mut unknown) = (Vec::new(), Vec::new());
            for (start, (DecodedLine { candidates, .. }, positions)) in starts.zip(&sentences) {
                lists.push((start, &candidates[..]));
                unknown.extend(positions.iter().map(|position| start + position));
            }
            // An empty line has no sentence, and so no feature values to sum.
            let list = &mut join_by_rank(&lists)
                .into_iter()
                .update(|candidate| candidate.features.resize(names.len(), 0.0));
            self.render(read, pivot.as_ref(), unknown, &names, list, |candidates| {
                render(index, candidates)
            })
        })
    }
}

impl TransformerCall {
    fn translate<T>(&self, batch: &[(usize, &ReadLine)], render: Render<T>) -> Vec<T> {
        let lines = batch.iter().map(|&(_, read)| &read.line).collect_vec();
        let lists = match &self.pivot {
            Some(first) => {
                self.translator.translate_through(&lines, first, self.direction.to, self.request)
            }
            None => self.translator.translate(&lines, &self.direction, self.request),
        };
        let feature_names = TRANSLATION_FEATURES.map(String::from);
        let result = |(&(index, input), NeuralList { candidates, is_truncated }): (
            &(usize, &ReadLine),
            _,
        )| {
            let candidates = Candidates {
                input: &input.line,
                memory: Vec::new(),
                learned: None,
                feature_names: &feature_names,
                list: &mut candidates.into_iter(),
                unknown_words: Vec::new(),
                is_truncated,
                writer: self.direction.writer(),
                pivot: None,
                wants_links: self.request.links,
            };
            render(index, candidates)
        };
        batch.iter().zip(lists).map(result).collect()
    }
}
