//! Sums the counts of the rules that some occurrences give, in memory.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::enumeration::{PackedLinks, Words};
use crate::key::RuleKey;
use crate::occurrences::OccurrenceRules;
use crate::orientation::OrientationCounts;

/// Clearing a hash table takes time in its capacity, so a greater one is given up.
const MAX_KEPT_CAPACITY: usize = 512;

/// An occurrence of a phrase or a word in a corpus.
#[derive(Clone, Copy)]
pub(crate) struct Occurrence<'a> {
    pub words: Words<'a>,
    /// Identifies the occurrence. It is the same under each alignment of its sentence pair.
    pub id: u32,
    /// The position of the target sentence in its corpus.
    pub target_offset: u32,
    /// What each fractional count is multiplied by.
    pub weight: u64,
}

/// The sums for one rule.
pub(crate) struct RuleTally {
    /// Where its key, without links, is in [`Tally::keys`].
    key: Range<u32>,
    /// The fractional count, in fixed point.
    pub count: u64,
    /// Each extraction adds 1 to one of these.
    pub orientations: OrientationCounts,
    /// The number of pairs of an occurrence and an alignment that gave the rule.
    pub placements: u32,
    /// The number of occurrences that gave the rule under any alignment.
    pub occurrences: u32,
    /// The id of the last of those.
    last_occurrence: u32,
    /// The positions, in the corpus, of one instance of its target words.
    pub target_words: Range<u32>,
    /// Each set of links that it was seen with, and that set's fractional count.
    link_sets: SmallVec<[(PackedLinks, u64); 1]>,
}

/// A rule with its sums.
#[derive(Clone, Copy)]
pub(crate) struct CountedRule<'a> {
    /// It has the rule's most frequent links.
    pub key: RuleKey<'a>,
    pub tally: &'a RuleTally,
    /// The sum of the fractional counts of all the rules of its source side.
    pub source_total: u64,
}

#[derive(Default)]
pub(crate) struct Tally {
    /// The rules' keys, concatenated.
    keys: Vec<u8>,
    rules: Vec<RuleTally>,
    /// Indices into `rules`.
    by_key: HashTable<u32>,
}

fn key_of<'a>(keys: &'a [u8], rule: &RuleTally) -> &'a [u8] {
    &keys[rule.key.start as usize..rule.key.end as usize]
}

impl Tally {
    pub fn clear(&mut self) {
        self.keys.clear();
        self.rules.clear();
        if self.by_key.capacity() > MAX_KEPT_CAPACITY {
            self.by_key = HashTable::with_capacity(MAX_KEPT_CAPACITY / 2);
        }
        self.by_key.clear();
    }

    /// Adds the rules that `finder` has just found at `occurrence`. All the alignments of one
    /// occurrence must be added one after another.
    pub fn add(&mut self, finder: &OccurrenceRules, occurrence: Occurrence) {
        let Self { keys, rules, by_key } = self;
        for placed in &finder.found {
            let start = keys.len();
            let links = placed.placement.write_key(&finder.pair, occurrence.words, keys);
            let hash = FxBuildHasher.hash_one(&keys[start..]);
            let has_key = |&index: &u32| key_of(keys, &rules[index as usize]) == &keys[start..];
            let rule = if let Some(&index) = by_key.find(hash, has_key) {
                keys.truncate(start);
                &mut rules[index as usize]
            } else {
                let rehash =
                    |&index: &u32| FxBuildHasher.hash_one(key_of(keys, &rules[index as usize]));
                by_key.insert_unique(hash, rules.len() as u32, rehash);
                let target = placed.placement.target_words;
                let in_corpus = |position: u8| occurrence.target_offset + u32::from(position);
                rules.push_mut(RuleTally {
                    key: start as u32..keys.len() as u32,
                    count: 0,
                    orientations: OrientationCounts::default(),
                    placements: 0,
                    occurrences: 1,
                    last_occurrence: occurrence.id,
                    target_words: in_corpus(target.start)..in_corpus(target.end),
                    link_sets: SmallVec::new(),
                })
            };
            let count = placed.count * occurrence.weight;
            let orientation = placed.placement.orientation(&finder.pair);
            rule.count += count;
            rule.orientations.0[orientation as usize] += placed.extractions;
            rule.placements += 1;
            rule.occurrences += u32::from(rule.last_occurrence != occurrence.id);
            rule.last_occurrence = occurrence.id;
            match rule.link_sets.iter_mut().find(|(known, _)| *known == links) {
                Some((_, sum)) => *sum += count,
                None => rule.link_sets.push((links, count)),
            }
        }
    }

    /// The rules that `keeps` accepts, in the order of a table: by source side, then from the
    /// greatest count down, and then by key. The others still add to their sides' totals.
    pub fn sorted(&self, keeps: impl Fn(&RuleKey, &RuleTally) -> bool) -> Vec<CountedRule<'_>> {
        let mut kept = Vec::new();
        let mut totals = FxHashMap::<&[u8], u64>::default();
        for tally in &self.rules {
            let key = RuleKey::parse(key_of(&self.keys, tally));
            *totals.entry(key.source).or_default() += tally.count;
            if keeps(&key, tally) {
                let sets = tally.link_sets.iter();
                let best = sets.min_by_key(|(links, count)| (Reverse(count), links));
                let links = best.map_or(&[][..], |(links, _)| links);
                kept.push(CountedRule { key: RuleKey { links, ..key }, tally, source_total: 0 });
            }
        }
        kept.sort_unstable_by(|a, b| {
            let key = |rule: &CountedRule| key_of(&self.keys, rule.tally);
            (a.key.source.cmp(b.key.source))
                .then(b.tally.count.cmp(&a.tally.count))
                .then_with(|| key(a).cmp(key(b)))
        });
        for side in kept.chunk_by_mut(|a, b| a.key.source == b.key.source) {
            let total = totals[side[0].key.source];
            side.iter_mut().for_each(|rule| rule.source_total = total);
        }
        kept
    }
}
