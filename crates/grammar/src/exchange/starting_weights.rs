//! The weights that an imported grammar starts from, and the order of its rules.
//!
//! A feature that hiero or cdec's extractor names has a known weight. Any other is taken for a log
//! probability if it is never positive, and for a cost if it is never negative, unless it repeats
//! what the search counts and weighs already.

use itertools::izip;

use super::columns::Counted;
use crate::score::FEATURES;

/// Those of cdec's extractor, in balance with the untuned weight of the LM. Logs are log10.
const OF_CDEC: [(&str, f32); 7] = [
    ("EgivenFCoherent", -1.8),
    ("SampleCountF", -0.2),
    ("CountEF", 0.5),
    ("MaxLexFgivenE", -0.6),
    ("MaxLexEgivenF", -0.5),
    ("IsSingletonF", -0.5),
    ("IsSingletonFE", -1.0),
];
/// The weight that the other features of one sign share, and the fewest that it is divided by.
const SHARED_WEIGHT: f32 = 2.0;
const FEWEST_SHARES: usize = 4;

/// The least and the greatest value of a feature.
pub(super) type Extent = [f32; 2];

pub(super) fn starting_weights(
    names: &[String],
    extents: &[Extent],
    repeated: &[Option<Counted>],
) -> Vec<f32> {
    let known = |name: &str| FEATURES.iter().chain(&OF_CDEC).find(|it| it.0 == name).map(|it| it.1);
    let sign = |(name, &[least, most], repeated): (&String, &Extent, &Option<Counted>)| match known(
        name,
    ) {
        None if repeated.is_some() => 0.0,
        None if least < most && most <= 0.0 => 1.0,
        None if least < most && least >= 0.0 => -1.0,
        _ => 0.0,
    };
    let signs: Vec<f32> = izip!(names, extents, repeated).map(sign).collect();
    let weight = |(name, &sign): (&String, &f32)| {
        let shares = signs.iter().filter(|&&other| other == sign).count().max(FEWEST_SHARES);
        known(name).unwrap_or(sign * SHARED_WEIGHT / shares as f32)
    };
    names.iter().zip(&signs).map(weight).collect()
}

/// Whether the file already lists the best rules of each source side first: whether, over all
/// `neighbours` within a side, some feature gets worse and never better.
pub(super) fn is_ranked<'a>(
    neighbours: impl Iterator<Item = [&'a [f32]; 2]> + Clone,
    weights: &[f32],
) -> bool {
    weights.iter().enumerate().any(|(place, weight)| {
        let score = |values: &[f32]| weight * values.get(place).unwrap_or(&0.0);
        let mut changes = neighbours.clone().map(|[first, next]| score(next) - score(first));
        changes.clone().all(|change| change <= 0.0) && changes.any(|change| change < 0.0)
    })
}
