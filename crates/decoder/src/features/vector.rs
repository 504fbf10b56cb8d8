//! The feature vector: the search's own features, then two for each LM, then the rules' features.
//! If a rule's feature has the name of an earlier feature, the two share one position, and their
//! values are added.
//!
//! A rule is applied to a *span*, a run of untranslated source words. A *phrase* is a rule without
//! gaps. A rule's *neighbours* are the source words just left and right of its own words, and its
//! *orientation* says which of them are still untranslated, and which comes first.

/// A feature of the search, with the weight that tuning starts from.
pub(super) struct SearchFeature {
    pub name: &'static str,
    pub weight: f32,
    /// For a grammar that has no counts of orientations, such as an imported one.
    pub weight_without_orientations: f32,
}

/// Declares each feature once, as `Name = [weight, weight without orientations]`.
macro_rules! features {
    ($($(#[$doc:meta])* $name:ident = [$weight:expr, $without:expr],)*) => {
        /// A feature of the search. Files call it by the same name.
        #[derive(Clone, Copy, Debug)]
        pub(crate) enum Feature {
            $($(#[$doc])* $name,)*
        }

        pub(super) const SEARCH_FEATURES: &[SearchFeature] = &[$(SearchFeature {
            name: stringify!($name),
            weight: $weight,
            weight_without_orientations: $without,
        },)*];
    };
}

features! {
    /// Target words.
    WordCount = [1.4, 1.5],
    /// Rules used.
    RuleCount = [-0.25, -0.25],
    /// Source words for which there was no rule.
    PassThrough = [-0.9, -0.9],
    /// The backtrack penalty by height of Watanabe et al. (2006): the sum of the heights of the
    /// derivation's subtrees that are followed by a sibling, since the decoder must climb out of
    /// each to reach that sibling.
    BacktrackHeight = [-0.02, -0.02],
    /// The backtrack penalty by width: the source words that the same subtrees cover.
    BacktrackWidth = [-0.1, -0.1],
    /// Rules with gaps.
    GappedRule = [-0.2, -0.2],
    /// Rules whose two gaps change places.
    Swap = [0.3, 0.3],
    /// The distance jumped in the source by rules with gaps.
    Distortion = [0.01, 0.0],
    /// Rules that cover the start of their span, and leave the rest to be translated next.
    Glue = [0.25, 0.25],
    /// Phrases that jump over the first words of their span.
    GlueJump = [-0.2, -1.5],
    /// Jumping phrases after which the words on their right are translated before those on their
    /// left.
    GlueSwap = [0.05, 0.0],
    /// The distance jumped in the source by all the phrases that `GlueJump` counts.
    GlueDistortion = [0.01, -0.15],
    /// The log probability, given the rule, that its left neighbour is translated or not.
    RuleLeft = [0.45, 0.0],
    /// The same for its right neighbour.
    RuleRight = [0.45, 0.0],
    /// The log probability, given the rule, of which neighbour is translated first when both
    /// remain.
    RuleOrder = [0.45, 0.0],
    /// As `RuleLeft`, given the rule's first word.
    FirstWordLeft = [0.1, 0.0],
    /// As `RuleRight`, given the rule's last word.
    LastWordRight = [0.0, 0.0],
    /// As `RuleLeft`, given the word before the rule.
    PreviousWordLeft = [0.25, 0.0],
    /// As `RuleRight`, given the word after the rule.
    NextWordRight = [0.05, 0.0],
    /// As `RuleOrder`, averaged over those four words.
    WordOrder = [0.5, 0.0],
}

impl Feature {
    /// The features that penalize a phrase for jumping over untranslated words.
    pub const OF_JUMPS: [Self; 3] = [Self::GlueJump, Self::GlueSwap, Self::GlueDistortion];
}

/// Several features under one name, so that the flag `--without` can hold all their weights at 0.
pub struct FeatureGroup {
    /// The group's name.
    pub name: &'static str,
    /// The names of its features.
    pub features: Vec<&'static str>,
}

/// All the groups.
pub fn feature_groups() -> [FeatureGroup; 3] {
    let group = |name, first: Feature, last: Feature| {
        let features = SEARCH_FEATURES[first as usize..=last as usize].iter();
        FeatureGroup { name, features: features.map(|feature| feature.name).collect() }
    };
    [
        group("distortion", Feature::GappedRule, Feature::GlueDistortion),
        group("orientation", Feature::RuleLeft, Feature::WordOrder),
        FeatureGroup { name: "rarity", features: vec!["Singleton", "InverseCount"] },
    ]
}

/// A position in a feature vector.
#[derive(Clone, Copy)]
pub(crate) struct FeatureIndex(pub usize);

impl FeatureIndex {
    /// The log10 probability under the LM with this index.
    #[inline]
    pub fn lm_score(lm: usize) -> Self {
        Self(SEARCH_FEATURES.len() + 2 * lm)
    }

    /// The count of the words that this LM lacks.
    #[inline]
    pub fn lm_unknown_words(lm: usize) -> Self {
        Self(Self::lm_score(lm).0 + 1)
    }
}

impl From<Feature> for FeatureIndex {
    #[inline]
    fn from(feature: Feature) -> Self {
        Self(feature as usize)
    }
}

/// Receives feature values. The search only needs their [`WeightedSum`], and a candidate needs
/// the vector, so one function computes a feature for both.
pub(crate) trait FeatureSink {
    fn add(&mut self, feature: impl Into<FeatureIndex>, value: impl Into<f32>);
}

/// The sum of the features times their weights.
pub(crate) struct WeightedSum<'a> {
    weights: &'a [f32],
    pub score: f32,
}

impl<'a> WeightedSum<'a> {
    #[inline]
    pub fn new(weights: &'a [f32]) -> Self {
        Self { weights, score: 0.0 }
    }
}

impl FeatureSink for WeightedSum<'_> {
    #[inline]
    fn add(&mut self, feature: impl Into<FeatureIndex>, value: impl Into<f32>) {
        self.score += self.weights[feature.into().0] * value.into();
    }
}

impl FeatureSink for Vec<f32> {
    #[inline]
    fn add(&mut self, feature: impl Into<FeatureIndex>, value: impl Into<f32>) {
        self[feature.into().0] += value.into();
    }
}
