//! Groups of sentences by the length of their reference.
//!
//! The groups are about equally large, so that each one's BLEU is about equally reliable.

use hiero_metrics::{Document, Tokenization};
use itertools::Itertools;
use serde::Serialize;

const MAX_GROUPS: usize = 6;
/// The BLEU of fewer sentences is mostly noise.
const MIN_SENTENCES: usize = 10;

/// The sentences whose references have from `shortest` to `longest` words.
#[derive(Debug, Serialize)]
pub(crate) struct LengthGroup {
    pub shortest: usize,
    pub longest: usize,
    pub sentences: usize,
    /// The index of each sentence in the test set.
    #[serde(skip)]
    pub lines: Vec<usize>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Sentence {
    length: usize,
    line: usize,
}

/// Groups the sentences by the number of words in `reference`, shortest first.
pub(crate) fn length_groups(reference: &Document, tokenization: Tokenization) -> Vec<LengthGroup> {
    let length = |line| {
        let mut words = 0;
        tokenization.for_each_word(line, |_| words += 1);
        words
    };
    let sorted: Vec<Sentence> = reference
        .iter()
        .enumerate()
        .map(|(line, text)| Sentence { length: length(text), line })
        .sorted()
        .collect();
    let (mut groups, mut rest) = (Vec::new(), &sorted[..]);
    while !rest.is_empty() {
        let size = (rest.len() / (MAX_GROUPS - groups.len())).max(MIN_SENTENCES).min(rest.len());
        // Sentences of equal length stay together, and too small a remainder joins this group.
        let end = rest.partition_point(|sentence| sentence.length <= rest[size - 1].length);
        let group;
        (group, rest) =
            rest.split_at(if rest.len() - end < MIN_SENTENCES { rest.len() } else { end });
        groups.push(LengthGroup {
            shortest: group[0].length,
            longest: group[group.len() - 1].length,
            sentences: group.len(),
            lines: group.iter().map(|sentence| sentence.line).collect(),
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
