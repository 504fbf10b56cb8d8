//! A rule in target normalized form, X → ⟨γ, b β⟩, and its stored encoding.
//!
//! The source side γ is any mix of words and gaps. The target side is some words b, followed only
//! by gaps β. `[X,1] hat [X,2] gelesen → has read [X,2] [X,1]` has this form, and
//! `[X,1] gelesen → [X,1] read` does not. A decoder with such rules produces its target from left
//! to right.

use std::hash::BuildHasher;

use hiero_corpus::WordId;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize, Serializer};

use crate::key::{self, RuleKey};
use crate::orientation::OrientationCounts;

/// The most gaps that a rule has.
pub const MAX_GAPS: usize = 2;

/// Fractional counts are fixed-point integers, in which this value is 1. It is divisible by every
/// number up to 12, so a count that is shared among up to 12 rules is exact.
pub(crate) const COUNT_UNIT: u64 = 55_440;

/// A rule as it is serialized. It has no source side, since rules are looked up by their source.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct StoredRule<'a> {
    swapped: bool,
    /// The target words' ids, as the varints of [`key::word_bytes`].
    #[serde(serialize_with = "as_bytes")]
    target: &'a [u8],
    /// One byte for each link, from [`key::pack_link`].
    #[serde(serialize_with = "as_bytes")]
    links: &'a [u8],
    /// The fractional count, as a multiple of 1 / [`COUNT_UNIT`].
    count: u64,
    orientations: OrientationCounts,
    /// A little-endian `f32` for each feature.
    #[serde(serialize_with = "as_bytes")]
    features: &'a [u8],
}

impl<'a> StoredRule<'a> {
    #[inline]
    pub fn new(
        key: &RuleKey<'a>,
        count: u64,
        orientations: OrientationCounts,
        features: &'a [f32],
    ) -> Self {
        Self {
            swapped: key.swapped,
            target: key.target_words(),
            links: key.links,
            count,
            orientations,
            features: bytemuck::cast_slice(features),
        }
    }
}

/// Serializes `bytes` in one call. By default, serde writes a slice one byte at a time.
fn as_bytes<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

/// One translation of a source side. It borrows from the bytes that it was decoded from.
#[derive(Clone, Copy, Debug)]
pub struct TargetNormalizedRule<'a> {
    pub(crate) stored: StoredRule<'a>,
    /// The serialization of `stored`, kept so that the rule can be copied without encoding it
    /// again.
    pub(crate) encoded: &'a [u8],
}

impl<'a> TargetNormalizedRule<'a> {
    /// Decodes the rule at the start of `bytes`, and advances `bytes` past it. Returns `None` if
    /// the rule is truncated or malformed.
    #[inline]
    pub(crate) fn take_from(bytes: &mut &'a [u8]) -> Option<Self> {
        let (stored, rest) = postcard::take_from_bytes(bytes).ok()?;
        let encoded = &bytes[..bytes.len() - rest.len()];
        *bytes = rest;
        Some(Self { stored, encoded })
    }

    /// Whether the rule has two gaps, and the second in the source comes first in the target.
    pub fn is_swapped(&self) -> bool {
        self.stored.swapped
    }

    /// The words b that begin the target side.
    pub fn target(&self) -> impl Iterator<Item = WordId> + use<'a> {
        key::words(self.stored.target)
    }

    /// A hash of the target words.
    pub fn target_fingerprint(&self) -> u64 {
        FxBuildHasher.hash_one(self.stored.target)
    }

    /// The word alignment links, as (source, target) positions within the rule. A gap counts as one
    /// source position.
    pub fn links(&self) -> impl Iterator<Item = (usize, usize)> + use<'a> {
        self.stored.links.iter().map(|&link| key::unpack_link(link))
    }

    /// The fractional count: each extracted phrase pair divides a count of 1 equally among the
    /// rules that are made from it. It is 0 in an imported grammar.
    pub fn count(&self) -> f64 {
        self.stored.count as f64 / COUNT_UNIT as f64
    }

    /// How often the rule was seen in each orientation.
    pub fn orientations(&self) -> OrientationCounts {
        self.stored.orientations
    }

    /// The feature values, in the order of the grammar's feature names.
    pub fn features(&self) -> impl Iterator<Item = f32> + use<'a> {
        let (values, _) = self.stored.features.as_chunks();
        values.iter().map(|&bytes| f32::from_le_bytes(bytes))
    }
}
