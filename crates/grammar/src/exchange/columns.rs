//! The values that an exported rule has: the grammar's own features, and those features of the
//! search that depend on the rule alone, which another decoder would not compute.

use std::convert::Infallible;
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::Toolkit;
use crate::{Grammar, RuleSource};

/// The search's feature for a word without a rule, which marks the rules that stand in for one.
pub(super) const PASS_THROUGH: &str = "PassThrough";
/// The features that Moses expects first, in its order.
const MOSES_ORDER: [&str; 4] =
    ["SourceGivenTarget", "LexSourceGivenTarget", "TargetGivenSource", "LexTargetGivenSource"];
/// The logs that Moses can read: it raises lower ones, and higher ones overflow its floats.
const MOSES_LOGS: RangeInclusive<f32> = -100.0..=88.0;

/// What the search counts for each use of a rule.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Counted {
    Rule,
    GappedRule,
    Swap,
}

impl Counted {
    pub const ALL: [Self; 3] = [Self::Rule, Self::GappedRule, Self::Swap];

    pub fn name(self) -> &'static str {
        match self {
            Self::Rule => "RuleCount",
            Self::GappedRule => "GappedRule",
            Self::Swap => "Swap",
        }
    }

    /// Whether it is 1 for a rule of this shape, and not 0.
    pub fn applies(self, has_gaps: bool, swapped: bool) -> bool {
        match self {
            Self::Rule => true,
            Self::GappedRule => has_gaps,
            Self::Swap => swapped,
        }
    }
}

/// One of the values of an exported rule.
pub struct Column<'a> {
    /// hiero's name for the feature.
    pub feature: &'a str,
    /// Its name in the toolkit's weights, and in cdec's rules.
    pub name: String,
    /// A power of two that the values are divided by, and the weight is multiplied by.
    pub scale: f32,
    /// Its place among the grammar's features, if it is one of them.
    pub(super) place: Option<usize>,
    pub(super) counted: Option<Counted>,
}

/// The values of a rule that is written for `toolkit`, in their order.
pub fn exported_features(grammar: &Grammar, toolkit: Toolkit) -> Vec<Column<'_>> {
    let own = grammar.feature_names();
    // Moses counts rules itself, as its phrase penalty.
    let is_needed = |counted: &Counted| (toolkit, *counted) != (Toolkit::Moses, Counted::Rule);
    let counted = Counted::ALL.into_iter().filter(is_needed).collect_vec();
    let added = [PASS_THROUGH].into_iter().chain(counted.iter().map(|counted| counted.name()));
    let mut features = own.iter().map(String::as_str).collect_vec();
    for feature in added {
        if !features.contains(&feature) {
            features.push(feature);
        }
    }
    let mut scales = vec![1.0; own.len()];
    if toolkit == Toolkit::Moses {
        features.sort_by_key(|name| MOSES_ORDER.iter().take_while(|first| *first != name).count());
        scales = moses_scales(grammar);
    }
    let column = |(number, feature)| {
        let place = own.iter().position(|name| name == feature);
        let name = match (toolkit, feature) {
            (Toolkit::Cdec, PASS_THROUGH) => Toolkit::CDEC_STAND_IN.to_owned(),
            (Toolkit::Cdec, _) => feature.to_owned(),
            _ => toolkit.numbered_name(number),
        };
        let counted = counted.iter().copied().find(|counted| counted.name() == feature);
        Column { feature, name, scale: place.map_or(1.0, |place| scales[place]), place, counted }
    };
    features.into_iter().enumerate().map(column).collect()
}

/// For each of the grammar's features, the least power of two that brings it within
/// [`MOSES_LOGS`]. The first four scores stay probabilities, which other tools rely on.
fn moses_scales(grammar: &Grammar) -> Vec<f32> {
    let names = grammar.feature_names();
    let is_scalable = names.iter().map(|name| !MOSES_ORDER.contains(&name.as_str())).collect_vec();
    let mut scales = vec![1.0; names.len()];
    let Ok(()) = grammar.try_for_each_side(|_, side| {
        for rule in grammar.rules(side) {
            for ((value, scale), &is_scalable) in rule.features().zip(&mut scales).zip(&is_scalable)
            {
                while is_scalable && value.is_finite() && !MOSES_LOGS.contains(&(value / *scale)) {
                    *scale *= 2.0;
                }
            }
        }
        Ok::<_, Infallible>(())
    });
    scales
}
