//! One thread's means of translating: the caches and buffers that it reuses from line to line.

use std::ops::Range;

use hiero_corpus::segments;
use hiero_grammar::RuleSource;
use hiero_nbest::{Candidate, JoinedScore, SegmentCandidate, SegmentLists};
use itertools::{Either, Itertools};

use crate::chart::Chart;
use crate::decoder::Decoder;
use crate::options::{DEFAULT_CAPACITY, OptionCache};
use crate::output::{KBest, PathReader, segment_list};
use crate::request::{Request, Reranking, SourceWord};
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

    /// The best distinct translations of `words`, the best first. There is always at least one.
    ///
    /// A long line is cut into segments, such as its sentences, which are searched separately. A
    /// translation of the whole line is put together only when the iterator yields it, so that the
    /// whole list need never be in memory. After `reranking`, the score of such a line is the sum
    /// of its segments' scores.
    pub fn translate<'d, R: RuleSource>(
        &mut self,
        decoder: &'d Decoder,
        rules: &R,
        words: &[SourceWord],
        request: Request,
        reranking: Option<Reranking>,
    ) -> impl Iterator<Item = Candidate> + use<'d, R> {
        let request = Request { nbest: request.nbest.max(1), ..request };
        let mut translate =
            |segment| self.translate_segment(decoder, rules, words, segment, request, reranking);
        let list = match &segments(&words.iter().map(|word| word.key).collect_vec())[..] {
            [] => vec![empty_translation(decoder)],
            [whole] => translate(whole.clone()),
            segments => {
                let mut lists = SegmentLists::new(request.nbest);
                segments.iter().for_each(|segment| lists.push(translate(segment.clone())));
                return Either::Right(lists.join(match reranking {
                    None => JoinedScore::Weighted(decoder.weights()),
                    Some(_) => JoinedScore::Summed,
                }));
            }
        };
        Either::Left(list.into_iter().map(Candidate::from))
    }

    fn translate_segment(
        &mut self,
        decoder: &Decoder,
        rules: &impl RuleSource,
        line: &[SourceWord],
        segment: Range<usize>,
        request: Request,
        reranking: Option<Reranking>,
    ) -> Vec<SegmentCandidate> {
        let Self { options, chart, search, kbest } = self;
        // A segment has at most 120 words.
        let (source, length) = (&line[segment.clone()], segment.len() as u8);
        options.begin_sentence(decoder, rules);
        chart.matches.fill(decoder, rules, options, source, request.drop_unknown);
        chart.future_costs.fill(decoder, &chart.matches, length);
        search.run(&mut SearchSpace { decoder, chart, options }, length);

        let matches = &chart.matches;
        let reader = PathReader { decoder, rules, options, matches, search, source, request };
        let count = request.nbest.max(reranking.map_or(0, |reranking| reranking.head));
        let paths = kbest.paths(&search.lattice, count, |arc, ids| reader.push_word_ids(arc, ids));
        segment_list(&reader, &paths, segment.start, reranking)
    }
}

fn empty_translation(decoder: &Decoder) -> SegmentCandidate {
    let mut features = vec![0.0; decoder.weights().values().len()];
    decoder.add_end_of_sentence(&decoder.initial_lm_states(), &mut features);
    let score = decoder.weights().score(&features);
    SegmentCandidate { text: String::new(), features, score, derivation: Vec::new() }
}
