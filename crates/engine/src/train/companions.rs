//! Mends the links of frequent words that move far in translation, above all negations.
//!
//! An aligner favours near positions, so it may link `nicht` to the `the` that stands in its place,
//! or `keinen` to `a` and leave `not` unlinked. The rules from such links drop the negation. Whole
//! sentences show the truth: those with `keinen` have `not`. A word's *companions* are the words
//! that it most surely brings into the other side of a pair.

use std::cmp::Reverse;

use hiero_align::{Alignment, Link};
use hiero_corpus::{Corpus, ParallelCorpus};
use itertools::Itertools;

/// The number of most frequent words of each language that are looked at.
const FREQUENT_WORDS: usize = 1024;
/// The fewest pairs that have a word with companions.
const MIN_PAIRS: u32 = 8;
/// The least [`Association::power`] of a companion.
const MIN_POWER: f32 = 0.5;
/// A companion has at least this share of the greatest power of its word.
const MIN_SHARE_OF_BEST: f32 = 0.8;
/// A word keeps its link to another's companion if it has this share of the other's power.
const MIN_RIVAL_SHARE: f32 = 0.9;

/// The frequent words of one side, by their rank in frequency.
struct FrequentWords<'a> {
    side: &'a Corpus,
    /// For each word of the vocabulary.
    ranks: Vec<Option<usize>>,
    /// For each rank, the number of sentences that have its word.
    sentences: Vec<u32>,
}

impl<'a> FrequentWords<'a> {
    fn new(side: &'a Corpus) -> Self {
        let mut counts = vec![0; side.vocabulary().len()];
        for sentence in side.sentences() {
            sentence.iter().sorted_unstable().dedup().for_each(|word| counts[word.index()] += 1);
        }
        let by_count = (0..counts.len()).sorted_by_key(|&word| Reverse(counts[word]));
        let (mut ranks, mut sentences) = (vec![None; counts.len()], Vec::new());
        for (rank, word) in by_count.take(FREQUENT_WORDS).enumerate() {
            ranks[word] = Some(rank);
            sentences.push(counts[word]);
        }
        Self { side, ranks, sentences }
    }

    /// The rank of each word of a line.
    fn ranks_in(&self, line: usize) -> Vec<Option<usize>> {
        self.side.sentence(line).iter().map(|word| self.ranks[word.index()]).collect()
    }
}

/// How the frequent words of one side, `from`, go with those of the other, `to`. In its links, the
/// source is the side `from`.
struct Association<'a> {
    from: &'a FrequentWords<'a>,
    to: &'a FrequentWords<'a>,
    /// The number of pairs that have both words, by their ranks in `from` and in `to`.
    together: Vec<Vec<u32>>,
    /// For each rank in `from`, its companions with their powers.
    companions: Vec<Vec<(usize, f32)>>,
}

impl<'a> Association<'a> {
    fn new(from: &'a FrequentWords, to: &'a FrequentWords) -> Self {
        let mut together = vec![vec![0; to.sentences.len()]; from.sentences.len()];
        let distinct = |ranks: Vec<Option<usize>>| ranks.into_iter().flatten().sorted().dedup();
        for line in 0..from.side.len() {
            let columns = distinct(to.ranks_in(line)).collect_vec();
            for row in distinct(from.ranks_in(line)) {
                columns.iter().for_each(|&column| together[row][column] += 1);
            }
        }
        let counted = Self { from, to, together, companions: Vec::new() };
        let companions =
            (0..from.sentences.len()).map(|word| counted.companions_of(word)).collect();
        Self { companions, ..counted }
    }

    /// The probability that `word` brings `other` into a pair that would not have had it anyway.
    /// This is Cheng's (1997) causal power.
    fn power(&self, word: usize, other: usize) -> f32 {
        let (both, with_word) = (self.together[word][other], self.from.sentences[word]);
        // One more pair with neither word keeps `otherwise` below 1.
        let without_word = self.from.side.len() as u32 - with_word + 1;
        let otherwise = (self.to.sentences[other] - both) as f32 / without_word as f32;
        (both as f32 / with_word.max(1) as f32 - otherwise) / (1.0 - otherwise)
    }

    fn companions_of(&self, word: usize) -> Vec<(usize, f32)> {
        // A word that is in most sentences has so few without it that its power is noise.
        let is_telling = |&count: &u32| 2 * (count as usize) < self.to.side.len();
        let others = self.to.sentences.iter().positions(is_telling);
        let powers = others.map(|other| (other, self.power(word, other)));
        let best = powers.clone().map(|(_, power)| power).fold(0.0, f32::max);
        let least = MIN_POWER.max(MIN_SHARE_OF_BEST * best);
        let is_frequent = self.from.sentences[word] >= MIN_PAIRS;
        powers.filter(|&(_, power)| is_frequent && power >= least).collect()
    }

    /// Links each word of `line` to any companion of its own that no word has a good claim to. The
    /// word keeps those of its other links that are good, and at most `reach` positions away.
    fn mend(&self, line: usize, links: &mut Vec<Link>, reach: u16) {
        let (from, to) = (self.from.ranks_in(line), self.to.ranks_in(line));
        let words = (0..u16::MAX).zip(&from).filter_map(|(source, &rank)| Some((source, rank?)));
        for (source, rank) in words {
            for &(companion, power) in &self.companions[rank] {
                let places = to.iter().positions(|&rank| rank == Some(companion));
                let places = places.map(|target| Link { source, target: target as u16 });
                // Nothing is known against the link of a rare word.
                let is_good = |link: &Link, least: f32| {
                    let ranks = from[usize::from(link.source)].zip(to[usize::from(link.target)]);
                    ranks.is_none_or(|(word, other)| self.power(word, other) >= least)
                };
                let is_free = |new: &Link| {
                    !links.iter().any(|link| {
                        link.target == new.target && is_good(link, MIN_RIVAL_SHARE * power)
                    })
                };
                if !places.clone().any(|link| links.contains(&link))
                    && let Some((new,)) = places.filter(is_free).collect_tuple()
                {
                    let stays = |link: &Link| {
                        link.target.abs_diff(new.target) <= reach && is_good(link, MIN_POWER / 2.0)
                    };
                    links.retain(|link| {
                        link.target != new.target && (link.source != source || stays(link))
                    });
                    links.push(new);
                    break;
                }
            }
        }
    }
}

/// `alignment` with the words of both sides linked to their companions.
pub(crate) fn link_companions(corpus: &ParallelCorpus, alignment: &Alignment) -> Alignment {
    let [source, target] = [corpus.source(), corpus.target()].map(FrequentWords::new);
    let (forward, reverse) =
        (Association::new(&source, &target), Association::new(&target, &source));
    let turn = |link: &mut Link| std::mem::swap(&mut link.source, &mut link.target);
    let mut mended = Alignment::default();
    for line in 0..corpus.len() {
        let mut links = alignment.links(line).to_vec();
        // A rule may have a gap between its source words, as in `kann [X] nicht → cannot [X]`, but
        // not between its target words.
        links.iter_mut().for_each(turn);
        if std::env::var("NOREV").is_err() {
            reverse.mend(line, &mut links, u16::MAX);
        }
        links.iter_mut().for_each(turn);
        forward.mend(line, &mut links, 1);
        links.sort_unstable();
        mended.push(links);
    }
    mended
}
