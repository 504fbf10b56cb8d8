//! Interpolated modified Kneser-Ney smoothing (Chen and Goodman 1998), as KenLM's `lmplz` does it.
//!
//! Unigrams are interpolated with the uniform distribution over all words but `<s>`, and that share
//! is all that the unknown word gets. A pruned n-gram gives all its count to the backoff.

use std::f32::consts::LOG10_E;

use hiero_io::Result;
use hiero_io::scratch::Column;
use itertools::{Itertools, izip};
use rayon::prelude::*;

use crate::count::Counted;
use crate::ngram::{IMPOSSIBLE, Order};
use crate::pieces::{Pieces, Window, spans};
use crate::{LmWord, Pruning};

/// What is taken from a count of 0, 1, 2, and 3 or more.
struct Discounts([f64; 4]);

impl Discounts {
    const FALLBACK: Self = Self([0.0, 0.5, 1.0, 1.5]);

    /// Chen and Goodman's equation 26, if it leaves every context some mass to back off with.
    /// `having` is the number of n-grams with each count.
    fn estimate(having: [u64; 6]) -> Option<Self> {
        if having[1..=3].contains(&0) {
            return None;
        }
        let n = having.map(|n| n as f64);
        let y = n[1] / (n[1] + 2.0 * n[2]);
        let [one, two, more] = [1, 2, 3].map(|k| k as f64 - (k + 1) as f64 * y * n[k + 1] / n[k]);
        // The margin keeps out a zero that rounding has made positive.
        (two.min(more) > 1e-9).then_some(Self([0.0, one, two, more]))
    }

    fn of(&self, count: u32) -> f64 {
        self.0[count.min(3) as usize]
    }
}

/// The n-grams with their weights, and the orders that needed the fallback discounts.
pub(crate) fn smooth(
    counted: Vec<Counted>,
    pruning: &Pruning,
    pieces: &Pieces,
) -> Result<(Vec<Order>, Vec<usize>)> {
    let uniform = 1.0 / (counted[0].words.len() - 1) as f32;
    // The probabilities of the order below, not in logs.
    let mut below = pieces.scratch.column(vec![uniform])?;
    let (mut orders, mut fallback_orders) = (Vec::new(), Vec::new());
    let mut counted = counted.into_iter().enumerate().peekable();
    while let Some((index, Counted { groups, suffixes, words, counts })) = counted.next() {
        let adjusted = counted.peek().map(|above| adjust(&counts, &above.1, pieces)).transpose()?;
        let adjusted = adjusted.as_ref().unwrap_or(&counts);
        let discounts = Discounts::estimate(histogram(adjusted, pieces)?).unwrap_or_else(|| {
            fallback_orders.push(index + 1);
            Discounts::FALLBACK
        });
        let (lower, keeps) = (pieces.gather(&below, &suffixes)?, pruning.keeps(index));
        let smooth_window = |window: Window| {
            let adjusted = adjusted.read(window.items.clone())?;
            let taken = izip!(&*adjusted, &*counts.read(window.items.clone())?)
                .map(|(&count, &raw)| if keeps(raw) { discounts.of(count) } else { count.into() })
                .collect_vec();
            let mut linear = lower.read(window.items)?.into_owned();
            let backoffs = spans(&groups.read(window.groups)?)
                .map(|span| {
                    interpolate(&mut linear[span.clone()], &adjusted[span.clone()], &taken[span])
                })
                .collect();
            let mut logs =
                linear.iter().map(|&probability| log10(probability).min(0.0)).collect_vec();
            if index == 0 {
                logs[LmWord::BEGIN.index()] = IMPOSSIBLE;
            }
            let [linear, logs, backoffs] =
                [linear, logs, backoffs].map(|it| pieces.scratch.keep(it));
            Ok((linear?, (logs?, backoffs?)))
        };
        let (linear, (logs, backoffs)): (Vec<_>, (Vec<_>, Vec<_>)) =
            pieces.windows(&groups)?.into_par_iter().map(smooth_window).collect::<Result<_>>()?;
        below = linear.into();
        let (probabilities, backoffs) = (logs.into(), backoffs.into());
        orders.push((Order { groups, backoffs, suffixes, words, probabilities }, counts));
    }
    drop(below);
    Ok((pruning.apply(orders, pieces)?, fallback_orders))
}

/// For each n-gram, the number of different words that precede it. One that starts with `<s>` has
/// none, and keeps its count.
fn adjust(counts: &Column<u32>, above: &Counted, pieces: &Pieces) -> Result<Column<u32>> {
    let preceding = pieces.tally(&above.suffixes, counts.len())?;
    pieces.zip(counts, &preceding, |count, words| Some(if words > 0 { words } else { count }))
}

/// How many of `counts` are 0, 1, 2, 3, 4 and more.
fn histogram(counts: &Column<u32>, pieces: &Pieces) -> Result<[u64; 6]> {
    let of_piece = |range| {
        let mut having = [0; 6];
        counts.read(range)?.iter().for_each(|&count| having[count.min(5) as usize] += 1);
        Ok(having)
    };
    let sum = |a: [u64; 6], b: [u64; 6]| Ok(std::array::from_fn(|count| a[count] + b[count]));
    pieces.ranges(counts.len()).into_par_iter().map(of_piece).try_reduce(|| [0; 6], sum)
}

/// Turns the lower order's `probabilities` of one context's words into their own, given their
/// `counts` and what is `taken` from each. Returns the log of the context's backoff.
fn interpolate(probabilities: &mut [f32], counts: &[u32], taken: &[f64]) -> f32 {
    if counts.is_empty() {
        return 0.0;
    }
    let share = 1.0 / counts.iter().copied().map(f64::from).sum::<f64>();
    let freed: f64 = taken.iter().sum();
    for (probability, &count, taken) in izip!(probabilities, counts, taken) {
        let mass = f64::from(count) - taken + freed * f64::from(*probability);
        *probability = (mass * share) as f32;
    }
    log10((freed * share) as f32)
}

/// By way of `ln`, which is faster than `log10`.
fn log10(value: f32) -> f32 {
    (value.ln() * LOG10_E).max(IMPOSSIBLE)
}
