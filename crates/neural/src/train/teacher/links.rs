//! Word-aligns encoded corpora.

use std::collections::BTreeSet;
use std::ops::Range;

use hiero_align::{AlignSettings, Link, align};
use hiero_corpus::{Corpus, ParallelCorpus};
use itertools::Itertools;

use crate::learner::WordLink;
use crate::train::data::{DirectedCorpus, Sentences};
use crate::vocabulary::{SubwordId, Vocabulary};

/// At most about this many pairs of a corpus are aligned, evenly spread, so that a short run on a
/// large corpus does not spend its time here. The others have no links.
const MAX_ALIGNED_PAIRS: usize = 250_000;

/// Finds the word links of `corpus`.
pub fn link_words(corpus: &mut DirectedCorpus, vocabulary: &Vocabulary, seed: u64) {
    let starts_word = vocabulary.word_starts();
    let count = corpus.pair_count();
    let lines = (0..count).step_by(count.div_ceil(MAX_ALIGNED_PAIRS));
    let as_words = |side: &Sentences| {
        let mut words = Corpus::new("");
        for ids in lines.clone().map(|line| &side.ids[line]) {
            let ranges = word_ranges(ids, &starts_word).into_iter();
            words.push(ranges.map(|range| ids[range].iter().join("+")));
        }
        words
    };
    // The aligner refuses a corpus in which every pair is too long for it.
    let Ok(words) = ParallelCorpus::new(as_words(&corpus.source), as_words(&corpus.target)) else {
        return;
    };
    let alignment = align(&words, &AlignSettings { seed, ..AlignSettings::default() }, &|_, _| {});
    corpus.links = vec![Box::default(); count];
    for (line, links) in lines.zip(alignment.lines()) {
        let words =
            [&corpus.source, &corpus.target].map(|side| word_ranges(&side.ids[line], &starts_word));
        let in_subwords = |spans: [Range<usize>; 2]| {
            let span = |side: usize| {
                words[side][spans[side].start].start..words[side][spans[side].end - 1].end
            };
            WordLink::new([0, 1].map(span))
        };
        corpus.links[line] = contiguous_components(links).map(in_subwords).collect();
    }
}

/// The positions of each word's subwords.
fn word_ranges(ids: &[SubwordId], starts_word: &[bool]) -> Vec<Range<usize>> {
    let starts = (0..ids.len()).filter(|&at| at == 0 || starts_word[ids[at] as usize]);
    starts.chain([ids.len()]).tuple_windows().map(|(start, end)| start..end).collect()
}

/// The connected components of `links` that have no gap on either side, as their source words and
/// their target words, in the order of the source. So `0-0 0-1 1-2 3-2` gives only `[0..1, 0..2]`.
fn contiguous_components(links: &[Link]) -> impl Iterator<Item = [Range<usize>; 2]> + use<> {
    let mut components = Vec::<[BTreeSet<u16>; 2]>::new();
    for link in links {
        let mut joined = [link.source, link.target].map(|word| BTreeSet::from([word]));
        let touches = |[sources, targets]: &mut [BTreeSet<u16>; 2]| {
            sources.contains(&link.source) || targets.contains(&link.target)
        };
        for component in components.extract_if(.., touches) {
            joined.iter_mut().zip(component).for_each(|(words, more)| words.extend(more));
        }
        components.push(joined);
    }
    let span = |words: &BTreeSet<u16>| {
        let span = usize::from(*words.first()?)..usize::from(*words.last()?) + 1;
        (span.len() == words.len()).then_some(span)
    };
    let spans =
        components.iter().filter_map(|[source, target]| Some([span(source)?, span(target)?]));
    spans.sorted_by_key(|[source, _]| source.start)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vocabulary::Language;

    #[test]
    fn links_that_share_a_word_are_joined_and_those_with_a_gap_are_left_out() {
        let links = [(0, 4), (0, 5), (1, 2), (2, 0), (3, 2), (4, 6), (5, 7), (5, 6)];
        let links = links.map(|(source, target)| Link { source, target });
        assert_eq!(
            contiguous_components(&links).collect_vec(),
            [[0..1, 4..6], [2..3, 0..1], [4..6, 6..8]]
        );
    }

    #[test]
    fn a_link_has_all_the_subwords_of_two_words_that_translate_each_other() {
        let words = [("eins", "one"), ("zwei", "two"), ("drei", "three"), ("vier", "four")];
        let pairs = words.iter().permutations(2).chain(words.iter().permutations(1)).collect_vec();
        let sources = pairs.iter().map(|pair| pair.iter().map(|it| it.0).join(" ")).collect_vec();
        let targets = pairs.iter().map(|pair| pair.iter().map(|it| it.1).join(" ")).collect_vec();
        let vocabulary = Vocabulary::learn(sources.iter().chain(&targets), 2, 20).unwrap();
        let side = |language, lines: &[String]| {
            (Language(language), lines.iter().map(|line| vocabulary.encode(line)).collect())
        };
        let mut corpus = DirectedCorpus::of_trainable_pairs(side(0, &sources), side(1, &targets));
        link_words(&mut corpus, &vocabulary, 1);
        assert!(corpus.source.ids[0].len() > 2);
        for (example, pair) in corpus.reversed().examples().zip(pairs) {
            let texts = example.links.iter().map(WordLink::sides).map(|[source, target]| {
                (
                    vocabulary.decode(&example.pair.target[target]),
                    vocabulary.decode(&example.pair.source[source]),
                )
            });
            let expected = pair.iter().map(|&&(de, en)| (de.to_owned(), en.to_owned()));
            assert_eq!(texts.collect_vec(), expected.collect_vec());
        }
    }
}
