//! A rule X → ⟨γ, b β⟩: any mix γ of source words and gaps, target words b, then only gaps β.

use std::hash::BuildHasher;

use hiero_corpus::WordId;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize, Serializer};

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

/// What is stored of a rule. The source side is not among it, since that is the store's key.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct RuleFields<'a> {
    pub(crate) swapped: bool,
    #[serde(serialize_with = "as_bytes")]
    pub(crate) target: &'a [u8],
    #[serde(serialize_with = "as_bytes")]
    pub(crate) links: &'a [u8],
    pub(crate) count: u64,
    pub(crate) orientations: OrientationCounts,
    #[serde(serialize_with = "as_bytes")]
    pub(crate) features: &'a [u8],
}

/// serde would write a slice one byte at a time.
fn as_bytes<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

/// One translation of a source side, read in place.
#[derive(Clone, Copy, Debug)]
pub struct TargetNormalizedRule<'a> {
    fields: RuleFields<'a>,
    /// The bytes that those were read from, so that a copy needs no encoding.
    pub(crate) encoded: &'a [u8],
}

impl<'a> TargetNormalizedRule<'a> {
    /// Reads the rule at the start of `bytes`, and advances them past it. `None` if it is cut short.
    #[inline]
    pub(crate) fn take_from(bytes: &mut &'a [u8]) -> Option<Self> {
        let (fields, rest) = postcard::take_from_bytes(bytes).ok()?;
        let encoded = &bytes[..bytes.len() - rest.len()];
        *bytes = rest;
        Some(Self { fields, encoded })
    }

    pub(crate) fn fields(&self) -> &RuleFields<'a> {
        &self.fields
    }

    /// Whether the rule has two gaps, and the second in the source comes first in the target.
    pub fn is_swapped(&self) -> bool {
        self.fields.swapped
    }

    /// The words b that begin the target side.
    pub fn target(&self) -> impl Iterator<Item = WordId> + use<'a> {
        key::words(self.fields.target)
    }

    /// A hash of those words.
    pub fn target_fingerprint(&self) -> u64 {
        FxBuildHasher.hash_one(self.fields.target)
    }

    /// The word links, as positions among the source symbols (gaps included) and the target words.
    pub fn links(&self) -> impl Iterator<Item = (usize, usize)> + use<'a> {
        self.fields.links.iter().map(|&link| key::unpack_link(link))
    }

    /// The rule's share of the initial phrases that it was extracted from.
    pub fn count(&self) -> f64 {
        self.fields.count as f64 / COUNT_UNIT as f64
    }

    /// How often the rule was seen in each orientation.
    pub fn orientations(&self) -> OrientationCounts {
        self.fields.orientations
    }

    /// The feature values, in the order of its grammar's feature names.
    pub fn features(&self) -> impl Iterator<Item = f32> + use<'a> {
        self.fields.features.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes))
    }
}
