//! The columns of an exported grammar: which feature values each rule has, and in what order.
//!
//! They are the grammar's own features, then those that hiero's decoder computes and another would
//! not: `PassThrough`, for a word that is translated without a rule, and the *shape features*
//! `RuleCount`, `GappedRule` and `Swap`, which follow from a rule's gaps. The exported rules and
//! the exported weights both follow this list.

use std::convert::Infallible;
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::shape_feature::ShapeFeature;
use super::toolkit::{PASS_THROUGH, Toolkit};
use crate::grammar::Grammar;

/// The four standard scores of a Moses table, in the order in which its lines begin with them.
const MOSES_STANDARD_SCORES: [&str; 4] =
    ["SourceGivenTarget", "LexSourceGivenTarget", "TargetGivenSource", "LexTargetGivenSource"];
/// The values that survive being written for Moses as `exp(value)`. Moses floors a log at -100, and
/// the exponential of more than 88 overflows an `f32`.
const MOSES_LOG_RANGE: RangeInclusive<f32> = -100.0..=88.0;

/// One feature of an exported grammar.
pub struct Column<'a> {
    /// hiero's name for the feature.
    pub feature: &'a str,
    /// The feature's name in the toolkit's weights file, and in cdec's rules.
    pub name: String,
    /// A power of two that the values are divided by, and the weight is multiplied by. It is 1
    /// unless the values are too large to be written for Moses as `exp(value)`.
    pub scale: f32,
    /// The feature's index among the grammar's own features, if it is one of them.
    pub(super) stored_index: Option<usize>,
    /// The shape feature that export adds to the stored value, if there is any.
    pub(super) shape_feature: Option<ShapeFeature>,
}

/// The columns that `grammar` has when it is exported for `toolkit`, in their order.
pub fn exported_features(grammar: &Grammar, toolkit: Toolkit) -> Vec<Column<'_>> {
    let stored = grammar.feature_names();
    // Moses counts rules itself, as its phrase penalty.
    let is_needed =
        |shape: &ShapeFeature| (toolkit, *shape) != (Toolkit::Moses, ShapeFeature::RuleCount);
    let shape_features = ShapeFeature::ALL.into_iter().filter(is_needed).collect_vec();
    let added = [PASS_THROUGH].into_iter().chain(shape_features.iter().map(|shape| shape.name()));
    let mut features = stored.iter().map(String::as_str).collect_vec();
    for feature in added {
        if !features.contains(&feature) {
            features.push(feature);
        }
    }
    let mut scales = vec![1.0; stored.len()];
    if toolkit == Toolkit::Moses {
        // The sort is stable, so the other features follow the standard scores in their own order.
        features.sort_by_key(|name| {
            MOSES_STANDARD_SCORES.iter().take_while(|standard| *standard != name).count()
        });
        scales = moses_scales(grammar);
    }
    let column = |(index, feature)| {
        let stored_index = stored.iter().position(|name| name == feature);
        let name = match (toolkit, feature) {
            (Toolkit::Cdec, PASS_THROUGH) => Toolkit::CDEC_LEXICAL_PASS_THROUGH.to_owned(),
            (Toolkit::Cdec, _) => feature.to_owned(),
            _ => toolkit.numbered_name(index),
        };
        let scale = stored_index.map_or(1.0, |index| scales[index]);
        let shape_feature = shape_features.iter().copied().find(|shape| shape.name() == feature);
        Column { feature, name, scale, stored_index, shape_feature }
    };
    features.into_iter().enumerate().map(column).collect()
}

/// For each of the grammar's features, the smallest power of two that divides all its values into
/// [`MOSES_LOG_RANGE`]. The standard scores are never scaled, since other tools read them as
/// probabilities.
fn moses_scales(grammar: &Grammar) -> Vec<f32> {
    let names = grammar.feature_names();
    let is_scalable =
        names.iter().map(|name| !MOSES_STANDARD_SCORES.contains(&name.as_str())).collect_vec();
    let mut scales = vec![1.0; names.len()];
    let Ok(()) = grammar.try_for_each_side(|_, rules| {
        for rule in rules {
            for ((value, scale), &is_scalable) in rule.features().zip(&mut scales).zip(&is_scalable)
            {
                while is_scalable
                    && value.is_finite()
                    && !MOSES_LOG_RANGE.contains(&(value / *scale))
                {
                    *scale *= 2.0;
                }
            }
        }
        Ok::<_, Infallible>(())
    });
    scales
}
