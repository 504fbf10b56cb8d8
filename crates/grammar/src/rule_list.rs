//! Copies of rules, which outlive the look-up that found them.

use std::num::NonZeroU32;

use crate::rule::TargetNormalizedRule;

/// Where a rule is in its [`RuleList`]. It counts from 1, so that an `Option` of it is no larger.
#[derive(Clone, Copy, Debug)]
pub struct RuleOffset(NonZeroU32);

/// Rules in one buffer, as compact as in a grammar's file.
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

    /// The rule for which [`Self::push`] gave `offset`.
    #[inline]
    pub fn get(&self, offset: RuleOffset) -> TargetNormalizedRule<'_> {
        TargetNormalizedRule::take_from(&mut &self.bytes[offset.0.get() as usize - 1..])
            .expect("`push` wrote a rule there")
    }

    /// Removes all rules, and keeps the memory.
    pub fn clear(&mut self) {
        self.bytes.clear();
    }
}
