//! Groups of sentences by the length of their reference.
//!
//! The groups are about equally large, so that each one's BLEU is about equally reliable.

use hiero_metrics::{Document, Tokenization};
use itertools::Itertools;
use serde::Serialize;

const MAX_GROUPS: usize = 6;
/// The BLEU of fewer sentences is mostly noise.
const MIN_SENTENCES: usize = 10;

/// All the sentences with a length in some range.
#[derive(Debug, Serialize)]
pub(crate) struct LengthGroup {
    pub shortest: usize,
    pub longest: usize,
    pub sentences: usize,
    #[serde(skip)]
    pub lines: Vec<usize>,
}

/// The groups, shortest first.
pub(crate) fn length_groups(reference: &Document, tokenization: Tokenization) -> Vec<LengthGroup> {
    let length = |line| {
        let mut words = 0;
        tokenization.for_each_word(line, |_| words += 1);
        words
    };
    let sorted: Vec<(usize, usize)> = reference.iter().map(length).zip(0..).sorted().collect();
    let (mut groups, mut rest) = (Vec::new(), &sorted[..]);
    while !rest.is_empty() {
        let share = (rest.len() / (MAX_GROUPS - groups.len())).max(MIN_SENTENCES).min(rest.len());
        let end = rest.partition_point(|&(length, _)| length <= rest[share - 1].0);
        let group;
        (group, rest) =
            rest.split_at(if rest.len() - end < MIN_SENTENCES { rest.len() } else { end });
        groups.push(LengthGroup {
            shortest: group[0].0,
            longest: group[group.len() - 1].0,
            sentences: group.len(),
            lines: group.iter().map(|&(_, line)| line).collect(),
        });
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    fn groups(lengths: impl IntoIterator<Item = usize>) -> Vec<(usize, usize, usize)> {
        let lines = lengths.into_iter().map(|length| "a ".repeat(length)).collect();
        let groups = length_groups(&Document { lines, ..Document::default() }, Tokenization::None);
        groups.iter().map(|group| (group.shortest, group.longest, group.sentences)).collect()
    }

    #[test]
    fn groups_are_even_and_never_split_a_length() {
        let even = groups((0..120).map(|line| line % 12));
        assert_eq!(even, (0..6).map(|group| (2 * group, 2 * group + 1, 20)).collect_vec());
        assert_eq!(groups([5; 100]), [(5, 5, 100)]);
    }

    #[test]
    fn a_few_sentences_join_their_neighbours() {
        assert_eq!(groups([3]), [(3, 3, 1)]);
        assert_eq!(groups(0..25), [(0, 9, 10), (10, 24, 15)]);
    }
}
