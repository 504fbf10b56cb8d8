//! A feature's id is a hash of its name. So a feature is the same under any grammar's vocabulary,
//! and its name need not be spelt out or stored.
//!
//! The hash is a polynomial in the hashes of the name's words, so the id of `NG bigram: a b` follows
//! from those of `NG bigram:`, `a` and `b` without reading any text. Rerankers store ids, so **their
//! values must never change**.

const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// The hash of some words, with single spaces between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FeatureId(pub u64);

impl FeatureId {
    /// The hash of one word: FNV-1a, with the finalizer of SplitMix64.
    pub const fn of_word(word: &str) -> Self {
        let (mut hash, mut index) = (0xcbf2_9ce4_8422_2325u64, 0);
        while index < word.len() {
            hash = (hash ^ word.as_bytes()[index] as u64).wrapping_mul(0x0100_0000_01b3);
            index += 1;
        }
        hash = (hash ^ hash >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        hash = (hash ^ hash >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(hash ^ hash >> 31)
    }

    pub fn of_name(name: &str) -> Self {
        Self(0).then_text(name)
    }

    /// These words, followed by the one `word`.
    #[inline]
    pub const fn then(self, word: Self) -> Self {
        Self(self.0.wrapping_mul(BASE).wrapping_add(word.0))
    }

    /// These words, followed by those of `text`.
    pub fn then_text(self, text: &str) -> Self {
        text.split(' ').map(Self::of_word).fold(self, Self::then)
    }
}
