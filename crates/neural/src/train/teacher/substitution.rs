//! Aligned substitution (Fadaee et al. 2017): replaces both sides of a word link by those of
//! another, so that `ein Kakadu singt / a cockatoo sings` may become `ein Zeppelin singt / a
//! zeppelin sings`.
//!
//! Only *rare* links take part, which have a word of several subwords. The network then sees each
//! rare word in many contexts, and must read it in the source and not recall it from its sentence.

use std::collections::HashMap;
use std::iter::repeat_n;

use itertools::Itertools;
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::backend::SentencePair;
use crate::learner::{Example, WordLink};
use crate::shape::MAX_SUBWORDS;
use crate::train::data::DirectedCorpus;
use crate::vocabulary::SubwordId;

/// A link is drawn in proportion to the square root of its count, up to this. One that recurs is
/// more likely to be right.
const MAX_WEIGHT: usize = 3;

/// The subwords of a link's source and of its target.
type Entry<'a> = [&'a [SubwordId]; 2];

pub struct Substitution<'a> {
    /// For each id, whether it is the first subword of a word.
    starts_word: Vec<bool>,
    /// The rare links of each direction, by the tags of its two languages. Each is repeated by its
    /// weight.
    lexicons: HashMap<[SubwordId; 2], Vec<Entry<'a>>>,
}

/// An [`Example`] that owns its subwords and links.
pub struct OwnedExample {
    sides: [Vec<SubwordId>; 2],
    /// The tags of the source's language and of the target's.
    tags: [SubwordId; 2],
    links: Vec<WordLink>,
}

impl OwnedExample {
    pub fn as_example(&self) -> Example<'_> {
        let Self { sides: [source, target], tags: [source_tag, tag], links } = self;
        Example { pair: SentencePair { source, target, tag: *tag }, source_tag: *source_tag, links }
    }
}

fn entry<'a>(pair: SentencePair<'a>, link: &WordLink) -> Entry<'a> {
    let [source, target] = link.sides();
    [&pair.source[source], &pair.target[target]]
}

fn tags(example: &Example) -> [SubwordId; 2] {
    [example.source_tag, example.pair.tag]
}

impl<'a> Substitution<'a> {
    pub fn new(directions: &'a [DirectedCorpus], starts_word: Vec<bool>) -> Self {
        let mut substitution = Self { starts_word, lexicons: HashMap::new() };
        let examples = directions.iter().flat_map(DirectedCorpus::examples);
        let entries = examples.flat_map(|example| {
            example.links.iter().map(move |link| (tags(&example), entry(example.pair, link)))
        });
        let counts = entries.filter(|(_, entry)| substitution.is_rare(entry)).counts();
        for ((tags, entry), count) in counts.into_iter().sorted_unstable() {
            let weight = count.isqrt().min(MAX_WEIGHT);
            substitution.lexicons.entry(tags).or_default().extend(repeat_n(entry, weight));
        }
        substitution
    }

    fn is_rare(&self, entry: &Entry) -> bool {
        entry.iter().copied().flatten().any(|&id| !self.starts_word[id as usize])
    }

    /// `example`, with each rare link replaced with this `probability`, as long as its sentences
    /// stay within [`MAX_SUBWORDS`].
    pub fn apply(
        &self,
        example: &Example,
        probability: f64,
        random: &mut impl Rng,
    ) -> OwnedExample {
        let mut sides = [example.pair.source, example.pair.target].map(<[_]>::to_vec);
        let mut spans = example.links.iter().map(WordLink::sides).collect_vec();
        for (index, link) in example.links.iter().enumerate() {
            if !(self.is_rare(&entry(example.pair, link)) && random.random_bool(probability)) {
                continue;
            }
            let old = spans[index].clone();
            let new = self.lexicons[&tags(example)].choose(random).expect("it has this link");
            let fits =
                |side: usize| sides[side].len() - old[side].len() + new[side].len() <= MAX_SUBWORDS;
            if !(fits(0) && fits(1)) {
                continue;
            }
            for side in 0..2 {
                let (old, new) = (&old[side], new[side]);
                sides[side].splice(old.clone(), new.iter().copied());
                let moved = |at: usize| if at < old.end { at } else { at - old.len() + new.len() };
                for span in &mut spans {
                    span[side] = moved(span[side].start)..moved(span[side].end);
                }
            }
        }
        OwnedExample {
            sides,
            tags: tags(example),
            links: spans.into_iter().map(WordLink::new).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::vocabulary::Language;

    /// A corpus whose targets reverse their sources. The word n has the subword n, and then n - 1
    /// zeros in the source, and twice as many in the target.
    fn corpus(sentences: &[Vec<usize>], to: usize) -> DirectedCorpus {
        let (mut sides, mut links) = ([Vec::new(), Vec::new()], Vec::new());
        for words in sentences {
            let word =
                |n: usize, side: usize| [vec![n as SubwordId], vec![0; (n - 1) << side]].concat();
            let source = words.iter().flat_map(|&n| word(n, 0)).collect_vec();
            let target = words.iter().rev().flat_map(|&n| word(n, 1)).collect_vec();
            let (mut start, mut end) = (0, target.len());
            let link = |&n: &usize| {
                (start, end) = (start + n, end - (2 * n - 1));
                WordLink::new([start - n..start, end..end + 2 * n - 1])
            };
            links.push(words.iter().map(link).collect());
            sides[0].push(source);
            sides[1].push(target);
        }
        let [sources, targets] = sides;
        let pairs =
            DirectedCorpus::of_trainable_pairs((Language(0), sources), (Language(to), targets));
        DirectedCorpus { links, ..pairs }
    }

    #[test]
    fn a_substituted_pair_is_a_linked_translation_in_its_own_corpus_words_and_is_not_too_long() {
        let sentences = [vec![2, 1, 3, 2], vec![60, 1], vec![3, 3, 3, 3, 3, 1]];
        let directions = [corpus(&sentences, 1), corpus(&[vec![7, 8]], 2)];
        let substitution = Substitution::new(&directions, (0..61).map(|id| id > 0).collect());
        let (mut random, mut changed) = (Xoshiro256PlusPlus::seed_from_u64(1), 0);
        for (_, line) in (0..100).cartesian_product(0..sentences.len()) {
            let found = substitution.apply(&directions[0].example(line), 0.5, &mut random);
            let words =
                found.sides[0].iter().map(|&id| id as usize).filter(|&n| n > 0).collect_vec();
            let expected = corpus(std::slice::from_ref(&words), 1);
            assert_eq!(
                found.sides,
                [&expected.source, &expected.target].map(|it| it.ids[0].clone())
            );
            assert_eq!(found.links[..], expected.links[0][..]);
            for (new, old) in words.iter().zip_eq(&sentences[line]) {
                assert!(if *old == 1 { *new == 1 } else { [2, 3, 60].contains(new) });
            }
            changed += usize::from(words != sentences[line]);
        }
        assert!((100..280).contains(&changed), "{changed}");
    }
}
