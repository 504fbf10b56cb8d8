//! Another system's n-gram posteriors, which guide beam search (Stahlberg et al. 2017).
//!
//! A hypothesis is rewarded for each n-gram of subwords that the other system's N-best list has too.
//! So the search can follow that system through a rare word, leave it where the network is sure of
//! something better, and find translations that neither would find alone.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::vocabulary::{EOS, PAD, SubwordId};

/// The reward for an n-gram of each order that all candidates have, as a log probability.
const REWARDS: [f32; ORDER] = [0.36, 0.3, 0.3, 0.3];
const ORDER: usize = 4;
/// A reward goes by the posterior to this power. That an n-gram occurs at all says more than how
/// often it does, since the candidates of a list are much alike.
const POSTERIOR_EXPONENT: f32 = 0.4;

/// One occurrence of an n-gram in a sentence. Counting them apart clips the rewards as BLEU clips
/// its matches, so a hypothesis gains nothing by repeating itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Occurrence {
    /// The n-gram, filled up with [`PAD`].
    ids: [SubwordId; ORDER],
    /// How often the sentence has it before.
    earlier: usize,
}

impl Occurrence {
    fn new(ngram: &[SubwordId], earlier: usize) -> Self {
        Self { ids: std::array::from_fn(|at| *ngram.get(at).unwrap_or(&PAD)), earlier }
    }
}

/// The n-grams of `sentence`, whose first id marks its start and is no unigram.
fn ngrams(sentence: &[SubwordId], order: usize) -> impl Iterator<Item = &[SubwordId]> {
    sentence[usize::from(order == 1)..].windows(order)
}

/// The rewards for the translations of one sentence.
pub struct Guide {
    rewards: FxHashMap<Occurrence, f32>,
    /// The subwords that may get a reward, EOS among them.
    subwords: Vec<SubwordId>,
}

impl Guide {
    /// No subword gets a greater reward.
    pub(crate) const MAX_REWARD: f32 = REWARDS[0] + REWARDS[1] + REWARDS[2] + REWARDS[3];
    /// What [`Self::reward`] takes before the first subword.
    pub(crate) const START: SubwordId = EOS;

    /// The guide by a `list` of candidates, the best first. That of rank r has a posterior in
    /// proportion to 1/√r.
    pub fn new(list: &[Vec<SubwordId>]) -> Self {
        let weight = |index: usize| ((index + 1) as f32).sqrt().recip();
        let total: f32 = (0..list.len()).map(weight).sum();
        let mut posteriors = FxHashMap::<Occurrence, f32>::default();
        for (index, candidate) in list.iter().enumerate() {
            let sentence = [&[Self::START], &candidate[..], &[EOS]].concat();
            let all = (1..=ORDER).flat_map(|order| ngrams(&sentence, order));
            for (count, ngram) in all.sorted_unstable().dedup_with_count() {
                for earlier in 0..count {
                    *posteriors.entry(Occurrence::new(ngram, earlier)).or_default() +=
                        weight(index) / total;
                }
            }
        }
        let reward = |(occurrence, posterior): (Occurrence, f32)| {
            let order = occurrence.ids.iter().filter(|&&id| id != PAD).count();
            (occurrence, REWARDS[order - 1] * posterior.powf(POSTERIOR_EXPONENT))
        };
        Self {
            rewards: posteriors.into_iter().map(reward).collect(),
            subwords: list
                .iter()
                .flatten()
                .copied()
                .chain([EOS])
                .sorted_unstable()
                .dedup()
                .collect(),
        }
    }

    pub(crate) fn subwords(&self) -> &[SubwordId] {
        &self.subwords
    }

    /// The reward for the last subword of `prefix`, which begins with [`Self::START`].
    pub(crate) fn reward(&self, prefix: &[SubwordId]) -> f32 {
        let of_order = |order: usize| {
            let ngram = &prefix[prefix.len().checked_sub(order)?..];
            // Most n-grams are in no candidate, and need not be counted.
            self.rewards.get(&Occurrence::new(ngram, 0))?;
            let count = ngrams(prefix, order).filter(|other| *other == ngram).count();
            Some(self.rewards.get(&Occurrence::new(ngram, count - 1)).copied().unwrap_or(0.0))
        };
        (1..=ORDER).map_while(of_order).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subword_earns_the_clipped_posteriors_of_the_ngrams_that_it_ends() {
        let guide = Guide::new(&[vec![7, 8, 7], vec![9, 8]]);
        let first = 1.0 / (1.0 + 0.5f32.sqrt());
        let [first, second] = [first, 1.0 - first].map(|it| it.powf(POSTERIOR_EXPONENT));
        let [unigram, bigram, trigram, fourgram] = REWARDS;
        for (prefix, expected) in [
            (&[5][..], 0.0),
            (&[7], (unigram + bigram) * first),
            (&[8], unigram),
            (&[7, 8], unigram + (bigram + trigram) * first),
            (&[8, 8], 0.0),
            (&[7, 7], unigram * first),
            (&[7, 7, 7], 0.0),
            (&[9, 8, EOS], unigram + (bigram + trigram + fourgram) * second),
        ] {
            let found = guide.reward(&[&[Guide::START], prefix].concat());
            assert!((found - expected).abs() < 1e-6, "{prefix:?}: {found}");
        }
        assert_eq!(guide.subwords(), [EOS, 7, 8, 9]);
    }
}
