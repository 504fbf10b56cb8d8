//! Prepares sentence pairs for learning: reads both sides as training would, cuts them into
//! sentences, and aligns those.
//!
//! A pivot learns in its second leg. The first leg translates the source, and the result is paired
//! with the target. A word that the first leg lacks is copied, and so is learned too.

use std::ops::Range;

use hiero_decoder::Request;
use hiero_grammar::PairText;
use hiero_io::words;
use hiero_nbest::compose_links;
use hiero_tokenize::parallel_sentences;
use itertools::Itertools;

use crate::model::checksum::Checksum;
use crate::model::journal::{Analysis, Record, Sentences};
use crate::model::system::System;
use crate::text::keys::Keys;
use crate::translate::pool::{Worker, Workers};

/// A pair that has been read, and is yet to be aligned.
struct ReadPair {
    tokens: String,
    sentences: Vec<ReadSentences>,
    /// For a pivot, the links from the user's source to the line in the pivot language.
    first_leg_links: Option<Vec<(usize, usize)>>,
}

struct ReadSentences {
    /// Their words, with single spaces between them.
    source: String,
    target: String,
    /// The position in its line of each source word's token, and of the first target token.
    source_tokens: Vec<usize>,
    target_start: usize,
}

/// Identifies the grammars of `system`, on which an analysis depends.
fn grammar_id(system: &System) -> Checksum {
    let first_leg = system.first_leg.as_ref().map_or(0, |leg| leg.grammar.origin());
    Checksum(system.grammar.origin() ^ first_leg.rotate_left(16))
}

/// Whether `system` can learn `record` as it is.
pub(crate) fn is_analyzed(system: &System, record: &Record) -> bool {
    record.analysis.as_ref().is_some_and(|analysis| analysis.grammar == grammar_id(system))
}

/// Analyzes each of `records` that `system` has not analyzed.
pub(crate) fn analyze(system: &System, workers: Workers, records: &mut [Record]) {
    let mut records = records.iter_mut().filter(|it| !is_analyzed(system, it)).collect_vec();
    let pairs = workers.map(&records, |worker, record| read(system, worker, record));
    let sentences = pairs.iter().flat_map(|pair| &pair.sentences);
    let sides = sentences
        .map(|it| [&it.source, &it.target].map(|text| words(text).collect_vec()))
        .collect_vec();
    let texts = sides.iter().map(|[source, target]| PairText { source, target }).collect_vec();
    let learned = system.learned_or_new();
    let mut aligned = learned.text.align(&system.grammar, &texts).into_iter();
    for (record, ReadPair { tokens, sentences, first_leg_links }) in records.iter_mut().zip(pairs) {
        let mut links = Vec::new();
        let sentences = sentences.into_iter().zip(&mut aligned).map(|(read, found)| {
            let in_lines = |link: &hiero_align::Link| {
                (
                    read.source_tokens[usize::from(link.source)],
                    read.target_start + usize::from(link.target),
                )
            };
            links.extend(found.iter().map(in_lines));
            let links = found.iter().map(|link| (link.source, link.target)).collect();
            Sentences { source: read.source, target: read.target, links }
        });
        let sentences = sentences.collect();
        let links = first_leg_links.map(|first| compose_links(&first, &links)).unwrap_or(links);
        record.analysis = Some(Analysis { grammar: grammar_id(system), tokens, links, sentences });
    }
}

fn read(system: &System, worker: &mut Worker, record: &Record) -> ReadPair {
    let reading = if record.from_pivot { system } else { system.reading_leg() };
    let input = reading.text.reader().read(&record.source);
    let pivot = (!record.from_pivot)
        .then(|| worker.translate_first_leg(system, &input, Request::default()))
        .flatten();
    let source = pivot.as_ref().map_or(&input, |pivot| &pivot.source);
    let target = system.text.target_reader().read(&record.target);
    let keys = Keys::for_learning(source, &system.text, &system.rules());
    let forms = keys.forms();
    let whole = || vec![[0..source.tokens.len(), 0..target.tokens.len()]];
    let sentences = |[source, target_span]: [Range<usize>; 2]| {
        let source = keys.of_tokens(source);
        let translation =
            target.tokens[target_span.clone()].iter().map(|it| it.text.as_str()).collect_vec();
        PairText { source: &forms[source.clone()], target: &translation }.is_learnable().then(
            || ReadSentences {
                source: forms[source.clone()].join(" "),
                target: translation.join(" "),
                source_tokens: source.map(|position| keys.tokens(position).start).collect(),
                target_start: target_span.start,
            },
        )
    };
    let spans = parallel_sentences(source, &target).unwrap_or_else(whole);
    ReadPair {
        tokens: target.joined(),
        sentences: spans.into_iter().filter_map(sentences).collect(),
        first_leg_links: pivot.as_ref().map(|pivot| pivot.links.clone()),
    }
}
