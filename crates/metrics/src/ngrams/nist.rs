//! The NIST score (Doddington 2002) as mteval-v13a computes it, with n-grams up to order 5.
//!
//! Each match is weighted by the n-gram's information, log₂(count(w₁…wₙ₋₁) / count(w₁…wₙ)), where
//! the counts are taken over all references of the test set.

use std::array;

use rustc_hash::FxHashMap;

use super::trie::{NgramId, advance};
use crate::{Metric, Preprocessing};

const MAX_NGRAM_ORDER: usize = 5;
/// The id of the empty n-gram. It is the prefix of every unigram, and counts all reference words.
const EMPTY: NgramId = 0;

/// The ids of the reference n-grams that end at one word, shortest first.
type Ngrams = [Option<NgramId>; MAX_NGRAM_ORDER];

struct Ngram {
    /// This n-gram without its last word.
    prefix: NgramId,
    order: u8,
    /// How often it occurs in all references of the test set.
    count: u64,
}

/// The NIST metric, with the information weights of one test set.
pub(crate) struct Nist {
    preprocessing: Preprocessing,
    unigrams: FxHashMap<Box<str>, NgramId>,
    /// The edges of the trie: the ids of an n-gram and of the next word's unigram map to the id of
    /// the n-gram that is one longer.
    extensions: FxHashMap<(NgramId, NgramId), NgramId>,
    /// Every n-gram of the references, indexed by its id.
    ngrams: Vec<Ngram>,
}

impl Nist {
    /// Counts the n-grams of all the `references` of all segments.
    pub fn new<'a>(
        preprocessing: Preprocessing,
        references: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let (mut unigrams, mut extensions) = (FxHashMap::default(), FxHashMap::default());
        let mut ngrams = vec![Ngram { prefix: EMPTY, order: 0, count: 0 }];
        for reference in references {
            let mut current = Ngrams::default();
            preprocessing.for_each_word(reference, |word| {
                let mut add = |prefix: NgramId| {
                    let order = ngrams[prefix as usize].order + 1;
                    ngrams.push(Ngram { prefix, order, count: 0 });
                    (ngrams.len() - 1) as NgramId
                };
                let word = *unigrams.entry(word.into()).or_insert_with(|| add(EMPTY));
                current = advance(current, Some(word), |prefix, word| {
                    Some(*extensions.entry((prefix, word)).or_insert_with(|| add(prefix)))
                });
                for ngram in current.into_iter().flatten().chain([EMPTY]) {
                    ngrams[ngram as usize].count += 1;
                }
            });
        }
        // mteval treats a prefix that is the single word "0" as the empty prefix, because both are
        // false in Perl. This copies that bug, so that the scores agree.
        if let Some(&zero) = unigrams.get("0") {
            ngrams
                .iter_mut()
                .filter(|ngram| ngram.prefix == zero)
                .for_each(|ngram| ngram.prefix = EMPTY);
        }
        Self { preprocessing, unigrams, extensions, ngrams }
    }

    /// Returns the sorted ids of the n-grams of `segment` that occur in some reference of the test
    /// set, and the segment's length in words.
    fn known_ngrams(&self, segment: &str) -> (Vec<NgramId>, usize) {
        let (mut known, mut current, mut length) = (Vec::new(), Ngrams::default(), 0);
        self.preprocessing.for_each_word(segment, |word| {
            current = advance(current, self.unigrams.get(word).copied(), |prefix, word| {
                self.extensions.get(&(prefix, word)).copied()
            });
            known.extend(current.into_iter().flatten());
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

    fn preprocessing(&self) -> Preprocessing {
        self.preprocessing
    }

    fn signature(&self, reference_count: usize) -> String {
        let settings = format!("tok:{}|order:{MAX_NGRAM_ORDER}", self.preprocessing.tokenization);
        self.preprocessing.signature(reference_count, &settings)
    }

    /// The row holds the matched information of each order in bits, then the number of hypothesis
    /// n-grams of each order, and last the mean length of the references.
    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64> {
        let (hypothesis_ngrams, length) = self.known_ngrams(hypothesis);
        let (reference_ngrams, lengths): (Vec<_>, Vec<_>) =
            references.iter().map(|reference| self.known_ngrams(reference)).unzip();
        let mut information = [0.0; MAX_NGRAM_ORDER];
        for repeats in hypothesis_ngrams.chunk_by(NgramId::eq) {
            let count_in_reference = |ids: &Vec<NgramId>| {
                ids.partition_point(|&id| id <= repeats[0])
                    - ids.partition_point(|&id| id < repeats[0])
            };
            let matches = reference_ngrams
                .iter()
                .map(count_in_reference)
                .max()
                .unwrap_or(0)
                .min(repeats.len());
            let ngram = &self.ngrams[repeats[0] as usize];
            let inverse_probability =
                self.ngrams[ngram.prefix as usize].count as f64 / ngram.count as f64;
            information[usize::from(ngram.order) - 1] +=
                matches as f64 * inverse_probability.log2();
        }
        let totals: [f64; MAX_NGRAM_ORDER] = array::from_fn(|n| length.saturating_sub(n) as f64);
        let mean_length = lengths.iter().sum::<usize>() as f64 / lengths.len().max(1) as f64;
        [&information[..], &totals, &[mean_length]].concat()
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        let (information, totals) =
            (&statistics[..MAX_NGRAM_ORDER], &statistics[MAX_NGRAM_ORDER..2 * MAX_NGRAM_ORDER]);
        let sum: f64 = information.iter().zip(totals).map(|(bits, n)| bits / n.max(1.0)).sum();
        let (length, reference_length) = (totals[0], statistics[2 * MAX_NGRAM_ORDER]);
        if length >= reference_length {
            return sum;
        }
        // The brevity penalty is 0.5 when the hypothesis has two thirds of the references' length.
        sum * 0.5f64.powf((length / reference_length).log(1.5).powi(2))
    }
}
