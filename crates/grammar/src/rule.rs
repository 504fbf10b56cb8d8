//! A rule X → ⟨γ, b β⟩: any mix γ of source words and gaps, target words b, then only gaps β.

use std::hash::BuildHasher;

use hiero_text::WordId;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::{OrientationCounts, key};

/// The most gaps that a rule has.
pub const MAX_GAPS: usize = 2;

/// The fixed-point count of one whole occurrence. Every number up to 12 divides it.
pub(crate) const COUNT_UNIT: u64 = 55_440;

/// One item of a rule's source side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    /// A source word.
    Word(WordId),
    /// A nonterminal.
    Gap,
}

impl Symbol {
    /// Its word, unless it is a gap.
    #[inline]
    pub fn word(self) -> Option<WordId> {
        match self {
            Self::Word(word) => Some(word),
            Self::Gap => None,
        }
    }
}

/// One translation of a source side, read in place. The source side itself is the store's key.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TargetNormalizedRule<'a> {
    pub(crate) swapped: bool,
    pub(crate) target: &'a [u8],
    pub(crate) links: &'a [u8],
    pub(crate) count: u64,
    pub(crate) orientations: OrientationCounts,
    pub(crate) features: &'a [u8],
}

impl<'a> TargetNormalizedRule<'a> {
    /// Whether the rule has two gaps, and the second in the source comes first in the target.
    pub fn is_swapped(&self) -> bool {
        self.swapped
    }

    /// The words b that begin the target side.
    pub fn target(&self) -> impl Iterator<Item = WordId> + use<'a> {
        key::words(self.target)
    }

    /// A hash of those words.
    pub fn target_fingerprint(&self) -> u64 {
        FxBuildHasher.hash_one(self.target)
    }

    /// The word links, as positions among the source symbols (gaps included) and the target words.
    pub fn links(&self) -> impl Iterator<Item = (usize, usize)> + use<'a> {
        self.links.iter().map(|&link| key::unpack_link(link))
    }

    /// The rule's share of the initial phrases that it was extracted from.
    pub fn count(&self) -> f64 {
        self.count as f64 / COUNT_UNIT as f64
    }

    /// How often the rule was seen in each orientation.
    pub fn orientations(&self) -> OrientationCounts {
        self.orientations
    }

    /// The feature values, in the order of [`Grammar::feature_names`](crate::Grammar::feature_names).
    pub fn features(&self) -> impl Iterator<Item = f32> + use<'a> {
        self.features.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes))
    }
}
