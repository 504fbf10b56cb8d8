//! Turns one partition of merged counts into rules of the table: it prunes the rare rules, orders
//! the rest within each source side, and computes their features. A partition has one record for
//! each rule of some consecutive source sides, in sorted order.
//!
//! A record has two measures of a rule's frequency:
//! - `occurrences()` is the number of times that the rule was extracted. It decides pruning, and
//!   gives the features of rarity.
//! - `count` is fractional: each extracted phrase pair divides a count of 1 among the rules that
//!   are made from it. It gives the relative frequencies and the order of the rules.

use std::cmp::Reverse;

use hiero_io::Result;
use itertools::{Itertools, izip};

use super::run::{Record, Run, records};
use super::target_totals::TargetTotals;
use crate::features::{RuleStatistics, rule_features};
use crate::key::{self, RuleKey};
use crate::lexicon::Lexicon;
use crate::per_side::PerSide;
use crate::rule::StoredRule;
use crate::settings::ExtractSettings;
use crate::table::EncodedRules;

/// The statistics of the whole corpus that are needed to score any one partition.
pub(super) struct Scorer {
    pub lexicon: Lexicon,
    pub target_totals: TargetTotals,
    /// The number of word alignments of the corpus. Rules were extracted under each, and their
    /// counts added up.
    pub alignment_count: usize,
    pub settings: ExtractSettings,
}

/// A record with its parsed key.
struct CountedRule<'a> {
    key: RuleKey<'a>,
    record: Record<'a>,
}

/// A rule that survives pruning.
struct KeptRule<'a> {
    rule: &'a CountedRule<'a>,
    /// The sum of the fractional counts of all rules with its source side, and of all with its
    /// target side. Pruned rules are included.
    totals: PerSide<u64>,
}

impl Scorer {
    /// Scores and encodes `partition`. `partition_index` is its position among all the partitions,
    /// by which its target totals are looked up.
    pub fn score(&self, partition_index: usize, partition: &Run) -> Result<EncodedRules> {
        let bytes = partition.read()?;
        let rules = records(&bytes)
            .map(|record| CountedRule { key: RuleKey::parse(record.key), record })
            .collect_vec();
        let target_sides = rules.iter().map(|rule| key::target_side(rule.record.key));
        let target_totals = self.target_totals.for_partition(partition_index, target_sides)?;
        Ok(self.encode(&self.prune_and_sort(&rules, target_totals)))
    }

    /// `target_totals` has one total for each of the `rules`.
    fn prune_and_sort<'a>(
        &self,
        rules: &'a [CountedRule<'a>],
        target_totals: Vec<u64>,
    ) -> Vec<KeptRule<'a>> {
        let mut target_totals = target_totals.into_iter();
        let mut kept = Vec::new();
        for same_source in rules.chunk_by(|a, b| a.key.source == b.key.source) {
            let source_total = same_source.iter().map(|rule| rule.record.count).sum();
            let side_start = kept.len();
            for (rule, target_total) in izip!(same_source, &mut target_totals) {
                if self.settings.keeps(&rule.key, rule.record.occurrences()) {
                    let totals = PerSide { source: source_total, target: target_total };
                    kept.push(KeptRule { rule, totals });
                }
            }
            kept[side_start..].sort_by_key(|kept| Reverse(kept.rule.record.count));
        }
        kept
    }

    fn encode(&self, rules: &[KeptRule]) -> EncodedRules {
        let mut encoded = EncodedRules::default();
        for same_source in rules.chunk_by(|a, b| a.rule.key.source == b.rule.key.source) {
            encoded.begin_side(same_source[0].rule.key.source, same_source.len());
            for &KeptRule { rule: CountedRule { key, record }, totals } in same_source {
                let mean_occurrences = record.occurrences() as f32 / self.alignment_count as f32;
                let relative_frequencies = totals.map(|total| record.count as f64 / total as f64);
                let statistics = RuleStatistics { relative_frequencies, mean_occurrences };
                let features = rule_features(key, &statistics, &self.lexicon).values();
                encoded.push(&StoredRule::new(key, record.count, record.orientations, &features));
            }
        }
        encoded
    }
}
