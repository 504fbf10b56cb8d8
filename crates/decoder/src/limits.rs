//! The limits that keep the search fast, and the range that each may be set in.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// How much of the search space is searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    /// The most hypotheses tried for each number of source words covered: cube pruning's pop limit.
    pub beam: usize,
    /// The most source words that one rule may cover. A gap at the rule's end does not count.
    pub max_span: usize,
    /// The most untranslated source words that a phrase (a rule without gaps) may jump over.
    pub max_jump: usize,
    /// The translations kept for each source side.
    pub max_translations: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { beam: 400, max_span: 15, max_jump: 12, max_translations: 20 }
    }
}

impl Limits {
    /// These limits, narrowed for speed. Narrower ones would gain little, since matching the rules
    /// would then take most of the time.
    pub fn fast(self) -> Self {
        Self { beam: self.beam.min(10), max_translations: self.max_translations.min(4), ..self }
    }

    /// The values that users may give `beam`.
    pub const BEAM: RangeInclusive<usize> = 1..=100_000;
    /// The values that users may give `max_span`.
    pub const SPAN: RangeInclusive<usize> = 1..=60;
    /// The values that users may give `max_jump`.
    pub const JUMP: RangeInclusive<usize> = 0..=60;
    /// The values that users may give `max_translations`.
    pub const TRANSLATIONS: RangeInclusive<usize> = 1..=10_000;

    /// Says which limit is out of its range, if one is.
    pub fn check(&self) -> Result<(), String> {
        let limits = [
            ("beam", self.beam, Self::BEAM),
            ("max_span", self.max_span, Self::SPAN),
            ("max_jump", self.max_jump, Self::JUMP),
            ("max_translations", self.max_translations, Self::TRANSLATIONS),
        ];
        match limits.into_iter().find(|(_, value, range)| !range.contains(value)) {
            Some((name, value, range)) => {
                Err(format!("{name} is {value}; it must be {} to {}", range.start(), range.end()))
            }
            None => Ok(()),
        }
    }

    /// How far below the best of its beam a hypothesis may score, as a multiple of the sum of the
    /// LMs' absolute weights. It grows with the beam size, so that `beam` alone trades speed for
    /// search errors, up to an exact search.
    pub(crate) fn relative_threshold(&self) -> f32 {
        (self.beam as f32).powf(0.25)
    }
}
