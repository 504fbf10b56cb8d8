//! Translates one line with a statistical system: a pivot's first leg, then the search, and then
//! the reranker.
//!
//! A *pivot* chains two systems through a third language, and its *first leg* is the one that reads
//! the input.

use std::borrow::Cow;

use hiero_decoder::{Input, Request, Reranking, SourceWord};
use hiero_nbest::Candidate;
use hiero_rerank::Reranker;
use hiero_tokenize::{Draft, Line};
use itertools::Itertools;

use crate::model::system::System;
use crate::translate::candidates::PivotLine;
use crate::translate::corrections::Corrections;
use crate::translate::pool::Worker;
use crate::translate::recall::recall_sentences;

impl Worker {
    /// The candidates for `input`, the best first, with the pivot's line if `system` is one. A
    /// hybrid's Transformer is not used.
    pub fn decode(
        &mut self,
        system: &System,
        input: &Line,
        request: Request,
    ) -> (Vec<Candidate>, Option<PivotLine>) {
        let request = request_for(input, request);
        let pivot = self.translate_first_leg(system, input, request);
        let source = pivot.as_ref().map_or(input, |pivot| &pivot.source);
        let candidates =
            search(&mut self.decoder, system, source, request, system.reranker.as_deref())
                .collect();
        (candidates, pivot)
    }

    /// Translates `input` into the pivot language. Returns `None` if `system` is not a pivot.
    pub fn translate_first_leg(
        &mut self,
        system: &System,
        input: &Line,
        request: Request,
    ) -> Option<PivotLine> {
        let (leg, request) =
            (system.first_leg.as_deref()?, Request { nbest: 1, derivations: true, ..request });
        let line = input.for_first_leg();
        let best =
            search(&mut self.first_leg, leg, &line, request, leg.reranker.as_deref()).next()?;
        let (source, links) =
            input.for_second_leg(Draft::new(input, &best.text, &best.alignment(), &best.part_ends));
        Some(PivotLine { source, links, unknown_positions: best.unknown_positions().collect() })
    }
}

/// `request`, with derivations if `input` can be written only with their links.
pub(crate) fn request_for(input: &Line, request: Request) -> Request {
    Request { derivations: request.derivations || input.needs_links(), ..request }
}

/// Decodes `source`, which is in the grammar's source language. There is at least one candidate,
/// and the best comes first. Candidates are built lazily, and the positions in their derivations
/// count the tokens of `source`. The decoder's own positions count *keys*, the words that it looks
/// up, of which a split compound gives several.
pub(crate) fn search<'a>(
    worker: &mut hiero_decoder::Worker,
    system: &'a System,
    source: &'a Line,
    request: Request,
    reranker: Option<&Reranker>,
) -> impl Iterator<Item = Candidate> + use<'a> {
    let (keys, is_reranked) = (system.keys(source), reranker.is_some());
    let words = keys.words();
    let rules = system.rules().for_words(words.iter().map(|word| word.key));
    let rerank = reranker.map(|reranker| {
        let rerank = move |words: &[SourceWord], list: &mut [Candidate]| {
            let source = words.iter().map(|word| word.key).collect_vec();
            let corrections = Corrections::in_best(&rules, &source, &list[0]);
            rerank(reranker, system.decoder.weights().names(), &source, list, &corrections)
        };
        (reranker.list_size(), rerank)
    });
    let reranking = rerank.as_ref().map(|(head, rerank)| Reranking { head: *head, rerank });
    let recalled = recall_sentences(system, source, &keys).into_iter();
    let given = recalled.map(|recalled| recalled.map(|it| it.translation)).collect_vec();
    let decoder = match system.learned.as_ref().filter(|_| rules.is_adapted()) {
        Some(learned) => Cow::Owned(system.decoder.adapted(&learned.lm, learned.lm_revision)),
        None => Cow::Borrowed(&system.decoder),
    };
    let input = Input { given: &given, ..keys.input(&words) };
    worker.translate(&decoder, &rules, input, request, reranking).update(move |candidate| {
        candidate.decoder_score =
            is_reranked.then(|| system.decoder.weights().score(&candidate.features));
        keys.to_token_positions(&mut candidate.derivation);
    })
}

/// Reranks only the *head* of `list`, as many candidates as it was trained on, so that the best candidate
/// does not depend on the size of the list that was asked for. The tail keeps its order, and its
/// scores are shifted to follow the head's.
fn rerank(
    reranker: &Reranker,
    names: &[String],
    source: &[&str],
    list: &mut [Candidate],
    corrections: &Corrections,
) {
    let (head, tail) = list.split_at_mut(reranker.list_size().min(list.len()));
    let lowest = |head: &[Candidate]| head.last().map_or(0.0, |candidate| candidate.score);
    let lowest_before = lowest(head);
    reranker.rerank(source, names, head);
    corrections.promote(head);
    for candidate in tail {
        candidate.score = lowest(head) + (candidate.score - lowest_before);
    }
}
