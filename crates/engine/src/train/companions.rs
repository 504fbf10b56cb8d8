//! Mends the links of frequent words that move far in translation, above all negations.
//!
//! An aligner favours near positions, so it may link `nicht` to the `the` that stands in its place,
//! or `keinen` to `a` and leave `not` unlinked. The rules from such links drop the negation. Whole
//! sentences show the truth: those with `keinen` have `not`. A source word's *companion* is the
//! target word that it most surely brings into a pair.
//!
//! Words are named here by their ranks in frequency.

use std::cmp::Reverse;

use hiero_align::{Alignment, Link};
use hiero_corpus::{Corpus, ParallelCorpus, WordId};
use hiero_tokenize::casing::folded;
use hiero_tokenize::unmarked;
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// The number of most frequent words of each language that are looked at.
const FREQUENT_WORDS: usize = 1024;
/// The fewest pairs that have a word with a companion.
const MIN_PAIRS: u32 = 8;
/// The least [`power`] of a word over its companion.
const MIN_POWER: f32 = 0.5;
/// A companion has a link in this share of the pairs that have it. An article often has none.
const MIN_LINKED_SHARE: f32 = 0.75;
/// A link is *usual* if its words are linked in this share of the pairs that have the rarer one.
const USUAL_SHARE: f32 = 0.1;

/// The probability that a cause brings about an effect that would not have come anyway, from the
/// numbers of pairs that have each, both, and of all pairs. This is Cheng's (1997) causal power.
fn power(cause: u32, effect: u32, both: u32, pairs: u32) -> f32 {
    // One more pair with neither keeps this below 1.
    let otherwise = (effect - both) as f32 / (pairs - cause + 1) as f32;
    (both as f32 / cause.max(1) as f32 - otherwise) / (1.0 - otherwise)
}

/// The frequent words of one side, in any case.
struct FrequentWords<'a> {
    side: &'a Corpus,
    /// For each word of the vocabulary.
    ranks: Vec<Option<usize>>,
    /// For each rank, the number of sentences that have its word.
    sentences: Vec<u32>,
}

impl<'a> FrequentWords<'a> {
    fn new(side: &'a Corpus) -> Self {
        let forms = side.vocabulary().iter().map(|word| folded(unmarked(word))).collect_vec();
        let form = |word: &WordId| forms[word.index()].as_str();
        let counts = side
            .sentences()
            .flat_map(|words| words.iter().map(form).sorted_unstable().dedup())
            .counts();
        let frequent = counts
            .into_iter()
            .k_smallest_by_key(FREQUENT_WORDS, |&(form, count)| (Reverse(count), form));
        let (words, sentences): (Vec<_>, Vec<_>) =
            frequent.map(|(form, count)| (form, count as u32)).unzip();
        let ranks: FxHashMap<_, _> = words.into_iter().zip(0..).collect();
        Self {
            side,
            ranks: forms.iter().map(|form| ranks.get(form.as_str()).copied()).collect(),
            sentences,
        }
    }

    /// The rank of each word of a line.
    fn in_line(&self, line: usize) -> Vec<Option<usize>> {
        self.side.sentence(line).iter().map(|word| self.ranks[word.index()]).collect()
    }
}

/// The number of pairs that have two words, and of the links between them.
#[derive(Clone, Copy, Default)]
struct PairCounts {
    together: u32,
    linked: u32,
}

/// The companions of a corpus's frequent source words.
pub(crate) struct Companions<'a> {
    source: FrequentWords<'a>,
    target: FrequentWords<'a>,
    /// By source word, and then by target word.
    counts: Vec<Vec<PairCounts>>,
    by_source: Vec<Option<usize>>,
}

impl<'a> Companions<'a> {
    /// `trusted` is the best alignment of `corpus`, which shows what links are usual.
    pub fn new(corpus: &'a ParallelCorpus, trusted: &Alignment) -> Self {
        let [source, target] = [corpus.source(), corpus.target()].map(FrequentWords::new);
        let mut counts =
            vec![vec![PairCounts::default(); target.sentences.len()]; source.sentences.len()];
        // For each target word, the number of pairs in which it has a link.
        let mut linked = vec![0; target.sentences.len()];
        let distinct = |words: &[Option<usize>]| {
            words.iter().flatten().copied().sorted().dedup().collect_vec()
        };
        for line in 0..corpus.len() {
            let (left, right) = (source.in_line(line), target.in_line(line));
            for (row, column) in distinct(&left).into_iter().cartesian_product(distinct(&right)) {
                counts[row][column].together += 1;
            }
            let links = trusted.links(line).iter();
            let ends =
                links.map(|link| (left[usize::from(link.source)], right[usize::from(link.target)]));
            ends.clone()
                .filter_map(|(row, column)| row.zip(column))
                .for_each(|(row, column)| counts[row][column].linked += 1);
            ends.filter_map(|(_, column)| column)
                .sorted()
                .dedup()
                .for_each(|column| linked[column] += 1);
        }
        let counted = Self { source, target, counts, by_source: Vec::new() };
        let is_linked = |&word: &usize| {
            linked[word] as f32 >= MIN_LINKED_SHARE * counted.target.sentences[word] as f32
        };
        let companion = |word| counted.most_brought(word).filter(is_linked);
        Self { by_source: (0..counted.counts.len()).map(companion).collect(), ..counted }
    }

    /// The target word over which `source` has the most power, if it has enough.
    fn most_brought(&self, source: usize) -> Option<usize> {
        let (with_source, pairs) = (self.source.sentences[source], self.source.side.len() as u32);
        let power = |target: usize| {
            power(
                with_source,
                self.target.sentences[target],
                self.counts[source][target].together,
                pairs,
            )
        };
        // A word that is in most sentences has so few without it that a power over it is noise.
        let targets = self.target.sentences.iter().positions(|&count| 2 * count < pairs);
        let best = targets.max_by(|&a, &b| power(a).total_cmp(&power(b)));
        best.filter(|&target| with_source >= MIN_PAIRS && power(target) >= MIN_POWER)
    }

    /// `alignment`, with each word linked to its companion where that has no usual link.
    pub fn mend(&self, alignment: &Alignment) -> Alignment {
        let mut mended = Alignment::default();
        for line in 0..self.source.side.len() {
            mended.push(self.mend_line(line, alignment.links(line).to_vec()));
        }
        mended
    }

    fn mend_line(&self, line: usize, mut links: Vec<Link>) -> Vec<Link> {
        let (left, right) = (self.source.in_line(line), self.target.in_line(line));
        // Nothing is known against the link of a rare word.
        let is_usual = |link: &Link| {
            let words = left[usize::from(link.source)].zip(right[usize::from(link.target)]);
            words.is_none_or(|(source, target)| {
                let rarer = self.source.sentences[source].min(self.target.sentences[target]);
                self.counts[source][target].linked as f32 >= USUAL_SHARE * rarer as f32
            })
        };
        for (source, word) in (0..u16::MAX).zip(&left) {
            let Some(companion) = word.and_then(|word| self.by_source[word]) else { continue };
            let places = right.iter().positions(|&word| word == Some(companion));
            let places = places.map(|place| Link { source, target: place as u16 });
            let is_free =
                |new: &Link| !links.iter().any(|link| link.target == new.target && is_usual(link));
            if !places.clone().any(|link| links.contains(&link))
                && let Some((new,)) = places.filter(is_free).collect_tuple()
            {
                // A word with links far apart would be in no rule of its own.
                let stays = |link: &Link| link.target.abs_diff(new.target) == 1 && is_usual(link);
                links.retain(|link| {
                    link.target != new.target && (link.source != source || stays(link))
                });
                links.push(new);
            }
        }
        links.sort_unstable();
        links
    }
}
