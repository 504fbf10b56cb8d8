//! The mixed rules of the source sides that have been listed since the learned text last changed.
//!
//! Each learned pair empties every thread's cache of options, and all threads then ask for the same
//! frequent sides, which are the dearest to mix. With this cache, only the first one mixes them.

use std::ops::Range;
use std::sync::{PoisonError, RwLock};

use rustc_hash::FxHashMap;

use crate::rule_list::RuleList;
use crate::source::SourceSide;

/// It takes no more sides once their rules have this size. The frequent ones come early.
const MAX_BYTES: usize = 4 << 20;

/// A side, and the most rules that were asked of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Listing {
    pub side: SourceSide,
    pub most: usize,
}

#[derive(Default)]
struct Contents {
    rules: RuleList,
    ranges: FxHashMap<Listing, Range<usize>>,
}

#[derive(Default)]
pub(super) struct MixedSides(RwLock<Contents>);

impl MixedSides {
    /// Adds the rules of `listing` to `out`, and returns whether it has them.
    pub fn copy_to(&self, listing: Listing, out: &mut RuleList) -> bool {
        let contents = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let range = contents.ranges.get(&listing);
        range.map(|range| out.extend_from(&contents.rules, range.clone())).is_some()
    }

    /// Keeps the rules of `listing`, which are the last ones of `list`, from `start` on.
    pub fn keep(&self, listing: Listing, list: &RuleList, start: usize) {
        let Contents { rules, ranges } =
            &mut *self.0.write().unwrap_or_else(PoisonError::into_inner);
        if let first @ ..MAX_BYTES = rules.end() {
            rules.extend_from(list, start..list.end());
            ranges.insert(listing, first..rules.end());
        }
    }
}
