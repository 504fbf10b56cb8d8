//! The NIST score (Doddington 2002) as mteval-v13a computes it: five orders, each match weighted
//! by how little the words before it predict its last word in the test set's references.

use std::array;

use rustc_hash::FxHashMap;

use crate::trie::{NgramId, advance};
use crate::{Metric, Reading};

const ORDER: usize = 5;

/// The n-grams that end at some word, shortest first.
type Ngrams = [Option<NgramId>; ORDER];

struct Ngram {
    /// This without its last word.
    prefix: NgramId,
    order: u8,
    count: u64,
}

/// NIST, with the weights of one test set.
pub(crate) struct Nist {
    reading: Reading,
    unigrams: FxHashMap<Box<str>, NgramId>,
    /// From an n-gram and a unigram to the two together.
    extensions: FxHashMap<(NgramId, NgramId), NgramId>,
    /// The first is the empty one, which comes before every word.
    ngrams: Vec<Ngram>,
}

impl Nist {
    /// Learns the weights from all the `references` of all segments.
    pub fn new<'a>(reading: Reading, references: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut unigrams, mut extensions) = (FxHashMap::default(), FxHashMap::default());
        let mut ngrams = vec![Ngram { prefix: 0, order: 0, count: 0 }];
        for reference in references {
            let mut ending = Ngrams::default();
            reading.for_each_word(reference, |word| {
                let mut add = |prefix: NgramId| {
                    let order = ngrams[prefix as usize].order + 1;
                    ngrams.push(Ngram { prefix, order, count: 0 });
                    (ngrams.len() - 1) as NgramId
                };
                let word = *unigrams.entry(word.into()).or_insert_with(|| add(0));
                ending = advance(ending, Some(word), |prefix, word| {
                    Some(*extensions.entry((prefix, word)).or_insert_with(|| add(prefix)))
                });
                for ngram in ending.into_iter().flatten().chain([0]) {
                    ngrams[ngram as usize].count += 1;
                }
            });
        }
        // mteval takes the word `0` for no prefix at all, since both are false in Perl.
        if let Some(&zero) = unigrams.get("0") {
            ngrams
                .iter_mut()
                .filter(|ngram| ngram.prefix == zero)
                .for_each(|ngram| ngram.prefix = 0);
        }
        Self { reading, unigrams, extensions, ngrams }
    }

    /// The weighted n-grams of `segment`, sorted, and its length.
    fn known_ngrams(&self, segment: &str) -> (Vec<NgramId>, usize) {
        let (mut known, mut ending, mut length) = (Vec::new(), Ngrams::default(), 0);
        self.reading.for_each_word(segment, |word| {
            ending = advance(ending, self.unigrams.get(word).copied(), |prefix, word| {
                self.extensions.get(&(prefix, word)).copied()
            });
            known.extend(ending.into_iter().flatten());
            length += 1;
        });
        known.sort_unstable();
        (known, length)
    }
}

impl Metric for Nist {
    fn label(&self) -> &'static str {
        "NIST"
    }

    fn reading(&self) -> Reading {
        self.reading
    }

    fn signature(&self, reference_count: usize) -> String {
        let settings = format!("tok:{}|order:{ORDER}", self.reading.tokenization);
        self.reading.signature(reference_count, &settings)
    }

    /// For each order the bits of information matched, then for each the hypothesis's n-grams,
    /// then the mean length of the references.
    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64> {
        let (ours, length) = self.known_ngrams(hypothesis);
        let (theirs, lengths): (Vec<_>, Vec<_>) =
            references.iter().map(|reference| self.known_ngrams(reference)).unzip();
        let mut information = [0.0; ORDER];
        for equal in ours.chunk_by(NgramId::eq) {
            let occurrences = |ids: &Vec<NgramId>| {
                ids.partition_point(|&id| id <= equal[0]) - ids.partition_point(|&id| id < equal[0])
            };
            let matches = theirs.iter().map(occurrences).max().unwrap_or(0).min(equal.len());
            let ngram = &self.ngrams[equal[0] as usize];
            let odds = self.ngrams[ngram.prefix as usize].count as f64 / ngram.count as f64;
            information[usize::from(ngram.order) - 1] += matches as f64 * odds.log2();
        }
        let totals: [f64; ORDER] = array::from_fn(|n| length.saturating_sub(n) as f64);
        let mean_length = lengths.iter().sum::<usize>() as f64 / lengths.len().max(1) as f64;
        [&information[..], &totals, &[mean_length]].concat()
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        let (information, totals) = (&statistics[..ORDER], &statistics[ORDER..2 * ORDER]);
        let sum: f64 = information.iter().zip(totals).map(|(bits, n)| bits / n.max(1.0)).sum();
        let (length, reference_length) = (totals[0], statistics[2 * ORDER]);
        if length >= reference_length {
            return sum;
        }
        // The penalty is one half at two thirds of the references' length.
        sum * 0.5f64.powf((length / reference_length).log(1.5).powi(2))
    }
}
