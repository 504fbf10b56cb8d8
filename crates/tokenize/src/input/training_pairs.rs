//! Cuts a training pair into pairs of sentences, since a model translates one sentence at a time.

use std::ops::Range;

use crate::input::line::Line;

/// A sentence may be this many times as long as the pair's ratio of lengths predicts, plus
/// [`SLACK_TOKENS`].
const MAX_RATIO: f64 = 1.6;
const SLACK_TOKENS: f64 = 3.0;

/// The positions of each sentence of `source` and of its translation in `target`. It is `None`
/// unless both have equally many sentences, at least two, whose lengths agree.
pub fn parallel_sentences(source: &Line, target: &Line) -> Option<Vec<[Range<usize>; 2]>> {
    if source.sentences.len() < 2 || source.sentences.len() != target.sentences.len() {
        return None;
    }
    let ratio = target.tokens.len() as f64 / source.tokens.len() as f64;
    let pair = |(source, target): (&Range<usize>, &Range<usize>)| {
        let (expected, actual) = (source.len() as f64 * ratio, target.len() as f64);
        let agree = expected.max(actual) <= MAX_RATIO * expected.min(actual) + SLACK_TOKENS;
        agree.then(|| [source.clone(), target.clone()])
    };
    source.sentences.iter().zip(&target.sentences).map(pair).collect()
}
