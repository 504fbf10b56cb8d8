//! The settings that decide which rules are extracted and kept.

use serde::{Deserialize, Serialize};

use crate::key::{self, RuleKey};
use crate::rule::MAX_GAPS;

/// Which rules to extract. A rule that is pruned for its count still adds to the totals that the
/// other rules' relative frequencies are divided by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ExtractSettings {
    /// The most gaps in a rule: 0 gives a phrase table.
    pub max_gaps: usize,
    /// A rule with gaps is pruned if it was extracted fewer times than this. If the corpus has
    /// several word alignments, the times under all of them are added up.
    pub min_gapped_count: usize,
    /// The same threshold for all rules, with or without gaps. Rules
    /// whose source is a single word are exempt, so that no word loses all its translations.
    pub min_count: usize,
}

impl Default for ExtractSettings {
    fn default() -> Self {
        Self { max_gaps: MAX_GAPS, min_gapped_count: 1, min_count: 1 }
    }
}

impl ExtractSettings {
    /// Whether a rule with this many `occurrences` survives pruning.
    pub(crate) fn keeps(&self, key: &RuleKey, occurrences: u64) -> bool {
        (occurrences >= self.min_gapped_count as u64 || !key.has_gaps())
            && (occurrences >= self.min_count as u64 || key::symbols(key.source).count() == 1)
    }
}
