//! Guesses the weights that an imported grammar starts from, and whether its rules are already
//! ranked.
//!
//! The features of hiero's and cdec's extractors are recognized by name, and have known weights.
//! Any other feature is taken for a log probability if it is never positive, and gets a positive
//! weight. It is taken for a cost if it is never negative, and gets a negative weight. A feature
//! gets the weight 0 if it is constant, has values of both signs, or duplicates a *shape feature*:
//! `RuleCount`, `GappedRule` or `Swap`, which the decoder computes itself from a rule's gaps.

use itertools::izip;

use super::shape_feature::ShapeFeature;
use crate::features::untuned_weight;

/// Weights for the features of cdec's extractor, in balance with the LM's untuned weight. Those
/// features use log10.
const CDEC_WEIGHTS: [(&str, f32); 7] = [
    ("EgivenFCoherent", -1.8),
    ("SampleCountF", -0.2),
    ("CountEF", 0.5),
    ("MaxLexFgivenE", -0.6),
    ("MaxLexEgivenF", -0.5),
    ("IsSingletonF", -0.5),
    ("IsSingletonFE", -1.0),
];
/// The unrecognized features of one sign divide this weight equally among themselves.
const TOTAL_GUESSED_WEIGHT: f32 = 2.0;
/// The total is divided by at least this number, so that a lone feature does not outweigh the LM.
const MIN_DIVISOR: usize = 4;

/// The least and the greatest value of a feature, over all rules.
#[derive(Clone, Copy)]
pub(super) struct ValueRange {
    pub min: f32,
    pub max: f32,
}

/// All three slices have one item for each feature. `duplicated` has the shape feature that a
/// feature equals in every rule, if there is any.
pub(super) fn starting_weights(
    names: &[String],
    ranges: &[ValueRange],
    duplicated: &[Option<ShapeFeature>],
) -> Vec<f32> {
    let signs: Vec<f32> = izip!(names, ranges, duplicated)
        .map(|(name, &range, duplicated)| {
            let is_guessed = known_weight(name).is_none() && duplicated.is_none();
            if is_guessed { weight_sign(range) } else { 0.0 }
        })
        .collect();
    let weight = |(name, &sign): (&String, &f32)| {
        let divisor = signs.iter().filter(|&&other| other == sign).count().max(MIN_DIVISOR);
        known_weight(name).unwrap_or(sign * TOTAL_GUESSED_WEIGHT / divisor as f32)
    };
    names.iter().zip(&signs).map(weight).collect()
}

fn known_weight(name: &str) -> Option<f32> {
    untuned_weight(name).or_else(|| {
        CDEC_WEIGHTS.into_iter().find_map(|(feature, weight)| (feature == name).then_some(weight))
    })
}

/// Returns 1 for what looks like a log probability, -1 for what looks like a cost, and otherwise 0.
fn weight_sign(ValueRange { min, max }: ValueRange) -> f32 {
    if min < max && max <= 0.0 {
        1.0
    } else if min < max && min >= 0.0 {
        -1.0
    } else {
        0.0
    }
}

/// Whether the file already lists the rules of each source side best first. It does if there is a
/// feature whose weighted value never rises from one rule to the next, and falls at least once.
/// `consecutive_rules` has the values of every two consecutive rules with the same source side.
pub(super) fn is_ranked<'a>(
    consecutive_rules: impl Iterator<Item = [&'a [f32]; 2]> + Clone,
    weights: &[f32],
) -> bool {
    weights.iter().enumerate().any(|(feature, weight)| {
        let score = |values: &[f32]| weight * values.get(feature).unwrap_or(&0.0);
        let mut changes = consecutive_rules.clone().map(|[first, next]| score(next) - score(first));
        changes.clone().all(|change| change <= 0.0) && changes.any(|change| change < 0.0)
    })
}
