//! Joins the N-best lists of a line's sentences, where each was translated as a line of its own.

use std::sync::Arc;

use hiero_io::words;
use itertools::Itertools;

use crate::candidate::Candidate;

/// The nth translation of the line takes the nth candidate of each sentence, or the last of a
/// shorter list. Each of `sentences` is the position at which it begins in the line, and its list.
/// Features and scores are summed, and duplicates dropped. There is at least one translation.
pub fn join_by_rank(sentences: &[(usize, &[Candidate])]) -> Vec<Candidate> {
    let nth = |rank: usize| {
        let (mut line, mut length) = (Candidate::default(), 0);
        for &(start, list) in sentences {
            let mut sentence = list[rank.min(list.len() - 1)].clone();
            line.features.resize(sentence.features.len(), 0.0);
            line.features.iter_mut().zip(&sentence.features).for_each(|(sum, value)| *sum += value);
            line.score += sentence.score;
            sentence
                .derivation
                .iter_mut()
                .for_each(|step| Arc::make_mut(step).shift(start, length));
            line.derivation.extend(sentence.derivation);
            line.links.extend(
                sentence.links.iter().map(|(source, target)| (start + source, length + target)),
            );
            line.text.extend((length > 0 && !sentence.text.is_empty()).then_some(' '));
            line.text.push_str(&sentence.text);
            length += words(&sentence.text).count();
            line.part_ends.push(length);
        }
        line
    };
    let longest = sentences.iter().map(|(_, list)| list.len()).fold(1, usize::max);
    (0..longest).map(nth).unique_by(|candidate| candidate.text.clone()).collect()
}
