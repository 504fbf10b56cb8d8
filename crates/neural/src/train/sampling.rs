//! Draws the training pairs, and groups them into batches.
//!
//! The sequence of batches depends only on the data and the seed, so a resumed run can skip ahead
//! and get the batches that an uninterrupted run would have had.

use std::ops::Range;

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::data::DirectedCorpus;
use crate::batching::batch_ranges;
use crate::learner::Example;
use crate::recipe::{Batching, Recipe};

/// The part of a [`Recipe`] that decides the batches.
#[derive(Clone, Copy)]
pub struct Sampling {
    temperature: f64,
    batch_tokens: usize,
    batching: Batching,
    seed: u64,
}

impl From<&Recipe> for Sampling {
    fn from(&Recipe { temperature, batch_tokens, batching, seed, .. }: &Recipe) -> Self {
        Self { temperature, batch_tokens, batching, seed }
    }
}

/// About how many steps of `recipe` see as much text as `directions` have.
pub fn steps_per_pass(directions: &[DirectedCorpus], recipe: &Recipe) -> f64 {
    let examples = directions.iter().flat_map(DirectedCorpus::examples);
    let tokens: usize = examples.map(|example| example.pair.batch_tokens()).sum();
    (tokens as f64 / recipe.batch_tokens as f64).max(1.0) / recipe.accumulate as f64
}

/// Cuts items of these `sizes` into consecutive batches of about equal totals, which are on average
/// within `budget`. So no step learns from a small remainder.
fn even_ranges(sizes: &[usize], budget: usize) -> Vec<Range<usize>> {
    let total: usize = sizes.iter().sum();
    let (count, mut before) = (total.div_ceil(budget), 0);
    let batch_of = |size: &usize| {
        before += size;
        (before - size) * count / total
    };
    let mut end = 0;
    let range = |(length, _)| {
        end += length;
        end - length..end
    };
    sizes.iter().map(batch_of).dedup_with_count().map(range).collect()
}

/// An endless sequence of batches.
///
/// Each of `directions` is a corpus in one direction. An epoch has as many pairs as all of them
/// together. A corpus's share of the epoch is proportional to its size to the power 1 /
/// `temperature`: at a temperature of 2, corpora of 900 and 100 pairs contribute 750 and 250.
pub fn batches(
    directions: &[DirectedCorpus],
    Sampling { temperature, batch_tokens, batching, seed }: Sampling,
) -> impl Iterator<Item = Vec<Example<'_>>> {
    let weights = directions
        .iter()
        .map(|direction| (direction.pair_count() as f64).powf(temperature.recip()))
        .collect_vec();
    let scale = directions.iter().map(DirectedCorpus::pair_count).sum::<usize>() as f64
        / weights.iter().sum::<f64>();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    // For each direction, the lines that must still be drawn before any is repeated.
    let mut unseen = vec![Vec::new(); directions.len()];
    let epoch = move || {
        let mut examples = Vec::new();
        for ((direction, weight), unseen) in directions.iter().zip(&weights).zip(&mut unseen) {
            for _ in 0..(weight * scale).round().max(1.0) as usize {
                if unseen.is_empty() {
                    unseen.extend(0..direction.pair_count());
                    unseen.shuffle(&mut random);
                }
                examples.extend(unseen.pop().map(|line| direction.example(line)));
            }
        }
        examples.shuffle(&mut random);
        let size = |example: &Example| example.pair.batch_tokens();
        let mut batches = match batching {
            Batching::Mixed => even_ranges(&examples.iter().map(size).collect_vec(), batch_tokens),
            Batching::Sorted => {
                examples.sort_by_key(|it| (it.pair.target.len(), it.pair.source.len()));
                batch_ranges(examples.iter().map(size), batch_tokens)
            }
        };
        batches.shuffle(&mut random);
        batches.into_iter().map(move |batch| examples[batch].to_vec())
    };
    std::iter::repeat_with(epoch).flatten()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vocabulary::{Language, SubwordId};

    /// A corpus of `pairs` distinct pairs, with one to seven subwords each.
    fn direction(pairs: usize, to: usize) -> DirectedCorpus {
        let ids = (0..pairs).map(|line| vec![line as SubwordId; 1 + line % 7]).collect_vec();
        DirectedCorpus::of_trainable_pairs((Language(0), ids.clone()), (Language(to), ids))
    }

    #[test]
    fn temperature_balances_the_corpora_and_batches_keep_to_their_budget() {
        let directions = [direction(900, 1), direction(100, 2)];
        for (temperature, draws_from_small) in [(1.0, 100), (2.0, 250)] {
            let mut epoch = Vec::new();
            let sampling =
                Sampling { temperature, batch_tokens: 64, batching: Batching::Sorted, seed: 1 };
            for batch in batches(&directions, sampling) {
                let longest =
                    batch.iter().map(|example| example.pair.target.len() + 1).max().unwrap();
                assert!(batch.len() * longest <= 64);
                epoch
                    .extend(batch.iter().map(|example| (example.pair.tag, example.pair.source[0])));
                if epoch.len() >= 1000 {
                    break;
                }
            }
            assert_eq!(
                epoch.iter().filter(|&&(tag, _)| tag == Language(2).tag()).count(),
                draws_from_small
            );
            // No pair is repeated until all pairs of its corpus have been drawn.
            assert_eq!(epoch.iter().unique().count(), 1000 - draws_from_small + 100);
        }
    }

    #[test]
    fn mixed_batches_have_all_lengths_and_about_equal_sizes_and_lose_no_pair() {
        // The 700 pairs have 3,500 subwords with their EOS, which are 18 batches of about 194.
        let directions = [direction(700, 1)];
        let sampling =
            Sampling { temperature: 1.0, batch_tokens: 200, batching: Batching::Mixed, seed: 1 };
        let epoch = batches(&directions, sampling).take(18).collect_vec();
        for batch in &epoch {
            let sizes = batch.iter().map(|example| example.pair.target.len() + 1).collect_vec();
            assert!(sizes.iter().sum::<usize>().abs_diff(194) <= 8);
            assert!(sizes.iter().unique().count() > 4);
        }
        assert_eq!(epoch.iter().flatten().map(|it| it.pair.source[0]).unique().count(), 700);
    }
}
