//! The names of all features, with the weights that tuning starts from.

use hiero_nbest::Weights;
use itertools::Itertools;

use super::vector::SEARCH_FEATURES;

/// The sum of the LMs' weights. The other untuned weights are in balance with it.
const TOTAL_LM_WEIGHT: f32 = 2.15;
/// The relative shares in that sum: of the first LM over words, of the first LM over word classes,
/// and of any other LM.
const WORD_LM_SHARE: f32 = 1.0;
const CLASS_LM_SHARE: f32 = 0.45;
const FURTHER_LM_SHARE: f32 = 0.2;

/// The untuned weights of a system. `lms_over_classes` says for each LM whether it is over word
/// classes, and `rule_features` has the name and untuned weight of each feature of a rule.
/// `has_orientations` says whether the grammar has the counts for lexicalized reordering.
pub fn default_weights<'a>(
    lms_over_classes: impl Iterator<Item = bool>,
    rule_features: impl Iterator<Item = (&'a str, f32)>,
    has_orientations: bool,
) -> Weights {
    let search = SEARCH_FEATURES.iter().map(|it| {
        let weight = if has_orientations { it.weight } else { it.weight_without_orientations };
        (it.name.to_owned(), weight)
    });
    let (mut word_lms, mut class_lms) = (0, 0);
    let name_and_share = |is_over_classes| {
        let (name, share, count) = match is_over_classes {
            true => ("ClassModel", CLASS_LM_SHARE, &mut class_lms),
            false => ("LanguageModel", WORD_LM_SHARE, &mut word_lms),
        };
        *count += 1;
        match *count {
            1 => (name.to_owned(), share),
            number => (format!("{name}{number}"), FURTHER_LM_SHARE),
        }
    };
    let shares: Vec<(String, f32)> = lms_over_classes.map(name_and_share).collect();
    let total: f32 = shares.iter().map(|(_, share)| share).sum();
    let lms = shares.into_iter().flat_map(|(name, share)| {
        [(name.clone(), TOTAL_LM_WEIGHT * share / total), (name + "Unknown", 0.0)]
    });
    let rules = rule_features.map(|(name, weight)| (name.to_owned(), weight));
    search.chain(lms).chain(rules).unique_by(|(name, _)| name.clone()).collect()
}
