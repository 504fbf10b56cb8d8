//! One thread's means of translating: the caches and buffers that it reuses from line to line.

use std::ops::Range;

use hiero_corpus::segments;
use hiero_grammar::RuleSource;
use hiero_nbest::{Candidate, JoinedScore, SegmentCandidate, SegmentLists};
use hiero_tokenize::Constraints;
use itertools::{Either, Itertools};

use crate::chart::{Chart, ReorderingConstraints, Segment};
use crate::decoder::Decoder;
use crate::options::{DEFAULT_CAPACITY, OptionCache};
use crate::output::{KBest, PathReader, segment_list};
use crate::request::{Input, Request, Reranking};
use crate::search::{Search, SearchSpace};

/// Translates on one thread. A result never depends on the calls that came before, which may have
/// had another decoder or other rules. It is fastest when they had the same.
pub struct Worker {
    options: OptionCache,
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
        Self { options: OptionCache::with_capacity(capacity), chart, search, kbest }
    }

    /// The best distinct translations of `input`, the best first. There is always at least one.
    ///
    /// Each sentence is searched separately, and a long one is cut into segments. A translation of
    /// the whole line is put together only when the iterator yields it, so that the whole list need
    /// never be in memory. Its `part_ends` are the ends of the sentences. After `reranking`, the
    /// score of such a line is the sum of its segments' scores.
    pub fn translate<'d, R: RuleSource>(
        &mut self,
        decoder: &'d Decoder,
        rules: &R,
        input: Input,
        request: Request,
        reranking: Option<Reranking>,
    ) -> impl Iterator<Item = Candidate> + use<'d, R> {
        let request = Request { nbest: request.nbest.max(1), ..request };
        let by_sentence = sentence_segments(input);
        let mut translate =
            |segment| self.translate_segment(decoder, rules, input, segment, request, reranking);
        let list = match &by_sentence.concat()[..] {
            [] => vec![empty_translation(decoder)],
            [whole] if by_sentence.len() == 1 => translate(whole.clone()),
            segments => {
                let mut lists = SegmentLists::new(request.nbest);
                segments.iter().for_each(|segment| lists.push(translate(segment.clone())));
                let joined = lists.join(match reranking {
                    None => JoinedScore::Weighted(decoder.weights()),
                    Some(_) => JoinedScore::Summed,
                });
                return Either::Right(joined.update(move |candidate| {
                    let (mut segment_ends, mut end) = (candidate.part_ends.iter().copied(), 0);
                    let sentence_end = |segments: &Vec<_>| {
                        end = segment_ends.by_ref().take(segments.len()).last().unwrap_or(end);
                        end
                    };
                    candidate.part_ends = by_sentence.iter().map(sentence_end).collect();
                }));
            }
        };
        Either::Left(list.into_iter().map(Candidate::from))
    }

    fn translate_segment(
        &mut self,
        decoder: &Decoder,
        rules: &impl RuleSource,
        input: Input,
        span: Range<usize>,
        request: Request,
        reranking: Option<Reranking>,
    ) -> Vec<SegmentCandidate> {
        let Self { options, chart, search, kbest } = self;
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
        segment_list(&reader, &paths, span.start, reranking)
    }
}

/// For each sentence of `input`, the positions of its segments. No forced span is cut.
fn sentence_segments(Input { words, sentences, constraints }: Input) -> Vec<Vec<Range<usize>>> {
    let split = |sentence: &Range<usize>| {
        let may_cut = |offset: usize| {
            let forced = constraints.and_then(|all| all.forced_at(sentence.start + offset));
            forced.is_none_or(|forced| forced.span.start == sentence.start + offset)
        };
        let keys = words[sentence.clone()].iter().map(|word| word.key).collect_vec();
        let in_line =
            |segment: Range<usize>| sentence.start + segment.start..sentence.start + segment.end;
        segments(&keys, may_cut).into_iter().map(in_line).collect()
    };
    if sentences.is_empty() {
        vec![split(&(0..words.len()))]
    } else {
        sentences.iter().map(split).collect()
    }
}

fn empty_translation(decoder: &Decoder) -> SegmentCandidate {
    let mut features = vec![0.0; decoder.weights().values().len()];
    decoder.add_end_of_sentence(&decoder.initial_lm_states(), &mut features);
    let score = decoder.weights().score(&features);
    SegmentCandidate { text: String::new(), features, score, derivation: Vec::new() }
}
