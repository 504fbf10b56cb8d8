//! The features that the search computes, each declared once with its two untuned weights: for a
//! grammar with counts of orientations, and for one without.
//!
//! A feature vector holds these, then two for each LM, then the grammar's own. A grammar's feature
//! that has the name of one of the others adds to it.

macro_rules! features {
    ($($(#[$doc:meta])* $name:ident = $weights:expr,)*) => {
        /// A feature whose name in files is its name here.
        #[derive(Clone, Copy, Debug)]
        pub(crate) enum Feature {
            $($(#[$doc])* $name,)*
        }

        pub(crate) const SEARCH_FEATURES: &[(&str, [f32; 2])] = &[$((stringify!($name), $weights),)*];
    };
}

features! {
    /// Target words.
    WordCount = [1.4, 1.5],
    /// Rules used.
    RuleCount = [-0.25, -0.25],
    /// Source words for which there was no rule.
    PassThrough = [-0.9, -0.9],
    /// The heights of the subtrees that a sibling had to wait for.
    BacktrackHeight = [-0.02, -0.02],
    /// The source widths of the same subtrees.
    BacktrackWidth = [-0.1, -0.1],
    /// Rules with gaps.
    GappedRule = [-0.2, -0.2],
    /// Rules whose two gaps change places.
    Swap = [0.3, 0.3],
    /// The source jumps of rules with gaps.
    Distortion = [0.01, 0.0],
    /// Rules that matched the start of their span and left the rest.
    Glue = [0.25, 0.25],
    /// Phrases that matched further inside their span.
    GlueJump = [-0.2, -1.5],
    /// Those of them that left two parts and went on with the right one.
    GlueSwap = [0.05, 0.0],
    /// The source jumps of those phrases.
    GlueDistortion = [0.01, -0.15],
    /// The log probability, given the rule, that its left neighbour is translated or not.
    RuleLeft = [0.45, 0.0],
    /// The same for its right neighbour.
    RuleRight = [0.45, 0.0],
    /// The log probability, given the rule, of which neighbour is first when both are left.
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
    /// Those that keep phrases from jumping at will.
    pub const OF_JUMPS: [Self; 3] = [Self::GlueJump, Self::GlueSwap, Self::GlueDistortion];
}

/// Names for several features at once.
pub fn feature_groups() -> [(&'static str, Vec<&'static str>); 3] {
    let names = |first: Feature, last: Feature| {
        SEARCH_FEATURES[first as usize..=last as usize].iter().map(|feature| feature.0).collect()
    };
    [
        ("distortion", names(Feature::GappedRule, Feature::GlueDistortion)),
        ("orientation", names(Feature::RuleLeft, Feature::WordOrder)),
        ("rarity", vec!["Singleton", "InverseCount"]),
    ]
}

/// Takes feature values: to weigh them during search, or to list them for a candidate.
pub(crate) trait Sink {
    fn add(&mut self, index: usize, value: f32);

    #[inline]
    fn count(&mut self, feature: Feature, value: impl Into<f32>) {
        self.add(feature as usize, value.into());
    }
}

/// The sum of the features times their weights.
pub(crate) struct Weighted<'a> {
    weights: &'a [f32],
    pub score: f32,
}

impl<'a> Weighted<'a> {
    #[inline]
    pub fn new(weights: &'a [f32]) -> Self {
        Self { weights, score: 0.0 }
    }
}

impl Sink for Weighted<'_> {
    #[inline]
    fn add(&mut self, index: usize, value: f32) {
        self.score += self.weights[index] * value;
    }
}

impl Sink for Vec<f32> {
    #[inline]
    fn add(&mut self, index: usize, value: f32) {
        self[index] += value;
    }
}

/// The place of an LM's log10 probability in a feature vector. Its count of unknown words follows.
pub(crate) fn language_model(lm: usize) -> usize {
    SEARCH_FEATURES.len() + 2 * lm
}
