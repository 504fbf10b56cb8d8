//! An arena of copied rules, so that a rule can outlive its look-up in a
//! [`RuleSource`](crate::RuleSource).

use std::num::NonZeroU32;
use std::ops::Range;

use crate::rule::{StoredRule, TargetNormalizedRule, encode};

/// A rule's byte offset in its [`RuleList`], plus 1, so that an `Option<RuleOffset>` has four
/// bytes.
#[derive(Clone, Copy, Debug)]
pub struct RuleOffset(NonZeroU32);

/// Rules in one buffer, encoded as in a grammar's file.
#[derive(Default)]
pub struct RuleList {
    bytes: Vec<u8>,
}

impl RuleList {
    /// Adds a copy of `rule`.
    #[inline]
    pub fn push(&mut self, rule: &TargetNormalizedRule) -> RuleOffset {
        let offset = u32::try_from(self.bytes.len() + 1).ok().and_then(NonZeroU32::new);
        let offset = RuleOffset(offset.expect("a list has less than 4 GiB"));
        self.bytes.extend_from_slice(rule.encoded);
        offset
    }

    /// The rule for which [`Self::push`] returned `offset`.
    #[inline]
    pub fn get(&self, offset: RuleOffset) -> TargetNormalizedRule<'_> {
        let start = offset.0.get() as usize - 1;
        TargetNormalizedRule::take_from(&mut &self.bytes[start..])
            .expect("`push` wrote a rule there")
    }

    /// The number of bytes in use. The rules that are added between two calls lie between their
    /// results.
    #[inline]
    pub fn end(&self) -> usize {
        self.bytes.len()
    }

    /// The rules between two results of [`Self::end`].
    #[inline]
    pub fn between(
        &self,
        bytes: Range<usize>,
    ) -> impl Iterator<Item = TargetNormalizedRule<'_>> + Clone {
        let mut rest = &self.bytes[bytes];
        std::iter::from_fn(move || TargetNormalizedRule::take_from(&mut rest))
    }

    /// Adds copies of the rules of `other` that lie between two results of its [`Self::end`].
    pub(crate) fn extend_from(&mut self, other: &Self, bytes: Range<usize>) {
        self.bytes.extend_from_slice(&other.bytes[bytes]);
    }

    /// Encodes and adds a `rule`.
    pub(crate) fn push_new(&mut self, rule: &StoredRule) {
        encode(rule, &mut self.bytes);
    }

    /// Moves the rules that were added after [`Self::end`] returned `start` to a list of their own.
    pub(crate) fn split_off(&mut self, start: usize) -> Self {
        let bytes = self.bytes[start..].to_vec();
        self.bytes.truncate(start);
        Self { bytes }
    }

    /// Removes all rules, and keeps the memory.
    pub fn clear(&mut self) {
        self.bytes.clear();
    }
}
