//! One thread's means of translating: the caches and buffers that it reuses from line to line.

use std::ops::Range;

use hiero_corpus::segments;
use hiero_grammar::RuleSource;
use hiero_nbest::{Candidate, JoinedScore, SegmentLists};
use hiero_tokenize::Constraints;
use itertools::Itertools;

use crate::chart::{Chart, ReorderingConstraints, Segment};
use crate::decoder::Decoder;
use crate::options::{DEFAULT_CAPACITY, OptionCache};
use crate::output::{KBest, PathReader, segment_list, with_given_first};
use crate::request::{GivenTranslation, Input, Request, Reranking};
use crate::search::{Search, SearchSpace};

/// Translates on one thread. A result never depends on the calls that came before, which may have
/// had another decoder or other rules. It is fastest when they had the same.
pub struct Worker {
    options: OptionCache,
    /// For a decoder that learned text adapts. That text applies to some sentences and not to others,
    /// so one cache would be emptied every few lines.
    adapted_options: OptionCache,
    chart: Chart,
    search: Search,
    kbest: KBest,
}

impl Default for Worker {
    fn default() -> Self {
        Self::with_cache_capacity(DEFAULT_CAPACITY)
    }
}

impl Worker {
    /// A worker whose cache of translation options (scored rules) is emptied between sentences once
    /// it holds more than `capacity` of them.
    pub fn with_cache_capacity(capacity: usize) -> Self {
        let (chart, search, kbest) = Default::default();
        let [options, adapted_options] = [capacity; 2].map(OptionCache::with_capacity);
        Self { options, adapted_options, chart, search, kbest }
    }

    /// The best distinct translations of `input`, the best first. There is always at least one.
    ///
    /// Each sentence is searched separately, and a long one is cut into segments. A translation of
    /// the whole line is put together only when the iterator yields it, so that the whole list need
    /// never be in memory. Its `part_ends` are the ends of the sentences. After `reranking`, the
    /// score of such a line is the sum of its segments' scores.
    pub fn translate(
        &mut self,
        decoder: &Decoder,
        rules: &impl RuleSource,
        input: Input,
        request: Request,
        reranking: Option<Reranking>,
    ) -> Box<dyn Iterator<Item = Candidate>> {
        let request = Request { nbest: request.nbest.max(1), ..request };
        let by_sentence = sentence_segments(input);
        let mut translate = |segment: &LineSegment| {
            let LineSegment { span, given, is_searchable } = segment.clone();
            let mut search =
                || self.translate_segment(decoder, rules, input, span.clone(), request, reranking);
            let Some(given) = given else { return search() };
            let others = if is_searchable && request.nbest > 1 { search() } else { Vec::new() };
            with_given_first(decoder, given, (input.words, span), others, request)
        };
        let segment_counts = by_sentence.iter().map(Vec::len).collect_vec();
        let list = match &by_sentence.concat()[..] {
            [] => vec![empty_translation(decoder)],
            [whole] if by_sentence.len() == 1 => translate(whole),
            segments => {
                let mut lists = SegmentLists::new(request.nbest);
                segments.iter().for_each(|segment| lists.push(translate(segment)));
                let has_given = segments.iter().any(|segment| segment.given.is_some());
                let joined = lists.join(match reranking.is_some() || has_given {
                    false => JoinedScore::Weighted(decoder.weights().clone()),
                    true => JoinedScore::Summed,
                });
                return Box::new(joined.update(move |candidate| {
                    let (mut segment_ends, mut end) = (candidate.part_ends.iter().copied(), 0);
                    let sentence_end = |&count: &usize| {
                        end = segment_ends.by_ref().take(count).last().unwrap_or(end);
                        end
                    };
                    candidate.part_ends = segment_counts.iter().map(sentence_end).collect();
                }));
            }
        };
        Box::new(list.into_iter())
    }

    fn translate_segment(
        &mut self,
        decoder: &Decoder,
        rules: &impl RuleSource,
        input: Input,
        span: Range<usize>,
        request: Request,
        reranking: Option<Reranking>,
    ) -> Vec<Candidate> {
        let Self { options, adapted_options, chart, search, kbest } = self;
        let options = if decoder.cache.is_some() { adapted_options } else { options };
        // A segment has at most 120 words.
        let (words, length) = (&input.words[span.clone()], span.len() as u8);
        let constraints =
            input.constraints.map_or_else(Constraints::default, |all| all.within(&span));
        let segment =
            Segment { words, constraints: &constraints, drop_unknown: request.drop_unknown };
        options.begin_sentence(decoder, rules);
        chart.constraints = ReorderingConstraints::new(&constraints);
        chart.matches.fill(decoder, rules, options, segment);
        chart.future_costs.fill(decoder, &chart.matches, length);
        search.run(&mut SearchSpace { decoder, chart, options }, length);

        let matches = &chart.matches;
        let reader = PathReader { decoder, rules, options, matches, search, segment, request };
        let count = request.nbest.max(reranking.map_or(0, |reranking| reranking.head));
        let paths = kbest.paths(&search.lattice, count, |arc, ids| reader.push_word_ids(arc, ids));
        segment_list(&reader, paths, span.start, reranking)
    }
}

/// A part of a line that is translated alone.
#[derive(Clone)]
struct LineSegment<'a> {
    span: Range<usize>,
    /// If it is a whole sentence, any translation that was given for that.
    given: Option<&'a GivenTranslation>,
    /// Whether it is short enough for the search. One with a given translation may not be.
    is_searchable: bool,
}

/// The segments of each sentence of `input`. No forced span is cut.
fn sentence_segments(input: Input) -> Vec<Vec<LineSegment>> {
    let Input { words, sentences, constraints, given } = input;
    let split = |(index, sentence): (usize, &Range<usize>)| {
        let may_cut = |offset: usize| {
            let forced = constraints.and_then(|all| all.forced_at(sentence.start + offset));
            forced.is_none_or(|forced| forced.span.start == sentence.start + offset)
        };
        let keys = words[sentence.clone()].iter().map(|word| word.key).collect_vec();
        let spans = segments(&keys, may_cut);
        if let Some(given) = given.get(index).and_then(Option::as_ref) {
            let is_searchable = spans.len() == 1;
            return vec![LineSegment { span: sentence.clone(), given: Some(given), is_searchable }];
        }
        let in_line = |span: Range<usize>| LineSegment {
            span: sentence.start + span.start..sentence.start + span.end,
            given: None,
            is_searchable: true,
        };
        spans.into_iter().map(in_line).collect()
    };
    if sentences.is_empty() {
        vec![split((0, &(0..words.len())))]
    } else {
        sentences.iter().enumerate().map(split).collect()
    }
}

fn empty_translation(decoder: &Decoder) -> Candidate {
    let features = decoder.features_of_whole(std::iter::empty());
    let score = decoder.weights().score(&features);
    Candidate { features, score, ..Candidate::default() }
}
