//! The memory into which a [`RuleSource`](crate::RuleSource) lists rules, and in which it extracts
//! them. Each thread that decodes has its own.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::index::extractor::{Extractor, Index};
use crate::index::suffix_array::PhraseRange;
use crate::key;
use crate::rule_list::RuleList;
use crate::symbol::Symbol;
use crate::table::EncodedRules;

/// It must be cleared before it is used with another source of rules.
#[derive(Default)]
pub struct RuleBuffer {
    /// The rules that have been listed since it was last cleared.
    pub listed: RuleList,
    pub(crate) extractor: Extractor,
    /// The sides that have been extracted. A phrase gives up to four at once, with and without a
    /// gap at each edge, and they are asked for one by one.
    extracted: EncodedRules,
    sides_of_phrase: FxHashMap<PhraseRange, Range<usize>>,
    key: Vec<u8>,
}

impl RuleBuffer {
    /// Forgets all rules, and keeps the memory.
    pub fn clear(&mut self) {
        self.listed.clear();
        self.extracted.clear();
        self.sides_of_phrase.clear();
    }

    /// Lists up to `most` rules of the side with these `symbols`, whose words are `phrase`.
    pub(crate) fn list_extracted(
        &mut self,
        index: &Index,
        phrase: PhraseRange,
        symbols: &[Symbol],
        most: usize,
    ) {
        let Self { listed, extractor, extracted, sides_of_phrase, key } = self;
        let sides = sides_of_phrase.entry(phrase).or_insert_with(|| {
            let first = extracted.side_count();
            extractor.contiguous(index, phrase, extracted);
            first..extracted.side_count()
        });
        key.clear();
        key::push_symbols(key, symbols);
        let side = sides.clone().map(|index| extracted.side(index)).find(|(it, _)| it == key);
        for rule in side.into_iter().flat_map(|(_, rules)| rules).take(most) {
            listed.push(&rule);
        }
    }
}
