//! Shape features: the decoder's features that depend only on the gaps of a rule.
//!
//! hiero computes them during the search, so its table does not store them. Other decoders do not
//! compute them, so export writes them into each rule, and import must not count them a second
//! time.

/// A feature that is 1 for the rules of some shape, and 0 for all other rules.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ShapeFeature {
    RuleCount,
    GappedRule,
    Swap,
}

impl ShapeFeature {
    pub const ALL: [Self; 3] = [Self::RuleCount, Self::GappedRule, Self::Swap];

    /// The decoder's name for the feature.
    pub fn name(self) -> &'static str {
        match self {
            Self::RuleCount => "RuleCount",
            Self::GappedRule => "GappedRule",
            Self::Swap => "Swap",
        }
    }

    /// Whether the feature is 1 for a rule of this shape. `swapped` says that the rule has two
    /// gaps, which change places in the target.
    pub fn fires(self, has_gaps: bool, swapped: bool) -> bool {
        match self {
            Self::RuleCount => true,
            Self::GappedRule => has_gaps,
            Self::Swap => swapped,
        }
    }
}
