//! Interpolated modified Kneser-Ney smoothing (Chen and Goodman 1998), as KenLM's `lmplz` does it
//! (Heafield et al. 2013).
//!
//! Unigrams are interpolated with the uniform distribution over all words but `<s>`. The unknown
//! word gets only its part of that uniform mass. A pruned n-gram gives its whole count to the
//! backoff weight of its context.
//!
//! The *context* of the n-gram "a b c" is "a b", and its *suffix* is "b c". It is an *extension* of
//! its context. A [`Column`] is an array that may lie on disk, and is processed in *blocks* of
//! consecutive items. A [`Partition`] is a range of contexts (`groups`) with the range of their
//! extensions (`items`).

use std::f32::consts::LOG10_E;

use hiero_io::Result;
use hiero_io::scratch::Column;
use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::count::NgramCounts;
use super::prune::{Pruning, UnprunedOrder};
use crate::LmWord;
use crate::blocks::{Blocks, Partition, group_ranges};
use crate::ngram::{LOG_ZERO, NgramTable};

/// The discounts of one order, for an adjusted count of 0, 1, 2, and 3 or more.
struct Discounts([f64; 4]);

impl Discounts {
    const FALLBACK: Self = Self([0.0, 0.5, 1.0, 1.5]);

    /// Applies Chen and Goodman's equation 26. `counts_of_counts[k]` is the number of n-grams whose
    /// [adjusted count](adjusted_counts) is k. Returns `None` unless every discount is positive,
    /// since a context could otherwise have no mass to back off with.
    fn estimate(counts_of_counts: [u64; 6]) -> Option<Self> {
        if counts_of_counts[1..=3].contains(&0) {
            return None;
        }
        let n = counts_of_counts.map(|n| n as f64);
        let y = n[1] / (n[1] + 2.0 * n[2]);
        let [one, two, more] = [1, 2, 3].map(|k| k as f64 - (k + 1) as f64 * y * n[k + 1] / n[k]);
        // The margin rejects a zero that rounding has made slightly positive.
        (two.min(more) > 1e-9).then_some(Self([0.0, one, two, more]))
    }

    fn of(&self, count: u32) -> f64 {
        self.0[count.min(3) as usize]
    }
}

/// The result of smoothing and pruning.
pub(super) struct Smoothed {
    pub orders: Vec<NgramTable>,
    /// The orders, counted from 1, that use [`Discounts::FALLBACK`].
    pub fallback_orders: Vec<usize>,
}

/// Turns the raw counts of every order into probabilities and backoff weights, and prunes them.
pub(super) fn smooth(
    counted: Vec<NgramCounts>,
    pruning: &Pruning,
    blocks: &Blocks,
) -> Result<Smoothed> {
    // The 1 is `<s>`, which is never predicted.
    let uniform = 1.0 / (counted[0].words.len() - 1) as f32;
    // These are the probabilities of the order below, and not their logs. Order 0 is the uniform
    // distribution.
    let mut lower_probabilities = blocks.scratch.column(vec![uniform])?;
    let (mut orders, mut fallback_orders) = (Vec::new(), Vec::new());
    let mut counted = counted.into_iter().enumerate().peekable();
    while let Some((index, NgramCounts { extension_counts, suffixes, words, counts })) =
        counted.next()
    {
        let adjusted = counted
            .peek()
            .map(|(_, higher_order)| adjusted_counts(&counts, higher_order, blocks))
            .transpose()?;
        let adjusted = adjusted.as_ref().unwrap_or(&counts);
        let discounts = Discounts::estimate(count_counts(adjusted, blocks)?).unwrap_or_else(|| {
            fallback_orders.push(index + 1);
            Discounts::FALLBACK
        });
        let (suffix_probabilities, keeps) =
            (blocks.gather(&lower_probabilities, &suffixes)?, pruning.keeps(index));
        let smooth_partition = |partition: Partition| {
            let adjusted = adjusted.read(partition.items.clone())?;
            let subtracted = izip!(&*adjusted, &*counts.read(partition.items.clone())?)
                .map(|(&count, &raw)| if keeps(raw) { discounts.of(count) } else { count.into() })
                .collect_vec();
            let mut linear = suffix_probabilities.read(partition.items)?.into_owned();
            let backoffs = group_ranges(&extension_counts.read(partition.groups)?)
                .map(|group| {
                    interpolate(
                        &mut linear[group.clone()],
                        &adjusted[group.clone()],
                        &subtracted[group],
                    )
                })
                .collect();
            let mut logs =
                linear.iter().map(|&probability| log10(probability).min(0.0)).collect_vec();
            if index == 0 {
                logs[LmWord::BEGIN.index()] = LOG_ZERO;
            }
            let [linear, logs, backoffs] =
                [linear, logs, backoffs].map(|items| blocks.scratch.keep(items));
            Ok((linear?, (logs?, backoffs?)))
        };
        let (linear, (logs, backoffs)): (Vec<_>, (Vec<_>, Vec<_>)) = blocks
            .partitions(&extension_counts)?
            .into_par_iter()
            .map(smooth_partition)
            .collect::<Result<_>>()?;
        lower_probabilities = linear.into();
        let (probabilities, backoffs) = (logs.into(), backoffs.into());
        let table = NgramTable {
            extension_counts,
            context_backoffs: backoffs,
            suffixes,
            words,
            probabilities,
        };
        orders.push(UnprunedOrder { table, counts });
    }
    drop(lower_probabilities);
    Ok(Smoothed { orders: pruning.apply(orders, blocks)?, fallback_orders })
}

/// Returns each n-gram's adjusted count: the number of distinct words that precede it. An n-gram
/// that starts with `<s>` has no such word, and keeps its raw count.
fn adjusted_counts(
    counts: &Column<u32>,
    higher_order: &NgramCounts,
    blocks: &Blocks,
) -> Result<Column<u32>> {
    let left_extensions = blocks.count_occurrences(&higher_order.suffixes, counts.len())?;
    blocks.zip_filter_map(counts, &left_extensions, |count, distinct| {
        Some(if distinct > 0 { distinct } else { count })
    })
}

/// Returns how many of `counts` are 0, 1, 2, 3, 4, and 5 or more.
fn count_counts(counts: &Column<u32>, blocks: &Blocks) -> Result<[u64; 6]> {
    let of_block = |range| {
        let mut counts_of_counts = [0; 6];
        counts.read(range)?.iter().for_each(|&count| counts_of_counts[count.min(5) as usize] += 1);
        Ok(counts_of_counts)
    };
    let sum = |a: [u64; 6], b: [u64; 6]| Ok(std::array::from_fn(|count| a[count] + b[count]));
    blocks.ranges(counts.len()).into_par_iter().map(of_block).try_reduce(|| [0; 6], sum)
}

/// Interpolates the extensions of one context, and returns the context's log10 backoff weight.
///
/// On entry `probabilities` holds those of the extensions' suffixes, and on return their own.
/// `counts` are their adjusted counts, and `subtracted` is the amount taken from each: its
/// discount, or all of it if the n-gram is pruned.
fn interpolate(probabilities: &mut [f32], counts: &[u32], subtracted: &[f64]) -> f32 {
    if counts.is_empty() {
        return 0.0;
    }
    let normalizer = 1.0 / counts.iter().copied().map(f64::from).sum::<f64>();
    let backoff_mass: f64 = subtracted.iter().sum();
    for (probability, &count, subtracted) in izip!(probabilities, counts, subtracted) {
        let mass = f64::from(count) - subtracted + backoff_mass * f64::from(*probability);
        *probability = (mass * normalizer) as f32;
    }
    log10((backoff_mass * normalizer) as f32)
}

/// Computes log10 through `ln`, which is faster, and maps 0 to [`LOG_ZERO`].
fn log10(value: f32) -> f32 {
    (value.ln() * LOG10_E).max(LOG_ZERO)
}
