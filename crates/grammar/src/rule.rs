//! A rule in target normalized form, X → ⟨γ, b β⟩, and its stored encoding.
//!
//! The source side γ is any mix of words and gaps. The target side is some words b, followed only
//! by gaps β. `[X,1] hat [X,2] gelesen → has read [X,2] [X,1]` has this form, and
//! `[X,1] gelesen → [X,1] read` does not. A decoder with such rules produces its target from left
//! to right.
//!
//! A rule is stored in one of two encodings: as a [`StoredRule`], which may have any features, or
//! as a [`CompactRule`], which has those of extraction, quantized. The first byte tells them apart.

use std::hash::BuildHasher;

use hiero_corpus::WordId;
use itertools::Either;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize, Serializer};

use crate::features::RuleFeatures;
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
            target: key.target_words,
            links: key.links,
            count,
            orientations,
            features: bytemuck::cast_slice(features),
        }
    }
}

/// The logs of a [`CompactRule`] are multiples of the reciprocal of this.
const STEPS_PER_NAT: f32 = 16.0;

/// A rule of an indexed grammar, in less than half the bytes of a [`StoredRule`].
#[derive(Serialize, Deserialize)]
pub(crate) struct CompactRule<'a> {
    /// Twice the number of alignments that the rule was counted under, plus 1 if its gaps are
    /// swapped. So its first byte is never the 0 or 1 with which a [`StoredRule`] begins.
    head: u32,
    #[serde(serialize_with = "as_bytes")]
    target: &'a [u8],
    #[serde(serialize_with = "as_bytes")]
    links: &'a [u8],
    count: u64,
    orientations: OrientationCounts,
    features: QuantizedFeatures,
}

/// The features of extraction, but for those of rarity, which follow from the orientation counts.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct QuantizedFeatures {
    /// The first four features, times minus [`STEPS_PER_NAT`].
    costs: [u16; 4],
    /// `Insertion` in the high four bits, and `Deletion` in the low four.
    unexplained_words: u8,
}

impl<'a> CompactRule<'a> {
    pub fn new(
        key: &RuleKey<'a>,
        count: u64,
        orientations: OrientationCounts,
        features: RuleFeatures,
        alignment_count: usize,
    ) -> Self {
        let values = features.values();
        let features = QuantizedFeatures {
            costs: std::array::from_fn(|index| (0.5 - values[index] * STEPS_PER_NAT) as u16),
            unexplained_words: (features.insertion as u8) << 4 | features.deletion as u8,
        };
        let head = (alignment_count as u32) << 1 | u32::from(key.swapped);
        Self { head, target: key.target_words, links: key.links, count, orientations, features }
    }
}

impl QuantizedFeatures {
    #[inline]
    fn expanded(self, mean_occurrences: f32) -> RuleFeatures {
        // Subtraction gives 0 for 0, where negation would give -0.
        let log = |index: usize| 0.0 - f32::from(self.costs[index]) / STEPS_PER_NAT;
        let features = RuleFeatures {
            target_given_source: log(0),
            source_given_target: log(1),
            lex_target_given_source: log(2),
            lex_source_given_target: log(3),
            insertion: f32::from(self.unexplained_words >> 4),
            deletion: f32::from(self.unexplained_words & 15),
            singleton: 0.0,
            inverse_count: 0.0,
        };
        features.with_rarity(mean_occurrences)
    }
}

/// Serializes `bytes` in one call. By default, serde writes a slice one byte at a time.
fn as_bytes<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

/// Appends the encoding of a rule, or of a number of rules.
#[inline]
pub(crate) fn encode(value: &impl Serialize, bytes: &mut Vec<u8>) {
    postcard::to_io(value, bytes).expect("writing to memory succeeds");
}

/// The rules of one source side, which are decoded as they are read.
#[derive(Clone, Default)]
pub struct Rules<'a> {
    count: usize,
    bytes: &'a [u8],
}

impl<'a> Rules<'a> {
    /// `bytes` begin with the number of rules, which the rules follow. Malformed bytes have none.
    #[inline]
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        let (count, bytes) = postcard::take_from_bytes(bytes).unwrap_or_default();
        Self { count, bytes }
    }

    /// The number of rules that are left.
    pub(crate) fn remaining(&self) -> usize {
        self.count
    }
}

impl<'a> Iterator for Rules<'a> {
    type Item = TargetNormalizedRule<'a>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.count = self.count.checked_sub(1)?;
        TargetNormalizedRule::take_from(&mut self.bytes)
    }
}

#[derive(Clone, Copy, Debug)]
enum Features<'a> {
    /// A little-endian `f32` for each feature.
    Exact(&'a [u8]),
    Quantized {
        features: QuantizedFeatures,
        alignment_count: u32,
    },
}

/// One translation of a source side. It borrows from the bytes that it was decoded from.
#[derive(Clone, Copy, Debug)]
pub struct TargetNormalizedRule<'a> {
    swapped: bool,
    /// The target words and the links, encoded as in a key.
    target: &'a [u8],
    links: &'a [u8],
    count: u64,
    orientations: OrientationCounts,
    features: Features<'a>,
    /// The whole encoding, kept so that the rule can be copied without encoding it again.
    pub(crate) encoded: &'a [u8],
}

impl<'a> TargetNormalizedRule<'a> {
    /// Decodes the rule at the start of `bytes`, and advances `bytes` past it. Returns `None` if
    /// the rule is truncated or malformed.
    #[inline]
    pub(crate) fn take_from(bytes: &mut &'a [u8]) -> Option<Self> {
        let all = *bytes;
        let mut finish = |rest: &'a [u8]| {
            *bytes = rest;
            &all[..all.len() - rest.len()]
        };
        Some(if *all.first()? <= 1 {
            let (rule, rest) = postcard::take_from_bytes(all).ok()?;
            let StoredRule { swapped, target, links, count, orientations, features } = rule;
            let (features, encoded) = (Features::Exact(features), finish(rest));
            Self { swapped, target, links, count, orientations, features, encoded }
        } else {
            let (rule, rest) = postcard::take_from_bytes(all).ok()?;
            let CompactRule { head, target, links, count, orientations, features } = rule;
            let features = Features::Quantized { features, alignment_count: (head / 2).max(1) };
            let (swapped, encoded) = (head % 2 == 1, finish(rest));
            Self { swapped, target, links, count, orientations, features, encoded }
        })
    }

    /// Its key, given that of its `source` side.
    pub(crate) fn key(&self, source: &'a [u8]) -> RuleKey<'a> {
        RuleKey { source, target_words: self.target, swapped: self.swapped, links: self.links }
    }

    /// Whether the rule has two gaps, and the second in the source comes first in the target.
    pub fn is_swapped(&self) -> bool {
        self.swapped
    }

    /// The words b that begin the target side.
    pub fn target(&self) -> impl Iterator<Item = WordId> + use<'a> {
        key::words(self.target)
    }

    /// A hash of the target words.
    pub fn target_fingerprint(&self) -> u64 {
        FxBuildHasher.hash_one(self.target)
    }

    /// The word alignment links, as (source, target) positions within the rule. A gap counts as one
    /// source position.
    pub fn links(&self) -> impl Iterator<Item = (usize, usize)> + use<'a> {
        self.links.iter().map(|&link| key::unpack_link(link))
    }

    /// The fractional count: each extracted phrase pair divides a count of 1 equally among the
    /// rules that are made from it. It is 0 in an imported grammar.
    pub fn count(&self) -> f64 {
        self.count as f64 / COUNT_UNIT as f64
    }

    /// How often the rule was seen in each orientation.
    pub fn orientations(&self) -> OrientationCounts {
        self.orientations
    }

    /// The feature values, in the order of the grammar's feature names.
    #[inline]
    pub fn features(&self) -> impl Iterator<Item = f32> + use<'a> {
        match self.features {
            Features::Exact(bytes) => {
                let (values, _) = bytes.as_chunks();
                Either::Left(values.iter().map(|&bytes| f32::from_le_bytes(bytes)))
            }
            Features::Quantized { features, alignment_count } => {
                Either::Right(self.expanded(features, alignment_count).values().into_iter())
            }
        }
    }

    /// Its features, if it has as many as extraction gives.
    #[inline]
    pub(crate) fn extracted_features(&self) -> Option<RuleFeatures> {
        match self.features {
            Features::Exact(bytes) => bytemuck::try_pod_read_unaligned(bytes).ok(),
            Features::Quantized { features, alignment_count } => {
                Some(self.expanded(features, alignment_count))
            }
        }
    }

    #[inline]
    fn expanded(&self, features: QuantizedFeatures, alignment_count: u32) -> RuleFeatures {
        let occurrences = self.orientations.total().max(1) as f32;
        features.expanded(occurrences / alignment_count as f32)
    }
}
